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

// A Call is one use of a shim, as it is to run in the lab.
type Call struct {
	Login *lab.Container
	Argv  []string
	Dir   string
	Env   []string
	// ReadsInput is false for a command that would not read it. Input that is sent on is gone,
	// so otherwise the first sbatch in a "while read" loop would take all its lines.
	ReadsInput    bool
	WantsTerminal bool

	cluster *lab.Cluster
	// copies is a folder on login.
	copies string
}

// Shim does the work of one shim. Its command's nonzero exit is a [passthrough.ExitCode].
func Shim(ctx context.Context, encodedPlace string, argv []string) error {
	call, err := Prepare(ctx, encodedPlace, argv, os.Stderr)
	if err != nil {
		return err
	}
	defer call.Close()
	run := passthrough.Run
	if call.WantsTerminal {
		run = passthrough.Interactive
	}
	return run(ctx, call.Login, call.Argv, func(command *lab.Cmd) {
		command.Dir, command.Env = call.Dir, append(call.Env, command.Env...)
		if !call.ReadsInput {
			command.Stdin = nil
		}
	})
}

// Prepare turns the command line of a shim into a Call, which must be closed.
func Prepare(ctx context.Context, encodedPlace string, argv []string, warnings io.Writer) (*Call, error) {
	var p place
	if err := json.Unmarshal([]byte(encodedPlace), &p); err != nil || len(p.Folders) < 2 {
		return nil, fmt.Errorf("%s is only for `slurmlab run` to call", ShimCommand)
	}
	// Before the engine's variables change.
	environment := os.Environ()
	if err := engine.Choose(p.Engine, p.TLS); err != nil {
		return nil, err
	}
	c, err := lab.Attach(ctx, p.Lab)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", argv[0], err)
	}
	if p.Stays {
		p = p.asNow(ctx, c.Config())
	}
	call := &Call{Login: c.As(p.User).Login(), Argv: argv, Env: p.labEnvironment(environment), WantsTerminal: wantsTerminal(argv), cluster: c}
	script := -1
	if argv[0] == "sbatch" {
		if script = slices.IndexFunc(argv[1:], isBatchScript); script >= 0 && hasOption(argv[:script+1], "--wrap") {
			script = -1
		}
	}
	call.ReadsInput = script < 0 && readsInput(argv)

	var unseen []string
	if call.Dir, err = realPath("."); err != nil || !filetree.Within(call.Dir, p.shared()...) {
		if slices.Contains([]string{"sbatch", "srun", "salloc"}, argv[0]) {
			_, _ = fmt.Fprintf(warnings, "slurmlab: jobs cannot see %s (see %s), so %s runs in %s\n", call.Dir, p.shareOption(), argv[0], p.work())
			unseen = append(unseen, call.Dir)
		}
		call.Dir = p.work()
	}

	if script >= 0 {
		unseen = append(unseen, unshared.UsedByScript(argv[script+1], c.Config)...)
		if err := call.bringScript(ctx, p, &argv[script+1]); err != nil {
			call.Close()
			return nil, err
		}
	}
	const usual = 0o022
	if mask := syscall.Umask(usual); mask != usual {
		call.Argv = append([]string{"/bin/bash", "-pc", fmt.Sprintf(`umask %o; exec "$@"`, mask), "umask"}, argv...)
	}
	call.Argv = unshared.Noting(unseen, call.Argv)
	return call, nil
}

// Close lets go of the lab, and removes the copy of a batch script.
func (c *Call) Close() {
	if c.copies != "" {
		ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(5*time.Second))
		defer cancel()
		_, _ = c.Login.Run(ctx, "rm", "-rf", c.copies) // A reset removes it too.
	}
	_ = c.cluster.Close()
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

// bringScript points name to a copy, if the lab cannot see the script by it. The copy has the same base name, as the job will.
func (c *Call) bringScript(ctx context.Context, p place, name *string) error {
	asWritten := *name
	if !filepath.IsAbs(asWritten) {
		asWritten = filepath.Join(c.Dir, asWritten)
	}
	if found, err := realPath(*name); err == nil && found == asWritten && filetree.Within(found, p.shared()...) {
		return nil
	}
	const mostMiB = 512 // the most that Slurm can be set to take
	text, err := textfile.Read(*name, mostMiB)
	if err != nil {
		return err
	}
	c.copies = "/tmp/slurmlab-script-" + rand.Text()
	*name = filepath.Join(c.copies, filepath.Base(*name))
	return c.Login.WriteFile(ctx, *name, text, 0o600)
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
