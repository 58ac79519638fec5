package hold

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/inject"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/venv"
	"github.com/slurmlab/slurmlab/lab/internal/tools/spare"
)

// A Machine is what every lab gets of this machine.
type Machine struct {
	// Folders are shared. Own lies in one of them, and takes the host commands.
	Folders []string
	Own     string
	Pythons []*venv.Env
}

// A wish is the lab that a test asks for: a lab.yaml and keys in place of that file's, and a file of faults. Either file may be empty.
type wish struct {
	File   string
	Keys   json.RawMessage
	Faults string
}

// An offer tells a test how to reach its lab.
type offer struct {
	Name  string `json:"name"`
	Slurm string `json:"slurm"`
	// Bin goes first on the PATH. Set has NAME=value entries, and Unset names.
	Bin   string   `json:"bin"`
	Set   []string `json:"set"`
	Unset []string `json:"unset,omitempty"`
}

// mostIdle lets tests take turns on three versions of Slurm with no new start.
const mostIdle = 3

type holder struct {
	machine Machine
	pool    spare.Pool
	loan    *loan
	checked sync.Once
}

// read returns nil for a wish with no file of faults.
func (h *holder) read(ctx context.Context, w wish) (cfg lab.Config, _ *faults.File, err error) {
	loaded, err := config.LoadWith(w.File, w.Keys)
	if err != nil {
		return cfg, nil, err
	}
	text, err := json.Marshal(loaded)
	if err := errors.Join(err, json.Unmarshal(text, &cfg)); err != nil {
		return cfg, nil, err
	}
	if cfg.HostFolders, err = hostrun.FoldersToShare(ctx, h.machine.Folders, os.Stderr); err != nil {
		return cfg, nil, err
	}
	cfg = hostrun.WithCaller(ctx, cfg)
	if venv.Mount(&cfg, h.machine.Pythons); w.Faults == "" {
		return cfg, nil, nil
	}
	file, err := faults.Read(w.Faults)
	if err == nil {
		cfg, err = inject.Prepare(cfg, file.Faults)
	}
	return cfg, &file, err
}

func (h *holder) begin(ctx context.Context, wanted wish, next *wish) (offer, error) {
	cfg, planned, err := h.read(ctx, wanted)
	if err != nil {
		return offer{}, err
	}
	c, err := h.pool.Take(ctx, cfg, mostIdle)
	if err != nil {
		return offer{}, hostrun.ExplainSharing(err)
	}
	user := hostcmd.CallerIn(ctx, cfg)
	if h.loan, err = lend(ctx, c, planned, hostcmd.Options{Folder: filepath.Join(h.machine.Own, c.Name()), User: user}); err != nil {
		return offer{}, errors.Join(err, c.Close())
	}
	commands := h.loan.commands
	h.checked.Do(func() {
		for _, warning := range venv.Check(ctx, c.As(user), h.machine.Pythons, commands.InLab(os.Environ())) {
			fmt.Fprintln(os.Stderr, "slurmlab:", warning)
		}
	})
	if next != nil {
		if cfg, _, err := h.read(ctx, *next); err == nil { // The error is the next test's.
			h.pool.Prepare(cfg, mostIdle)
		}
	}
	return offer{c.Name(), c.Version().String(), commands.Bin(), commands.Variables(), hostcmd.OuterJob(os.Environ())}, nil
}

func (h *holder) end(ctx context.Context) error {
	l := h.loan
	h.loan = nil
	err := l.end(ctx)
	if !l.failed && isIdle(ctx, l.cluster) {
		h.pool.Put(l.cluster)
	} else {
		h.pool.Discard(l.cluster)
	}
	return err
}

// isIdle is false if a job might write in the shared folders until the lab's reset, which may be far off. Some outlive a scancel.
func isIdle(ctx context.Context, c *lab.Cluster) bool {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(time.Second))
	defer cancel()
	jobs, err := c.Jobs(ctx)
	return err == nil && !slices.ContainsFunc(jobs, func(job lab.JobInfo) bool { return !job.State.Final() })
}

func (h *holder) close(ctx context.Context) error {
	if l := h.loan; l != nil {
		_ = l.end(ctx) // The test was cut short, and its lab goes.
		h.pool.Discard(l.cluster)
	}
	return h.pool.Close()
}
