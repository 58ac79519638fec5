// Package doctor finds out whether labs can run on the engine, and what to do if they cannot.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
)

// A Verdict is how one check came out.
type Verdict string

// The verdicts. Only a Fault keeps a lab from running.
const (
	OK    Verdict = "ok"
	Note  Verdict = "note"
	Fault Verdict = "FAULT"
)

// A Finding is the result of one check. Every Fault has a Remedy.
type Finding struct {
	Subject string
	Verdict Verdict
	Detail  string
	Remedy  string
}

// Examine checks the engine, its cgroups, the image of spec and a node's capabilities, and reports
// each as soon as it is known. It stops at the first fault, and builds and pulls nothing.
func Examine(ctx context.Context, spec platform.Image, report func(Finding)) (healthy bool) {
	passes := func(f Finding) bool {
		report(f)
		return f.Verdict != Fault
	}
	e, err := engine.Connect(ctx)
	if err != nil {
		return passes(Finding{"engine", Fault, err.Error(), "Run `slurmlab doctor` again once that is mended."})
	}
	if !passes(checkEngine(e.Info)) || !passes(checkCgroups(e.Info)) {
		return false
	}
	img, found, err := image.Find(ctx, e, spec)
	switch {
	case err != nil:
		return passes(Finding{"image", Fault, err.Error(), "Correct the image's settings, or leave them out for the default image."})
	case !found:
		report(Finding{"image", Note, "not on the engine yet", "The first lab builds or pulls it; `slurmlab image build`, with the same options, does so now."})
		return passes(Finding{"capabilities", Note, "not tried, for want of the image", "Run `slurmlab doctor` again once it is there."})
	}
	report(Finding{Subject: "image", Verdict: OK, Detail: img.Ref})
	return passes(checkCapabilities(ctx, img))
}

func checkEngine(info platform.Engine) Finding {
	f := Finding{Subject: "engine", Verdict: OK, Detail: fmt.Sprintf("%s %s at %s: %s %s, %d CPUs, %.1f GiB",
		info.Kind(), info.Version, info.Host, info.OS, info.Architecture, info.CPUs, float64(info.Memory)/float64(lab.GiB))}
	var major int
	_, notNumbered := fmt.Sscanf(info.Version, "%d.", &major)
	switch {
	case info.OS != "linux":
		f.Verdict, f.Remedy = Fault, "Switch the engine to Linux containers."
	case info.Rootless:
		f.Verdict, f.Remedy = Note, "GPUs are scheduled but cannot be denied to a job, and IMEX channels cannot be made. For those, use an engine that runs as root."
	case info.OrbStack:
		f.Verdict, f.Remedy = Note, "OrbStack does not keep networks apart, so one lab can connect to another, even to an isolated one."
	case !info.Podman && notNumbered == nil && major < 20:
		// Not a fault, since other engines that speak Docker's API have their own numbers.
		f.Verdict, f.Remedy = Note, "Nodes need a cgroup namespace, which came with Docker 20.10. If they fail, upgrade the engine."
	}
	return f
}

func checkCgroups(info platform.Engine) Finding {
	if err := plan.CheckCgroups(info); err != nil {
		detail, remedy, _ := strings.Cut(err.Error(), "\n")
		return Finding{"cgroups", Fault, detail, remedy}
	}
	if len(plan.Undelegated(info, "cpuset")) > 0 {
		return Finding{"cgroups", Note, "cgroup v2, but cpuset is not delegated, so a lab with ConstrainCores is refused.", plan.DelegationRemedy}
	}
	if info.CgroupVersion == 2 {
		return Finding{Subject: "cgroups", Verdict: OK, Detail: "cgroup v2"}
	}
	return Finding{"cgroups", Note, "cgroup v1 is in use, so labs run Slurm's cgroup/v1 plugin and tests that need v2 skip",
		"For v2, boot the engine's host with systemd.unified_cgroup_hierarchy=1, or set DOCKER_HOST to such a host."}
}

func checkCapabilities(ctx context.Context, img image.Image) Finding {
	err := tryNode(ctx, img)
	if errors.Is(err, errLostOutput) {
		return Finding{"capabilities", Fault, err.Error(),
			"Something on the engine's machine keeps a job's programs from writing files, such as a policy of AppArmor or SELinux.\n" +
				"Look for DENIED in that machine's kernel log."}
	}
	if err != nil {
		return Finding{"capabilities", Fault, err.Error(),
			"A node needs SYS_ADMIN, SYS_PTRACE, SYS_NICE, apparmor=unconfined and a cgroup tree that it may write.\n" +
				"Unless the error names another cause, use an engine that runs as root, with no user remapping or policy that withholds these."}
	}
	return Finding{Subject: "capabilities", Verdict: OK, Detail: "a node started, and a batch job with a fake GPU wrote its files"}
}

// tryNode starts the smallest lab, since only Slurm itself can show that a node has all that it needs.
func tryNode(ctx context.Context, img image.Image) (err error) {
	c, err := lab.Start(ctx, lab.Config{Image: img.ID, Progress: io.Discard, NoAccounting: true, Nodes: []lab.NodeGroup{{Name: "node", GPUs: lab.GPUs{"": 1}}}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(time.Minute))
	defer cancel()
	if err := tryJob(ctx, c); err != nil {
		return err
	}
	// A job runs without SYS_PTRACE, but its accounting is empty.
	node := c.As("root").Container("node1")
	pid, err := node.Run(ctx, "pgrep", "--exact", "munged")
	if err == nil {
		_, err = node.Run(ctx, "readlink", "--verbose", "/proc/"+pid+"/exe")
	}
	if err != nil {
		return fmt.Errorf("root on a node cannot look into another user's process: %w", err)
	}
	return nil
}

var errLostOutput = errors.New("a batch job lost what it wrote")

// tryJob checks what a job wrote, since a security policy can leave its files empty, with exit code 0.
func tryJob(ctx context.Context, c *lab.Cluster) error {
	job, err := c.Submit(ctx, "hostname >/shared/written; hostname; srun hostname", "--gres=gpu:1")
	if err != nil {
		return err
	}
	if err := job.WaitState(ctx, lab.Completed); err != nil {
		return err
	}
	output, err := job.Output(ctx)
	if err != nil {
		return err
	}
	written, err := c.Login().ReadFile(ctx, "/shared/written")
	if err == nil && (output != "node1\nnode1\n" || string(written) != "node1\n") {
		return fmt.Errorf("%w: its output is %.200q and its file has %.200q, where each hostname should have written node1", errLostOutput, output, written)
	}
	return err
}
