package plan

import "github.com/slurmlab/slurmlab/lab/internal/slurm"

// ociConf makes --container fail. With no such file, Slurm would run the job on the bare node.
func (p *Lab) ociConf() string {
	var conf slurm.Conf
	if p.Version() >= slurm.V2302 {
		conf.Set("IgnoreFileConfigJson", "true") // or a path that is no bundle would get another error
	}
	conf.Set("RunTimeRun", `"echo 'slurmlab: --container needs a lab with containers: true' >&2; exit 1"`)
	for _, key := range []string{"RunTimeQuery", "RunTimeKill", "RunTimeDelete"} {
		conf.Set(key, "true")
	}
	return conf.Lines()
}
