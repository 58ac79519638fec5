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
)

// A stage is a lab and a working folder, which are made like new for each run.
type stage struct {
	*Options
	// snapshot is the user's folder as it was at the beginning, and work this stage's copy of it.
	snapshot, work string
	login          *hostrun.Login
	removeWork     func() error
	// notes, if set, gets what run would say of the next run.
	notes io.Writer
}

// run makes the lab if it is the first. An error is not the tool's.
func (s *stage) run(ctx context.Context, file faults.File) (report.Run, error) {
	began := time.Now()
	if err := s.renew(ctx, file.Faults); err != nil {
		return report.Run{}, err
	}
	output := new(tail)
	command := hostrun.Command{Argv: s.Argv, Dir: s.work, Stdout: output, Stderr: output}
	command.Notes, s.notes = s.notes, nil
	if s.Input != nil {
		command.Stdin = bytes.NewReader(s.Input)
	}
	t, err := s.try(ctx, s.login, command, file)
	if err == nil && len(t.Faults) > 0 {
		err = fmt.Errorf("the lab did not hold under %s: %s", report.Name(file.Faults), strings.Join(t.Faults, "; "))
	}
	return report.Run{
		Faults: file.Faults, Missed: t.seen.Missed(file.Faults), Failures: t.failures, Seconds: time.Since(began).Round(10 * time.Millisecond).Seconds(),
		Trace: t.seen, Output: output.String(),
	}, errors.Join(ctx.Err(), err)
}

func (s *stage) renew(ctx context.Context, list []faults.Fault) error {
	cfg, err := inject.Prepare(s.Config, list)
	switch {
	case err != nil:
	case s.login != nil:
		err = s.login.Renew(ctx, cfg)
	default:
		var root string
		if root, s.removeWork, err = tempDir(ctx); err != nil {
			return err
		}
		if s.work, err = workcopy.Surround(s.Folder, root); err != nil {
			return err
		}
		// The user's own folder is shared too, as run would: the command may name its files by their whole paths.
		cfg.HostFolders = append([]string{s.Folder, root}, cfg.HostFolders...)
		s.login, err = hostrun.Start(ctx, cfg, s.work, s.Envs)
	}
	if err == nil {
		err = workcopy.Empty(s.work)
	}
	if err != nil {
		return err
	}
	return workcopy.Copy(s.snapshot, s.work)
}

func (s *stage) close() (err error) {
	if s.login != nil {
		err = s.login.Close()
	}
	if s.removeWork != nil {
		err = errors.Join(err, s.removeWork())
	}
	return err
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
