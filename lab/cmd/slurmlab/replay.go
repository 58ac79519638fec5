package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/base/userfiles"
	"github.com/slurmlab/slurmlab/lab/replay"
)

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay TRACE LAB.yaml [OTHER.yaml] --out DIR",
		Short: "Play a site's past jobs under one policy or two, and tell who waits how long",
		Long: `Submit each job of TRACE to a real slurmctld at its time, and end it after the time that it ran. No node is started,
and the lab's clock jumps from event to event. With one lab, the other side is what the trace records.

TRACE is the output of sacct -P with its header, or in the Standard Workload Format, plain or gzipped.
DIR gets report.html and jobs.csv. Ctrl-C leaves the results so far, marked as partial.

The exit code is 0 for a whole replay, and 2 for trouble.`,
		Example: `  sacct -aXP -S now-30days -o ALL > jobs.txt
  slurmlab replay jobs.txt old/lab.yaml new/lab.yaml --warm-up 7d --out result`,
	}
	options, out := replay.Options{Progress: os.Stderr}, userfiles.Folder{Kind: "replay"}
	cmd.Flags().Var(pathFlag(&out.Path), "out", "the `folder` for report.html and jobs.csv")
	cmd.Flags().IntVar(&options.Runs, "runs", 1, "play the trace this many `times` on each lab, to show the spread")
	cmd.Flags().Func("warm-up", "leave the jobs of the trace's first `duration`, such as 7d, out of the figures", func(text string) (err error) {
		options.WarmUp, err = duration.Parse(text)
		return err
	})
	asJSON := cmd.Flags().Bool("json", false, "print the figures as JSON")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return trouble{cmd.Root().FlagErrorFunc()(cmd, err)} })
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case len(args) < 2 || len(args) > 3 || out.Path == "":
			err = fmt.Errorf("`%s` takes a trace, one lab.yaml or two, and --out, as in:\n%s", cmd.CommandPath(), cmd.Example)
		case options.Runs < 1:
			err = fmt.Errorf("--runs is %d, and must be 1 or more", options.Runs)
		default:
			err = replayFiles(cmd.Context(), args[0], args[1:], options, out, *asJSON)
		}
		if err != nil {
			return trouble{err}
		}
		return nil
	}
	return cmd
}

func replayFiles(ctx context.Context, traceFile string, labFiles []string, options replay.Options, out userfiles.Folder, asJSON bool) error {
	var labs []replay.Lab
	for _, file := range labFiles {
		cfg, err := (&configSource{file: file}).load()
		if err != nil {
			return err
		}
		labs = append(labs, replay.Lab{Name: file, Config: cfg})
	}
	trace, err := replay.LoadTrace(traceFile)
	if err != nil {
		return err
	}
	// Hours of work must not end at a folder that cannot take it.
	if err := os.MkdirAll(out.Path, 0o755); err != nil {
		return err
	}
	if err := out.Check(replayOutput([]byte("new"), []byte("new"))); err != nil {
		return err
	}

	defer shutdown.Hold()()
	result, err := replay.Run(ctx, trace, labs, options)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if result == nil {
		return err
	}
	return errors.Join(err, saveReplay(result, out, asJSON))
}

func replayOutput(page, jobs []byte) filetree.Tree {
	return filetree.Tree{"report.html": {Content: page}, "jobs.csv": {Content: jobs}}
}

func saveReplay(result *replay.Result, out userfiles.Folder, asJSON bool) error {
	var page, jobs bytes.Buffer
	saved := errors.Join(result.WriteHTML(&page), result.WriteCSV(&jobs))
	if saved == nil {
		saved = out.Write(replayOutput(page.Bytes(), jobs.Bytes()))
	}
	var printed error
	if asJSON {
		printed = printJSON(result.Summary)
	} else {
		_, printed = fmt.Print(result.Summary)
	}
	for _, note := range result.Summary.Notes {
		say("note: %s", note)
	}
	if saved == nil {
		say("The report is %s", filepath.Join(out.Path, "report.html"))
	}
	return errors.Join(saved, printed)
}
