package plan

import (
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// allowContainers opens what a container in a job needs. docs/reference/safety.md lists the same.
func (p *Lab) allowContainers(privileges *platform.Privileges) {
	if !p.Config.Containers {
		return
	}
	privileges.SystemCalls = []string{
		"pivot_root", // to make the image the root folder
		"keyctl",     // crun gives each container a keyring of its own
	}
	privileges.DeviceRules = append(privileges.DeviceRules, "c 10:229 rwm") // /dev/fuse, to mount an image that is one file
}

// These use only the keys and patterns that Slurm 22.05 has too.
const (
	crunConf = `RunTimeRun="exec ` + ScriptDir + `/job-container run %u %j.%s %b"
RunTimeQuery="` + ScriptDir + `/job-container state"
RunTimeKill="` + ScriptDir + `/job-container delete %u %j.%s"
RunTimeDelete="` + ScriptDir + `/job-container delete %u %j.%s"
`
	// With no oci.conf, Slurm would run the job on the bare node.
	refusingConf = `RunTimeRun="echo 'slurmlab: --container needs a lab with containers: true' >&2; exit 1"
RunTimeQuery=true
RunTimeKill=true
RunTimeDelete=true
`
)

const (
	podmanConf = `[containers]
# A container stays in its job's cgroup, and on its node's network.
cgroups = "disabled"
netns = "host"
default_sysctls = []
log_driver = "k8s-file"

[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "crun"
`
	// Podman's default is in the home folder, which several nodes cannot use at once. job-containers.sh makes this one.
	podmanStorage = `[storage]
driver = "overlay"
rootless_storage_path = "/run/podman-storage/$UID"
`
)

// OCIConf says how a job starts a container, or that it cannot. One under Files takes its place.
func (p *Lab) OCIConf() string {
	switch {
	case p.Config.Containers:
		return crunConf
	case p.Version() < slurm.V2302:
		return refusingConf
	default:
		return "IgnoreFileConfigJson=true\n" + refusingConf // or a path that is no bundle would get another error
	}
}

func (p *Lab) addContainerFiles(root filetree.Tree) {
	root.Text("/etc/slurm/oci.conf", p.OCIConf())
	if p.Config.Containers {
		root.Text("/etc/containers/containers.conf", podmanConf)
		root.Text("/etc/containers/storage.conf", podmanStorage)
	}
}
