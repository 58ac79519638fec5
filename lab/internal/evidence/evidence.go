// Package evidence saves what is needed to understand a failure, with no secret in it.
package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/secret"
	"github.com/slurmlab/slurmlab/lab/internal/base/userfiles"
	"github.com/slurmlab/slurmlab/lab/internal/evidence/report"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// limit fits in the time that labtest keeps before go test's deadline.
const limit = 12 * time.Second

// A Source is a lab to take evidence from.
type Source struct {
	watch.Watcher
	Plan *plan.Lab
}

// A Failure is the twin of lab.Failure.
type Failure struct{ Test, Check, Message, Log, Source string }

// A Job is one run of a job.
type Job struct {
	report.Job
	// PlainID is how accounting knows a part of a heterogeneous job that has not started.
	PlainID          string
	Final            bool
	ExitCode, Signal int
	// Outputs are the files that a batch job writes to.
	Outputs    []string
	SubmitLine string
}

// Save writes the bundle to a folder. It fails only if the lab is gone or the folder cannot be written.
func (s Source) Save(ctx context.Context, folder string, failures ...Failure) error {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(limit))
	defer cancel()
	hosts, err := s.Hosts.List(ctx)
	if err != nil {
		return err
	}
	if len(hosts) == 0 {
		return s.Hosts.Gone()
	}
	e := s.gather(ctx, hosts, failures)
	e.files["journal.txt"], e.files["summary.txt"] = e.journal(), e.summary()
	return e.write(folder)
}

// SaveLogs writes a bundle of just these logs, for tests that run a Slurm of their own.
func SaveLogs(folder, name, platform string, logs map[string][]byte, failures ...Failure) error {
	return (&bundle{name: name, platform: platform, files: logs, failures: failures}).write(folder)
}

// A bundle is the evidence before it is redacted and written.
type bundle struct {
	plan           *plan.Lab
	name, platform string
	failures       []Failure
	containers     []observed.Host
	secrets        secret.Redactor

	// ahead is how far the lab's clock has moved.
	ahead         time.Duration
	events        []journal.Entry
	deaths        []volume.Death
	jobs, records []Job
	nodes         []slurm.Node
	failed        []failedJob
	otherFailed   int

	mu      sync.Mutex
	files   map[string][]byte
	missing []string
}

func (e *bundle) add(name string, content []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.files[name] = content
}

func (e *bundle) miss(what string, why error) {
	if why == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.missing = append(e.missing, fmt.Sprintf("%s: %v", what, why))
}

func (s Source) gather(ctx context.Context, containers []observed.Host, failures []Failure) *bundle {
	e := &bundle{
		plan: s.Plan, name: s.Plan.Name, failures: failures, containers: containers, files: map[string][]byte{},
		platform: fmt.Sprintf("Slurm %s, Docker %s, cgroup v%d", s.Plan.SlurmVersion, s.Hosts.Engine().Version, s.Hosts.Engine().CgroupVersion),
	}
	var all sync.WaitGroup
	var keysErr error
	all.Go(func() { keysErr = s.gatherVolume(ctx, e) })
	all.Go(func() { s.gatherLogs(ctx, e) })
	all.Go(func() {
		// A daemon that hangs must leave time for the output of the jobs that the other knows.
		asking, cancel := context.WithTimeout(ctx, local.Stretch(limit*5/6))
		defer cancel()
		var both sync.WaitGroup
		both.Go(func() { s.gatherQueue(asking, e) })
		both.Go(func() { s.gatherAccounting(asking, e) })
		both.Wait()
		s.gatherOutputs(ctx, e)
	})
	for _, each := range containers {
		if each.State == observed.Stopped {
			all.Go(func() {
				if output := s.Hosts.Output(ctx, each); output != "" {
					e.add("logs/"+each.Name+"/container.log", []byte(output))
				}
			})
		}
	}
	all.Wait()
	if keysErr != nil {
		return &bundle{
			plan: e.plan, name: e.name, platform: e.platform, containers: containers, files: map[string][]byte{},
			missing: []string{"everything, because the secrets to take out of it could not be read: " + keysErr.Error()},
		}
	}
	slices.Sort(e.missing)
	return e
}

// A listing is a file of the bundle that holds a command's output.
type listing struct {
	file    string
	command []string
}

