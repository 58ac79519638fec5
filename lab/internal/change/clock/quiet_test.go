package clock

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

func TestOnlyJobsThatLieStillAreQuiet(t *testing.T) {
	later := noon.Add(time.Hour)
	for want, jobs := range map[time.Duration][]job{
		forEver:   {{state: slurm.Timeout}, {state: slurm.Pending, reason: "JobHeldUser"}},
		time.Hour: {{state: slurm.Pending, reason: "BeginTime", eligible: later}},
		0: {
			{state: slurm.Running}, {state: slurm.Completing}, {state: "NEW_STATE"}, {state: slurm.Pending, reason: "NewReason"},
			{state: slurm.Pending, reason: "JobHeldUser", deadline: later},
		},
	} {
		for _, j := range jobs {
			assert.Equal(t, want, jobsQuietFor([]job{j}, noon), "%+v", j)
		}
	}
}

// The files are what scontrol of Slurm 26.05 printed.
func TestOnlyAClusterThatLiesStillIsQuiet(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile("testdata/" + name)
		require.NoError(t, err)
		return string(text)
	}
	config, node, reservation := read("config.txt"), read("idle-node.txt"), read("reservation.txt")
	reserved := time.Date(2036, 2, 1, 0, 0, 0, 0, time.UTC)
	nodes, err := slurm.ParseShow(node, "NodeName")
	require.NoError(t, err)
	lastBusy := timeOf(nodes[0], "LastBusyTime")
	inState := func(state string) cluster {
		return cluster{config: config, nodes: strings.Replace(node, "State=IDLE", "State="+state, 1)}
	}
	savesPower := cluster{config: config, nodes: node, partitions: "PartitionName=main SuspendTime=3600"}
	for name, test := range map[string]struct {
		cluster cluster
		now     time.Time
		want    time.Duration
	}{
		"idle":                   {inState("IDLE"), noon, forEver},
		"down":                   {inState("DOWN+NOT_RESPONDING"), noon, forEver},
		"silent":                 {inState("IDLE+NOT_RESPONDING"), noon, 0},
		"in an unknown state":    {inState("IDLE+NEW_STATE"), noon, 0},
		"to resume":              {cluster{config: config, nodes: strings.Replace(node, "ResumeAfterTime=None", "ResumeAfterTime=2030-01-01T15:00:00", 1)}, noon, 3 * time.Hour},
		"before a reservation":   {cluster{config: config, reservations: reservation}, reserved.Add(-time.Hour), time.Hour},
		"in a reservation":       {cluster{config: config, reservations: reservation}, reserved.Add(time.Minute), 0},
		"with a trigger":         {cluster{config: config, triggers: "1 node * time 600 slurm /bin/true"}, noon, 0},
		"with a health check":    {cluster{config: strings.Replace(config, "= 0 sec", "= 300 sec", 1)}, noon, 0},
		"with no configuration":  {cluster{}, noon, 0},
		"before a node goes off": {savesPower, lastBusy.Add(time.Minute), 59 * time.Minute},
		"with an exempt node":    {savesPower, lastBusy.Add(2 * time.Hour), forEver},
	} {
		assert.Equal(t, test.want, test.cluster.quietFor(test.now), name)
	}
}
