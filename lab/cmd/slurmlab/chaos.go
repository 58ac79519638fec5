package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/base/userfiles"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/report"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
)

const faultsName, reportName = "faults.txt", "report.html"

// A chaosRun is what the flags of `slurmlab chaos` ask for.
type chaosRun struct {
	chaos.Options
	source              *configSource
	out                 userfiles.Folder
	shared, kinds, skip []string
	asJSON              bool
}

func chaosCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chaos [flags] --out DIR -- HOST-COMMAND...",
		Short: "Find the outage that breaks a command, and shrink it to one line",
		Long: `Run a command as "slurmlab run" does, first with no fault, and then again and again with real ones.
Each run has a new lab, and a new copy of the working folder.

A run fails if the command fails or hangs, submits the same work twice, or leaves jobs behind.
The smallest failing case goes to DIR/faults.txt, which "slurmlab run --faults" brings back, and DIR/report.html draws it.

The kinds of fault are ` + faults.Join(faults.Kinds()[:5], ", ") + ",\n" + faults.Join(faults.Kinds()[5:], ", ") + `.

The exit code is 0 if every run passed, 1 if one failed, and 2 for trouble, such as a command that fails with no fault.`,
		Example: `  slurmlab chaos --out found -- pytest tests/test_submit.py
  slurmlab chaos --skip preempted,node-lost --runs 100 --out found -- ./pipeline.sh`,
	}
	run := chaosRun{source: configFlags(cmd), out: userfiles.Folder{Kind: "chaos"}}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.Var(pathFlag(&run.out.Path), "out", "the `folder` for faults.txt and report.html")
	flags.StringArrayVar(&run.shared, "share", nil, "a further `folder` of this machine that jobs may read and write; it is not copied")
	flags.StringSliceVar(&run.kinds, "kinds", nil, "try only these `kinds` of fault")
	flags.StringSliceVar(&run.skip, "skip", nil, "do not try these `kinds`")
	flags.IntVar(&run.Runs, "runs", 50, "the most runs with faults, before any shrinking")
	flags.Uint64Var(&run.Seed, "seed", 1, "chooses the combinations of faults")
	flags.IntVar(&run.Repeats, "repeats", 5, "how often a failure is run again, to see that it recurs")
	// Runs mostly wait, so two fit on the smallest machine.
	flags.IntVar(&run.Parallel, "parallel", min(6, max(2, runtime.NumCPU()/2)), "how many labs run at once")
	flags.BoolVar(&run.KeepGoing, "keep-going", false, "go on after a failure, and list the others")
	flags.BoolVar(&run.asJSON, "json", false, "print the summary as JSON")
	rulesFlags(cmd, &run.Rules)
	noVenvFlag(cmd)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return trouble{cmd.Root().FlagErrorFunc()(cmd, err)} })
	cmd.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if err := refuseEmpty(cmd, args); err != nil {
			return trouble{err}
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := run.prepare(cmd, args); err != nil {
			return trouble{err}
		}
		found, err := run.explore(cmd.Context(), run.again(cmd))
		switch {
		case err != nil:
			return trouble{err}
		case found:
			return exitCode(1)
		}
		return nil
	}
	return cmd
}

