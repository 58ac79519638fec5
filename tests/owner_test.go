package tests

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// A test that needs a go test process to watch runs itself again, with this variable set to the part that the copy plays.
const partVariable = "SLURMLAB_TESTS_PART"

func childPart() string { return os.Getenv(partVariable) }

// childTest prepares a copy of the running top-level test.
func childTest(t *testing.T, ctx context.Context, part string, flags ...string) *exec.Cmd {
	t.Helper()
	program, err := os.Executable()
	require.NoError(t, err)
	top, _, _ := strings.Cut(t.Name(), "/")
	cmd := exec.CommandContext(ctx, program, append([]string{"-test.run=^" + top + "$"}, flags...)...)
	// One place leaves no room for a spare lab, so the copy has only those that it asks for.
	cmd.Env = append(os.Environ(), partVariable+"="+part, "SLURMLAB_MAX_LABS=1", "SLURMLAB_KEEP=", "SLURMLAB_EVIDENCE=", "TMPDIR="+t.TempDir())
	return cmd
}

// ranAlone runs the test in a process of its own, beside the other tests. In that process it is false.
func ranAlone(t *testing.T) bool {
	t.Helper()
	if childPart() != "" {
		return false
	}
	t.Parallel()
	cmd := childTest(t, labtest.Context(t), "alone", "-test.v", "-layout="+layout)
	cmd.Env = append(cmd.Env, "SLURMLAB_EVIDENCE="+cmp.Or(os.Getenv("SLURMLAB_EVIDENCE"), os.TempDir()))
	require.Contains(t, succeed(t, cmd), "--- PASS: "+t.Name()+" ")
	return true
}

// smallestLab starts fastest.
var smallestLab = lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}}

const smallestLabYAML = "accounting: false\nnodes: [{count: 1}]\n"

// stretched applies SLURMLAB_TIME_SCALE.
func stretched(limit time.Duration) time.Duration {
	scale, err := strconv.ParseFloat(os.Getenv("SLURMLAB_TIME_SCALE"), 64)
	if err != nil {
		return limit
	}
	return time.Duration(scale * float64(limit))
}

// eventually waits for a condition on this machine or its engine.
func eventually(t *testing.T, ctx context.Context, what string, condition func() error) {
	t.Helper()
	ticks := time.NewTicker(50 * time.Millisecond)
	defer ticks.Stop()
	for err := condition(); err != nil; err = condition() {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			require.FailNow(t, "gave up waiting for "+what, "last seen: %v", err)
		}
	}
}

var connectWitness = sync.OnceValues(func() (*client.Client, error) { return client.New(client.FromEnv) })

// engineWitness sees the engine without the lab's help.
func engineWitness(t *testing.T) *client.Client {
	t.Helper()
	api, err := connectWitness()
	require.NoError(t, err)
	return api
}

// partsLabelled lists the containers, networks and volumes with a label.
func partsLabelled(t *testing.T, label string) []string {
	t.Helper()
	api, filters := engineWitness(t), client.Filters{}.Add("label", label)
	var parts []string
	containers, err := api.ContainerList(t.Context(), client.ContainerListOptions{All: true, Filters: filters})
	require.NoError(t, err)
	for _, each := range containers.Items {
		parts = append(parts, "container "+strings.Join(each.Names, ""))
	}
	networks, err := api.NetworkList(t.Context(), client.NetworkListOptions{Filters: filters})
	require.NoError(t, err)
	for _, each := range networks.Items {
		parts = append(parts, "network "+each.Name)
	}
	volumes, err := api.VolumeList(t.Context(), client.VolumeListOptions{Filters: filters})
	require.NoError(t, err)
	for _, each := range volumes.Items {
		parts = append(parts, "volume "+each.Name)
	}
	return parts
}

// An owner is a process that starts one lab. It has a process group and a cache folder of its own, as another user's would.
type owner struct {
	*exec.Cmd
	cache string
	// label selects its lab.
	label  string
	output string
	ended  chan struct{}
}

