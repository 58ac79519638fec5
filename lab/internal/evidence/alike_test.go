package evidence

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/evidence/report"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// brokenLab has nodes whose slurmd all died. The second is stopped too.
func brokenLab(nodes int) *bundle {
	e := &bundle{plan: &plan.Lab{}, containers: []observed.Host{{Name: "login", Role: plan.RoleLogin, State: observed.Running}}}
	for n := range nodes {
		name := fmt.Sprint("n", n+1)
		e.containers = append(e.containers, observed.Host{Name: name, Role: plan.RoleNode, State: observed.Running})
		e.deaths = append(e.deaths, volume.Death{Host: name, Daemon: "slurmd", How: "exited with 1", Log: "fatal on " + name})
		e.nodes = append(e.nodes, slurm.Node{Name: name, States: []string{slurm.Down}, Reason: "Not responding"})
	}
	e.containers[2].State, e.deaths[1].How = observed.Stopped, "was killed"
	return e
}

func TestALargeLabIsToldInFewLines(t *testing.T) {
	e := brokenLab(1000)
	assert.Contains(t, string(e.summary()), `
login is running
n[1,3-1000] is running
n2 is stopped

slurmd on n[1,3-1000] exited with 1
    From the log of n1:
    fatal on n1

slurmd on n2 was killed
`)
	problems := e.report(nil).Problems
	assert.Len(t, problems, 3)
	assert.Contains(t, problems, report.Problem{Title: "n[1-1000] is DOWN (Not responding)"})
}

func TestASmallLabIsToldHostByHost(t *testing.T) {
	e := brokenLab(3)
	assert.Contains(t, string(e.summary()), "n1 is running\nn2 is stopped\nn3 is running\n\nslurmd on n1 exited with 1\n    fatal on n1\n")
	assert.Len(t, e.report(nil).Problems, 6)
}
