// Package importer is a user's test package, one of whose imports fails in a copy of the program.
package importer

import (
	"os"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
	_ "github.com/slurmlab/slurmlab/tests/testdata/importer/early"
)

func TestJob(t *testing.T) {
	c := labtest.New(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}})
	if _, err := c.Srun(labtest.Context(t), "true"); err != nil {
		t.Fatal(err)
	}
}

func TestUp(t *testing.T) {
	cfg := lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1, Max: 2}}}
	if _, err := lab.Up(t.Context(), os.Getenv("LAB_NAME"), cfg); err != nil {
		t.Fatal(err)
	}
}
