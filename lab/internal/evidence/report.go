package evidence

import (
	"fmt"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/evidence/report"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// report redacts each text by itself: once escaped for the page, a secret might not be recognised.
func (e *bundle) report(files []string) report.Lab {
	clean := e.secrets.String
	page := report.Lab{
		Name: e.name, Platform: e.platform, OtherFailed: e.otherFailed,
		Saved: time.Now().Add(e.ahead), Hosts: e.reportHosts(), Files: files,
	}
	// Text is cut only once it is clean.
	shown := func(text string) string {
		return message.CutMiddle(strings.ToValidUTF8(strings.TrimSpace(clean(text)), "\uFFFD"), bytesShown)
	}
	for _, f := range e.failures {
		page.Failures = append(page.Failures, report.Failure{Test: shown(f.Test), Check: shown(f.Check), Message: shown(f.Message), Log: shown(f.Log)})
	}
	for _, job := range e.failed {
		failed := report.FailedJob{Job: e.reportJob(job.Job)}
		for i, file := range job.Outputs {
			text := clean(job.texts[i])
			if end := message.LastLines(text, linesShown); end != strings.TrimSpace(text) {
				text = "[earlier lines are left out]\n" + end
			}
			failed.Outputs = append(failed.Outputs, report.Output{File: clean(file), Text: shown(text)})
		}
		page.FailedJobs = append(page.FailedJobs, failed)
	}
	for _, job := range e.runs() {
		page.Jobs = append(page.Jobs, e.reportJob(job))
	}
	if e.ahead > 0 {
		page.Ahead = duration.Format(e.ahead)
	}
	for _, death := range e.foldedDeaths() {
		page.Problems = append(page.Problems, report.Problem{Title: clean(death.Title()), Detail: clean(death.Log)})
	}
	for _, node := range e.foldedTroubles() {
		page.Problems = append(page.Problems, report.Problem{Title: clean(node.String())})
	}
	for _, missing := range e.missing {
		page.Missing = append(page.Missing, clean(missing))
	}
	for _, event := range e.events {
		mark := reportEvent(event)
		mark.Text = clean(mark.Text)
		page.Events = append(page.Events, mark)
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

// runs has each run that accounting knows, except that the controller's word on a job's last run is newer.
func (e *bundle) runs() []Job {
	type run struct {
		id     string
		submit int64
	}
	var jobs []Job
	known, lastState := map[run]bool{}, map[string]string{}
	for _, j := range e.jobs {
		known[run{j.ID, j.Submit.Unix()}], lastState[j.ID] = true, j.State
		known[run{j.PlainID, j.Submit.Unix()}] = true
		jobs = append(jobs, j)
	}
	for _, r := range e.records {
		// A job that lost its node may have been requeued within the second of its submission.
		if !known[run{r.ID, r.Submit.Unix()}] || r.State == "NODE_FAIL" && lastState[r.ID] != r.State {
			jobs = append(jobs, r)
		}
	}
	return jobs
}

func (j Job) outcome() report.Outcome {
	switch {
	case j.State == "COMPLETED":
		return report.Succeeded
	case j.State == "CANCELLED", j.State == "REQUEUED", j.State == "PREEMPTED":
		return report.Withdrawn
	case j.Final:
		return report.Failed
	}
	return ""
}

func (e *bundle) reportJob(job Job) report.Job {
	job.Name, job.User, job.Note = e.secrets.String(job.Name), e.secrets.String(job.User), e.secrets.String(job.Note)
	job.NodeList, job.Outcome = slurm.CompressHostList(job.Nodes), job.outcome()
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
		shown.Jump, _ = duration.Parse(event.Detail) // The lab wrote it.
	case journal.Removed:
		shown.Outage = report.HostDown
	case journal.PowerUp, journal.PowerDown, journal.Requested, journal.Joining, journal.Ready:
		shown.Minor = true
	}
	return shown
}
