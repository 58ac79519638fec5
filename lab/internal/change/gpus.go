package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// SetGPUTaken takes a GPU from a node, or returns it, and has Slurm see that.
func SetGPUTaken(ctx context.Context, l Lab, node string, index int, taken bool) error {
	return Run(ctx, l, func(old *plan.Lab) error {
		if err := checkGPU(ctx, l, old, node, index, taken); err != nil || !taken && !slices.Contains(old.TakenGPUs[node], index) {
			return err
		}
		p, kind := old.Clone(), journal.GPUReturned
		if p.SetGPUTaken(node, index, taken); taken {
			kind = journal.GPUTaken
		}
		return inOrder(ctx,
			needsController(l),
			begin(l, observed.ChangeGPUs, node),
			write(l, p),
			journals(l, kind, node, strconv.Itoa(index)),
			func(ctx context.Context) error { return settleGPUs(ctx, l, p, node) },
			l.Volume.End,
		)
	})
}

// checkGPU passes if the node has that GPU, and can tell Slurm of a change.
func checkGPU(ctx context.Context, l Lab, p *plan.Lab, node string, index int, taken bool) error {
	found, err := l.Hosts.Find(ctx, node)
	if err != nil {
		return err
	}
	if !slices.Contains(plan.Names(p.Hosts()), node) {
		return errors.New("it was started on demand: use a node that is always up")
	}
	h, err := planRunning(ctx, l, node)
	switch count := h.Group.GPUs.Total(); {
	case err != nil:
		return err
	case count == 0:
		return errors.New("it has no GPU")
	case index < 0 || index >= count:
		return fmt.Errorf("its GPUs are 0 to %d", count-1)
	case taken && h.SharesGPUs() && len(p.TakenGPUs[node]) == count-1 && !slices.Contains(p.TakenGPUs[node], index):
		return errors.New("it is the node's last, and a slurmd with shards or MPS does not start without a GPU")
	case found.State != observed.Running:
		return fmt.Errorf("it is %s", found.State)
	case found.Isolated:
		return errors.New("it is isolated")
	}
	return nil
}

// planRunning plans a host as it was launched, which its group may no longer say.
func planRunning(ctx context.Context, l Lab, name string) (plan.Host, error) {
	stored, err := l.Volume.ReadAll(ctx)
	if err != nil {
		return plan.Host{}, err
	}
	specs, err := l.Volume.LatestSpecs(ctx, stored.Launches)
	return stored.Plan.Host(name, stored.LaunchOf(name, specs[name])), err
}

// settleGPUs gives a node the GPUs that the plan gives it, and has Slurm see that.
func settleGPUs(ctx context.Context, l Lab, p *plan.Lab, name string) error {
	h, err := planRunning(ctx, l, name)
	if err != nil {
		return err
	}
	if err := l.Volume.WriteHosts(ctx, p, h); err != nil {
		return err
	}
	// One that has gone down since takes its GPUs when it starts.
	if runs, err := isUp(ctx, l, name); !runs {
		return err
	}
	return inOrder(ctx,
		func(ctx context.Context) error { return l.Volume.PlaceGPUs(ctx, name) },
		func(ctx context.Context) error { return l.Volume.Control(ctx, volume.Stop, name, plan.Slurmd) },
		func(ctx context.Context) error { return startDaemons(ctx, l, p, name, plan.Slurmd) },
		func(ctx context.Context) error { return awaitGPUCount(ctx, l, name, len(p.TakenGPUs[name]) > 0) },
	)
}

// isUp is false, with no error, for a host that is stopped or gone.
func isUp(ctx context.Context, l Lab, name string) (bool, error) {
	found, err := l.Hosts.List(ctx)
	return slices.ContainsFunc(found, func(h observed.Host) bool { return h.Name == name && h.State != observed.Stopped }), err
}

func awaitGPUCount(ctx context.Context, l Lab, name string, lacksOne bool) error {
	return l.Watch.Wait(ctx, "Slurm to count the GPUs", watch.LogsOfNode(name), func(ctx context.Context) error {
		node, err := l.Slurm.PolledNode(ctx, name)
		switch {
		case err != nil:
			return err
		case lacksOne && !node.Is(slurm.Drain), !lacksOne && node.Is(slurm.Invalid):
			return errors.New(node.String())
		case !lacksOne && node.Is(slurm.Drain) && strings.HasPrefix(node.Reason, "gres/gpu"):
			// Slurm never ends a drain by itself.
			return errors.Join(l.Slurm.UpdateNodes(ctx, []string{name}, "State=UNDRAIN"), errors.New(node.String()))
		case !lacksOne && node.Is(slurm.NotResponding): // as it is after a drain, until it has answered a ping
			return errors.New(node.String())
		}
		return nil
	})
}
