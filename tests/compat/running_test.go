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
	"time"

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
	const more = "nodes: [{count: 2, gpus: {a100: 2}}]\nusers: [alice, bob, zoe]\nconf: {slurm: {KillWait: 17}}\n"
	second := l.write("second.yaml", withGreeting+more)
	promisedChanges := l.old("apply", "--dry-run", "--json", "-f", second)

	// What the user has.
	job := l.old("exec", "--", "sbatch", "--parsable", "--wait", "--gpus=a100:1", "--output=kept", "--wrap=greet")
	running := l.old("exec", "--", "sbatch", "--parsable", "--no-requeue", "--wrap=touch began; until [ -e go ]; do sleep 0.1; done")
	waiting := l.old("exec", "--", "sbatch", "--parsable", "--dependency=afterok:"+running, "--wrap=true")
	l.old("exec", "--user", "root", "--", "sh", "-ec",
		"sacctmgr -i add account mine; echo mine >/opt/mine; echo '# mine' >>/etc/slurm/slurm.conf; until [ -e began ]; do sleep 0.1; done")
	_, promised := l.oldStatus()
	l.assertKeepsJSON("list", "--json")
	l.released.run(t, commandLimit, "node", "stop", "login", "--name", l.name)

	l.killMigration()
	l.migrate()
	l.assertWhole()
	assertKeepsKeys(t, "status", promised, []byte(l.do("status", "--json")))
	l.exec("grep", "-q", "containers: true", "/etc/slurm/oci.conf") // A file that is new today.
	l.assertRefusesContainers()
	assert.Equal(t, "RUNNING\nPENDING", l.exec("squeue", "-ho%T", "--sort=i"))
	assert.Equal(t, "mine\n# mine\nmine", l.exec("sh", "-c", "cat /opt/mine; tail -n 1 /etc/slurm/slurm.conf; sacctmgr -nP show account mine format=account; touch go"))
	assert.Equal(t, "hello from node1", l.exec("cat", "kept"))
	accounted := func() bool {
		return l.exec("sacct", "-nXP", "-o", "state", "-j", job+","+running+","+waiting) == "COMPLETED\nCOMPLETED\nCOMPLETED"
	}
	eventually(t, "the jobs' records", accounted)
	l.do("up", "-f", filepath.Join(l.folder, "lab.yaml"))
	assert.Equal(t, "no changes", l.do("apply", "-f", filepath.Join(l.folder, "lab.yaml")))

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
	assertKeepsKeys(t, "apply", []byte(promisedChanges), []byte(l.do("apply", "--dry-run", "--json", "-f", second)))
	l.write("dump", "QOS - short:MaxWall=10\nCluster - lab\nParent - lab\nUser - alice\nUser - bob\nUser - zoe\n")
	l.do("apply", "-f", l.write("all.yaml", withGreeting+more+"accounts: dump\nunix_groups: {club: [zoe]}\n"))
	assert.Equal(t, "00:10:00", l.exec("sacctmgr", "-nP", "show", "qos", "short", "format=maxwall"))
	assert.Contains(t, l.execAs("zoe", "srun", "id", "-Gn"), "club")
	assertApplied := func() {
		t.Helper()
		assert.Regexp(t, `KillWait += 17 sec`, l.exec("scontrol", "show", "config"))
		assert.ElementsMatch(t, []string{"welcome from node1", "welcome from node2"}, strings.Split(l.execAs("zoe", "srun", "-N2", "greet"), "\n"))
		l.assertWhole()
	}
	assertApplied()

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
	eventually(t, "the job to start", func() bool { return l.old("exec", "--", "squeue", "-ho%T", "-j", job) == "RUNNING" })
	short := l.released.run(t, commandLimit, "exec", "--name", l.name, "--", "sbatch", "--parsable", "--time=60", "--wrap=lab-sleep 40m")
	// The release's clock passes over a job that has yet to begin its sleep.
	eventually(t, "both jobs to sleep", func() bool {
		return len(strings.Fields(l.old("exec", "--", "ls", "/var/lib/slurmlab/data/clock/sleepers"))) == 2
	})
	l.released.run(t, commandLimit, "clock", "advance", "--name", l.name, "30m")
	_, promised := l.oldStatus()

	l.migrate()
	now, err := time.Parse(time.RFC3339, l.do("clock"))
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().Add(30*time.Minute), now, 5*time.Minute, "it keeps its time")
	assertKeepsKeys(t, "status", promised, []byte(l.do("status", "--json")))
	l.exec("srun", "sh", "-c", "cmp /run/slurmlab/services/slurmd/run /usr/lib/slurmlab/services/slurmd/run")
	l.assertRefusesContainers()
	assert.Equal(t, "no changes", l.do("apply", "-f", filepath.Join(l.folder, "lab.yaml")))
	l.do("clock", "advance", "2h")
	assert.Regexp(t, `^COMPLETED\|00:4[01]:`, l.exec("sacct", "-nXP", "-o", "state,elapsed", "-j", short), "a sleep from before the migration")
	eventually(t, "the job's time limit", func() bool { return l.exec("sacct", "-nXP", "-o", "state", "-j", job) == "TIMEOUT" })
	l.do("node", "restart", "node1")
	l.do("daemon", "restart", "slurmctld")
	assert.FileExists(t, l.do("logs", "--out", filepath.Join(l.folder, "evidence")))

	l.do("reset")
	assert.Contains(t, l.execAs("bob", "srun", "id", "-Gn"), "club")
	l.assertWhole()
	l.remove()
}

