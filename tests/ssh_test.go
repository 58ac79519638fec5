//go:build full

package tests

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slurmlab/slurmlab/lab"
)

// An sshClient is OpenSSH on this machine, with what `slurmlab ssh-config` printed.
type sshClient struct {
	ctx    context.Context
	config string
}

func newSSHClient(t *testing.T, ctx context.Context, c *lab.Cluster) sshClient {
	t.Helper()
	text := slurmlab(t, ctx, "ssh-config", "--name", c.Name())
	require.True(t, strings.HasPrefix(text, "Host login\n"), text)
	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(path, []byte(text+"\n"), 0o600))
	return sshClient{ctx, path}
}

func (s sshClient) command(program string, args ...string) *exec.Cmd {
	return exec.CommandContext(s.ctx, program, append([]string{"-F", s.config, "-o", "BatchMode=yes"}, args...)...)
}

// overSSH runs a command with Go's client.
func overSSH(t *testing.T, access lab.SSHAccess, command string) (string, error) {
	t.Helper()
	key, err := ssh.ParsePrivateKey(access.PrivateKey)
	require.NoError(t, err)
	hostKey, _, _, _, err := ssh.ParseAuthorizedKey([]byte(access.HostKey))
	require.NoError(t, err)
	client, err := ssh.Dial("tcp", access.Address, &ssh.ClientConfig{
		User: access.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(key)}, HostKeyCallback: ssh.FixedHostKey(hostKey),
	})
	if err != nil {
		return "", err
	}
	defer func() { _ = client.Close() }()
	session, err := client.NewSession()
	require.NoError(t, err)
	out, err := session.Output(command)
	return strings.TrimSpace(string(out)), err
}

const whoAndWhere = "echo $(whoami)@$(hostname)"

func TestSSHServesClientsOutsideAndInside(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, withSSHAndGdb(lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1, Max: 2}}}))
	client := newSSHClient(t, ctx, c)
	access, err := c.SSH(ctx)
	require.NoError(t, err)

	t.Run("outside", func(t *testing.T) {
		assert.Equal(t, outcome{stdout: "alice@login\n"}, finish(t, client.command("ssh", "login", whoAndWhere)))
		assert.Equal(t, "bob@node1", succeed(t, client.command("ssh", "bob@node1", whoAndWhere)))
		direct := "ProxyCommand=" + slurmlabBinary(t) + " forward --name " + c.Name() + " --stdio node1:22"
		assert.Equal(t, "alice@node1", succeed(t, exec.CommandContext(ctx, "ssh", "-F", client.config, "-o", direct, "node1", whoAndWhere)))
		succeed(t, client.command("scp", client.config, "login:/shared/copied"))
		back := filepath.Join(t.TempDir(), "back")
		succeed(t, exec.CommandContext(ctx, "rsync", "-e", "ssh -F "+client.config, "login:/shared/copied", back))
		succeed(t, exec.CommandContext(ctx, "cmp", client.config, back))
		// Debian's paramiko is for Debian's Python.
		assert.Equal(t, "alice node1", succeed(t, exec.CommandContext(ctx, "/usr/bin/python3", "testdata/ssh_client.py", client.config)))
		assert.Contains(t, finish(t, client.command("ssh", "-o", "PubkeyAuthentication=no", "login", "true")).stderr, "Permission denied (publickey,hostbased)")

		_, err := c.As("mallory").SSH(ctx)
		assert.ErrorContains(t, err, `no user "mallory"`)
	})

	t.Run("root is noted, for labtest", func(t *testing.T) {
		const noted = "! test -e /var/lib/slurmlab/root.log || cat /var/lib/slurmlab/root.log"
		before := strings.Count(run(t, ctx, c.Login(), "sh", "-c", noted), "ssh")
		succeed(t, client.command("ssh", "login", "true"))
		assert.Equal(t, before+1, strings.Count(succeed(t, client.command("ssh", "root@login", noted)), "ssh"))
	})

	t.Run("inside", func(t *testing.T) {
		require.NoError(t, c.AddUser(ctx, "carol"))
		require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: "extra"}))
		assert.Equal(t, "carol@extra", run(t, ctx, c.As("carol").Login(), "ssh", "extra", whoAndWhere))
		assert.Equal(t, "root@login", run(t, ctx, c.As("root").Container("extra"), "ssh", "login", whoAndWhere))
		job := submit(t, ctx, c, "ssh node2 hostname; ssh localhost hostname; ssh $(hostname -i) hostname 2>&1 || true", "--nodelist=node1,node2", "--nodes=2")
		byAddress := "node1"
		if sharesContainers() {
			byAddress = ".*port 22: Connection refused\r?" // The address is its neighbours' too.
		}
		assert.Regexp(t, "^node2\nnode1\n"+byAddress+"\n$", outputOf(t, ctx, job))
		_, err := c.Login().Run(ctx, "ssh", "bob@node1", "true")
		assert.ErrorContains(t, err, "Permission denied")
	})

	t.Run("no key in the evidence or the image", func(t *testing.T) {
		hostKey := run(t, ctx, c.As("root").Login(), "cat", "/etc/ssh/ssh_host_ed25519_key")
		// Without its first line, only a key that is known is found.
		secrets := []string{strings.Split(hostKey, "\n")[4], strings.Split(string(access.PrivateKey), "\n")[4]}
		run(t, ctx, c.As("root").Login(), "sh", "-c", `echo "leaked $0 $1" >/var/log/slurm/leak.log`, secrets[0], secrets[1])
		folder := t.TempDir()
		require.NoError(t, c.SaveEvidence(ctx, folder))
		var all []byte
		require.NoError(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			all = append(all, content...)
			return err
		}))
		assert.True(t, strings.Contains(string(all), "leaked [redacted] [redacted]"))
		for _, secret := range secrets {
			assert.False(t, strings.Contains(string(all), secret))
		}
		assert.Empty(t, run(t, ctx, c.Login(), "find", "/etc/ssh", "-name", "ssh_host_*", "-type", "f"))
	})

	t.Run("outages", func(t *testing.T) {
		slurmlab(t, ctx, "daemon", "stop", "sshd", "--name", c.Name())
		_, err := overSSH(t, access, "true")
		require.Error(t, err)
		steps := []func(context.Context) error{
			c.Login().Daemon(lab.Sshd).Start, c.Login().Restart,
			func(ctx context.Context) error { return c.Reset(ctx, c.Config()) },
		}
		if !c.Config().Compact {
			steps = append(steps, func(ctx context.Context) error { return errors.Join(c.Login().Isolate(ctx), c.Login().Rejoin(ctx)) })
		}
		for _, step := range steps {
			require.NoError(t, step(ctx))
			out, err := overSSH(t, access, "ssh node1 hostname")
			require.NoError(t, err)
			assert.Equal(t, "node1", out)
		}
		again, err := c.SSH(ctx)
		require.NoError(t, err)
		assert.Equal(t, access, again)
	})
}

