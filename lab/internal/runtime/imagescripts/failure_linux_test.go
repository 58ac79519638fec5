package imagescripts

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// put writes files by their paths from the top of the image.
func (im image) put(t *testing.T, files map[string]string) {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(im.lib, "..", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o755))
	}
}

// hurry lets a minute of uptime pass in each millisecond.
func (im image) hurry(t *testing.T) {
	im.put(t, map[string]string{"uptime": "0"})
	var ticking sync.WaitGroup
	t.Cleanup(ticking.Wait)
	ticking.Go(func() {
		uptime := filepath.Join(im.lib, "../uptime")
		for seconds := 0; t.Context().Err() == nil; seconds += 60 {
			assert.NoError(t, os.WriteFile(uptime+".new", fmt.Append(nil, seconds), 0o644))
			assert.NoError(t, os.Rename(uptime+".new", uptime))
			time.Sleep(time.Millisecond)
		}
	})
}

func assertFails(t *testing.T, cmd *exec.Cmd, cause string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(out), cause)
}

// The host's cgroup is a plain folder, so it never changes its state, and cannot be removed.
func TestPackFailsWhenAHostDoesNotFollow(t *testing.T) {
	for _, test := range []struct{ verb, host, frozen, cause, state string }{
		{"pause", "n1", "0", "in vain for n1 to pause", "running"},
		{"resume", "n1", "1", "in vain for n1 to resume", "paused"},
		{"kill", "n1", "0", "in vain for ", "stopped"},
		{"stop", "n1", "0", "in vain for ", "stopped"},
		{"pause", "n2", "0", "n2 is absent", "running"},
	} {
		t.Run(test.verb+" "+test.host, func(t *testing.T) {
			im := install(t)
			im.hurry(t)
			first := exec.CommandContext(im.ctx, "sleep", "600")
			require.NoError(t, first.Start())
			t.Cleanup(func() { _, _ = first.Process.Kill(), first.Wait() })
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", first.Process.Pid))
			require.NoError(t, err)
			im.put(t, map[string]string{
				"lib/syscalls.pl": "+{}", "cgroup/cgroup.controllers": "", "etc/slurmlab/hosts/n1/role": "node",
				"cgroup/system.slice/host.n1/cgroup.events": "frozen " + test.frozen,
				"run/slurmlab/hosts/n1":                     fmt.Sprint(first.Process.Pid, " ", strings.Fields(string(stat))[21]),
			})
			if test.frozen == "1" {
				im.put(t, map[string]string{"run/slurmlab/hosts/n1.paused": ""})
			}

			assertFails(t, im.command("pack", test.verb, test.host), test.cause)
			eventually(t, "n1 to be "+test.state, func() bool {
				list, err := im.command("pack", "list").Output()
				return err == nil && string(list) == "n1\tnode\t"+test.state+"\n"
			})
		})
	}
}

func TestSyslogFailsWithoutItsSocket(t *testing.T) {
	im := install(t)
	im.put(t, map[string]string{"bin/s6-socklog": "#!/bin/sh\nexit 111", "run/slurmlab/log/syslog": ""})
	assertFails(t, exec.CommandContext(im.ctx, "bash", "-c", `PATH=$0/../bin; . "$0/common.sh"; . "$0/syslog.sh"; start_syslog`, im.lib), "/dev/log")
}

func TestAnUnknownVerbFails(t *testing.T) {
	im := install(t)
	im.put(t, map[string]string{
		"lib/syscalls.pl": "+{}", "bin/s6-svok": "#!/bin/sh", "run/slurmlab/log": "", "run/slurmlab/services/slurmd/supervise/lock": "",
		"volume/plan/common/settings": "", "volume/plan/hosts/n1/settings": "DAEMONS=(slurmd) PACKED=true",
	})
	require.NoError(t, exec.CommandContext(im.ctx, "mkfifo", im.lib+"/../run/slurmlab/services/slurmd/supervise/control").Run())
	for _, script := range []string{"pack", "daemon", "sync", "boot", "session", "call", "call copies", "call halted", "call database"} {
		t.Run(script, func(t *testing.T) {
			im := im
			var cancel context.CancelFunc
			im.ctx, cancel = context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			words := strings.Fields(script + " frob slurmd")
			cmd := im.command(words[0], words[1:]...)
			cmd.Env = []string{"HOSTNAME=n1", "PATH=" + im.lib + "/../bin:" + os.Getenv("PATH")}
			cmd.Stdin = strings.NewReader("\x00\x00\x00\x0d" + "\x00\x00\x00\x04frob" + "\x00\x00\x00\x011") // for session
			out, err := cmd.CombinedOutput()
			assert.Error(t, err)
			assert.Regexp(t, `no (verb|role) frob\n$`, string(out))
		})
	}
}
