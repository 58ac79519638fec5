//go:build soak

package tests

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

var (
	soakNodes = flag.Int("nodes", 1000, "how many packed nodes TestSoakSize starts")
	soakIdle  = flag.Duration("idle", 10*time.Minute, "how long they then idle")
)

func TestSoakSize(t *testing.T) {
	ctx, tasks := labtest.Context(t), 5**soakNodes
	var took []string
	began := time.Now()
	lap := func(what string) {
		took, began = append(took, fmt.Sprintf("%s %.0f s", what, time.Since(began).Seconds())), time.Now()
		t.Log(took[len(took)-1])
	}
	c := labtest.New(t, lab.Config{
		Nodes: []lab.NodeGroup{{Name: "n", Count: *soakNodes, PerContainer: 250}}, Progress: t.Output(),
		Conf: lab.Conf{Slurm: lab.Settings{"MaxArraySize": {strconv.Itoa(tasks + 1)}}},
	})
	lap("ready in")

	out, err := c.Srun(ctx, "-N", strconv.Itoa(*soakNodes), "hostname")
	require.NoError(t, err)
	require.Len(t, slices.Compact(slices.Sorted(strings.FieldsSeq(out))), *soakNodes)
	lap("an srun on all")

	array := submit(t, ctx, c, "true", fmt.Sprintf("--array=1-%d", tasks), "--output=/dev/null", "--no-requeue")
	require.NoError(t, array.WaitState(ctx, lab.Completed))
	lap(fmt.Sprintf("an array of %d tasks", tasks))

	select {
	case <-time.After(*soakIdle): // The time itself is what is tested.
	case <-ctx.Done():
	}
	log, err := c.As("root").Controller().ReadFile(ctx, "/var/log/slurm/slurmctld.log")
	require.NoError(t, err)
	assert.Empty(t, regexp.MustCompile(`.*(setting DOWN|set to (DOWN|DRAIN)).*`).FindAllString(string(log), 5))
	// "not responding" is no sign: minutes after the start, Slurm lists the nodes that had not yet joined at its first ping.
	_, sinceFirstJob, found := strings.Cut(string(log), "JobId=1 ")
	require.True(t, found)
	assert.Empty(t, regexp.MustCompile(`.*now responding`).FindAllString(sinceFirstJob, 5))
	nodes, err := c.Nodes(ctx)
	require.NoError(t, err)
	busy := slices.DeleteFunc(nodes, func(n lab.NodeInfo) bool { return slices.Equal(n.States, []lab.NodeState{lab.NodeIdle}) })
	assert.Empty(t, busy)
	fmt.Printf("soak: %d packed nodes: %s; after %v of idling, %d were not idle\n", *soakNodes, strings.Join(took, ", "), *soakIdle, len(busy))
}