func TestAnIsolatedLabServesRESTAndSSH(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, withSSHAndGdb(lab.Config{Isolated: true, REST: true, NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}}))
	status, answer := newRESTClient(t, ctx, c, "bob").call("/slurm/%s/nodes", "")
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, answer, "node1")
	assert.Contains(t, slurmlabFails(t, ctx, "rest", "url", "--name", c.Name()), "slurmlab forward --name "+c.Name()+" controller:6820")
	assert.NotContains(t, run(t, ctx, c.Login(), "cat", "/etc/hosts"), "host.docker.internal")
	assertHostHasNoAddress(t, "slurmlab.lab="+c.Name())

	client := newSSHClient(t, ctx, c)
	assert.Equal(t, "alice@node1", succeed(t, client.command("ssh", "node1", whoAndWhere)))
	access, err := c.As("bob").SSH(ctx)
	require.NoError(t, err)
	out, err := overSSH(t, access, whoAndWhere)
	require.NoError(t, err)
	assert.Equal(t, "bob@login", out)

	if !c.Config().Compact {
		require.NoError(t, c.Login().Isolate(ctx))
		_, err = overSSH(t, access, "true")
		require.Error(t, err)
	}

	keyFile := regexp.MustCompile(`(?m)^identityfile (.*)$`).FindStringSubmatch(succeed(t, client.command("ssh", "-G", "login")))[1]
	require.FileExists(t, keyFile)
	require.NoError(t, c.Close())
	assert.NoFileExists(t, keyFile)
}

// withSSHAndGdb gives tests one image layer to share, since each takes half a minute to build.
func withSSHAndGdb(cfg lab.Config) lab.Config {
	cfg.SSH, cfg.Packages = true, []string{"gdb-minimal"}
	return cfg
}
