package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A source is where Debian's packages come from.
type source struct {
	suite        string
	architecture string // as an image names it
	mirror       string // empty unless the user pinned one
	settings     string // for apt.conf
}

// debianArchitectures maps an image's names to Debian's, where they differ.
var debianArchitectures = map[string]string{"arm": "armhf", "386": "i386", "ppc64le": "ppc64el"}

const debianKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg"

// trimBase runs in mmdebstrap with the new root as $1. It leaves what Debian's slim image has,
// and nothing of this machine's.
const trimBase = `cd "$1" && rm -f etc/apt/apt.conf.d/99mmdebstrap etc/hostname etc/resolv.conf &&
cd usr/share && rm -rf locale/* man/* info/* && find doc -type f ! -name copyright -delete`

// checkBootstrap says what this machine lacks to make a base.
func checkBootstrap(ctx context.Context) error {
	for _, program := range []string{"apt-get", "dpkg-deb", "perl"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("that needs %s, as on Debian or Ubuntu", program)
		}
	}
	if os.Geteuid() == 0 {
		return nil
	}
	if _, err := exec.LookPath("newuidmap"); err != nil {
		return errors.New("that needs root, or newuidmap (from the package uidmap)")
	}
	if err := run(ctx, "/", "unshare", "--user", "--map-root-user", "true"); err != nil {
		return fmt.Errorf("that needs root, or user namespaces: %w", err)
	}
	return nil
}

// bootstrap makes a Debian root file system with mmdebstrap, which it unpacks
// but does not install, and hands its tar archive to use.
func bootstrap(ctx context.Context, from source, use func(archive *os.File) error) error {
	if err := checkBootstrap(ctx); err != nil {
		return err
	}
	// Not in the cache, which is private: apt and a user namespace read here under other user IDs.
	work, err := os.MkdirTemp("", "slurmlab-base-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := os.Chmod(work, 0o755); err != nil {
		return err
	}

	tools, keyring := []string{"mmdebstrap"}, debianKeyring
	if _, err := os.Stat(keyring); err != nil {
		tools, keyring = append(tools, "debian-archive-keyring"), filepath.Join(work, "tools", debianKeyring)
	}
	apt := hostApt{work: work}
	if err := apt.unpack(ctx, "tools", tools); err != nil {
		return err
	}

	mode := "unshare"
	if os.Geteuid() == 0 {
		mode = "root"
	}
	args := []string{
		"tools/usr/bin/mmdebstrap", "--variant=apt", "--mode=" + mode, "--keyring=" + keyring,
		"--architectures=" + cmp.Or(debianArchitectures[from.architecture], from.architecture),
		"--dpkgopt=force-unsafe-io", "--customize-hook=" + trimBase,
	}
	if from.settings != "" {
		args = append(args, "--aptopt="+from.settings)
	}
	args = append(args, from.suite, "base.tar")
	if mirror := cmp.Or(from.mirror, apt.debianMirror(ctx)); mirror != "" {
		args = append(args, mirror)
	}
	if err := run(ctx, work, "perl", args...); err != nil {
		return err
	}
	archive, err := os.Open(filepath.Join(work, "base.tar"))
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	return use(archive)
}

// run runs a program of this machine. Its error holds the program's last lines.
func run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	// mmdebstrap waits for its children before it cleans up, so they need the signal too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	out, err := cmd.CombinedOutput()
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	var last tail
	for line := range strings.Lines(string(out)) {
		last.add(strings.TrimSpace(line))
	}
	return fmt.Errorf("%s %s: %w%s", program, args[0], err, last)
}
