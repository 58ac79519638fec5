//go:build compat

package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// greeting is a program for a lab's `files`.
func greeting(word string) string { return "#!/bin/sh\necho " + word + " from \"$(hostname)\"\n" }

const withGreeting = "files: {/usr/local/bin/greet: greet}\n"

func TestAReleasedLabWithFilesGoesOn(t *testing.T) {
	t.Parallel()
	const first = withGreeting + "nodes: [{count: 1, gpus: {a100: 2}}]\n"
	l := startOldLab(t, map[string]string{"lab.yaml": first, "greet": greeting("hello")})

	// Use.
	l.assertWhole()
	l.assertKeepsJSON("status", "--json", "--name", l.name)
	l.assertKeepsJSON("list", "--json")
	l.do("up", "-f", filepath.Join(l.folder, "lab.yaml"))
	assert.Equal(t, "no changes", l.do("apply", "-f", filepath.Join(l.folder, "lab.yaml")))
	job := l.exec("sbatch", "--parsable", "--wait", "--gpus=a100:1", "--output=kept", "--wrap=greet")
	assert.Equal(t, "hello from node1", l.exec("cat", "kept"))
	accounted := func() bool { return l.exec("sacct", "-nXP", "-o", "state", "-j", job) == "COMPLETED" }
	eventually(t, "the job's record", accounted)
	page := l.do("logs", "--out", filepath.Join(l.folder, "evidence"))
	assert.FileExists(t, page)
	logs, err := filepath.Glob(filepath.Join(l.folder, "evidence/logs/*/slurmctld.log"))
	require.NoError(t, err)
	assert.NotEmpty(t, logs)

	l.do("node", "add", "extra")
	assert.Equal(t, "hello from extra", l.exec("srun", "--nodelist=extra", "greet"))
	l.assertWhole()
	l.do("node", "rm", "extra")
	assert.False(t, l.has("extra"))

	// Faults.
	for _, verb := range []string{"pause", "resume", "isolate", "rejoin", "kill", "start"} {
		l.do("node", verb, "node1")
	}
	l.do("daemon", "kill", "slurmd", "--node", "node1")
	l.do("daemon", "start", "slurmd", "--node", "node1")
	l.do("daemon", "restart", "slurmctld")
	l.do("node", "take-gpu", "node1", "1")
	l.do("node", "return-gpu", "node1", "1")
	assert.Equal(t, "hello from node1", l.exec("srun", "--gpus=2", "greet"))

	// Apply.
	l.write("greet", greeting("welcome"))
	second := l.write("second.yaml", withGreeting+"nodes: [{count: 2, gpus: {a100: 2}}]\nusers: [alice, bob, zoe]\nconf: {slurm: {KillWait: 17}}\n")
	l.assertKeepsJSON("apply", "--dry-run", "--json", "-f", second, "--name", l.name)
	l.do("apply", "-f", second)
	assertApplied := func() {
		t.Helper()
		assert.Regexp(t, `KillWait += 17 sec`, l.exec("scontrol", "show", "config"))
		assert.ElementsMatch(t, []string{"welcome from node1", "welcome from node2"}, strings.Split(l.execAs("zoe", "srun", "-N2", "greet"), "\n"))
		l.assertWhole()
	}
	assertApplied()

	// Accounts need nothing of the image's scripts. Unix groups do.
	secondText, err := os.ReadFile(second)
	require.NoError(t, err)
	l.write("dump", "QOS - short:MaxWall=10\nCluster - lab\nParent - lab\nUser - alice\nUser - bob\nUser - zoe\n")
	assert.Contains(t, l.do("apply", "-f", l.write("dump.yaml", string(secondText)+"accounts: dump\n")), "accounts.qos.short.MaxWallDurationPerJob: (not set) -> 10")
	assert.Equal(t, "00:10:00", l.exec("sacctmgr", "-nP", "show", "qos", "short", "format=maxwall"))
	groups := l.write("groups.yaml", string(secondText)+"unix_groups: {club: [zoe]}\n")
	if releaseHas("images/rootfs/usr/lib/slurmlab/install-groups") {
		l.do("apply", "-f", groups)
		assert.Contains(t, l.execAs("zoe", "srun", "id", "-Gn"), "club")
	} else {
		for _, command := range []string{"apply", "reset"} {
			assert.Contains(t, l.refusal(command, "-f", groups), "unix_groups needs an image that this slurmlab has built")
		}
	}

	// Restart.
	for _, name := range []string{"node1", "node2", "login", "controller", "accounting"} {
		l.do("node", "stop", name)
	}
	l.do("up")
	assertApplied()
	assert.Equal(t, "hello from node1", l.exec("cat", "kept"))
	eventually(t, "the job's record", accounted)

	// Reset. The lab holds its files, and does not read them again.
	require.NoError(t, os.Remove(filepath.Join(l.folder, "greet")))
	l.do("reset")
	assert.Empty(t, l.exec("ls"))
	assert.Empty(t, l.exec("sacct", "-nXa"))
	assertApplied()

	l.write("greet", greeting("again"))
	version := strings.Join(strings.Split(l.status().Slurm, ".")[:2], ".")
	l.do("reset", "-f", l.write("third.yaml", first+"slurm: '"+version+"'\n"))
	assert.Equal(t, "again from node1", l.exec("srun", "greet"))
	assert.False(t, l.has("node2"))
	l.assertWhole()

	l.remove()
}

