package lab

import (
	"context"
	"errors"
	"path"
	"regexp"
)

// prepareTakeover has the controller that is left mend the state of a killed one, which it reads with no restart.
func (c *core) prepareTakeover(ctx context.Context, killed string) {
	if !c.blueprint().Config.BackupController {
		return
	}
	other := backupHost
	if killed == backupHost {
		other = controllerHost
	}
	// One that is down mends the state when it starts.
	_, _ = c.rootOn(ctx, other, scriptDir+"/daemon", "mend", string(Slurmctld))
}

var missingState = regexp.MustCompile(`fatal: No [\w ]+ file \((/.+)\) to recover`)

// forgetFirstStart mends a lab of an older image, whose slurmctld was killed before it had ever saved one of its files,
// and reports whether it did. Without its clustername file, slurmctld reads what state there is and asks for no more.
func (c *core) forgetFirstStart(ctx context.Context, err error) bool {
	death, died := errors.AsType[*DeathError](err)
	if !died {
		return false
	}
	missing := missingState.FindStringSubmatch(death.Log)
	if missing == nil {
		return false
	}
	// An image with state.sh saves every file at the start, and a file with an older copy was saved too: those are damage.
	if _, err := c.rootOn(ctx, death.Container, "test", "!", "-e", scriptDir+"/state.sh", "-a", "!", "-e", missing[1]+".old"); err != nil {
		return false
	}
	_, err = c.rootOn(ctx, death.Container, "rm", path.Dir(missing[1])+"/clustername")
	return err == nil
}
