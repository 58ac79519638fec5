package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/maker"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

var (
	// ErrNoLab is wrapped by the error of [Attach] and [Down] when no lab has the name.
	ErrNoLab = hosts.ErrNoLab
	// ErrExists is wrapped by the error of [Up] when a lab has the name already.
	ErrExists = change.ErrExists
	// ErrOutdated is wrapped by the error of a call that needs [Cluster.Repair] to migrate the lab first.
	ErrOutdated = plan.ErrOutdated
)

var labNamePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$`)

func connectFor(ctx context.Context, name string) (*engine.Engine, error) {
	if !labNamePattern.MatchString(name) {
		return nil, fmt.Errorf("%.80q cannot name a lab: use up to 40 letters, digits, - and _, and begin with a letter or digit", name)
	}
	return engine.Connect(ctx)
}

// Attach finds a lab by its name. Any number of processes may attach to one lab.
// One that an earlier release made needs [Cluster.Repair] first. Until then its evidence can be saved, but a command or change gives [ErrOutdated].
func Attach(ctx context.Context, name string) (*Cluster, error) {
	e, err := connectFor(ctx, name)
	if err != nil {
		return nil, err
	}
	found, err := e.Containers(ctx, plan.LabelLab+"="+name)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNoLab, name)
	}
	c := newCluster(e, &plan.Lab{Name: name, ID: found[0].Labels[plan.LabelID]})
	if _, err := c.volume.Read(ctx); err != nil {
		c.hosts.Close()
		return nil, fmt.Errorf("attach to the lab %s, which may still be starting: %w", name, err)
	}
	return c, nil
}

// Down removes the lab with that name: its containers, network and volumes. A change that is under way fails.
// It spares a lab that another user of the engine made, and returns [ErrNotYours].
func Down(ctx context.Context, name string) error { return down(ctx, name, false) }

// ForceDown is [Down] for any user's lab.
func ForceDown(ctx context.Context, name string) error { return down(ctx, name, true) }

func down(ctx context.Context, name string, force bool) error {
	e, err := connectFor(ctx, name)
	if err != nil {
		return err
	}
	unlock, err := volume.LockName(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	parts, err := e.Labelled(ctx, plan.LabelLab+"="+name)
	if err != nil {
		return err
	}
	if len(parts) == 0 {
		return fmt.Errorf("%w: %s", ErrNoLab, name)
	}
	if err := checkYours(parts); err != nil && !force {
		return err
	}
	removed := map[string]bool{}
	for _, labels := range parts {
		if id := labels[plan.LabelID]; id != "" && !removed[id] {
			removed[id] = true
			err = errors.Join(err, change.Remove(ctx, newCluster(e, &plan.Lab{Name: name, ID: id}).lab, name))
		}
	}
	if err != nil || !slices.ContainsFunc(parts, func(labels platform.Labels) bool { return labels[plan.LabelID] == "" }) {
		return err
	}
	return hosts.RemoveLabelled(ctx, e, plan.LabelLab+"="+name)
}

// A Summary is one lab on the engine.
type Summary struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created,omitzero"`
	// Containers counts its containers, and Running those that are not stopped.
	Containers int `json:"containers"`
	Running    int `json:"running"`
	// Owned is true for a lab that a process on this machine made with [Start], and that ends with that process.
	Owned bool `json:"owned"`
	// User is who made it, as "alice@laptop (uid 1000)", and Yours whether that is this process's user.
	// A lab from a slurmlab that did not record it has neither.
	User  string `json:"user"`
	Yours bool   `json:"yours"`
}

// List returns every lab on the engine, by name.
func List(ctx context.Context) ([]Summary, error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	parts, err := e.Labelled(ctx, plan.LabelLab)
	if err != nil {
		return nil, err
	}
	labs, me := map[string]Summary{}, maker.Me()
	for _, labels := range parts {
		name := labels[plan.LabelLab]
		if _, seen := labs[name]; !seen {
			labs[name] = Summary{Name: name, Owned: janitor.Claimed(e, plan.Selector(labels[plan.LabelID]))}
		}
		if summary, user := labs[name], maker.Of(labels); user.Name != "" {
			summary.User, summary.Yours = user.Name, me.Is(user)
			labs[name] = summary
		}
	}
	found, err := e.Containers(ctx, plan.LabelLab)
	if err != nil {
		return nil, err
	}
	for _, each := range found {
		summary, listed := labs[each.Labels[plan.LabelLab]]
		if !listed {
			continue
		}
		summary.Containers++
		if each.Running {
			summary.Running++
		}
		if summary.Created.IsZero() || each.Created.Before(summary.Created) {
			summary.Created = each.Created
		}
		labs[summary.Name] = summary
	}
	return slices.SortedFunc(maps.Values(labs), func(a, b Summary) int { return cmp.Compare(a.Name, b.Name) }), nil
}
