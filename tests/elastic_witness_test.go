package tests

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// A tally counts nodes as they come and go.
type tally struct{ Launches, Peak, Final int }

func (n *tally) up() {
	n.Launches++
	n.Final++
	n.Peak = max(n.Peak, n.Final)
}

func (n *tally) down() { n.Final-- }

// A poolWitness follows the engine's own events for a lab that starts with no node.
type poolWitness struct {
	t *testing.T
	c *lab.Cluster

	mu     sync.Mutex
	engine tally
}

func witnessPool(t *testing.T, ctx context.Context, c *lab.Cluster) *poolWitness {
	t.Helper()
	w := &poolWitness{t: t, c: c}
	since := strconv.FormatFloat(float64(time.Now().UnixMilli())/1000, 'f', 3, 64)
	ctx, stop := context.WithCancel(ctx)
	events := exec.CommandContext(ctx, "docker", "events", "--since", since, "--format", "{{.Action}}",
		"--filter", "label=slurmlab.lab="+c.Name(), "--filter", "label=slurmlab.role=node",
		"--filter", "event=start", "--filter", "event=destroy")
	out, err := events.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, events.Start())
	var reader sync.WaitGroup
	reader.Go(func() {
		for lines := bufio.NewScanner(out); lines.Scan(); {
			w.mu.Lock()
			if lines.Text() == "start" {
				w.engine.up()
			} else {
				w.engine.down()
			}
			w.mu.Unlock()
		}
	})
	t.Cleanup(func() {
		stop()
		reader.Wait()
		_ = events.Wait() // It was killed.
	})
	return w
}

// scalesDownAfterPeak waits for the pool to empty, and checks the peak and the final 0 in the history, with Slurm and with the engine.
func (w *poolWitness) scalesDownAfterPeak(ctx context.Context, peak int) {
	w.t.Helper()
	history, err := w.c.WaitScaledDown(ctx)
	require.NoError(w.t, err)
	want := tally{Launches: len(history.Launches), Peak: peak}
	assert.Equal(w.t, want, tally{len(history.Launches), history.Peak, history.Final}, "the history")

	var slurm tally
	for _, event := range eventsOfKind(w.t, ctx, w.c, lab.EventPowerUp, lab.EventPowerDown) {
		if event.Kind == lab.EventPowerUp {
			slurm.up()
		} else {
			slurm.down()
		}
	}
	assert.Equal(w.t, want, slurm, "Slurm's calls of its power programs")

	var engine tally
	require.NoError(w.t, w.c.Wait(ctx, "the engine's events to arrive", func(context.Context) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if engine = w.engine; engine.Launches < want.Launches || engine.Final > 0 {
			return fmt.Errorf("%+v", engine)
		}
		return nil
	}))
	assert.Equal(w.t, want, engine, "the engine's events")
}

func eventsOfKind(t *testing.T, ctx context.Context, c *lab.Cluster, kinds ...lab.EventKind) []lab.Event {
	t.Helper()
	events, err := c.Events(ctx)
	require.NoError(t, err)
	return slices.DeleteFunc(events, func(event lab.Event) bool { return !slices.Contains(kinds, event.Kind) })
}

// nodeContainers are the host names of the nodes that have a container.
func nodeContainers(t *testing.T, ctx context.Context, c *lab.Cluster) []string {
	t.Helper()
	containers, err := c.Containers(ctx)
	require.NoError(t, err)
	var names []string
	for _, each := range containers {
		if each.Role == lab.RoleNode {
			names = append(names, each.Name)
		}
	}
	return names
}

// waitForLaunch returns a launch once it is in a state.
func waitForLaunch(t *testing.T, ctx context.Context, c *lab.Cluster, id string, state lab.LaunchState) lab.Launch {
	t.Helper()
	var found lab.Launch
	require.NoError(t, c.Wait(ctx, fmt.Sprintf("the launch %s to be %s", id, state), func(ctx context.Context) error {
		history, err := c.History(ctx)
		if err != nil {
			return err
		}
		var seen []string
		for _, found = range history.Launches {
			if found.ID == id && found.State == state {
				return nil
			}
			seen = append(seen, fmt.Sprintf("%s is %s %s", found.ID, found.State, found.Cause))
		}
		return fmt.Errorf("launches: %q", seen)
	}))
	return found
}

// harmlessErrors are all that a healthy elastic lab may log at the level of an error.
var harmlessErrors = []*regexp.Regexp{
	// The lab's database is far smaller than a site's, so that it starts quickly.
	regexp.MustCompile(`error: Database settings not recommended values: innodb_buffer_pool_size innodb_log_file_size$`),
	// slurmctld times the clock as it starts, and a busy host interrupts it.
	regexp.MustCompile(`error: High latency for 1000 calls to gettimeofday\(\): \d+ microseconds$`),
	// On cgroup v2 slurmstepd leaves its own cgroup, and gives that a fixed second to empty. It reads the state before it
	// starts to watch, so on a busy host it can miss the change. The job has ended by then.
	regexp.MustCompile(`error: Timeout waiting for /sys/fs/cgroup/\S+/step_\w+/slurm/cgroup\.events to become empty\.$`),
	// A new controller has no saved state, which 24.11 and earlier call an error.
	regexp.MustCompile(`error: Could not open (node|job|reservation|trigger) state file \S+: No such file or directory$`),
	regexp.MustCompile(`error: NOTE: Trying backup state save file\. (Information|Jobs|Reservations|Triggers) may be lost!?$`),
	regexp.MustCompile(`error: No fed_mgr state file \(\S+\) to recover$`),
}

var loggedError = regexp.MustCompile(`(?i)\b(error|fatal):|\[ERROR\]`)

// unexplainedErrors searches every daemon's logs, those of removed nodes too, and the lab's journal.
func unexplainedErrors(t *testing.T, ctx context.Context, c *lab.Cluster) []string {
	t.Helper()
	bundle := saveBundle(t, ctx, c)
	require.Contains(t, bundle, "logs/controller/slurmctld.log")
	var found []string
	for name, text := range bundle {
		if isLog, _ := path.Match("logs/*/*", name); !isLog {
			continue
		}
		for line := range strings.SplitSeq(text, "\n") {
			if loggedError.MatchString(line) && !slices.ContainsFunc(harmlessErrors, func(p *regexp.Regexp) bool { return p.MatchString(line) }) {
				found = append(found, name+": "+line)
			}
		}
	}
	for _, event := range eventsOfKind(t, ctx, c, lab.EventDied, lab.EventLaunchFailed, lab.EventLost, lab.EventAutoscalerError) {
		found = append(found, fmt.Sprintf("journal: %s %s %s", event.Kind, event.Container, event.Detail))
	}
	slices.Sort(found)
	return found
}

func assertCleanLogs(t *testing.T, ctx context.Context, c *lab.Cluster) {
	t.Helper()
	assert.Empty(t, strings.Join(unexplainedErrors(t, ctx, c), "\n"), "E14: errors in the logs")
}
