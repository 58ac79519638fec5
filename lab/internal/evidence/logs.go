package evidence

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/evidence/logfiles"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts/session"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// gatherLogs takes the logs. Of any other file among them, such as a core, it says where it is.
func (s Source) gatherLogs(ctx context.Context, e *bundle) {
	reader := &volumeReader{hosts: s.Hosts, containers: e.containers}
	defer reader.close(ctx)
	folder := logfiles.NewFolder()
	err := s.readArchive(ctx, e.containers, 2, volume.LogsDir, folder.ReadArchive)
	if errors.Is(err, logfiles.ErrLong) {
		var run logfiles.Run
		if run, err = reader.on(ctx, plan.Login); err == nil {
			err = folder.Fetch(ctx, run, volume.LogsDir)
		}
	}
	e.miss("some logs", err)
	for name, log := range folder.Logs {
		e.add(name, log)
	}
	for _, name := range slices.Sorted(maps.Keys(folder.LeftOut)) {
		file, place := folder.LeftOut[name], path.Join(path.Dir(volume.LogsDir), name)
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
			what, file.Size, e.plan.EngineName(e.containers[0].Container), place, more))
	}
}

// A volumeReader runs commands beside the lab's volume: in a container of the lab, or in one of its own if none runs.
type volumeReader struct {
	hosts      *hosts.Set
	containers []observed.Host
	visitor    *hosts.Visitor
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
		if each.State == observed.Running && (host == "" || each.Name == preferred) {
			host = each.Name
		}
	}
	if host != "" {
		return func(ctx context.Context, stdin []byte, argv ...string) ([]byte, error) {
			return r.hosts.Run(ctx, host, session.Request{Dir: "/", Argv: argv, Stdin: stdin})
		}, nil
	}
	if r.visitor == nil {
		if r.visitor, err = r.hosts.Visit(ctx, r.containers[0], local.Stretch(limit)); err != nil {
			return nil, err
		}
	}
	return r.visitor.Run, nil
}

func (r *volumeReader) close(ctx context.Context) {
	if r.visitor != nil {
		r.visitor.Close(ctx)
	}
}
