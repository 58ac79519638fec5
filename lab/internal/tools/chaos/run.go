package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/inject"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/report"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/workcopy"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/venv"
)

// run gives the command a new copy of the working folder, and a new lab: a reset would leave what root wrote, as in its home.
// notes, if set, gets what `slurmlab run` would say. An error is not the tool's.
func (e *explorer) run(ctx context.Context, file faults.File, notes io.Writer) (_ report.Run, err error) {
	began := time.Now()
	cfg, err := inject.Prepare(e.Config, file.Faults)
	if err != nil {
		return report.Run{}, err
	}
	root, remove, err := tempDir(ctx)
	if err != nil {
		return report.Run{}, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	work, err := workcopy.Surround(e.Folder, root)
	if err == nil {
		err = workcopy.Copy(e.snapshot, work, "", nil)
	}
	if err != nil {
		return report.Run{}, err
	}
	// The user's own folder is shared too, as run would: the command may name its files by their whole paths.
	cfg.HostFolders = append([]string{e.Folder, root}, cfg.HostFolders...)
	login, err := hostrun.Start(ctx, cfg, work, e.Envs)
	if err != nil {
		return report.Run{}, err
	}
	defer func() { err = errors.Join(err, login.Close()) }()

	output := new(tail)
	command := hostrun.Command{Argv: e.Argv, Env: venv.ForACopy(e.Envs), Stdout: output, Stderr: output, Notes: notes}
	if e.Input != nil {
		command.Stdin = bytes.NewReader(e.Input)
	}
	t, err := e.try(ctx, login, command, file)
	if err == nil && len(t.Faults) > 0 {
		err = fmt.Errorf("the lab did not hold under %s: %s", report.Name(file.Faults), strings.Join(t.Faults, "; "))
	}
	return report.Run{
		Faults: file.Faults, Missed: t.seen.Missed(file.Faults), Failures: t.failures, Seconds: time.Since(began).Round(10 * time.Millisecond).Seconds(),
		Trace: t.seen, Output: output.String(),
	}, errors.Join(ctx.Err(), err)
}

// tempDir is for a copy of the user's folder, which may have read-only parts.
func tempDir(ctx context.Context) (folder string, remove func() error, err error) {
	folder, removeEmptied, err := hostrun.TempDir(ctx)
	if err != nil {
		return "", nil, err
	}
	resolved, err := filepath.EvalSymlinks(folder)
	return resolved, func() error { return errors.Join(workcopy.Empty(folder), removeEmptied()) }, err
}

// A tail keeps the end of a command's output.
type tail struct {
	mu      sync.Mutex
	text    []byte
	dropped int
}

const tailBytes = 256 << 10

var colour = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data...)
	if extra := len(t.text) - tailBytes; extra > 0 {
		t.text, t.dropped = t.text[extra:], t.dropped+extra
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := colour.ReplaceAllString(strings.ToValidUTF8(string(t.text), "\uFFFD"), "")
	if t.dropped == 0 {
		return text
	}
	// A line that is cut may hide what sort of secret it ends in.
	_, text, _ = strings.Cut(text, "\n")
	return "[the earlier output is left out]\n" + text
}
