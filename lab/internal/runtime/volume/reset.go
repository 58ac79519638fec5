package volume

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// WriteNext lays down the plan that these containers will boot from, once all of them have halted.
func (s *Volume) WriteNext(ctx context.Context, p *plan.Lab, halting []observed.Host) error {
	files := filetree.Tree{}
	files.Graft("next", p.Files(p.Hosts()))
	var names strings.Builder
	for _, h := range halting {
		names.WriteString(h.Name + "\n")
	}
	files.Text("next/halting", names.String())
	return s.replace(ctx, files, "next")
}

// Halt tells containers to halt for the next plan. One that is still booting does not hear it.
func (s *Volume) Halt(ctx context.Context, hosts []observed.Host) error {
	var all errgroup.Group
	for _, h := range hosts {
		all.Go(func() error { return s.hosts.Signal(ctx, h, "USR1") })
	}
	return all.Wait()
}

// NextInPlace fails until the next plan has taken the place of the old one. p is that plan, if the caller knows it.
func (s *Volume) NextInPlace(ctx context.Context, p *plan.Lab) error {
	// The halt kills this query too, if it is running at that moment.
	out, err := s.script(ctx, nil, "halted")
	if err == nil && len(out) > 0 {
		err = fmt.Errorf("only these have: %s", strings.ReplaceAll(string(out), "halted.", ""))
	}
	if err == nil && p != nil {
		s.wrote(p)
	}
	return err
}

// DropNext takes back a next plan for which no container has halted, and reports whether one still waits.
func (s *Volume) DropNext(ctx context.Context) (waits bool, err error) {
	out, err := s.script(ctx, nil, "halted", "drop")
	return len(out) > 0, err
}
