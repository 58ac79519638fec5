//go:build full

package tests

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

func TestContainerFailsWithoutTheKey(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, smallestLab)
	run(t, ctx, c.Login(), "sh", "-c", `mkdir bundle && echo '{"root": {"path": "rootfs"}}' >bundle/config.json`)
	bundles := []string{"/shared/bundle"}
	if c.Version().AtLeast(23, 2) { // 22.05 first reads the bundle, and fails in its own words.
		bundles = append(bundles, "/missing")
	}
	for _, bundle := range bundles {
		_, err := c.Srun(ctx, "--container="+bundle, "touch", "/shared/ran")
		require.ErrorContains(t, err, "containers: true")

		job := submit(t, ctx, c, "touch /shared/ran", "--container="+bundle, "--output=/shared/out")
		require.NoError(t, job.WaitState(ctx, lab.Failed))
		assert.Contains(t, run(t, ctx, c.Login(), "cat", "out"), "containers: true")
	}
	_, err := c.Login().Run(ctx, "salloc", "--container=/shared/bundle", "touch", "ran")
	require.ErrorContains(t, err, "--container requires")
	run(t, ctx, c.Login(), "srun", "test", "!", "-e", "ran")
}

// containerNodes has a node of each layout.
var containerNodes = []lab.NodeGroup{
	{Names: "own", GPUs: lab.GPUs{"a100": 2}},
	{Name: "packed", Count: 2, PerContainer: 2, GPUs: lab.GPUs{"a100": 2}},
}

// jobImageScript is the example's. Its arguments are further programs for the image.
func jobImageScript(t *testing.T) string {
	t.Helper()
	example, err := txtar.ParseFile("../examples/containers.txtar")
	require.NoError(t, err)
	return string(example.Files[slices.IndexFunc(example.Files, func(f txtar.File) bool { return f.Name == "make-image.sh" })].Data)
}

// makeJobImage makes an image whose bundle shows the node's GPUs.
func makeJobImage(t *testing.T, ctx context.Context, c *lab.Cluster) {
	t.Helper()
	run(t, ctx, c.Login(), "sh", "-c", jobImageScript(t), "sh", "/usr/bin/dd", "/usr/bin/sleep")
	run(t, ctx, c.Login(), "perl", "-MJSON::PP", "-0777", "-pi", "-e", `$config = decode_json $_;
		push @{ $config->{mounts} }, map { { source => $_, destination => $_, options => ["bind"] } } "/dev/tty0", "/dev/tty1";
		$_ = encode_json $config`, "bundle/config.json")
}

// checkContainer takes the words of an srun that start a container on that node.
func checkContainer(t *testing.T, ctx context.Context, c *lab.Cluster, node, starter string) {
	step := func(script string, options ...string) *lab.Job {
		return submit(t, ctx, c, "exec srun "+starter+" sh -c '"+script+"'", append(options, "--nodelist="+node)...)
	}
	// No driver is behind a fake GPU, so an open that the cgroup allows fails with ENXIO.
	assert.Regexp(t, `(?s)in the image\n.*tty0: No such device.*tty1: Operation not permitted`,
		outputOf(t, ctx, step("cat /etc/motto /dev/tty0 /dev/tty1 2>&1; true", "--gres=gpu:1")))

	const fill = "dd if=/dev/zero bs=200M count=1 iflag=fullblock status=none"
	_, err := c.Srun(ctx, strings.Fields("--mem=150M --nodelist="+node+" "+starter+" "+fill+" of=/dev/null")...)
	assert.ErrorContains(t, err, "Out Of Memory")

	holder := step(fill+" | sleep infinity", "--mem=400M", "--acctg-freq=task=1", "--time=2")
	require.NoError(t, holder.WaitState(ctx, lab.Running))
	const isCounted = ` -nP -oMaxRSS -j $0.0 | numfmt --from=iec) -ge 200*2**20 ]]`
	run(t, ctx, c.Login(), "bash", "-c", `until [[ $(sstat`+isCounted+`; do squeue -hj $0 -tR | grep -q . || exit; sleep 0.2; done`, holder.ID)
	require.NoError(t, holder.Cancel(ctx))
	require.NoError(t, c.WaitNode(ctx, node, lab.NodeIdle))
	_, err = holder.WaitRecord(ctx)
	require.NoError(t, err)
	run(t, ctx, c.Login(), "bash", "-xc", `[[ $(sacct`+isCounted, holder.ID)
	assert.Empty(t, run(t, ctx, c.Container(node), "sh", "-c", "pgrep -a '^(dd|sleep|crun|conmon)$'; find /run/job-containers -name '[0-9]*'"))
}

