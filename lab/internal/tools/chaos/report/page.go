package report

import (
	"bytes"
	"cmp"
	_ "embed" // for the page
	"fmt"
	"html/template"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/secret"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
)

//go:embed page.html
var pageSource string

// The page stays small enough to open. The counts are of everything.
const mostCalls, mostParts = 2000, 200

// A lane is one row of the timeline.
type lane struct {
	Name, Note string
	Bars       []bar
}

// A bar's place and width are percentages.
type bar struct {
	Left, Width  float64
	Class, Title string
}

type tick struct {
	Left  float64
	Label string
}

type page struct {
	Search
	// Shown is the failing run, or else the clean one.
	Shown   Run
	Lanes   []lane
	Ticks   []tick
	Calls   []trace.Call
	LeftOut []string
	length  time.Duration
}

// redactor knows the secrets of this machine's environment, which the command had, and those that the run names.
func redactor(r Run) *secret.Redactor {
	secrets := new(secret.Redactor)
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		secrets.Learn(fmt.Sprintf("%s='%s'", name, value))
	}
	for _, call := range r.Trace.Calls[:min(mostCalls, len(r.Trace.Calls))] {
		secrets.Learn(strings.Join(call.Argv, " "))
	}
	secrets.Learn(r.Output)
	return secrets
}

// Page is report.html. It needs a clean run.
func (s Search) Page() ([]byte, error) {
	p := page{Search: s, Shown: *s.Clean}
	if s.Finding != nil {
		p.Shown = s.Finding.Run
	}
	secrets := redactor(p.Shown)
	secrets.Learn(strings.Join(s.Command, " "))
	p.draw()
	form, err := template.New("").Funcs(template.FuncMap{
		"hide":    secrets.String,
		"command": func(argv []string) string { return message.CutMiddle(secrets.String(shell.Join(argv...)), 500) },
		"seconds": func(d time.Duration) string { return fmt.Sprintf("%.2f", d.Seconds()) },
		"name":    Name,
	}).Parse(pageSource)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = form.Execute(&text, p)
	return text.Bytes(), err
}

func (p *page) draw() {
	seen := p.Shown.Trace
	p.length = max(seen.Took, time.Second)
	for _, s := range seen.Strikes {
		p.length = max(p.length, s.To)
	}
	step := time.Second
	for i := 0; p.length > 12*step; i++ {
		step = step * []time.Duration{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10
	}
	for at := time.Duration(0); at <= p.length; at += step {
		p.Ticks = append(p.Ticks, tick{p.bar(trace.Span{From: at}, "", "").Left, at.String()})
	}
	for _, s := range seen.Strikes {
		p.Lanes = append(p.Lanes, lane{string(s.Fault.Kind), "at " + s.Fault.At.String(), []bar{p.bar(s.Span, "fault", s.Fault.String())}})
	}
	p.drawCalls(seen)
	p.drawJobs(seen)
}

func (p *page) bar(span trace.Span, class, title string) bar {
	percent := func(at time.Duration) float64 { return float64(10000*min(at, p.length)/p.length) / 100 }
	return bar{percent(span.From), percent(max(0, min(span.To, p.length)-span.From)), class, title}
}

func (p *page) drawCalls(seen trace.Trace) {
	if p.Calls = seen.Calls[:min(mostCalls, len(seen.Calls))]; len(p.Calls) < len(seen.Calls) {
		p.LeftOut = append(p.LeftOut, fmt.Sprintf("Only the first %d of %d calls are shown.", mostCalls, len(seen.Calls)))
	}
	var lanes []lane
	for _, call := range p.Calls {
		i := slices.IndexFunc(lanes, func(l lane) bool { return l.Name == call.Argv[0] })
		if i < 0 {
			i, lanes = len(lanes), append(lanes, lane{Name: call.Argv[0]})
		}
		class := "call"
		if call.Code > 0 {
			class = "failed"
		}
		lanes[i].Bars = append(lanes[i].Bars, p.bar(call.Span, class, fmt.Sprintf("%s at %.2f s", call.Argv[0], call.From.Seconds())))
	}
	p.Lanes = append(p.Lanes, lanes...)
}

func (p *page) drawJobs(seen trace.Trace) {
	parts := 0
	for _, job := range seen.Jobs {
		for _, part := range job.Parts {
			if parts++; parts > mostParts {
				continue
			}
			l := lane{"job " + part.ID, job.Name + ": " + string(part.State), []bar{p.bar(part.Waited, "waiting", "pending")}}
			if part.Ran != nil {
				class := map[slurm.JobState]string{slurm.Completed: "survived", slurm.Running: "call", slurm.Completing: "call", slurm.Cancelled: "missed"}[part.State]
				l.Bars = append(l.Bars, p.bar(*part.Ran, cmp.Or(class, "failed"), "on "+strings.Join(message.FirstFew(part.Nodes, 5), ", ")))
			}
			p.Lanes = append(p.Lanes, l)
		}
	}
	if parts > mostParts {
		p.LeftOut = append(p.LeftOut, fmt.Sprintf("Only the first %d of %d jobs and tasks are shown.", mostParts, parts))
	}
}
