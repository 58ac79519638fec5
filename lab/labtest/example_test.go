package labtest_test

import (
	"testing"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

var t *testing.T // as a test function has it

func ExampleNew() {
	c := labtest.New(t, lab.Config{}, labtest.Slurm(24, 11))

	if _, err := c.Srun(labtest.Context(t), "--nodes=2", "hostname"); err != nil {
		t.Fatal(err)
	}
}