// prepare finds all that is wrong before a lab starts.
func (r *chaosRun) prepare(cmd *cobra.Command, argv []string) (err error) {
	switch {
	case len(argv) == 0 || r.out.Path == "":
		return errors.New("name a folder and a command, as in `slurmlab chaos --out found -- pytest`")
	case r.Runs < 1 || r.Runs > 100000 || r.Repeats < 1 || r.Repeats > 1000 || r.Parallel < 1 || r.Parallel > 64 || r.Timeout < 0:
		return errors.New("--runs must be from 1 to 100000, --repeats from 1 to 1000, --parallel from 1 to 64, and --timeout above 0")
	}
	if r.Kinds, err = chooseKinds(r.kinds, r.skip); err != nil {
		return err
	}
	if _, err := hostrun.FindCommand(argv[0]); err != nil {
		return err
	}
	if r.Config, err = r.source.load(); err != nil {
		return err
	}
	if r.Config.HostFolders, err = hostrun.FoldersToShare(cmd.Context(), r.shared, os.Stderr); err != nil {
		return err
	}
	if err := r.out.Check(filetree.Tree{faultsName: {}, reportName: {}}); err != nil {
		return err
	}
	// A file can be given to every run. A terminal or a pipe may never end.
	if info, err := os.Stdin.Stat(); err == nil && info.Mode().IsRegular() {
		const mostMiB = 64
		if r.Input, err = io.ReadAll(io.LimitReader(os.Stdin, mostMiB<<20+1)); err != nil || len(r.Input) > mostMiB<<20 {
			return errors.Join(fmt.Errorf("the command's input cannot be kept for each run: the most is %d MiB", mostMiB), err)
		}
	}
	if r.Folder, err = os.Getwd(); err == nil {
		r.Folder, err = filepath.EvalSymlinks(r.Folder)
	}
	if r.Out, _ = filepath.EvalSymlinks(r.out.Path); r.Out != "" && !filepath.IsAbs(r.Out) {
		r.Out = filepath.Join(r.Folder, r.Out)
	}
	r.Argv, r.Envs, r.Progress, r.Config.Progress = argv, pythonEnvironments(cmd, argv[0]), os.Stderr, nil
	r.Parallel = min(r.Parallel, max(r.Runs, r.Repeats))
	return err
}

func chooseKinds(only, skip []string) ([]faults.Kind, error) {
	kinds := faults.Kinds()
	if len(only) > 0 {
		kinds = nil
	}
	for i, word := range slices.Concat(only, skip) {
		kind, err := faults.ParseKind(word)
		if err != nil {
			return nil, err
		}
		if kinds = slices.DeleteFunc(kinds, func(k faults.Kind) bool { return k == kind }); i < len(only) {
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) == 0 {
		return nil, errors.New("--skip leaves no kind of fault")
	}
	return kinds, nil
}

// again is the command line that runs the same command, in the same lab, under the faults that are found.
func (r *chaosRun) again(cmd *cobra.Command) string {
	words := []string{"slurmlab", "run"}
	for _, name := range strings.Fields("file slurm check timeout no-venv") {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			words = append(words, "--"+name+"="+flag.Value.String())
		}
	}
	for _, folder := range r.shared {
		words = append(words, "--share", folder)
	}
	return shell.Join(slices.Concat(words, []string{"--faults", filepath.Join(r.out.Path, faultsName), "--"}, r.Argv)...)
}

func (r *chaosRun) explore(ctx context.Context, again string) (found bool, err error) {
	// After a signal the labs must go, and what was found so far is told.
	defer shutdown.Hold()()
	result, err := chaos.Explore(ctx, r.Options)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if result.Again = again; err != nil {
		result.Trouble = err.Error()
	}
	if r.asJSON {
		err = errors.Join(err, printJSON(result))
	} else if len(result.Plans) > 0 {
		fmt.Print(result)
	}
	if result.Clean != nil {
		err = errors.Join(err, r.save(result))
	}
	return result.Finding != nil, err
}

func (r *chaosRun) save(result report.Search) error {
	page, err := result.Page()
	if err != nil {
		return err
	}
	files := filetree.Tree{reportName: {Content: page}}
	if result.Finding != nil {
		files.Text(faultsName, result.Finding.File(result.Baseline))
	} else if earlier, err := os.ReadFile(filepath.Join(r.out.Path, faultsName)); err == nil && result.Trouble != "" {
		files.Text(faultsName, string(earlier)) // Nothing has shown that its failure is gone.
	}
	if err := r.out.Write(files); err != nil {
		return err
	}
	say("the report is %s", filepath.Join(r.out.Path, reportName))
	return nil
}
