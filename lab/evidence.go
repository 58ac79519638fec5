package lab

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/local"
	"github.com/slurmlab/slurmlab/lab/internal/redact"
	"github.com/slurmlab/slurmlab/lab/internal/report"
)

// evidenceLimit fits in the time that labtest keeps before go test's deadline.
const evidenceLimit = 12 * time.Second

// SaveEvidence writes to a folder what is needed to understand a failure: every daemon's log, the configuration,
// the journal, the queue, the nodes, the accounting records, and report.html with a timeline of it all.
// It makes the folder if it is missing. Keys, tokens, passwords and core dumps are left out.
//
// It takes what it can get in 12 seconds, also from a lab that is dead, paused or stopped, and the report names
// what it could not get. It fails only if the lab is gone or the folder cannot be written.
func (c *Cluster) SaveEvidence(ctx context.Context, folder string) error {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(evidenceLimit))
	defer cancel()
	containers, err := c.containers(ctx)
	if err == nil && len(containers) == 0 {
		err = fmt.Errorf("%w: %s was removed", ErrNoLab, c.Name())
	}
	if err == nil {
		err = os.MkdirAll(folder, 0o755)
	}
	if err == nil {
		err = c.gatherEvidence(ctx, containers).write(folder)
	}
	if err != nil {
		return fmt.Errorf("save the evidence: %w", err)
	}
	return nil
}

// evidence is a bundle before it is redacted and written.
type evidence struct {
	blueprint  *blueprint
	platform   string
	containers []ContainerInfo
	secrets    redact.Redactor

	events  []Event
	deaths  []*DeathError
	jobs    []JobInfo
	nodes   []NodeInfo
	records []Record

	mu      sync.Mutex
	files   map[string][]byte
	missing []string
}

func (e *evidence) add(name string, content []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.files[name] = content
}

func (e *evidence) miss(what string, why error) {
	if why == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.missing = append(e.missing, fmt.Sprintf("%s: %v", what, why))
}

func (c *core) gatherEvidence(ctx context.Context, containers []ContainerInfo) *evidence {
	e := &evidence{
		blueprint: c.blueprint(), containers: containers, files: map[string][]byte{},
		platform: fmt.Sprintf("Docker %s, cgroup v%d", c.engine.Info.Version, c.engine.Info.CgroupVersion),
	}
	var all sync.WaitGroup
	var keysErr error
	all.Go(func() { keysErr = c.gatherVolume(ctx, e) })
	all.Go(func() { c.gatherLogs(ctx, e) })
	all.Go(func() { c.gatherQueue(ctx, e) })
	all.Go(func() { c.gatherAccounting(ctx, e) })
	for _, each := range containers {
		if each.State == ContainerStopped {
			all.Go(func() {
				if output, _ := c.engine.Output(ctx, each.ID); output != "" {
					e.add("logs/"+each.Name+"/container.log", []byte(output))
				}
			})
		}
	}
	all.Wait()
	if keysErr != nil {
		return &evidence{
			blueprint: e.blueprint, platform: e.platform, containers: containers, files: map[string][]byte{},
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

// whyNotAsk saves the long wait for a daemon that cannot answer.
func (c *core) whyNotAsk(ctx context.Context, daemon DaemonName, hosts ...string) error {
	if slices.ContainsFunc(hosts, func(host string) bool { return c.answers(ctx, host, daemon) }) {
		return nil
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%s is down, paused or cut off", daemon))
}

func (c *core) gatherQueue(ctx context.Context, e *evidence) {
	c.gatherListings(ctx, e, "the queue and the nodes", c.whyNotAsk(ctx, Slurmctld, controllerHost, backupHost), controllerListings,
		func() (err error) { e.jobs, err = readJobs(ctx, c.query); return err },
		func() (err error) { e.nodes, err = readNodes(ctx, c.query); return err })
}

func (c *core) gatherAccounting(ctx context.Context, e *evidence) {
	if e.blueprint.Config.NoAccounting {
		return
	}
	c.gatherListings(ctx, e, "accounting", c.whyNotAsk(ctx, Slurmdbd, accountingHost), accountingListings,
		func() (err error) { e.records, err = readRecords(ctx, c.query); return err })
}

// gatherListings runs one daemon's listings and readers side by side, unless there is an obstacle.
func (c *core) gatherListings(ctx context.Context, e *evidence, what string, obstacle error, listings []listing, readers ...func() error) {
	errs := make([]error, len(listings)+len(readers))
	var all sync.WaitGroup
	for i, each := range listings {
		all.Go(func() {
			var out []byte
			if errs[i] = obstacle; obstacle == nil {
				out, errs[i] = c.query(ctx, each.command...)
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
	e.miss(what, firstFault(errs...))
}

func (e *evidence) write(folder string) error {
	// Names come from inside the lab, where any job can make a file.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	var errs []error
	write := func(name string, content []byte) {
		errs = append(errs, root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, 0o644))
	}
	e.files["journal.txt"], e.files["summary.txt"] = e.journal(), e.summary()
	var written []string
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		written = append(written, e.secrets.String(name))
		write(written[len(written)-1], e.secrets.Bytes(e.files[name]))
	}
	page, err := report.Render(e.report(written))
	write("report.html", page)
	return firstFault(append(errs, err)...)
}

func (e *evidence) journal() []byte {
	var text []byte
	for _, event := range e.events {
		line := fmt.Sprintf("%s %s %s %s", event.Time.Format("2006-01-02T15:04:05.000"), event.Container, event.Kind, event.Detail)
		text = append(text, strings.TrimSpace(line)+"\n"...)
	}
	return text
}

func (e *evidence) summary() []byte {
	text := fmt.Appendf(nil, "lab %s: Slurm %s, %s\nimage %s\n\n", e.blueprint.Name, e.blueprint.SlurmVersion, e.platform, e.blueprint.Image)
	for _, each := range e.containers {
		text = fmt.Appendf(text, "%s is %s\n", each.Name, each.describeState())
	}
	if len(e.deaths) > 0 {
		text = fmt.Appendf(text, "\n%v\n", joinDeaths(e.deaths))
	}
	if len(e.missing) > 0 {
		text = fmt.Appendf(text, "\nnot collected:%s\n", indented(strings.Join(e.missing, "\n")))
	}
	return text
}

func (c ContainerInfo) describeState() string {
	if c.Isolated && c.State != ContainerStopped {
		return string(c.State) + ", isolated"
	}
	return string(c.State)
}
