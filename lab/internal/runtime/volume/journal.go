package volume

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// Journal returns the events since the lab started or was reset, oldest first.
func (s *Volume) Journal(ctx context.Context) ([]journal.Entry, error) {
	text, err := s.readFile(ctx, plan.DataDir+"/events")
	return journal.Parse(string(text)), err
}

// AddEvent adds to the journal.
func (s *Volume) AddEvent(ctx context.Context, kind, host, detail string) error {
	_, err := s.script(ctx, nil, "journal", kind, host, detail)
	return err
}

// AddOwnEvent has the host that an event is about write it.
func (s *Volume) AddOwnEvent(ctx context.Context, kind, host string) error {
	_, err := s.scriptOn(ctx, host, "journal", kind, host, "")
	return err
}

// AddLaunch journals the request for a launch, and keeps its spec.
func (s *Volume) AddLaunch(ctx context.Context, h plan.Host) error {
	spec, _ := json.Marshal(h.Group) // It has only plain data.
	_, err := s.script(ctx, spec, "journal", journal.Requested, h.Name, h.Launch.PoolID)
	return err
}

// Specs returns the group of each launch, as it was then.
func (s *Volume) Specs(ctx context.Context, launches []elastic.Launch) ([]config.NodeGroup, error) {
	var ids strings.Builder
	for _, launch := range launches {
		ids.WriteString(launch.ID + "\n")
	}
	out, err := s.script(ctx, []byte(ids.String()), "specs")
	if err != nil {
		return nil, fmt.Errorf("read the lab's launches: %w", err)
	}
	specs := make([]config.NodeGroup, len(launches))
	for i, text := range strings.Split(string(out), "\x00")[:len(launches)] {
		if err := json.Unmarshal([]byte(text), &specs[i]); err != nil {
			return nil, fmt.Errorf("read the spec of the launch %s: %w", launches[i].ID, err)
		}
	}
	return specs, nil
}

// Rest is the pause between two rounds of the autoscaler. Wake cuts it short, as does a journal that is no longer of that size.
func (s *Volume) Rest(ctx context.Context, size int, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit+local.Stretch(5*time.Second))
	defer cancel()
	_, err := s.script(ctx, nil, "rest", strconv.Itoa(size), fmt.Sprintf("%.3f", limit.Seconds()+0.001))
	return err
}

// Wake has the autoscaler look now. Should that fail, it looks at its next tick.
func (s *Volume) Wake(ctx context.Context) { _, _ = s.script(ctx, nil, "wake") }

// LatestSpecs has the group of each node as it was at its latest launch.
func (s *Volume) LatestSpecs(ctx context.Context, launches []elastic.Launch) (map[string]config.NodeGroup, error) {
	specs, err := s.Specs(ctx, launches)
	latest := map[string]config.NodeGroup{}
	for i, spec := range specs {
		latest[launches[i].Node] = spec
	}
	return latest, err
}
