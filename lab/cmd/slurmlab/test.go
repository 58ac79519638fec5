package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/userfiles"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/scripttest"
)

// A testRun is what the flags of `slurmlab test` ask for.
type testRun struct {
	scripttest.Options
	scripts   []*scripttest.Script
	source    *configSource
	versions  []string
	junit     string
	faults    string
	parallel  int
	shard     shard
	onlyCheck bool
}

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [flags] FILE.txtar...",
		Short: "Run script tests, each on a new lab",
		Long: `Run script tests, each on a new lab. A script is commands, and then the files that they need:

  ! sbatch --time=2-0 --wrap true
  stderr 'time limit is invalid'
  -- lab.yaml --
  partitions: [{name: main, groups: [node], conf: {MaxTime: 60}}]
  conf: {slurm: {EnforcePartLimits: ALL}}

Run:     Slurm's commands, exec PROGRAM, stdin FILE; ! before one that must fail
Check:   stdout, stderr, grep, exists, cmp, cmpenv, compare OLD.yaml NEW.yaml [REQUESTS]
Wait:    wait-job STATE, wait-node NODE STATE, wait-for PATTERN PROGRAM
Move:    user NAME, on HOST, cd FOLDER, env NAME=VALUE
Change:  cp, mv, rm, mkdir, chmod, node VERB NAME, daemon VERB DAEMON, clock advance DURATION, upgrade
Faults:  faults FILE, as the first command
End:     skip, stop`,
		Example: `  slurmlab test examples/*.txtar
  slurmlab test -f site/lab.yaml --slurm 24.11,26.05 --junit report.xml policy.txtar`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a script, as in `slurmlab test policy.txtar`")
			}
			return nil
		},
	}
	run := testRun{source: fileFlag(cmd)}
	flags := cmd.Flags()
	flags.StringSliceVar(&run.versions, "slurm", nil, "run each script on these `versions`: "+strings.Join(platform.Versions(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("slurm", cobra.FixedCompletions(platform.Versions(), cobra.ShellCompDirectiveNoFileComp))
	flags.Var(pathFlag(&run.junit), "junit", "write the results to this `file`, as JUnit XML")
	flags.Var(pathFlag(&run.faults), "faults", "run each script under the faults in this `file`, in place of its own")
	flags.IntVar(&run.parallel, "parallel", min(4, max(1, runtime.NumCPU()/2)), "how many labs run at once")
	flags.Var(&run.shard, "shard", "run only the Ith of N parts of the scripts and versions")
	flags.DurationVar(&run.Timeout, "timeout", 2*time.Minute, "how long each script may run, once its lab is up")
	flags.BoolVarP(&run.Verbose, "verbose", "v", false, "print every command and its output")
	flags.BoolVar(&run.onlyCheck, "check", false, "only read the scripts, which needs no Docker")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error { return run.all(cmd.Context(), paths) }
	return cmd
}

// A trial is one script with the lab that it gets.
type trial struct {
	script *scripttest.Script
	cfg    lab.Config
}

func (r *testRun) all(ctx context.Context, paths []string) error {
	if r.parallel < 1 || r.Timeout <= 0 {
		return errors.New("--parallel and --timeout must be above 0")
	}
	defer r.closeScripts()
	trials, err := r.plan(paths)
	if err == nil && r.shard.count > 0 {
		total := len(trials)
		trials, err = r.shard.take(trials)
		fmt.Printf("shard %s has %d of the %d runs\n", &r.shard, len(trials), total)
	}
	if err != nil || r.onlyCheck {
		return err
	}
	if _, err := engine.Connect(ctx); err != nil {
		return err
	}
	// At once, so that a wrong path costs no run, and an earlier run's report cannot pass for this one's.
	if err := writeJUnit(r.junit, scripttest.JUnit, nil); err != nil {
		return err
	}

	results := make([]scripttest.Result, len(trials))
	var printing sync.Mutex
	var all errgroup.Group
	all.SetLimit(r.parallel)
	for i, each := range trials {
		all.Go(func() error {
			if ctx.Err() == nil {
				results[i] = each.script.Run(ctx, each.cfg, r.Options)
			}
			printing.Lock()
			defer printing.Unlock()
			if ctx.Err() == nil {
				printResult(results[i])
			}
			return ctx.Err()
		})
	}
	if all.Wait() != nil {
		return errors.New("interrupted")
	}
	count := map[scripttest.Verdict]int{}
	for _, result := range results {
		count[result.Verdict]++
	}
	fmt.Printf("%d passed, %d failed, %d skipped\n", count[scripttest.Passed], count[scripttest.Failed], count[scripttest.Skipped])
	if err := writeJUnit(r.junit, scripttest.JUnit, results); err != nil || count[scripttest.Failed] == 0 {
		return err
	}
	return exitCode(1)
}

func (r *testRun) closeScripts() {
	for _, script := range r.scripts {
		if err := script.Close(); err != nil {
			say("%s: %v", script.Path, err)
		}
	}
}

// plan reads every script before any lab starts.
func (r *testRun) plan(paths []string) ([]trial, error) {
	common, err := r.source.load()
	if err != nil {
		return nil, err
	}
	var given *faults.File
	if r.faults != "" {
		file, err := faults.Read(r.faults)
		if err != nil {
			return nil, err
		}
		given = &file
	}
	var trials []trial
	var errs []error
	for _, path := range paths {
		script, err := scripttest.Load(path)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		r.scripts = append(r.scripts, script)
		script.Faults = cmp.Or(given, script.Faults)
		cfg := common
		if script.Config != nil && r.source.file == "" {
			cfg = *script.Config
		} else if script.Config != nil {
			say("%s: %s takes the place of its own lab.yaml", path, r.source.file)
		}
		cfg.Progress = nil
		trials = append(trials, trial{script, cfg})
		if r.onlyCheck {
			fmt.Printf("%s: %s\n", path, script.Describe())
		}
	}
	if len(r.versions) == 0 {
		return trials, errors.Join(errs...)
	}
	var onEach []trial
	for _, version := range slices.Compact(r.versions) {
		if err := platform.CheckVersion(version); err != nil {
			return nil, fmt.Errorf("--slurm: %w", err)
		}
		for _, each := range trials {
			each.cfg.Slurm, each.cfg.Image = version, ""
			onEach = append(onEach, each)
		}
	}
	return onEach, errors.Join(errs...)
}

func printResult(result scripttest.Result) {
	fmt.Printf("%-4s  %s  %s  %.1fs", result.Verdict, result.Path, result.SlurmName(), result.Time.Seconds())
	if result.Verdict == scripttest.Skipped && result.Message != "" {
		fmt.Printf("  (%s)", result.Message)
	}
	fmt.Println()
	for line := range strings.Lines(result.Log) {
		fmt.Println(strings.TrimRight("      "+line, " \n"))
	}
}

// writeJUnit writes the file of --junit, if that was given.
func writeJUnit[R any](file string, format func([]R) ([]byte, error), results []R) error {
	if file == "" {
		return nil
	}
	report, err := format(results)
	if err == nil {
		err = userfiles.WriteXML(file, report)
	}
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}
