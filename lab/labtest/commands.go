package labtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
	"github.com/slurmlab/slurmlab/lab/internal/tools/passthrough"
)

// The commands run the test's own binary again, so that nothing has to be installed.
func init() {
	if len(os.Args) < 4 || os.Args[1] != hostrun.ShimCommand {
		return
	}
	err := hostrun.Shim(context.Background(), os.Args[2], os.Args[3:])
	code, exited := errors.AsType[passthrough.ExitCode](err)
	if err != nil && !exited {
		fmt.Fprintln(os.Stderr, "slurmlab:", err)
		code = 1
	}
	os.Exit(int(code))
}

// HostCommands are sbatch, srun and Slurm's other clients as programs of this machine, for the code under test.
type HostCommands struct {
	// Dir is the folder that holds them. Each knows its lab, and needs no variable.
	Dir string
	// Env is this process's environment with Dir first on the PATH, and with the lab's user as USER.
	// It is for the Env of an exec.Cmd, which parallel tests can each set.
	Env []string
}

// Commands returns programs that run Slurm's commands in c, as c's user, until the test ends.
//
// Jobs see only the folders in [lab.Config.HostFolders]; called from any other, they run in /shared.
// The first user of a lab with such folders stands for the test's own, and so is root if that is.
func Commands(t testing.TB, c *lab.Cluster) HostCommands {
	t.Helper()
	ctx := Context(t)
	user, err := c.Login().Run(ctx, "id", "-un")
	if err != nil {
		t.Fatal(err)
	}
	if cfg := c.Config(); len(cfg.HostFolders) > 0 && user == cfg.Users[0] {
		user = hostrun.CallerIn(ctx, cfg)
	}
	dir, env, err := hostrun.Install(ctx, c, user, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return HostCommands{Dir: dir, Env: env}
}