func TestJobsStartContainers(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Containers: true, Nodes: containerNodes}
	c, ctx := newLab(t, cfg, labtest.RootEngine())
	makeJobImage(t, ctx, c)
	run(t, ctx, c.Login(), "srun", "--nodelist=own,packed2", "podman", "import", "image.tar", "small")

	var nodes sync.WaitGroup
	for _, node := range []string{"own", "packed2"} {
		nodes.Go(func() {
			for name, starter := range map[string]string{
				"crun":         "--container=/shared/bundle",
				"Charliecloud": "ch-run /shared/bundle/rootfs --",
				"Podman":       "podman run --rm --device=/dev/tty0 --device=/dev/tty1 small",
			} {
				t.Run(name+" on "+node, func(t *testing.T) { checkContainer(t, ctx, c, node, starter) })
			}
		})
	}
	nodes.Wait()

	t.Run("salloc", func(t *testing.T) {
		// The input stays open, since its end could overtake the line.
		input, typed := io.Pipe()
		defer func() { _ = typed.Close() }()
		var out strings.Builder
		cmd := c.Login().Command(ctx, "salloc", "--time=1", "--container=/shared/bundle")
		cmd.Env, cmd.Terminal, cmd.Stdout = []string{"SHELL=/bin/sh"}, true, &out
		cmd.Stdin = io.MultiReader(strings.NewReader("test -t 0 && cat /etc/motto; exit\n"), input)
		require.NoError(t, cmd.Run(), &out)
		assert.Contains(t, out.String(), "in the image")
	})

	t.Run("root", func(t *testing.T) {
		assert.Equal(t, "in the image\nin the image", run(t, ctx, c.As("root").Login(), "srun", "--nodelist=own,packed2",
			"sh", "-c", "podman import image.tar small >&2 && podman run --rm small cat /etc/motto"))
	})

	t.Run("a user from Apply has further IDs", func(t *testing.T) {
		_, err := c.Apply(ctx, lab.Config{Nodes: containerNodes})
		require.ErrorContains(t, err, "containers: true -> (not set): that needs a new lab")
		_, err = c.Apply(ctx, lab.Config{Containers: true, Nodes: containerNodes, Users: []string{"alice", "bob", "carol"}})
		require.NoError(t, err)
		out := run(t, ctx, c.As("carol").Login(), "srun", "--nodelist=own,packed2", "sh", "-ec",
			"export XDG_RUNTIME_DIR=/run/user/$(id -u); podman import image.tar small; podman run --rm --user=4321 small cat /proc/self/status")
		assert.Equal(t, 2, strings.Count(out, "Uid:\t4321"), out)
	})

	t.Run("Reset", func(t *testing.T) {
		require.ErrorContains(t, c.Reset(ctx, lab.Config{Nodes: containerNodes}), "containers differs")
		require.NoError(t, c.Reset(ctx, cfg))
		assert.Empty(t, run(t, ctx, c.Login(), "srun", "--nodelist=own,packed2", "podman", "images", "--quiet"))
		makeJobImage(t, ctx, c)
		assert.Equal(t, "in the image\nin the image", run(t, ctx, c.Login(), "srun", "--nodelist=own,packed2", "--container=/shared/bundle", "cat", "/etc/motto"))
	})
}
