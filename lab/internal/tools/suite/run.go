package suite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/evidence"
	"github.com/slurmlab/slurmlab/lab/internal/evidence/logfiles"
	"github.com/slurmlab/slurmlab/lab/internal/tools/supervise"
	"github.com/slurmlab/slurmlab/lab/internal/tools/transfer"
)

// A Runner runs modules of one suite.
type Runner struct {
	Source  Source
	Machine Machine
	// Timeout is for each module, once its lab is up.
	Timeout time.Duration
	// Pytest are further arguments for pytest.
	Pytest []string
}

// pytest's exit codes, beside 0.
const (
	someFailed   = 1
	stoppedEarly = 2
	badArguments = 4
	noneChosen   = 5
)

// Run runs a module in a new lab, and removes the lab. An error is one that every module would meet.
func (r Runner) Run(ctx context.Context, module Module) (result Result, err error) {
	defer shutdown.Hold()()
	began := time.Now()
	result.Module = module.Name
	defer func() { result.Time = time.Since(began) }()

	c, err := lab.Start(ctx, r.Machine.Lab)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	if err := r.prepare(ctx, c); err != nil {
		return result, fmt.Errorf("prepare a lab for the suite: %w", err)
	}
	if result.Tests, err = r.pytest(ctx, c, module); err != nil {
		return result, err
	}
	if err := r.Source.addMissedCores(ctx, c.As("root").Container(host), &result); err != nil {
		result.Tests = append(result.Tests, moduleFailure(fmt.Sprint("its lab could not be searched for cores: ", err), ""))
	}
	if result.Count(Failed) > 0 || result.Crash != "" {
		result.Notes = explain(ctx, c, result)
	}
	return result, nil
}

func (r Runner) prepare(ctx context.Context, c *lab.Cluster) error {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(5*time.Minute))
	defer cancel()
	root := c.As("root").Container(host)
	if err := errors.Join(root.Daemon(lab.Slurmd).Kill(ctx), c.Controller().Kill(ctx)); err != nil {
		return err
	}
	files := filetree.Tree{}
	for name, text := range r.Machine.preset {
		files[name] = filetree.File{Content: []byte(text)}
	}
	archive, err := files.Tar()
	if err != nil {
		return err
	}
	prepare := root.Command(ctx, scriptDir+"/prepare.sh", suiteDir, outputDir, user)
	prepare.Stdin = bytes.NewReader(archive)
	if err := prepare.Run(); err != nil {
		return err
	}
	return transfer.ToLab(ctx, r.Source.Folder, c.Container(host), suiteDir)
}

func (r Runner) pytest(ctx context.Context, c *lab.Cluster, module Module) ([]Test, error) {
	limit := local.Stretch(r.Timeout)
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	machine := c.Container(host)
	arguments := append([]string{suiteDir, outputDir, path.Join("tests", module.Name+".py")}, r.Pytest...)
	err := machine.Command(timed, scriptDir+"/run.sh", arguments...).Run()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	ctx, cancel = context.WithTimeout(ctx, local.Stretch(time.Minute))
	defer cancel()
	lastLines := func() string {
		text, _ := machine.Run(ctx, "tail", "-n", "15", outputDir+"/pytest.log")
		return text
	}
	code := 0
	if exit, exited := errors.AsType[*lab.ExitError](err); exited {
		code = exit.Code
	} else if err != nil && timed.Err() != nil {
		return []Test{moduleFailure(fmt.Sprintf("it was ended at its time limit of %s (see --timeout)", limit), lastLines())}, nil
	} else if err != nil {
		return []Test{moduleFailure(err.Error(), "")}, nil
	}
	if code == badArguments {
		return nil, fmt.Errorf("pytest could not begin:%s", message.Indented(lastLines()))
	}
	var tests []Test
	report, err := machine.ReadFile(ctx, outputDir+"/junit.xml")
	if err == nil {
		tests, err = readJUnit(report)
	}
	if err != nil || !accountsFor(tests, code) {
		tests = append(tests, moduleFailure(fmt.Sprintf("pytest ended with exit code %d, and no whole report", code), lastLines()))
	}
	return tests, nil
}

// explain saves a failed module's logs, keeps its lab on request, and says where they are.
func explain(ctx context.Context, c *lab.Cluster, result Result) (notes []string) {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(2*time.Minute))
	defer cancel()
	saved := supervise.Save(result.Module, func(folder string) error { return saveLogs(ctx, c, result, folder) })
	kept, _ := supervise.Keep(ctx, c, "--node", host)
	return strings.Split(strings.TrimSpace(saved+kept), "\n")
}

// pytestMark is what pytest puts before the line of a traceback that failed.
const pytestMark = ">"

func (r Result) failures() (all []evidence.Failure) {
	for _, test := range r.Tests {
		if test.Outcome != Failed {
			continue
		}
		failure := evidence.Failure{Test: r.Module + " " + test.Name, Message: test.Message, Log: test.Detail}
		for line := range strings.Lines(test.Detail) {
			if code, marked := strings.CutPrefix(line, pytestMark); marked {
				failure.Check += strings.TrimSpace(code) + "\n"
			}
		}
		all = append(all, failure)
	}
	if r.Crash != "" {
		all = append(all, evidence.Failure{Test: r.Module, Message: r.Crash})
	}
	return all
}

func saveLogs(ctx context.Context, c *lab.Cluster, result Result, folder string) error {
	found := logfiles.NewFolder()
	err := found.Fetch(ctx, func(ctx context.Context, stdin []byte, argv ...string) ([]byte, error) {
		var out bytes.Buffer
		cmd := c.As("root").Container(host).Command(ctx, argv[0], argv[1:]...)
		cmd.Stdin, cmd.Stdout = bytes.NewReader(stdin), &out
		err := cmd.Run()
		return out.Bytes(), err
	}, outputDir)
	if err != nil {
		return err
	}
	logs := map[string][]byte{}
	for name, log := range found.Logs {
		if len(log) > 0 {
			logs[strings.TrimPrefix(name, path.Base(outputDir)+"/")] = log
		}
	}
	return evidence.SaveLogs(folder, result.Module, "Slurm "+c.Version().String(), logs, result.failures()...)
}
