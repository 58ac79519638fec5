package lab

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/report"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// report redacts each text by itself: once escaped for the page, a secret might not be recognised.
func (e *evidence) report(files []string) report.Lab {
	clean := e.secrets.String
	page := report.Lab{
		Name: e.blueprint.Name, Platform: "Slurm " + e.blueprint.SlurmVersion + ", " + e.platform,
		Saved: time.Now(), Hosts: e.reportHosts(), Jobs: e.reportJobs(), Files: files,
	}
	for _, death := range e.deaths {
		title, _, _ := strings.Cut(death.Error(), "\n")
		page.Problems = append(page.Problems, report.Problem{Title: title, Detail: clean(death.Log)})
	}
	for _, node := range e.nodes {
		if node.Reason != "" {
			page.Problems = append(page.Problems, report.Problem{Title: clean(node.describe())})
		}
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

func (e *evidence) reportHosts() []report.Host {
	var hosts []report.Host
	for _, each := range e.containers {
		host := report.Host{Name: each.Name, State: each.describeState()}
		if node, err := findNode(e.nodes, each.Name); err == nil && host.State == string(ContainerRunning) {
			host.State = strings.ToLower(string(node.States[0]))
			if node.Is(NodeDrain) {
				host.State += ", drain"
			}
		}
		hosts = append(hosts, host)
	}
	return hosts
}

// reportJobs has each run that accounting knows, except that the controller's word on a job's last run is newer.
func (e *evidence) reportJobs() []report.Job {
	type run struct {
		id     string
		submit int64
	}
	var jobs []report.Job
	known := map[run]bool{}
	add := func(job report.Job, state JobState, code, signal int) {
		job.Name, job.Note = e.secrets.String(job.Name), e.secrets.String(job.Note)
		job.State, job.NodeList = string(state), slurm.CompressHostList(job.Nodes)
		switch {
		case state == Completed:
			job.Outcome = report.Succeeded
		case state == Cancelled, state == Requeued, state == Preempted:
			job.Outcome = report.Withdrawn
		case state.Final():
			job.Outcome = report.Failed
		}
		if signal != 0 {
			job.Note = fmt.Sprintf("signal %d", signal)
		} else if code != 0 {
			job.Note = fmt.Sprintf("exit code %d", code)
		}
		jobs = append(jobs, job)
	}
	for _, j := range e.jobs {
		known[run{j.ID, j.Submit.Unix()}] = true
		known[run{j.Fields.Get("JobID"), j.Submit.Unix()}] = true // as accounting knows a component that has not started
		add(report.Job{ID: j.ID, Name: j.Name, User: j.User, Note: j.Reason, Nodes: j.Nodes, Submit: j.Submit, Start: j.Start, End: j.End}, j.State, j.ExitCode, j.Signal)
	}
	for _, r := range e.records {
		if r.Step == "" && (!known[run{r.JobID, r.Submit.Unix()}] || r.State == NodeFail && !e.isLastRun(r)) {
			add(report.Job{ID: r.JobID, Name: r.Name, User: r.User, Nodes: r.Nodes, Submit: r.Submit, Start: r.Start, End: r.End}, r.State, r.ExitCode, r.Signal)
		}
	}
	return jobs
}

// isLastRun tells a job that ended with its node from one that was requeued within the second of its submission.
func (e *evidence) isLastRun(r Record) bool {
	return slices.ContainsFunc(e.jobs, func(j JobInfo) bool { return j.ID == r.JobID && j.State == r.State })
}

func reportEvent(event Event) report.Event {
	shown := report.Event{Time: event.Time, Host: event.Container, Text: strings.TrimSpace(string(event.Kind) + " " + event.Detail)}
	if outage, begins := event.outage(); outage != "" {
		shown.Kind, shown.Outage = report.Recovery, outage
		if begins {
			shown.Kind = report.Fault
		}
		shown.Text = strings.TrimSpace(event.Detail + " " + string(event.Kind))
	}
	switch event.Kind {
	case EventDied:
		shown.Text = event.Detail
	case EventAdded, EventLaunched:
		shown.Kind = report.Launch
	case EventLaunchFailed, EventLost, EventAutoscalerError:
		shown.Kind = report.Fault
	case EventRemoved:
		shown.Outage = report.HostDown
	case EventPowerUp, EventPowerDown, EventRequested, EventJoining, EventReady:
		shown.Minor = true
	}
	return shown
}
