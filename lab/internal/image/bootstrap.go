package image

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/engine"
	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// A source is where Debian's packages come from.
type source struct {
	suite    string
	mirror   string // empty unless the user pinned one
	settings string // for apt.conf
}

// debianArchitectures maps the kernel's names to Debian's.
var debianArchitectures = map[string]string{
	"x86_64": "amd64", "aarch64": "arm64", "armv7l": "armhf", "i686": "i386",
	"ppc64le": "ppc64el", "loongarch64": "loong64",
}

// checkBootstrap says what this machine lacks to make a base.
func checkBootstrap() error {
	for _, program := range []string{"apt-get", "dpkg-deb", "perl"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("that needs %s, as on Debian or Ubuntu", program)
		}
	}
	return nil
}

// bootstrap makes a Debian root file system with mmdebstrap, and imports it as ref.
func bootstrap(ctx context.Context, e *engine.Engine, from source, ref string) error {
	if err := checkBootstrap(); err != nil {
		return err
	}
	cache, err := local.Dir("bootstrap")
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp(cache, from.suite)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	if err := run(ctx, work, "apt-get", "download", "-q", "mmdebstrap"); err != nil {
		return err
	}
	debs, _ := filepath.Glob(filepath.Join(work, "*.deb"))
	for _, deb := range debs {
		if err := run(ctx, work, "dpkg-deb", "--extract", deb, "tools"); err != nil {
			return err
		}
	}
	args := []string{
		"tools/usr/bin/mmdebstrap", "--variant=apt",
		"--architectures=" + cmp.Or(debianArchitectures[e.Info.Architecture], e.Info.Architecture),
		"--dpkgopt=force-unsafe-io",
		"--customize-hook=cd \"$1\"/usr/share && rm -rf locale/* man/* info/* && find doc -type f ! -name copyright -delete",
	}
	if from.settings != "" {
		args = append(args, "--aptopt="+from.settings)
	}
	args = append(args, from.suite, "base.tar")
	if mirror := cmp.Or(from.mirror, hostMirror(ctx)); mirror != "" {
		args = append(args, mirror)
	}
	if err := run(ctx, work, "perl", args...); err != nil {
		return err
	}
	tarball, err := os.Open(filepath.Join(work, "base.tar"))
	if err != nil {
		return err
	}
	defer func() { _ = tarball.Close() }()
	return e.ImportImage(ctx, tarball, ref, "LABEL "+Label+"="+baseLayout)
}

// run runs a program of this machine. Its error holds the program's last lines.
func run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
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
