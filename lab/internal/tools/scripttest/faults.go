package scripttest

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/inject"
)

var faultsLine = regexp.MustCompile(`\A((?:[ \t]*(?:#.*)?\n)*)[ \t]*faults[ \t]+'?([^\s'#]+)'?[ \t]*(?:#.*)?(\n|\z)`)

// cutFaultsLine empties a first command "faults FILE", which must be known before the lab starts.
func cutFaultsLine(commands string) (file, rest string) {
	if found := faultsLine.FindStringSubmatch(commands); found != nil {
		return path.Clean(found[2]), found[1] + found[3] + commands[len(found[0]):]
	}
	return "", commands
}

func (s *Script) readFaults(name string) error {
	if name == "" {
		return nil
	}
	embedded, found := s.files[name]
	if !found {
		return fmt.Errorf("%s names the faults %.80q, and embeds no such file", s.Path, name)
	}
	file, err := faults.Parse(s.Path, strings.Repeat("\n", s.markers[name])+string(embedded.Content))
	s.Faults = &file
	return err
}

func (s *Script) start(ctx context.Context, cfg lab.Config) (c *lab.Cluster, err error) {
	if s.Faults != nil {
		if cfg, err = inject.Prepare(cfg, s.Faults.Faults); err != nil {
			return nil, err
		}
	}
	return lab.Start(ctx, cfg)
}

func (s *session) beginFaults(ctx context.Context) (err error) {
	if s.script.Faults != nil {
		s.injector, err = inject.Begin(ctx, s.cluster, s.script.Faults.Faults)
	}
	return err
}

// amidFaults runs a program. The faults count it if it is one of Slurm's.
func (s *session) amidFaults(ctx context.Context, argv []string, run func(env ...string) (exitCode int)) {
	if s.injector == nil || !slices.Contains(slurm.Clients(), argv[0]) {
		run()
		return
	}
	s.injector.Around(ctx, argv, run)
}

func (s *session) endFaults(ctx context.Context, verdict Verdict) error {
	if s.injector == nil {
		return nil
	}
	seen, err := s.injector.End(ctx)
	if err != nil || verdict != Passed {
		return err
	}
	return seen.Verdict(*s.script.Faults)
}
