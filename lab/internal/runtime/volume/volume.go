// Package volume owns what a lab keeps on its volume, the locks around it, and the calls into the image's scripts.
// docs/contributing/image-contract.md describes the other side.
package volume

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

// PlanFile is where the plan itself is stored.
const PlanFile = plan.PlanDir + "/common/lab.json"

// A Volume is the volume of one lab. It is safe for concurrent use.
type Volume struct {
	hosts *hosts.Set
	id    string

	mu    sync.Mutex
	known known
}

// known is the plan as this process last read or wrote it.
type known struct {
	plan *plan.Lab
	// stamp is that of the lab.json that it was read from. While the file has it, the file is not read again:
	// it holds the user's files, and the autoscaler looks every other second.
	stamp string
	// writes keeps a slow read from putting an older plan in place of one that was written since.
	writes int
}

// New opens the volume of a lab. Until the first Read, p is taken for its plan.
func New(hosts *hosts.Set, p *plan.Lab) *Volume {
	s := &Volume{hosts: hosts, id: p.ID, known: known{plan: p}}
	hosts.Plan = s.LastPlan
	return s
}

// LastPlan is the plan as this process last read or wrote it. Another process may have changed it since, so no procedure has it.
func (s *Volume) LastPlan() *plan.Lab { return s.lastKnown().plan }

func (s *Volume) lastKnown() known {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known
}

func (s *Volume) wrote(p *plan.Lab) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known = known{plan: p, writes: s.known.writes + 1}
}

// Read returns the plan and the unfinished change, also when every container is stopped or the lab is yet to be migrated.
func (s *Volume) Read(ctx context.Context) (observed.Stored, error) {
	stored, err := s.read(ctx, "")
	if !errors.Is(err, hosts.ErrAllStopped) && !errors.Is(err, plan.ErrOutdated) && !lacksScript(err) {
		return stored, err
	}
	before := s.lastKnown()
	description, err := s.copyOut(ctx, PlanFile)
	if err != nil {
		return stored, err
	}
	note, err := s.copyOut(ctx, unfinishedFile)
	if err != nil && !engine.IsNotFound(err) {
		return stored, err
	}
	stored.Unfinished = parseChange(string(note))
	stored.Plan, err = s.take(before, "", description)
	return stored, err
}

// ReadAll is Read with the launches. It needs a running container.
func (s *Volume) ReadAll(ctx context.Context) (observed.Stored, error) { return s.read(ctx, "journal") }

func (s *Volume) read(ctx context.Context, extent string) (stored observed.Stored, err error) {
	before := s.lastKnown()
	out, err := s.script(ctx, nil, "read", before.stamp, extent)
	// A Reset kills every process, and so this one too if it runs just then.
	if exit, _ := errors.AsType[*hosts.ExitError](err); exit != nil && exit.Code == 128+9 {
		return s.read(ctx, extent)
	}
	if err != nil {
		return stored, fmt.Errorf("read the lab's state: %w", err)
	}
	parts := strings.SplitN(string(out), "\x00", 6)
	if len(parts) < 4 || extent != "" && len(parts) < 6 {
		return stored, fmt.Errorf("read the lab's state: unexpected answer %.80q", out)
	}
	stored.Stamp, stored.Unfinished = parts[0], parseChange(parts[2])
	if stored.Plan, err = s.take(before, parts[0], []byte(parts[1])); err != nil || extent == "" {
		return stored, err
	}
	microseconds, err := strconv.ParseInt(parts[3], 10, 64)
	stored.Now, stored.JournalSize = time.UnixMicro(microseconds).UTC(), len(parts[5])
	stored.Launches = elastic.Replay(journal.Parse(parts[4] + parts[5]))
	return stored, err
}

// take returns the plan that a read found.
func (s *Volume) take(before known, stamp string, description []byte) (*plan.Lab, error) {
	if stamp != "" && stamp == before.stamp {
		return before.plan, nil
	}
	p, err := plan.Parse(description)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && s.known.writes == before.writes {
		s.known.plan, s.known.stamp = p, stamp
	}
	return p, err
}

