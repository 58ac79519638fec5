package volume

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
)

// unfinishedFile has the kind and node of a change on its first line, and for an apply the update on its second.
const unfinishedFile = plan.VolumeDir + "/unfinished"

// LockName keeps every other process of this user from making or removing a lab of that name.
// Whoever needs both takes this before [Volume.Lock].
func LockName(ctx context.Context, name string) (unlock func(), err error) {
	return local.Lock(ctx, "name-"+name)
}

// Lock keeps every other process of this user from changing the lab.
func (s *Volume) Lock(ctx context.Context) (unlock func(), err error) {
	return local.Lock(ctx, "change-"+s.id)
}

// Busy is held, inside Lock, by a process that is changing the lab. What is dead or missing is then for that
// process to report and mend. Lock cannot tell as much, because the autoscaler takes it for every look.
func (s *Volume) Busy() local.Lease { return local.Lease("trial-" + s.id) }

// Autoscaler is held by the process that serves the lab's pools.
func (s *Volume) Autoscaler() local.Lease { return local.Lease("autoscaler-" + s.id) }

// Begin notes a change before its first step. u is the update of an apply, and otherwise nil.
func (s *Volume) Begin(ctx context.Context, change observed.Change, u *update.Update) error {
	details, _ := json.Marshal(u) // It has only plain data.
	if _, err := s.script(ctx, fmt.Appendf(nil, "%s\t%s\n%s", change.Kind, change.Node, details), "begin"); err != nil {
		return fmt.Errorf("note %s: %w", change, err)
	}
	return nil
}

// End says that the change has been finished or undone.
func (s *Volume) End(ctx context.Context) error {
	_, err := s.hosts.Query(ctx, nil, "rm", "-f", unfinishedFile)
	return err
}

// UnfinishedUpdate is the one that Begin was given.
func (s *Volume) UnfinishedUpdate(ctx context.Context) (*update.Update, error) {
	note, err := s.readFile(ctx, unfinishedFile)
	if err != nil {
		return nil, err
	}
	_, details, _ := strings.Cut(string(note), "\n")
	u := new(update.Update)
	return u, json.Unmarshal([]byte(details), u)
}

func parseChange(note string) observed.Change {
	line, _, _ := strings.Cut(note, "\n")
	kind, node, _ := strings.Cut(line, "\t")
	return observed.Change{Kind: observed.ChangeKind(kind), Node: node}
}

// IsBusy reports whether a process holds Busy.
func (s *Volume) IsBusy() bool {
	_, held := s.Busy().Holder()
	return held
}
