package scripttest

import (
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare"
)

// compareLabs starts two labs of its own, and leaves the script's as it is.
func (c call) compareLabs() error {
	for i, name := range c.args {
		if _, embedded := c.script.files[path.Clean(name)]; !embedded && (path.Clean(name) != configName || i == 2) {
			return fmt.Errorf("the script has no file %.80q", name)
		}
	}
	before, err := c.configNamed(path.Clean(c.args[0]))
	if err != nil {
		return err
	}
	after, err := c.configNamed(path.Clean(c.args[1]))
	if err != nil {
		return err
	}
	var requests []compare.Request
	if len(c.args) == 3 {
		if requests, err = loadEmbedded(c.script, path.Clean(c.args[2]), compare.LoadRequests); err != nil {
			return err
		}
		for i := range requests {
			requests[i].File = c.script.Path
		}
	}
	report, err := compare.Labs(c.ctx, before, after, requests...)
	if err != nil {
		return err
	}
	_, _ = io.WriteString(c.ts.Stdout(), report.String())
	_, _ = io.WriteString(c.ts.Stderr(), "") // so that the last program's is not taken for this one's
	for _, warning := range report.Warnings {
		_, _ = fmt.Fprintln(c.ts.Stderr(), "warning:", warning)
	}
	switch same := report.Same(); {
	case !same && !c.negated:
		return errors.New("the labs differ, a change was not tried, or a Lua script failed")
	case same && c.negated:
		return fmt.Errorf("the labs do not differ in any of %d requests", len(report.Rows))
	}
	return nil
}

// configNamed gives a file that names no Slurm that of the script's lab, so that --slurm holds for it too.
func (c call) configNamed(name string) (lab.Config, error) {
	own := c.cluster.Config()
	if name == configName {
		return own, nil
	}
	cfg, err := c.script.loadConfig(name)
	if cfg.Slurm == "" && cfg.Image == "" {
		cfg.Slurm = own.Slurm
	}
	return cfg, err
}
