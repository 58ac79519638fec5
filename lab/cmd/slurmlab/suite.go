package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/tools/suite"
)

// A suiteRun is what the flags of `slurmlab suite` ask for.
type suiteRun struct {
	suite.Runner
	source   *configSource
	junit    string
	shard    shard
	parallel int
	slow     bool
}

func suiteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suite [flags] SOURCE [MODULE...] [-- PYTEST-ARGUMENT...]",
		Short: "Run Slurm's own Python tests, each module in a new lab",
		Long: `Run the tests in testsuite/python of SOURCE, your checkout of Slurm, against the lab's Slurm.
With no MODULE it runs every quick one. The checkout is copied, and never changed.

A failed module's output and Slurm's logs are saved, and SLURMLAB_KEEP=1 leaves its lab running.`,
		Example: `  slurmlab suite ~/slurm test_105_1 test_152_1
  slurmlab suite ~/slurm --slurm 24.11 --shard 1/4 --junit report.xml -- -k gres`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || cmd.ArgsLenAtDash() == 0 {
				return errors.New("name a checkout of Slurm, as in `slurmlab suite ~/slurm test_105_1`")
			}
			return nil
		},
	}
	run := suiteRun{source: configFlags(cmd)}
	flags := cmd.Flags()
	flags.Var(pathFlag(&run.junit), "junit", "write the results to this `file`, as JUnit XML")
	flags.Var(&run.shard, "shard", "run only part `I/N` of the modules")
	flags.IntVar(&run.parallel, "parallel", 0, "how many modules run at once (default: two for each of the engine's CPUs, if its memory allows)")
	flags.DurationVar(&run.Timeout, "timeout", 20*time.Minute, "how long each module may run")
	flags.BoolVar(&run.slow, "slow", false, "also run the tests that are marked slow; a module that you name always runs whole")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash > 0 {
			args, run.Pytest = args[:dash], args[dash:]
		}
		if run.parallel < 1 && flags.Changed("parallel") || run.Timeout <= 0 {
			return errors.New("--parallel and --timeout must be above 0")
		}
		modules, err := run.plan(args[0], args[1:])
		if err != nil {
			return err
		}
		return run.all(cmd.Context(), modules)
	}
	return cmd
}

// plan checks all that needs no engine.
func (r *suiteRun) plan(checkout string, names []string) ([]suite.Module, error) {
	cfg, err := r.source.load()
	if err != nil {
		return nil, err
	}
	if r.Machine, err = suite.NewMachine(cfg); err != nil {
		return nil, fmt.Errorf("%s: %w", r.source.file, err)
	}
	if r.Source, err = suite.Open(checkout); err != nil {
		return nil, err
	}
	if !r.slow && len(names) == 0 {
		r.Pytest = append([]string{"-m", "not slow"}, r.Pytest...)
	}
	modules, err := r.Source.Choose(names, r.slow)
	return r.shard.modules(modules), err
}

func (r *suiteRun) all(ctx context.Context, modules []suite.Module) error {
	// At once, so that a wrong path costs no run, and an earlier run's report cannot pass for this one's.
	if err := writeJUnit(r.junit, suite.JUnit, nil); err != nil {
		return err
	}
	if len(modules) == 0 {
		say("the shard %s has no module", &r.shard)
		return nil
	}
	e, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	if e.Info.Rootless {
		say("warning: the engine is rootless, so tests that make or deny devices fail, and so may those that bind to cores")
	}
	image, err := lab.BuildImage(ctx, r.Machine.Lab)
	if err != nil {
		return err
	}
	r.Machine.Lab.Progress = nil
	if r.parallel == 0 {
		r.parallel = suite.MostAtOnce(e.Info.CPUs, e.Info.Memory)
	}
	say("running %d of %d modules on Slurm %s, cgroup v%d, up to %d at once", len(modules), len(r.Source.Modules), image.Slurm, e.Info.CgroupVersion, r.parallel)

	results, stopped := r.runEach(ctx, modules)
	if ctx.Err() != nil {
		stopped = errors.New("interrupted")
	}
	total := suite.Total(results)
	if len(total.Tests) > 0 {
		fmt.Print(suite.Summary(results))
	}
	switch {
	case stopped != nil:
		return stopped
	case len(total.Tests) == 0:
		return errors.New("pytest chose no test in any module")
	}
	if err := writeJUnit(r.junit, suite.JUnit, results); err != nil || total.IsSuccess(r.shard.count > 1) {
		return err
	}
	return exitCode(1)
}

func (r *suiteRun) runEach(ctx context.Context, modules []suite.Module) ([]suite.Result, error) {
	results := make([]suite.Result, len(modules))
	var printing sync.Mutex
	ended := 0
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(r.parallel)
	for i, module := range modules {
		all.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if results[i], err = r.Run(ctx, module); err != nil {
				return fmt.Errorf("%s: %w", module.Name, err)
			}
			printing.Lock()
			defer printing.Unlock()
			ended++
			say("[%d/%d] %s", ended, len(modules), results[i].Line())
			return nil
		})
	}
	return results, all.Wait()
}
