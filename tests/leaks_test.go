//go:build full

package tests

import (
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

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

const labIsReady = "the lab is ready"

// Before go test starts its clock, so that the timeout can be short on a machine of any speed.
func init() {
	if childPart() == "time out" {
		if _, err := lab.Start(context.Background(), compact(smallestLab)); err != nil {
			panic(err)
		}
	}
}

// playOwner holds a lab until the process is ended.
func playOwner(t *testing.T, cfg lab.Config) {
	if childPart() != "time out" {
		labtest.New(t, cfg)
	}
	fmt.Println(labIsReady)
	if childPart() == "panic" {
		go panic("in a goroutine, so that no cleanup runs")
	}
	<-t.Context().Done()
}

func TestALabEndsWithItsProcess(t *testing.T) {
	if childPart() == "wait" {
		playOwner(t, smallestLab)
	} else if childPart() != "" {
		playOwner(t, compact(smallestLab))
	}
	t.Parallel()
	live, ctx := newCompactLab(t, smallestLab)
	// The first owner shares its cache with `up`, and with a process that lives on.
	shared, named := newCache(t), labName(t)
	up := slurmlabCommand(t, ctx, "up", "--name", named, "-f", labYAML(t, compactYAML(smallestLabYAML)))
	up.Env = append(up.Environ(), "SLURMLAB_CACHE="+shared)
	succeed(t, up)
	bystanders := makeBystanders(t, ctx, named)

	for _, test := range []struct {
		name, part, timeout, cache string
		end                        func(*testing.T, context.Context, *owner)
	}{
		{"kill -9", "wait", "10m", shared, func(t *testing.T, ctx context.Context, o *owner) {
			o.awaitOutput(t, ctx, labIsReady)
			require.NoError(t, o.Process.Kill())
		}},
		{"Ctrl-C", "wait in a compact lab", "10m", newCache(t), func(t *testing.T, ctx context.Context, o *owner) {
			o.awaitOutput(t, ctx, labIsReady)
			o.signalGroup(t, syscall.SIGINT)
		}},
		{"panic", "panic", "10m", newCache(t), func(t *testing.T, ctx context.Context, o *owner) {
			o.awaitOutput(t, ctx, "panic: in a goroutine")
		}},
		{"go test timeout", "time out", "100ms", newCache(t), func(t *testing.T, ctx context.Context, o *owner) {
			o.awaitOutput(t, ctx, "panic: test timed out")
		}},
		{"kill -9 of the group at the first volume", "wait", "10m", newCache(t), func(t *testing.T, ctx context.Context, o *owner) {
			o.awaitPart(t, ctx, "volume")
			o.signalGroup(t, syscall.SIGKILL)
		}},
		{"kill -9 of the group at the first container", "wait", "10m", newCache(t), func(t *testing.T, ctx context.Context, o *owner) {
			o.awaitPart(t, ctx, "container")
			o.signalGroup(t, syscall.SIGKILL)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			ctx := limited(t)
			o := startOwner(t, ctx, childTest(t, ctx, test.part, "-test.timeout="+test.timeout), test.cache)
			test.end(t, ctx, o)
			t.Logf("gone after %.1f s", o.requireGone(t, ctx).Seconds())
		})
	}

	ctx = limited(t)
	assert.Equal(t, "node1", run(t, ctx, live.Login(), "srun", "hostname"))
	assert.Equal(t, "node1", slurmlab(t, ctx, "exec", "--name", named, "--", "srun", "hostname"))
	slurmlab(t, ctx, "down", "--name", named)
	assert.Empty(t, partsLabelled(t, "slurmlab.lab="+named))
	assert.Len(t, partsLabelled(t, bystanders), 3)
}

// makeBystanders makes a container, a network and a volume that are named like parts of a lab, and returns their label.
func makeBystanders(t *testing.T, ctx context.Context, labName string) string {
	t.Helper()
	image, err := lab.BuildImage(ctx, smallestLab)
	require.NoError(t, err)
	api, name := engineWitness(t), "slurmlab."+labName+".bystander"
	labels := map[string]string{"slurmlab.lab.bystander": labName}
	t.Cleanup(func() {
		_, containerErr := api.ContainerRemove(context.Background(), name, client.ContainerRemoveOptions{})
		_, networkErr := api.NetworkRemove(context.Background(), name, client.NetworkRemoveOptions{})
		_, volumeErr := api.VolumeRemove(context.Background(), name, client.VolumeRemoveOptions{})
		assert.Equal(t, []error{nil, nil, nil}, []error{containerErr, networkErr, volumeErr})
	})
	_, err = api.ContainerCreate(ctx, client.ContainerCreateOptions{Name: name, Config: &container.Config{Image: image.Name, Labels: labels}})
	require.NoError(t, err)
	_, err = api.NetworkCreate(ctx, name, client.NetworkCreateOptions{Labels: labels})
	require.NoError(t, err)
	_, err = api.VolumeCreate(ctx, client.VolumeCreateOptions{Name: name, Labels: labels})
	require.NoError(t, err)
	return "slurmlab.lab.bystander=" + labName
}

// killWithJanitor ends a process and its janitor, as a reboot or the end of a CI job would.
func killWithJanitor(t *testing.T, o *owner) {
	t.Helper()
	// Stopped first, so that neither sees the other end.
	require.NoError(t, o.Process.Signal(syscall.SIGSTOP))
	killed := 0
	for line := range strings.Lines(succeed(t, exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "args="))) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[1] == strconv.Itoa(o.Process.Pid) && fields[2] == "slurmlab-janitor" {
			pid, err := strconv.Atoi(fields[0])
			require.NoError(t, err)
			require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
			killed++
		}
	}
	require.Equal(t, 1, killed)
	require.NoError(t, o.Process.Kill())
	<-o.ended
}

