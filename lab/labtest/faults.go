package labtest

import (
	"sync"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/inject"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
)

// hooks has, by the name of a lab with faults, the hostcmd.Hook that causes them.
var hooks sync.Map

// NewWithFaults is [New] for a test that runs under the faults in a file, such as one from `slurmlab chaos`.
// A fault at a call counts only the calls of [Commands], and none of the cluster's methods.
// The test fails if a fault's moment never came, if the same work was submitted twice, or if jobs are left behind.
func NewWithFaults(t testing.TB, cfg lab.Config, path string, requirements ...Requirement) *lab.Cluster {
	t.Helper()
	file, err := faults.Read(path)
	if err == nil {
		cfg, err = inject.Prepare(cfg, file.Faults)
	}
	if err != nil {
		t.Fatal(err)
	}
	c, ctx := New(t, cfg, requirements...), Context(t)
	injector, err := inject.Begin(ctx, c, file.Faults)
	if err != nil {
		t.Fatal(err)
	}
	hooks.Store(c.Name(), hostcmd.Hook(injector.Hook))
	t.Cleanup(func() {
		hooks.Delete(c.Name())
		seen, err := injector.End(ctx)
		if err == nil && !t.Failed() && !t.Skipped() {
			err = seen.Verdict(file)
		}
		if err != nil {
			t.Errorf("under the faults of %s: %v", path, err)
		}
	})
	return c
}

// hookOf is nil for a lab with no faults.
func hookOf(c *lab.Cluster) hostcmd.Hook {
	stored, _ := hooks.Load(c.Name())
	hook, _ := stored.(hostcmd.Hook)
	return hook
}
