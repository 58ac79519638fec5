// Package importer is a user's test package, one of whose imports fails in a copy of the program.
package importer

import (
	"os"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
	_ "github.com/slurmlab/slurmlab/tests/testdata/importer/early"
)

func TestUp(t *testing.T) {
	cfg := lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1, Max: 2}}}
	if _, err := lab.Up(t.Context(), os.Getenv("LAB_NAME"), cfg); err != nil {
		t.Fatal(err)
	}
}

func TestKeep(t *testing.T) {
	c := labtest.New(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Max: 1}}})
	failures := make(chan error)
	for range 2 {
		go func() { failures <- c.Keep(t.Context()) }()
	}
	if first, second := <-failures, <-failures; first == nil || second == nil {
		t.Fatalf("Keep needs a copy of this program, but gave %v and %v", first, second)
	}
	if !c.Autoscaler().Running {
		t.Fatal("a Keep that failed has left the lab with no autoscaler")
	}
	if _, err := c.Srun(labtest.Context(t), "true"); err != nil {
		t.Fatal(err)
	}
}