// newCache is not t.TempDir, whose removal could fail while a janitor is leaving.
func newCache(t *testing.T) string {
	t.Helper()
	cache, err := os.MkdirTemp("", "slurmlab-cache-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(cache) })
	return cache
}

// startOwner returns when the process has claimed its lab, which is before it makes any part of it.
func startOwner(t *testing.T, ctx context.Context, cmd *exec.Cmd, cache string) *owner {
	t.Helper()
	o := &owner{Cmd: cmd, cache: cache, output: filepath.Join(t.TempDir(), "output"), ended: make(chan struct{})}
	output, err := os.Create(o.output)
	require.NoError(t, err)
	defer func() { _ = output.Close() }()
	cmd.Stdout, cmd.Stderr = output, output
	cmd.Env = append(cmd.Environ(), "SLURMLAB_CACHE="+cache)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	earlier := strings.Join(o.claims(), " ")
	require.NoError(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(o.ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-o.ended
		if t.Failed() {
			t.Logf("the owner printed:\n%s", o.printed())
			o.removeLab(t)
		}
	})
	eventually(t, ctx, "the process to claim a lab", func() error {
		for _, claim := range o.claims() {
			if !strings.Contains(earlier, claim) {
				o.label = filepath.Base(claim)
				return nil
			}
		}
		return io.EOF
	})
	return o
}

func (o *owner) claims() []string {
	claims, _ := filepath.Glob(filepath.Join(o.cache, "owners/*/*/slurmlab.id=*"))
	return claims
}

func (o *owner) printed() string {
	output, _ := os.ReadFile(o.output)
	return string(output)
}

// removeLab keeps a test that found a leak from leaving it.
func (o *owner) removeLab(t *testing.T) {
	volumes, _ := engineWitness(t).VolumeList(context.Background(), client.VolumeListOptions{Filters: client.Filters{}.Add("label", "slurmlab.id="+strings.TrimPrefix(o.label, "slurmlab.id="))})
	if len(volumes.Items) > 0 && o.label != "" {
		_ = lab.Down(context.Background(), volumes.Items[0].Labels["slurmlab.lab"])
	}
}

func (o *owner) awaitOutput(t *testing.T, ctx context.Context, text string) {
	t.Helper()
	eventually(t, ctx, "the process to print "+text, func() error {
		if output := o.printed(); !strings.Contains(output, text) {
			return fmt.Errorf("%q", output)
		}
		return nil
	})
}

// awaitPart waits until the lab has a "container", "network" or "volume".
func (o *owner) awaitPart(t *testing.T, ctx context.Context, kind string) {
	t.Helper()
	eventually(t, ctx, "the lab's first "+kind, func() error {
		if parts := partsLabelled(t, o.label); !strings.Contains(strings.Join(parts, "\n"), kind+" ") {
			return fmt.Errorf("%q", parts)
		}
		return nil
	})
}

func (o *owner) signalGroup(t *testing.T, signal syscall.Signal) {
	t.Helper()
	require.NoError(t, syscall.Kill(-o.Process.Pid, signal))
}

// requireGone waits for the process to end, and returns how long its lab outlived it.
func (o *owner) requireGone(t *testing.T, ctx context.Context) time.Duration {
	t.Helper()
	<-o.ended
	ended := time.Now()
	promised, cancel := context.WithTimeout(ctx, stretched(20*time.Second))
	defer cancel()
	eventually(t, promised, "the lab to go", func() error {
		if parts := partsLabelled(t, o.label); len(parts) > 0 {
			return fmt.Errorf("%q", parts)
		}
		return nil
	})
	outlived := time.Since(ended)
	eventually(t, ctx, "the janitor to finish", func() error {
		if files, _ := filepath.Glob(filepath.Join(o.cache, "owners/*/*")); len(files) > 0 {
			return fmt.Errorf("%q", files)
		}
		return nil
	})
	require.Empty(t, partsLabelled(t, o.label), "the engine finished a call of the dead process, and nobody cleaned up")
	return outlived
}
