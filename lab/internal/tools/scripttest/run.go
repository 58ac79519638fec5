package scripttest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/tools/supervise"
)

// A Verdict is how a script ended, as it is printed.
type Verdict string

// The verdicts.
const (
	Passed  Verdict = "ok"
	Failed  Verdict = "FAIL"
	Skipped Verdict = "skip"
)

// A Result is one script on one version of Slurm.
type Result struct {
	Path, Slurm string
	Verdict     Verdict
	Time        time.Duration
	// Message says in a line why it failed or was skipped.
	Message string
	// Log is the part of the script that failed, or all of it under Options.Verbose.
	Log string
}

// Options apply to every script.
type Options struct {
	// Timeout bounds the script's commands, and not the start of its lab or the jumps of its clock.
	Timeout time.Duration
	Verbose bool
}

// Run runs the script on a new lab, and removes the lab.
func (s *Script) Run(ctx context.Context, cfg lab.Config, options Options) (result Result) {
	began := time.Now()
	result = Result{Path: s.Path, Slurm: cfg.Slurm, Verdict: Passed}
	defer func() {
		result.Time = time.Since(began)
		result.shorten(options.Verbose)
	}()
	c, err := s.start(ctx, cfg)
	if err != nil {
		result.fail(err)
		return result
	}
	result.Slurm = c.Version().String()
	if err := s.runIn(ctx, c, options, &result); err != nil {
		result.fail(err)
	}
	if result.Verdict == Failed && ctx.Err() == nil {
		result.Log += luaErrors(ctx, c)
		result.Log += s.keepEvidence(ctx, c, result)
	}
	if err := c.Close(); err != nil {
		result.fail(err)
	}
	return result
}

func (r *Result) fail(err error) {
	if r.Verdict != Failed {
		r.Verdict = Failed
		r.Message, _, _ = strings.Cut(err.Error(), "\n")
	}
	r.Log += fmt.Sprintf("FAIL: %s: %v\n", r.Path, err)
}

func (s *Script) runIn(ctx context.Context, c *lab.Cluster, options Options, result *Result) (err error) {
	if err := s.deliverFiles(ctx, c); err != nil {
		return err
	}
	folder, remove, err := shutdown.TempDir("", "slurmlab-script-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	renamed := filepath.Join(folder, "script.txtar")
	if err := os.WriteFile(renamed, []byte(s.text), 0o600); err != nil {
		return err
	}

	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	// A death ends the script, so that no wait sits out its time.
	var fault error
	supervisor := supervise.Begin(c, func(found error) {
		fault = found
		end(found)
	})

	place := &session{timeLimit: newTimeLimit(running, local.Stretch(options.Timeout)), cluster: c, host: c.Login().Name(), folder: workFolder, script: s}
	defer place.release()
	if err := place.beginFaults(ctx); err != nil {
		supervisor.End()
		return err
	}
	t := &recorder{result: result, verbose: options.Verbose}
	t.Run("", func(t testscript.T) {
		testscript.RunT(t, testscript.Params{
			Files: []string{renamed}, Cmds: place.testscriptCommands(), Condition: place.condition,
			Setup: func(env *testscript.Env) error {
				env.Vars = []string{"WORK=" + workFolder, "$=$"}
				return nil
			},
		})
	})
	result.Log = strings.NewReplacer(inLab, "", renamed, s.Path).Replace(result.Log)
	if _, rest, found := strings.Cut(result.Log, "FAIL: "+s.Path); found && result.Verdict == Failed {
		result.Message, _, _ = strings.Cut(s.Path+rest, "\n")
	}
	if !options.Verbose {
		result.Log = failingPart(result.Log)
	}
	if err := place.endFaults(ctx, result.Verdict); err != nil {
		result.fail(err)
	}
	if supervisor.End(); fault != nil && result.Verdict == Failed && strings.Contains(result.Log, fault.Error()) {
		return nil // The command that met it has said so.
	}
	return fault
}

func (s *Script) deliverFiles(ctx context.Context, c *lab.Cluster) error {
	if len(s.files) == 0 {
		return nil
	}
	archive, err := s.files.Tar()
	if err != nil {
		return err
	}
	unpack := c.Login().Command(ctx, "tar", "-xm")
	unpack.Stdin = bytes.NewReader(archive)
	return unpack.Run()
}

// luaErrors are what sbatch is never told: why a job_submit.lua broke.
func luaErrors(ctx context.Context, c *lab.Cluster) string {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(5*time.Second))
	defer cancel()
	lines, _ := c.As("root").Controller().Run(ctx, "grep", "--text", "error:.*lua", "/var/log/slurm/slurmctld.log")
	if lines == "" {
		return ""
	}
	return "[the controller's log]\n" + message.LastLines(lines, 3) + "\n"
}

func (s *Script) keepEvidence(ctx context.Context, c *lab.Cluster, result Result) (note string) {
	note, _ = supervise.Keep(ctx, c)
	return note + supervise.Save(strings.TrimSuffix(filepath.Base(s.Path), ".txtar"), func(folder string) error {
		return c.SaveFailure(ctx, folder, s.failure(result))
	})
}

var timedHeading = regexp.MustCompile(`^#.* \(\d+\.\d+s\)\n`)

// failingPart takes from testscript's log the headings of the parts that passed, and the middle of a long output.
func failingPart(log string) string {
	lines := slices.Collect(strings.Lines(log))
	firstCommand := slices.IndexFunc(lines, func(line string) bool { return line[0] != '#' })
	if firstCommand < 0 || !strings.Contains(log, "FAIL: ") {
		return ""
	}
	start := max(0, firstCommand-1)
	for start > 0 && !timedHeading.MatchString(lines[start-1]) {
		start--
	}
	lines = lines[start:]
	const head, tail = 40, 80
	if len(lines) > head+tail {
		lines = slices.Concat(lines[:head], []string{fmt.Sprintf("[%d more lines, which --verbose prints]\n", len(lines)-head-tail)}, lines[len(lines)-tail:])
	}
	return strings.Join(lines, "")
}

// A recorder stands where testscript expects go test.
type recorder struct {
	result  *Result
	verbose bool
}

func (r *recorder) Verbose() bool   { return r.verbose }
func (r *recorder) Parallel()       {}
func (r *recorder) Log(args ...any) { r.result.Log += fmt.Sprint(args...) }

func (r *recorder) Skip(args ...any) {
	r.result.Verdict, r.result.Message = Skipped, fmt.Sprint(args...)
	runtime.Goexit()
}

func (r *recorder) Fatal(args ...any) {
	r.result.fail(errors.New(fmt.Sprint(args...)))
	runtime.Goexit()
}

func (r *recorder) FailNow() {
	r.result.Verdict = Failed
	runtime.Goexit()
}

// Run gives the test a goroutine for FailNow and Skip to end.
func (r *recorder) Run(_ string, test func(testscript.T)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
}
