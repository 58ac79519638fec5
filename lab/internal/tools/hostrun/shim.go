package hostrun

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/unshared"
	"github.com/slurmlab/slurmlab/lab/internal/tools/passthrough"
)

// Shim does the work of one shim. Its command's nonzero exit is a [passthrough.ExitCode].
func Shim(ctx context.Context, encodedPlace string, argv []string) error {
	var p place
	if err := json.Unmarshal([]byte(encodedPlace), &p); err != nil || len(p.Folders) < 2 {
		return fmt.Errorf("%s is only for `slurmlab run` to call", ShimCommand)
	}
	// Before the engine's variables change.
	environment := os.Environ()
	if err := engine.Choose(p.Engine, p.TLS); err != nil {
		return err
	}
	c, err := lab.Attach(ctx, p.Lab)
	if err != nil {
		return fmt.Errorf("%s: %w", argv[0], err)
	}
	defer func() { _ = c.Close() }()
	if p.Stays {
		p = p.asNow(ctx, c.Config())
	}
	return p.runInLab(ctx, c, argv, environment)
}

func (p place) runInLab(ctx context.Context, c *lab.Cluster, argv, environment []string) error {
	login := c.As(p.User).Login()
	var unseen []string
	dir, err := realPath(".")
	if err != nil || !filetree.Within(dir, p.shared()...) {
		if slices.Contains([]string{"sbatch", "srun", "salloc"}, argv[0]) {
			say("jobs cannot see %s (see %s), so %s runs in %s", dir, p.shareOption(), argv[0], p.work())
			unseen = append(unseen, dir)
		}
		dir = p.work()
	}

	script := findBatchScript(argv)
	if script != nil {
		unseen = append(unseen, unshared.UsedByScript(*script, c.Config)...)
	}
	if script != nil && !p.labSees(*script, dir) {
		const mostMiB = 512 // the most that Slurm can be set to take
		text, err := textfile.Read(*script, mostMiB)
		if err != nil {
			return err
		}
		folder := "/tmp/slurmlab-script-" + rand.Text()
		defer removeCopy(login, folder)
		// The copy has the same base name, as the job will.
		*script = filepath.Join(folder, filepath.Base(*script))
		if err := login.WriteFile(ctx, *script, text, 0o600); err != nil {
			return err
		}
	}

	run := passthrough.Run
	if wantsTerminal(argv) {
		run = passthrough.Interactive
	}
	return run(ctx, login, unshared.Noting(unseen, withOwnUmask(argv)), func(command *lab.Cmd) {
		command.Dir, command.Env = dir, append(p.labEnvironment(environment), command.Env...)
		// Input that is sent on is gone: the first sbatch in a "while read" loop would take all its lines.
		if script != nil || !readsInput(argv) {
			command.Stdin = nil
		}
	})
}

func withOwnUmask(argv []string) []string {
	const usual = 0o022
	if mask := syscall.Umask(usual); mask != usual {
		return append([]string{"/bin/bash", "-pc", fmt.Sprintf(`umask %o; exec "$@"`, mask), "umask"}, argv...)
	}
	return argv
}

// findBatchScript points to the argument that names sbatch's script, if there is one.
func findBatchScript(argv []string) *string {
	if argv[0] != "sbatch" {
		return nil
	}
	i := slices.IndexFunc(argv[1:], isBatchScript)
	if i < 0 || hasOption(argv[:i+1], "--wrap") {
		return nil
	}
	return &argv[i+1]
}

// A shell's <(...) gives such a name.
var inheritedPipe = regexp.MustCompile(`^/(dev|proc/self)/fd/([3-9]|\d\d+)$`)

// isBatchScript goes by the "#!" that sbatch demands, and so needs no list of the options that take a value.
func isBatchScript(name string) bool {
	if inheritedPipe.MatchString(name) {
		return true
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || name == "/dev/stdin" {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var start [2]byte
	_, err = io.ReadFull(file, start[:])
	return err == nil && string(start[:]) == "#!"
}

// labSees reports whether a name leads to the same file for a command that runs in the lab's dir.
func (p place) labSees(name, dir string) bool {
	found, err := realPath(name)
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	return err == nil && found == name && filetree.Within(found, p.shared()...)
}

func removeCopy(login *lab.Container, folder string) {
	ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(5*time.Second))
	defer cancel()
	_, _ = login.Run(ctx, "rm", "-rf", folder) // A reset removes it too.
}

func hasOption(argv []string, names ...string) bool {
	return slices.ContainsFunc(argv[1:], func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name)
	})
}

func readsInput(argv []string) bool {
	has := func(words ...string) bool { return hasOption(argv, words...) }
	// With no command, scontrol and sacctmgr read commands.
	hasCommand := slices.ContainsFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	switch argv[0] {
	case "srun", "salloc", "sattach":
		return true
	case "sbatch":
		return !has("--wrap", "--version", "--help")
	case "scancel":
		return has("-i", "--interactive")
	case "scontrol":
		return !hasCommand
	case "sacctmgr":
		return !hasCommand || !has("-i", "--immediate", "show", "list")
	}
	return false
}

func wantsTerminal(argv []string) bool {
	return argv[0] == "salloc" || argv[0] == "srun" && slices.Contains(argv, "--pty")
}
