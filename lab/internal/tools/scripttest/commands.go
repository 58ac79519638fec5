package scripttest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/inject"
)

const workFolder = "/shared"

// A session is one script's place in its lab.
type session struct {
	*timeLimit
	// cluster is the lab as the script's current user sees it.
	cluster      *lab.Cluster
	host, folder string
	exported     []string
	stdin        []byte
	script       *Script
	// injector is nil in a script with no faults.
	injector *inject.Injector
}

// A call is one line of a script.
type call struct {
	*session
	ts      *testscript.TestScript
	negated bool
	args    []string
}

type command struct {
	usage       string
	least, most int
	negatable   bool
	// run is nil for testscript's own commands, which touch neither this machine nor the lab.
	run func(call) error
}

const many = math.MaxInt

var commands = withPrograms(map[string]command{
	"stdout": {"[-count=N] 'PATTERN'", 1, 2, true, nil},
	"stderr": {"[-count=N] 'PATTERN'", 1, 2, true, nil},
	"skip":   {"['REASON']", 0, 1, false, nil},
	"stop":   {"['REASON']", 0, 1, false, nil},

	"exec": {"PROGRAM [ARGUMENT...]", 1, many, true, func(c call) error { return c.exec(c.args...) }},
	"user": {"NAME", 1, 1, false, call.user},
	"on":   {"HOST", 1, 1, false, call.on},
	"cd":   {"FOLDER", 1, 1, false, call.cd},
	"env":  {"NAME=VALUE...", 1, many, false, call.env},

	"stdin":  {"FILE", 1, 1, false, call.setStdin},
	"exists": {"FILE...", 1, many, true, call.exists},
	"grep":   {"[-count=N] 'PATTERN' FILE", 2, 3, true, call.grep},
	"cmp":    {"FILE FILE", 2, 2, true, func(c call) error { return c.compare(false) }},
	"cmpenv": {"FILE FILE", 2, 2, true, func(c call) error { return c.compare(true) }},
	"cp":     {"FROM... TO", 2, many, false, call.copy},
	"mv":     {"FROM TO", 2, 2, false, program("mv")},
	"rm":     {"FILE...", 1, many, false, program("rm", "-rf")},
	"mkdir":  {"FOLDER...", 1, many, false, program("mkdir", "-p")},
	"chmod":  {"MODE FILE...", 2, many, false, program("chmod")},

	"wait-job":  {"STATE, or wait-job PENDING REASON", 1, 2, false, call.waitJob},
	"wait-node": {"NODE STATE", 2, 2, false, call.waitNode},
	"wait-for":  {"'PATTERN' PROGRAM [ARGUMENT...]", 2, many, true, call.waitFor},
	"node":      {"VERB NAME [OPTION...]", 2, many, false, call.node},
	"daemon":    {"VERB DAEMON [--node NAME]", 2, 4, false, call.daemon},
	"upgrade":   {"[--slurm VERSION] [--only ROLE,...]", 0, 4, true, call.upgrade},
	"compare":   {"OLD.yaml NEW.yaml [REQUESTS]", 2, 3, true, call.compareLabs},
	"clock":     {"[advance DURATION]", 0, 2, false, call.clock},
})

func withPrograms(table map[string]command) map[string]command {
	for _, name := range slurm.Clients() {
		table[name] = command{"", 0, many, true, program(name)}
	}
	return table
}

func program(argv ...string) func(call) error {
	return func(c call) error { return c.exec(slices.Concat(argv, c.args)...) }
}

// testscriptCommands are those that prepareLine renames.
func (s *session) testscriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	table := map[string]func(*testscript.TestScript, bool, []string){}
	for name, each := range commands {
		table[inLab+name] = func(ts *testscript.TestScript, negated bool, args []string) {
			err := each.run(call{s, ts, negated, args})
			if cause := context.Cause(s.ctx); err != nil && cause != nil && !errors.Is(err, cause) {
				err = fmt.Errorf("%w\n%w", cause, err)
			}
			ts.Check(err)
		}
	}
	return table
}

func (s *session) container() *lab.Container { return s.cluster.Container(s.host) }

func (s *session) resolve(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(s.folder, name)
}

// An outcome is what a program printed, and its exit code.
type outcome struct {
	stdout, stderr cappedBuffer
	code           int
}

