package evidence

import (
	"fmt"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/clock"
	"github.com/slurmlab/slurmlab/lab/internal/journal"
	"github.com/slurmlab/slurmlab/lab/internal/plan"
	"github.com/slurmlab/slurmlab/lab/internal/report"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// report redacts each text by itself: once escaped for the page, a secret might not be recognised.
func (e *bundle) report(files []string) report.Lab {
	clean := e.secrets.String
	page := report.Lab{
		Name: e.plan.Name, Platform: "Slurm " + e.plan.SlurmVersion + ", " + e.platform,
		Saved: time.Now().Add(e.ahead), Hosts: e.reportHosts(), Jobs: e.reportJobs(), Files: files,
	}
	if e.ahead > 0 {
		page.Ahead = clock.Format(e.ahead)
	}
	for _, death := range e.foldedDeaths() {
		page.Problems = append(page.Problems, report.Problem{Title: death.Title(), Detail: clean(death.Log)})
	}
	for _, node := range e.foldedTroubles() {
		page.Problems = append(page.Problems, report.Problem{Title: clean(node.String())})
	}
	for _, missing := range e.missing {
		page.Missing = append(page.Missing, clean(missing))
	}
	for _, event := range e.events {
		shown := reportEvent(event)
		shown.Text = clean(shown.Text)
		page.Events = append(page.Events, shown)
	}
	return page
}

func (e *bundle) reportHosts() []report.Host {
	var hosts []report.Host
	nodes := map[string]slurm.Node{}
	for _, node := range e.nodes {
		nodes[node.Name] = node
	}
	for _, each := range e.containers {
		host := report.Host{Name: each.Name, State: each.Condition(), Service: each.Role != plan.RoleNode}
		if node, known := nodes[each.Name]; known && each.Reachable() {
			host.State = strings.ToLower(node.States[0])
			if node.Is(slurm.Drain) {
				host.State += ", drain"
			}
		}
		hosts = append(hosts, host)
	}
	return hosts
}

// reportJobs has each run that accounting knows, except that the controller's word on a job's last run is newer.
func (e *bundle) reportJobs() []report.Job {
	type run struct {
		id     string
		submit int64
	}
	var jobs []report.Job
	known, lastState := map[run]bool{}, map[string]string{}
	for _, j := range e.jobs {
		known[run{j.ID, j.Submit.Unix()}], lastState[j.ID] = true, j.State
		known[run{j.PlainID, j.Submit.Unix()}] = true
		jobs = append(jobs, e.reportJob(j))
	}
	for _, r := range e.records {
		// A job that lost its node may have been requeued within the second of its submission.
		if !known[run{r.ID, r.Submit.Unix()}] || r.State == "NODE_FAIL" && lastState[r.ID] != r.State {
			jobs = append(jobs, e.reportJob(r))
		}
	}
	return jobs
}

func (e *bundle) reportJob(job Job) report.Job {
	job.Name, job.Note = e.secrets.String(job.Name), e.secrets.String(job.Note)
	job.NodeList = slurm.CompressHostList(job.Nodes)
	switch {
	case job.State == "COMPLETED":
		job.Outcome = report.Succeeded
	case job.State == "CANCELLED", job.State == "REQUEUED", job.State == "PREEMPTED":
		job.Outcome = report.Withdrawn
	case job.Final:
		job.Outcome = report.Failed
	}
	if job.Signal != 0 {
		job.Note = fmt.Sprintf("signal %d", job.Signal)
	} else if job.ExitCode != 0 {
		job.Note = fmt.Sprintf("exit code %d", job.ExitCode)
	}
	return job.Job
}

func reportEvent(event journal.Entry) report.Event {
	shown := report.Event{Time: event.Time, Host: event.Host, Text: strings.TrimSpace(event.Kind + " " + event.Detail)}
	if outage, begins := event.Outage(); outage != "" {
		shown.Kind, shown.Outage = report.Recovery, outage
		if begins {
			shown.Kind = report.Fault
		}
		shown.Text = strings.TrimSpace(event.Detail + " " + event.Kind)
	}
	switch event.Kind {
	case journal.Died:
		shown.Text = event.Detail
	case journal.Added, journal.Launched:
		shown.Kind = report.Launch
	case journal.LaunchFailed, journal.Lost, journal.AutoscalerError:
		shown.Kind = report.Fault
	case journal.Advanced:
		shown.Text = "clock advanced by " + event.Detail
		shown.Jump, _ = clock.Parse(event.Detail) // The lab wrote it.
	case journal.Removed:
		shown.Outage = report.HostDown
	case journal.PowerUp, journal.PowerDown, journal.Requested, journal.Joining, journal.Ready:
		shown.Minor = true
	}
	return shown
}
