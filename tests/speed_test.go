package tests

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// BenchmarkLab measures labs' lives against the floor, turn and turn about, so that all see the same machine.
func BenchmarkLab(b *testing.B) {
	ordinary := func(nodes int) lab.Config { return lab.Config{Nodes: []lab.NodeGroup{{Count: nodes}}} }
	packed := func(nodes int) lab.Config {
		return lab.Config{Nodes: []lab.NodeGroup{{Count: nodes, PerContainer: 250}}}
	}
	var twoNodes float64
	b.Run("2 nodes", func(b *testing.B) {
		compact := ordinary(2)
		compact.Compact = true
		f := measureLabs(b, 2, subject{"ordinary", ordinary(2)}, subject{"compact", compact})
		twoNodes = f.median("ordinary: own memory, MiB")
		checkRecord(b, "Start, 2 nodes", f.ratio("ordinary: start to first srun", "floor"))
		checkRecord(b, "Reset, 2 nodes", f.ratio("ordinary: reset to first srun", "floor"))
		checkRecord(b, "Close, 2 nodes", f.ratio("ordinary: close", "removing the floor"))
		checkRecord(b, "Memory of the default lab", f.median("ordinary: memory, MiB"))
		checkRecord(b, "Start, compact", f.ratio("compact: start to first srun", "floor"))
		checkRecord(b, "Reset, compact", f.ratio("compact: reset to first srun", "floor"))
	})
	b.Run("64 nodes", func(b *testing.B) {
		f := measureLabs(b, 64, subject{"ordinary", ordinary(64)}, subject{"packed", packed(64)}, subject{"1,000 packed", packed(1000)})
		checkRecord(b, "Start, 64 nodes", f.ratio("ordinary: start to first srun", "floor"))
		checkRecord(b, "Reset, 64 nodes", f.ratio("ordinary: reset to first srun", "floor"))
		checkRecord(b, "Close, 64 nodes", f.ratio("ordinary: close", "removing the floor"))
		// Some storage drivers give each container its own copy of the image's files in the cache.
		if twoNodes > 0 {
			checkRecord(b, "Memory of each further node, less file cache", (f.median("ordinary: own memory, MiB")-twoNodes)/62)
		}
		checkRecord(b, "Start, 64 packed nodes", f.ratio("packed: start to first srun", "floor"))
		checkRecord(b, "1,000 packed nodes ready", f.ratio("1,000 packed: start: the nodes are ready", "floor"))
		checkRecord(b, "Memory of each packed node", (f.median("1,000 packed: memory, MiB")-f.median("packed: memory, MiB"))/936)
	})
}

// A subject is a lab of one group. One with more nodes than the floor's lab is only started.
type subject struct {
	name string
	cfg  lab.Config
}

func measureLabs(b *testing.B, floorNodes int, subjects ...subject) *figures {
	ctx, cancel := context.WithTimeout(b.Context(), 45*time.Minute)
	defer cancel()
	image, err := lab.BuildImage(ctx, lab.Config{})
	require.NoError(b, err)
	docker, f := dockerClient(b), new(figures)
	for b.Loop() {
		start, remove := measureFloor(b, docker, image.Name, floorNodes+3)
		f.addTime("floor", start)
		f.addTime("removing the floor", remove)
		for _, s := range subjects {
			s.measure(b, ctx, docker, f, s.cfg.Nodes[0].Count == floorNodes)
		}
	}
	f.print(b)
	return f
}

func (s subject) measure(b *testing.B, ctx context.Context, docker *client.Client, f *figures, works bool) {
	var c *lab.Cluster
	timed := func(what string, ready func(lab.Config) error) {
		what, cfg, began := s.name+": "+what, s.cfg, time.Now()
		cfg.Progress = &phases{f, what, began}
		require.NoError(b, ready(cfg))
		if works {
			_, err := c.Srun(ctx, "-N", strconv.Itoa(cfg.Nodes[0].Count), "true")
			require.NoError(b, err)
			f.addTime(what+" to first srun", time.Since(began))
		}
	}
	timed("start", func(cfg lab.Config) (err error) {
		c, err = lab.Start(ctx, cfg)
		return err
	})
	hosts, err := c.Containers(ctx)
	require.NoError(b, err)
	memory, cache := memoryOf(b, docker, slices.CompactFunc(hosts, func(a, b lab.ContainerInfo) bool { return a.ID == b.ID }))
	f.add(s.name+": memory, MiB", memory)
	f.add(s.name+": own memory, MiB", memory-cache)
	if works {
		timed("reset", func(cfg lab.Config) error { return c.Reset(ctx, cfg) })
	}
	began := time.Now()
	require.NoError(b, c.Close())
	f.addTime(s.name+": close", time.Since(began))
}

