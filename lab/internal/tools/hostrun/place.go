package hostrun

import (
	"context"
	"os"
	"path/filepath"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
)

// A place is where a host command runs, and as whom.
type place struct {
	User string
	// Folders are shared: the working folder, this run's own, and any others.
	Folders []string
	// Stays is set for a lab that was up already. It shares none of Folders, and has no working folder among them.
	Stays bool

	commands *hostcmd.Server
}

func (p place) work() string { return p.Folders[0] }
func (p place) own() string  { return p.Folders[1] }
func (p place) bin() string  { return p.commands.Bin() }
func (p place) tmp() string  { return filepath.Join(p.own(), "tmp") }

// serve makes Slurm's commands, which work until p.commands is closed.
func (p *place) serve(ctx context.Context, c *lab.Cluster) (err error) {
	if err := os.Mkdir(p.tmp(), 0o700); err != nil {
		return err
	}
	p.commands, err = hostcmd.Serve(ctx, c, hostcmd.Options{Folder: p.own(), User: p.User, Work: p.work()})
	return err
}

// hostEnvironment is the host command's. Of two entries with one name, the later holds.
func (p place) hostEnvironment(own []string) []string {
	if own = p.commands.Environment(own); p.Stays {
		return own
	}
	return append(own, "PWD="+p.work(), "TMPDIR="+p.tmp())
}
