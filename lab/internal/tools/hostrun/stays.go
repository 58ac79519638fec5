package hostrun

import (
	"context"
	"errors"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/venv"
)

// RunIn is [Run] against a lab that is up, and leaves it so.
func RunIn(ctx context.Context, c *lab.Cluster, envs []*venv.Env, argv []string) (code int, err error) {
	if code, err := findCommand(argv[0]); err != nil {
		return code, err
	}
	own, remove, err := shutdown.TempDir("", "slurmlab-")
	if err != nil {
		return LabFailed, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	p := place{User: hostcmd.CallerIn(ctx, c.Config()), Folders: []string{"", own}, Stays: true}
	if err := p.serve(ctx, c); err != nil {
		return LabFailed, err
	}
	defer func() { err = errors.Join(err, p.commands.Close()) }()
	code, _, err = p.runWatched(ctx, c, envs, argv)
	return code, err
}