func BenchmarkImageSize(b *testing.B) {
	image, err := lab.BuildImage(b.Context(), lab.Config{})
	require.NoError(b, err)
	details, err := dockerClient(b).ImageInspect(b.Context(), image.Name)
	require.NoError(b, err)
	for b.Loop() {
		b.ReportMetric(float64(details.Size)/1e6, "MB")
	}
	checkRecord(b, "The default image", float64(details.Size)/1e6)
}

// BenchmarkPackage times a further package on a built image, against apt in a bare container of that image.
func BenchmarkPackage(b *testing.B) {
	ctx, cancel := context.WithTimeout(b.Context(), 30*time.Minute)
	defer cancel()
	base, err := lab.BuildImage(ctx, lab.Config{})
	require.NoError(b, err)
	docker, f := dockerClient(b), new(figures)
	for b.Loop() {
		began := time.Now()
		bare := exec.CommandContext(ctx, "docker", "run", "--rm", "--no-healthcheck", "--entrypoint=sh", base.Name,
			"-c", "apt-get update -q && apt-get install -qy bc")
		out, err := bare.CombinedOutput()
		require.NoError(b, err, "%s", out)
		f.addTime("in a bare container", time.Since(began))

		began = time.Now()
		built, err := lab.BuildImage(ctx, lab.Config{Packages: []string{"bc"}, Progress: io.Discard})
		require.NoError(b, err)
		f.addTime("as a lab's image", time.Since(began))
		_, err = docker.ImageRemove(ctx, built.Name, client.ImageRemoveOptions{PruneChildren: true})
		require.NoError(b, err)
	}
	f.print(b)
	checkRecord(b, "Adding a package to a built image", f.ratio("as a lab's image", "in a bare container"))
}

// BenchmarkWait times a wait from the start of the command that makes its condition true to the return of the last waiter.
func BenchmarkWait(b *testing.B) {
	c, ctx := labtest.New(b, lab.Config{}).As("root"), labtest.Context(b)
	setNode := func(words ...string) {
		_, err := c.Login().Run(ctx, "scontrol", append([]string{"update", "NodeName=node1"}, words...)...)
		require.NoError(b, err)
	}
	f := new(figures)
	for round := 0; b.Loop(); round++ {
		for _, waiters := range []int{1, 500} {
			var all sync.WaitGroup
			for range waiters {
				all.Go(func() { assert.NoError(b, c.WaitNode(ctx, "node1", lab.NodeDrain)) })
			}
			// A few queries of our own let the waits get going, and move each round to another point between their polls.
			for range 5 + round {
				_, err := c.Nodes(ctx)
				require.NoError(b, err)
			}
			began := time.Now()
			setNode("State=DRAIN", "Reason=timing")
			all.Wait()
			f.addTime(fmt.Sprint(waiters, " waiting"), time.Since(began))
			setNode("State=UNDRAIN")
		}
	}
	f.print(b)
	checkRecord(b, "Delay of one wait", f.median("1 waiting, ms"))
	checkRecord(b, "Delay of 500 waits", f.median("500 waiting, ms"))
}

// BenchmarkQueries checks that ten times the jobs cost no more than about ten times the time.
func BenchmarkQueries(b *testing.B) {
	ctx := labtest.Context(b)
	labs := map[int]*lab.Cluster{}
	for _, jobs := range []int{500, 5000} {
		labs[jobs] = labtest.New(b, lab.Config{Partitions: []lab.PartitionConfig{
			{Name: "closed", Groups: []string{"node"}, Conf: lab.Settings{"State": {"DOWN"}}},
		}, Nodes: []lab.NodeGroup{{Name: "node"}}})
		_, err := labs[jobs].Login().Run(ctx, "sh", "-c", `seq "$0" | xargs -P4 -I{} sbatch -Q --wrap true && scancel -u alice`, strconv.Itoa(jobs))
		require.NoError(b, err)
		require.NoError(b, labs[jobs].Wait(ctx, "every record", func(ctx context.Context) error {
			_, err := labs[jobs].Login().Run(ctx, "sh", "-c", `test "$(sacct -nX -o state | grep -c CANC)" = "$0"`, strconv.Itoa(jobs))
			return err
		}))
	}
	f := new(figures)
	for b.Loop() {
		for _, jobs := range []int{500, 5000} {
			began := time.Now()
			infos, err := labs[jobs].Jobs(ctx)
			f.addTime(fmt.Sprint("Jobs at ", jobs), time.Since(began))
			require.NoError(b, err)
			require.Len(b, infos, jobs)

			began = time.Now()
			records, err := labs[jobs].Records(ctx)
			f.addTime(fmt.Sprint("Records at ", jobs), time.Since(began))
			require.NoError(b, err)
			require.Len(b, records, jobs)
		}
	}
	f.print(b)
	checkRecord(b, "`Cluster.Jobs`, 5,000 jobs against 500", f.ratio("Jobs at 5000", "Jobs at 500"))
	checkRecord(b, "`Cluster.Records`, 5,000 jobs against 500", f.ratio("Records at 5000", "Records at 500"))
}