// readFile reads a file of the volume, also when every container is stopped.
func (s *Volume) readFile(ctx context.Context, path string) ([]byte, error) {
	data, err := s.hosts.Query(ctx, nil, "cat", path)
	if errors.Is(err, hosts.ErrAllStopped) {
		return s.copyOut(ctx, path)
	}
	return data, err
}

func (s *Volume) copyOut(ctx context.Context, path string) ([]byte, error) {
	hosts, err := s.hosts.Containers(ctx)
	if err != nil {
		return nil, err
	}
	if len(hosts) == 0 {
		return nil, s.hosts.Gone()
	}
	return s.hosts.Connection().ReadFile(ctx, hosts[0].ID, path)
}

// FirstPlan is the plan of a new lab with these hosts, as "boot" takes it on its input.
func FirstPlan(p *plan.Lab, hosts []plan.Host) ([]byte, error) {
	files := filetree.Tree{}
	files.Graft("plan", p.Files(hosts))
	archive, err := files.Tar()
	text := base64.StdEncoding.EncodeToString(archive)
	return fmt.Appendf(nil, "%d\n%s", len(text), text), err
}

// Write makes p the lab's plan, with the files of these hosts. A host sees it when it next syncs or starts.
func (s *Volume) Write(ctx context.Context, p *plan.Lab, hosts ...plan.Host) error {
	files, folders := hostFolders(p, hosts)
	files.Graft("plan/common", p.CommonFiles())
	if err := s.replace(ctx, files, append(folders, "plan/common")...); err != nil {
		return err
	}
	s.wrote(p)
	return nil
}

// WriteMigrated is Write through a container of p's image, so that none of the lab's need run.
func (s *Volume) WriteMigrated(ctx context.Context, p *plan.Lab) error {
	files := filetree.Tree{}
	files.Graft("plan/common", p.CommonFiles())
	archive, err := files.Tar()
	if err != nil {
		return err
	}
	visitor, err := s.hosts.VisitVolume(ctx, p)
	if err != nil {
		return err
	}
	defer visitor.Close(ctx)
	if _, err = visitor.Run(ctx, nil, plan.ScriptDir+"/released-files", "note", p.CommonRevision()); err != nil {
		return err
	}
	if _, err = visitor.Run(ctx, archive, plan.ScriptDir+"/take-plan", "plan/common"); err == nil {
		s.wrote(p)
	}
	return err
}

// WriteHosts is Write for a plan that is stored already.
func (s *Volume) WriteHosts(ctx context.Context, p *plan.Lab, hosts ...plan.Host) error {
	if len(hosts) == 0 {
		return nil
	}
	files, folders := hostFolders(p, hosts)
	return s.replace(ctx, files, folders...)
}

func hostFolders(p *plan.Lab, hosts []plan.Host) (files filetree.Tree, folders []string) {
	files = filetree.Tree{}
	for name, folder := range p.HostFolders(hosts) {
		folders = append(folders, "plan/hosts/"+name)
		files.Graft("plan/hosts/"+name, folder)
	}
	return files, folders
}

// replace puts folders of the volume in place, in order.
func (s *Volume) replace(ctx context.Context, files filetree.Tree, folders ...string) error {
	archive, err := files.Tar()
	if err == nil {
		_, err = s.hosts.Query(ctx, archive, append([]string{plan.ScriptDir + "/take-plan"}, folders...)...)
	}
	if err != nil {
		return fmt.Errorf("write the lab's configuration: %w", err)
	}
	return nil
}

// Forget removes the plans of hosts that are gone, and the notes on their dead daemons. Their logs stay.
func (s *Volume) Forget(ctx context.Context, hosts ...string) error {
	if len(hosts) == 0 {
		return nil
	}
	_, err := s.script(ctx, nil, "forget", hosts...)
	return err
}