// run returns an error only for a program that did not run to its end, which "!" must not take for a refusal.
func (s *session) run(ctx context.Context, argv []string) (*outcome, error) {
	result := new(outcome)
	cmd := s.container().Command(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.folder, s.exported, &result.stdout, &result.stderr
	if s.stdin != nil {
		cmd.Stdin, s.stdin = bytes.NewReader(s.stdin), nil
	}
	var err error
	s.amidFaults(ctx, argv, func(env ...string) int {
		cmd.Env = slices.Concat(cmd.Env, env)
		err = cmd.Run()
		if exit, ok := errors.AsType[*lab.ExitError](err); ok && exit.Stderr != argv[0]+": command not found\n" {
			result.code, err = exit.Code, nil
		}
		return result.code
	})
	return result, err
}

// show gives the output to the log, and to the commands that check it.
func (c call) show(result *outcome) {
	_, _ = io.WriteString(c.ts.Stdout(), result.stdout.String())
	_, _ = io.WriteString(c.ts.Stderr(), result.stderr.String())
}

var (
	submitted = regexp.MustCompile(`(?m)^Submitted batch job (\d+)`)
	parsable  = regexp.MustCompile(`^(\d+)(;.*)?\n$`)
	// callsSbatch matches a shell's text, or a path.
	callsSbatch = regexp.MustCompile(`\bsbatch\s|/sbatch$`)
	scriptFile  = regexp.MustCompile(`^(\./\S+|\S+\.(sh|bash|py|pl))$`)
	// ranNothing is what srun and sbatch say of a program or script that is not there, with an exit code like any other.
	ranNothing = regexp.MustCompile(`(?m)(?:error: execve\(\): .*|^sbatch: error: Unable to open file .*)$`)
)

// job is the value of $JOB after a program has run.
func (o *outcome) job(argv []string, earlier string) string {
	if id := submitted.FindAllStringSubmatch(o.stdout.String(), -1); id != nil {
		return id[len(id)-1][1]
	}
	ranSbatch := argv[0] == "sbatch" || slices.ContainsFunc(argv, callsSbatch.MatchString) ||
		slices.Contains(argv, "sbatch") && slices.Contains(argv, "--parsable")
	if id := parsable.FindStringSubmatch(o.stdout.String()); ranSbatch && id != nil {
		return id[1]
	}
	mayHideSbatch := slices.ContainsFunc(argv[:min(2, len(argv))], scriptFile.MatchString) && parsable.MatchString(o.stdout.String())
	if (ranSbatch || mayHideSbatch) && o.code == 0 {
		return "" // or wait-job would take an earlier job for this one
	}
	return earlier
}

// The exit codes that shells, and the lab, give for a program that never ran.
const cannotRun, notFound = 126, 127

var plainPrograms = map[string]bool{"cp": true, "mv": true, "rm": true, "mkdir": true, "chmod": true}

func (c call) exec(argv ...string) error {
	result, err := c.run(c.ctx, argv)
	c.show(result)
	if err != nil {
		return err
	}
	c.ts.Setenv("JOB", result.job(argv, c.ts.Getenv("JOB")))
	// Any program may have set a limit, which the next line must meet.
	if !slices.Contains(slurm.Clients(), argv[0]) && !plainPrograms[argv[0]] {
		if err := c.cluster.EnforceLimits(c.ctx); err != nil {
			return err
		}
	}
	switch {
	case c.negated && (result.code == cannotRun || result.code == notFound):
		return fmt.Errorf("%s ended with exit code %d, which says that a program could not be run: that is no expected failure", argv[0], result.code)
	case c.negated && result.code != 0 && ranNothing.MatchString(result.stderr.String()):
		return fmt.Errorf("%s failed because a program could not be run: that is no expected failure", argv[0])
	case result.code == 0 && c.negated:
		return fmt.Errorf("%s succeeded, and should have failed", argv[0])
	case result.code != 0 && !c.negated:
		return fmt.Errorf("%s failed with exit code %d", argv[0], result.code)
	}
	return nil
}

func (c call) user() error {
	other := c.cluster.As(c.args[0])
	if _, err := other.Container(c.host).Run(c.ctx, "true"); err != nil {
		return err
	}
	c.cluster = other
	return nil
}

func (c call) on() error {
	c.host = c.args[0]
	_, err := c.container().Run(c.ctx, "true")
	return err
}

func (c call) cd() error {
	c.folder = c.resolve(c.args[0])
	_, err := c.container().Run(c.ctx, "env", "--chdir", c.folder, "true")
	return err
}

func (c call) env() error {
	for _, entry := range c.args {
		name, value, found := strings.Cut(entry, "=")
		if !found || name == "" {
			return fmt.Errorf("%.80q is not NAME=VALUE", entry)
		}
		c.ts.Setenv(name, value)
		c.exported = append(c.exported, entry)
	}
	return nil
}

func (c call) expand(text string) string { return os.Expand(text, c.ts.Getenv) }

// A cappedBuffer ends a program that would fill the memory.
type cappedBuffer struct{ text strings.Builder }

func (b *cappedBuffer) Write(data []byte) (int, error) {
	const mostMiB = 16
	if b.text.Len()+len(data) > mostMiB<<20 {
		return 0, fmt.Errorf("it printed more than %d MiB", mostMiB)
	}
	return b.text.Write(data)
}

func (b *cappedBuffer) String() string { return b.text.String() }