func TestTheNextProcessMakesUpForAKilledJanitor(t *testing.T) {
	if childPart() != "" {
		playOwner(t, compact(smallestLab))
	}
	t.Parallel()
	ctx, cache := afterImage(t), newCache(t)
	start := func(settings ...string) *owner {
		cmd := childTest(t, ctx, "wait", "-test.timeout=10m")
		cmd.Env = append(cmd.Env, settings...)
		return startOwner(t, ctx, cmd, cache)
	}
	// testcontainers-go's settings, which a user may have for other tests, change nothing.
	survivor := start("TESTCONTAINERS_RYUK_DISABLED=true", "TESTCONTAINERS_HUB_IMAGE_NAME_PREFIX=127.0.0.1:1/mirror")
	victim := start()
	survivor.awaitOutput(t, ctx, labIsReady)
	victim.awaitOutput(t, ctx, labIsReady)
	whole := partsLabelled(t, survivor.label)
	killWithJanitor(t, victim)
	require.Len(t, partsLabelled(t, victim.label), len(whole))

	next := start()
	eventually(t, ctx, "the abandoned lab to go", func() error {
		if parts := partsLabelled(t, victim.label); len(parts) > 0 {
			return fmt.Errorf("%q", parts)
		}
		return nil
	})
	next.awaitOutput(t, ctx, labIsReady)
	assert.ElementsMatch(t, whole, partsLabelled(t, survivor.label))

	require.NoError(t, next.Process.Kill())
	require.NoError(t, survivor.Process.Kill())
	next.requireGone(t, ctx)
	survivor.requireGone(t, ctx)
}

// afterImage is limited, for a test whose labs are started by other processes.
func afterImage(t *testing.T) context.Context {
	t.Helper()
	_, err := lab.BuildImage(labtest.Context(t), lab.Config{})
	require.NoError(t, err)
	slurmlabBinary(t)
	return limited(t)
}

func TestAKilledUpLeavesNoHalfLab(t *testing.T) {
	t.Parallel()
	ctx, cache, name := afterImage(t), newCache(t), labName(t)
	// Its slurmd cannot start, so that it is still in mid-start however late the kill comes.
	stuck := labYAML(t, smallestLabYAML+"files: {/usr/sbin/slurmd: hang}\n")
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(stuck), "hang"), []byte("#!/bin/sh\nexec sleep infinity\n"), 0o700))
	interrupted := func() *owner {
		o := startOwner(t, ctx, slurmlabCommand(t, ctx, "up", "--name", name, "-f", stuck), cache)
		o.awaitPart(t, ctx, "container")
		return o
	}

	o := interrupted()
	o.signalGroup(t, syscall.SIGKILL)
	o.requireGone(t, ctx)

	// With its janitor killed too, the next up clears the way for itself.
	o = interrupted()
	killWithJanitor(t, o)
	again := slurmlabCommand(t, ctx, "up", "--name", name, "-f", labYAML(t, smallestLabYAML))
	again.Env = append(again.Environ(), "SLURMLAB_CACHE="+cache)
	succeed(t, again)
	assert.Empty(t, partsLabelled(t, o.label))
	assert.Equal(t, "node1", slurmlab(t, ctx, "exec", "--name", name, "--", "srun", "hostname"))
	locks, err := os.ReadDir(filepath.Join(cache, "locks"))
	require.NoError(t, err)
	assert.Empty(t, locks)
}

func TestRacingUpsGiveOneWholeLab(t *testing.T) {
	t.Parallel()
	ctx, name, file := afterImage(t), labName(t), labYAML(t, smallestLabYAML)
	// Two are one user's, and share a lock. The others share only the engine.
	first := newCache(t)
	caches := []string{first, first, newCache(t), newCache(t)}
	said := make([]string, len(caches))
	var all sync.WaitGroup
	for i, cache := range caches {
		up := slurmlabCommand(t, ctx, "up", "--name", name, "-f", file)
		up.Env, up.Stdout = append(up.Environ(), "SLURMLAB_CACHE="+cache), io.Discard
		work := slurmlabCommand(t, ctx, "exec", "--name", name, "--", "srun", "hostname")
		all.Go(func() {
			var stderr strings.Builder
			up.Stderr = &stderr
			assert.NoError(t, up.Run(), &stderr)
			said[i] = stderr.String()
			out, err := work.CombinedOutput()
			assert.NoError(t, err, "whoever returns from up has a lab that works: %s", out)
		})
	}
	all.Wait()

	assert.Equal(t, 1, strings.Count(strings.Join(said, ""), "is ready"), said)
	assert.Equal(t, len(caches)-1, strings.Count(strings.Join(said, ""), "is up already"), said)
	parts := strings.Join(partsLabelled(t, "slurmlab.lab="+name), "\n")
	assert.Equal(t, 3, strings.Count(parts, "container "), parts)
	assert.Equal(t, 1, strings.Count(parts, "network "), parts)
	assert.Equal(t, 3, strings.Count(parts, "volume "), parts)
}
