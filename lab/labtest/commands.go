package labtest

import (
	"os"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
)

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
		user = hostcmd.CallerIn(ctx, cfg)
	}
	// The commands run the test's own binary again, so that nothing has to be installed.
	server, err := hostcmd.Serve(ctx, c, hostcmd.Options{Folder: t.TempDir(), User: user, Hook: hookOf(c)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return HostCommands{Dir: server.Bin(), Env: server.Environment(os.Environ())}
}
