package tests

import (
	"bufio"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// BenchmarkHostCommand times the squeue of `slurmlab run` against a docker exec that does nothing.
func BenchmarkHostCommand(b *testing.B) {
	c, ctx := labtest.New(b, lab.Config{}), labtest.Context(b)
	hosts, err := c.Containers(ctx)
	require.NoError(b, err)
	login := hosts[slices.IndexFunc(hosts, func(h lab.ContainerInfo) bool { return h.Role == lab.RoleLogin })]

	holder := exec.CommandContext(ctx, slurmlabBinary(b), "run", "--name", c.Name(), "--no-venv", "sh", "-c", "command -v squeue; cat")
	hold, err := holder.StdinPipe()
	require.NoError(b, err)
	said, err := holder.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, holder.Start())
	line, err := bufio.NewReader(said).ReadString('\n')
	require.NoError(b, err)
	squeue := strings.TrimSpace(line)

	f := new(figures)
	timed := func(measure string, atOnce int, argv ...string) {
		began := time.Now()
		var all errgroup.Group
		for range atOnce {
			all.Go(exec.CommandContext(ctx, argv[0], argv[1:]...).Run)
		}
		require.NoError(b, all.Wait())
		f.addTime(measure, time.Since(began))
	}
	for b.Loop() {
		for range 10 {
			timed("docker exec true", 1, "docker", "exec", login.ID, "true")
			timed("squeue", 1, squeue)
		}
		timed("50 squeue at once", 50, squeue)
	}
	require.NoError(b, hold.Close())
	require.NoError(b, holder.Wait())
	f.print(b)
	checkRecord(b, "A host `squeue`, against a bare `docker exec`", f.ratio("squeue", "docker exec true"))
}