var (
	controllerListings = []listing{
		{"queue.txt", []string{"scontrol", "--all", "--details", "show", "job"}},
		{"nodes.txt", []string{"scontrol", "--all", "--details", "show", "node"}},
		{"partitions.txt", []string{"scontrol", "--all", "show", "partition"}},
		{"config/in-effect.txt", []string{"scontrol", "show", "config"}},
	}
	accountingListings = []listing{
		{"accounting.txt", []string{
			"sacct", "--allusers", "--duplicates", "--parsable2", "--starttime=1970-01-02", "--endtime=2100-01-01",
			"--format=JobID,JobName,User,Account,Partition,State,ExitCode,Reason,Submit,Start,End,NodeList,AllocTRES,MaxRSS",
		}},
		{"associations.txt", []string{"sacctmgr", "--parsable2", "show", "associations"}},
	}
)

func (s Source) gatherQueue(ctx context.Context, e *bundle) {
	s.gatherListings(ctx, e, "the queue and the nodes", s.WhyNotAsk(ctx, plan.Slurmctld), controllerListings,
		func() (err error) { e.jobs, err = s.queuedRuns(ctx); return err },
		func() (err error) { e.nodes, err = s.Slurm.Nodes(ctx); return err })
}

func (s Source) gatherAccounting(ctx context.Context, e *bundle) {
	if e.plan.Config.NoAccounting {
		return
	}
	obstacle := s.WhyNotAsk(ctx, plan.Slurmdbd)
	if e.plan.Database != nil {
		obstacle = errors.New("it holds a site's own users and history")
	}
	s.gatherListings(ctx, e, "accounting", obstacle, accountingListings,
		func() (err error) { e.records, err = s.recordedRuns(ctx); return err })
}

// gatherListings runs one daemon's listings and readers side by side, unless there is an obstacle.
func (s Source) gatherListings(ctx context.Context, e *bundle, what string, obstacle error, listings []listing, readers ...func() error) {
	errs := make([]error, len(listings)+len(readers))
	var all sync.WaitGroup
	for i, each := range listings {
		all.Go(func() {
			var out []byte
			if errs[i] = obstacle; obstacle == nil {
				out, errs[i] = s.Hosts.Query(ctx, nil, each.command...)
			}
			if errs[i] != nil {
				out = fmt.Appendf(out, "not collected: %v\n", errs[i])
			}
			e.add(each.file, out)
		})
	}
	for i, read := range readers {
		if obstacle == nil {
			all.Go(func() { errs[len(listings)+i] = read() })
		}
	}
	all.Wait()
	e.miss(what, cmp.Or(errs...))
}

func (e *bundle) write(folder string) error {
	e.learnSecrets()
	files := filetree.Tree{}
	var written []string
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		written = append(written, e.secrets.String(name))
		files[written[len(written)-1]] = filetree.File{Content: e.secrets.Bytes(e.files[name])}
	}
	page, err := report.Render(e.report(written))
	files["report.html"] = filetree.File{Content: page}
	return cmp.Or(userfiles.Folder{Path: folder, Kind: "evidence"}.Write(files), err)
}

func (e *bundle) journal() []byte {
	var text []byte
	for _, event := range e.events {
		line := fmt.Sprintf("%s %s %s %s", event.Time.Format("2006-01-02T15:04:05.000"), event.Host, event.Kind, event.Detail)
		text = append(text, strings.TrimSpace(line)+"\n"...)
	}
	return text
}

func (e *bundle) summary() []byte {
	text := fmt.Appendf(nil, "lab %s: %s\nimage %s\n\n", e.name, e.platform, e.plan.ImageID)
	for _, f := range e.failures {
		text = fmt.Appendf(text, "%s failed%s\n\n", f.Test, message.Indented(f.Check+"\n"+f.Message))
	}
	for _, each := range e.foldedHosts() {
		text = fmt.Appendf(text, "%s is %s\n", each.Name, each.Condition())
	}
	for _, death := range e.foldedDeaths() {
		text = fmt.Appendf(text, "\n%s%s\n", death.Title(), message.Indented(death.Log))
	}
	if len(e.missing) > 0 {
		text = fmt.Appendf(text, "\nnot collected:%s\n", message.Indented(strings.Join(e.missing, "\n")))
	}
	return text
}
