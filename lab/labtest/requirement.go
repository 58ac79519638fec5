package labtest

import (
	"context"
	"os"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// A Requirement is something that a test needs of its lab. [New] checks it before it starts one.
type Requirement struct {
	enforce func(context.Context, testing.TB, lab.Config)
}

// Slurm requires a version of Slurm or a later one: Slurm(25, 11).
func Slurm(major, minor int) Requirement {
	return Requirement{func(ctx context.Context, t testing.TB, cfg lab.Config) {
		t.Helper()
		if have := slurmOf(ctx, t, cfg); !have.AtLeast(major, minor) {
			t.Skipf("needs Slurm %d.%02d or later; the lab has %s", major, minor, have)
		}
	}}
}

// SlurmBefore requires a version of Slurm that is older than the given one, as a test of a known bug does.
func SlurmBefore(major, minor int) Requirement {
	return Requirement{func(ctx context.Context, t testing.TB, cfg lab.Config) {
		t.Helper()
		if have := slurmOf(ctx, t, cfg); have.AtLeast(major, minor) {
			t.Skipf("needs a Slurm before %d.%02d; the lab has %s", major, minor, have)
		}
	}}
}

func slurmOf(ctx context.Context, t testing.TB, cfg lab.Config) lab.Version {
	t.Helper()
	// Only these choose the version, so a test that is skipped builds no further layer.
	image, err := lab.BuildImage(ctx, lab.Config{Slurm: cfg.Slurm, Image: cfg.Image, Debs: cfg.Debs})
	if err != nil {
		t.Fatal(err)
	}
	return image.Slurm
}

// RootEngine requires an engine that runs as root. On a rootless one no job can be denied a GPU, and nothing can make a device.
func RootEngine() Requirement {
	return Requirement{func(ctx context.Context, t testing.TB, _ lab.Config) {
		t.Helper()
		e, err := engine.Connect(ctx)
		if err != nil {
			t.Fatal(err)
		}
		if e.Info.Rootless {
			t.Skipf("needs an engine that runs as root, to make and deny devices; this is %s", e.Info.Kind())
		}
	}}
}

// CgroupV2 requires an engine on a cgroup v2 host. With SLURMLAB_REQUIRE_CGROUP2 set, the want of one fails the test.
func CgroupV2() Requirement {
	return Requirement{func(ctx context.Context, t testing.TB, _ lab.Config) {
		t.Helper()
		e, err := engine.Connect(ctx)
		switch {
		case err != nil:
			t.Fatal(err)
		case e.Info.CgroupVersion == 2:
		case os.Getenv("SLURMLAB_REQUIRE_CGROUP2") != "":
			t.Fatal("SLURMLAB_REQUIRE_CGROUP2 is set, but the engine's host has cgroup v1")
		default:
			t.Skip("needs cgroup v2; the engine's host has v1")
		}
	}}
}