func TestAReleasedAutoscalerIsReplaced(t *testing.T) {
	t.Parallel()
	const common = withGreeting + "accounting: false\n"
	l := startOldLab(t, map[string]string{"lab.yaml": common + "nodes: [{count: 1, max: 2, idle: 1s}]\n", "greet": greeting("hello")})
	before, _ := l.oldStatus()
	require.True(t, before.Autoscaler.Running)
	l.released.run(t, commandLimit, "node", "pause", "login", "--name", l.name)
	l.do("up")
	assert.True(t, ended(before.Autoscaler.PID))
	after := l.status()
	assert.True(t, after.Autoscaler.Running)
	assert.Contains(t, after.Containers, container{"login", "login", "paused"})
	l.do("node", "resume", "login")
	scalesUp := func(node, word string) {
		t.Helper()
		assert.Equal(t, word+" from "+node, l.exec("srun", "--nodelist="+node, "greet"))
		l.assertWhole()
	}

	scalesUp("node2", "hello")
	eventually(t, "node2 to go", func() bool { return !l.has("node2") })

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
	eventually(t, "the autoscaler to end", func() bool { return ended(last.PID) })
}

// The controller of dbc85cd has not yet saved all its files when it is killed.
func TestAStoppedLabAndItsImageAreMigrated(t *testing.T) {
	t.Parallel()
	const small = "accounting: false\nnodes: [{count: 1}]\n"
	l := startOldLab(t, map[string]string{"lab.yaml": small + "files: {/usr/local/bin/nvidia-smi: greet}\n", "greet": greeting("hello")})
	for _, name := range []string{"node1", "login", "controller"} {
		l.released.run(t, commandLimit, "node", "kill", name, "--name", l.name)
	}
	l.migrate()
	assert.Equal(t, "hello from node1", l.exec("srun", "nvidia-smi"))
	l.assertWhole()
	l.remove()

	prebuilt := small + "image: " + l.image + "\n"
	project := l.t.TempDir()
	l.current.run(t, commandLimit, "compose", "-f", l.write("compose-lab.yaml", prebuilt), "--out", project)
	text, err := os.ReadFile(filepath.Join(project, "compose.yaml"))
	require.NoError(t, err)
	assert.Contains(t, string(text), "slurmlab:migrated-")

	l.do("up", "-f", l.write("prebuilt.yaml", prebuilt+"compact: true\n"))
	l.do("reset")
	assert.Equal(t, "node1", l.exec("srun", "hostname"))
	l.assertWhole()
}

// ended also holds for a zombie, which stays where PID 1 does not reap, as in some containers.
func ended(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return strings.HasPrefix(strings.TrimSpace(string(state)), "Z") || syscall.Kill(pid, 0) != nil
}
