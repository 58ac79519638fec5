package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/local"
	"github.com/slurmlab/slurmlab/lab/internal/logfiles"
	"github.com/slurmlab/slurmlab/lab/internal/session"
)

// gatherLogs takes the logs. Of any other file among them, such as a core, it says where it is.
func (c *core) gatherLogs(ctx context.Context, e *evidence) {
	reader := &volumeReader{lab: c, containers: e.containers}
	defer reader.close(ctx)
	folder := logfiles.NewFolder()
	err := c.readArchive(ctx, e.containers, 2, logsDir, folder.ReadArchive)
	if errors.Is(err, logfiles.ErrLong) {
		var run logfiles.Run
		if run, err = reader.on(ctx, loginHost); err == nil {
			err = folder.Fetch(ctx, run, logsDir)
		}
	}
	e.miss("some logs", err)
	for name, log := range folder.Logs {
		e.add(name, log)
	}
	for _, name := range slices.Sorted(maps.Keys(folder.LeftOut)) {
		file, place := folder.LeftOut[name], path.Join(path.Dir(logsDir), name)
		what, more := "is not text", ""
		if file.IsCore {
			what, more = "is a core dump", "; its backtrace is in "+name+".backtrace"
			if trace, err := reader.backtrace(ctx, place); err != nil {
				more = "; no backtrace: " + err.Error()
			} else {
				e.add(name+".backtrace", trace)
			}
		}
		e.miss(name, fmt.Errorf("it %s (%d bytes) and may hold secrets; while the lab exists, it is at %s:%s%s",
			what, file.Size, e.blueprint.containerName(e.containers[0].Name), place, more))
	}
}

// A volumeReader runs commands beside the lab's volume: in a container of the lab, or in one of its own if none runs.
type volumeReader struct {
	lab        *core
	containers []ContainerInfo
	visitor    string
	session    *session.Session
}

// backtrace prefers the container that made the core, which may have programs that the others lack.
func (r *volumeReader) backtrace(ctx context.Context, core string) ([]byte, error) {
	host, _, _ := strings.Cut(path.Base(path.Dir(core)), ".")
	run, err := r.on(ctx, host)
	if err != nil {
		return nil, err
	}
	return logfiles.Backtrace(ctx, run, core)
}

func (r *volumeReader) on(ctx context.Context, preferred string) (run logfiles.Run, err error) {
	host := ""
	for _, each := range r.containers {
		if each.State == ContainerRunning && (host == "" || each.Name == preferred) {
			host = each.Name
		}
	}
	var open *session.Session
	if host != "" {
		open, err = r.lab.session(ctx, host)
	} else {
		open, err = r.visit(ctx)
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, stdin []byte, argv ...string) ([]byte, error) {
		result, err := open.Run(ctx, session.Request{Dir: "/", Argv: argv, Stdin: stdin})
		if err == nil && result.Code != 0 {
			err = fmt.Errorf("%s: exit code %d: %s", argv[0], result.Code, strings.TrimSpace(lastLines(string(result.Stderr), 3)))
		}
		return result.Stdout, err
	}, nil
}

func (r *volumeReader) visit(ctx context.Context) (_ *session.Session, err error) {
	if r.visitor == "" {
		r.visitor, err = r.lab.engine.StartVisitor(ctx, r.containers[0].ID, local.Stretch(evidenceLimit))
	}
	if err == nil && r.session == nil {
		r.session, err = session.Open(ctx, r.lab.engine, r.visitor)
	}
	return r.session, err
}

func (r *volumeReader) close(ctx context.Context) {
	if r.session != nil {
		r.session.Close()
	}
	if r.visitor != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(3*time.Second))
		defer cancel()
		_ = r.lab.engine.Remove(ctx, r.visitor) // It also removes itself.
	}
}