// This lab has what format 2 of lab.json added.
func TestAReleasedCompactLabWithAClockGoesOn(t *testing.T) {
	t.Parallel()
	needs(t, "docs/reference/clock.md")
	const file = "compact: true\nclock: true\nunix_groups: {club: [bob]}\nnodes: [{count: 1}]\n"
	l := startOldLab(t, map[string]string{"lab.yaml": file})
	job := l.released.run(t, commandLimit, "exec", "--name", l.name, "--", "sbatch", "--parsable", "--time=60", "--wrap=lab-sleep 6h")
	eventually(t, "the job to start", func() bool { return l.exec("squeue", "-ho%T", "-j", job) == "RUNNING" })

	l.assertKeepsJSON("status", "--json", "--name", l.name)
	assert.Equal(t, "no changes", l.do("apply", "-f", filepath.Join(l.folder, "lab.yaml")))
	l.do("clock", "advance", "2h")
	eventually(t, "the job's time limit", func() bool { return l.exec("sacct", "-nXP", "-o", "state", "-j", job) == "TIMEOUT" })
	l.do("node", "restart", "node1")
	l.do("daemon", "restart", "slurmctld")
	assert.FileExists(t, l.do("logs", "--out", filepath.Join(l.folder, "evidence")))

	l.do("reset")
	assert.Contains(t, l.execAs("bob", "srun", "id", "-Gn"), "club")
	l.assertWhole()
	l.remove()
}

func TestAReleasedAutoscalerGoesOn(t *testing.T) {
	t.Parallel()
	const common = withGreeting + "accounting: false\n"
	l := startOldLab(t, map[string]string{"lab.yaml": common + "nodes: [{count: 1, max: 2, idle: 1s}]\n", "greet": greeting("hello")})
	old := l.status().Autoscaler
	require.True(t, old.Running)
	scalesUp := func(node, word string) {
		t.Helper()
		assert.Equal(t, word+" from "+node, l.exec("srun", "--nodelist="+node, "greet"))
		l.assertWhole()
	}

	scalesUp("node2", "hello")
	eventually(t, "node2 to go", func() bool { return !l.has("node2") })
	assert.Equal(t, old, l.status().Autoscaler, "using the lab leaves its autoscaler alone")

	l.do("node", "add", "extra")
	assert.Equal(t, "hello from extra", l.exec("srun", "--nodelist=extra", "greet"))
	l.write("greet", greeting("welcome"))
	l.do("apply", "-f", l.write("second.yaml", common+"nodes: [{count: 1, max: 3, idle: 1s, data: {site: north}}]\n"))
	scalesUp("node3", "welcome")
	assert.True(t, l.has("extra"), "the autoscaler took the added node for a stray")

	l.do("node", "restart", "controller")
	assert.Equal(t, "north", l.exec("srun", "--nodelist=node2", "cat", "/etc/slurmlab/data/site"))

	l.do("reset")
	assert.False(t, l.has("extra"))
	scalesUp("node3", "welcome")

	last := l.status().Autoscaler
	l.remove()
	eventually(t, "the autoscalers to end", func() bool { return ended(old.PID) && ended(last.PID) })
}

// ended also holds for a zombie, which stays where PID 1 does not reap, as in some containers.
func ended(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return strings.HasPrefix(strings.TrimSpace(string(state)), "Z") || syscall.Kill(pid, 0) != nil
}
