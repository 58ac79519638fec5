package volume

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// SaveCopies keeps a copy of folders whose daemons are down, in place of any earlier copies.
func (s *Volume) SaveCopies(ctx context.Context, folders []string) error {
	if _, err := s.script(ctx, nil, "copies", append([]string{"save"}, folders...)...); err != nil {
		return fmt.Errorf("keep a copy of the data: %w", err)
	}
	return nil
}

// RestoreCopies puts the same folders back as they were, and forgets what has died on these hosts.
func (s *Volume) RestoreCopies(ctx context.Context, hosts, folders []string) error {
	_, err := s.script(ctx, nil, "copies", slices.Concat([]string{"restore", strings.Join(hosts, " ")}, folders)...)
	return err
}

// DropCopies removes them, if there are any.
func (s *Volume) DropCopies(ctx context.Context) error {
	_, err := s.script(ctx, nil, "copies", "drop")
	return err
}

// WriteTrial is WriteFirst for a lab of some nodes alone. It lets their slurmd start with no controller.
func (s *Volume) WriteTrial(ctx context.Context, p *plan.Lab, nodes []plan.Host) error {
	files := filetree.Tree{}
	files.Graft("plan", p.Files(nodes))
	if err := s.replace(ctx, files, "plan"); err != nil {
		return err
	}
	_, err := s.scriptOn(ctx, nodes[0].Name, "no-controller")
	return err
}
