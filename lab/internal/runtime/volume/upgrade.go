package volume

import (
	"context"
	"fmt"
	"slices"
	"strings"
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

// DoWithoutController lets the slurmd start in a lab of some nodes alone.
func (s *Volume) DoWithoutController(ctx context.Context, node string) error {
	_, err := s.scriptOn(ctx, node, "no-controller")
	return err
}
