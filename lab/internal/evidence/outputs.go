package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/slurmlab/slurmlab/lab/internal/evidence/report"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts/session"
)

const (
	mostOutputs = 10
	// An array's tasks mostly fail alike, and must not crowd out other jobs.
	mostOfOneArray = 2
	// More is read than is shown, so that no secret is cut from the name by which it is known.
	bytesRead, linesShown, bytesShown = 128 << 10, 40, 8 << 10
)

// A failedJob has the end of each of its output files, or why that could not be read.
type failedJob struct {
	Job
	texts  []string
	script []byte
}

// newestFailed chooses the jobs whose output is shown, and counts the others.
func newestFailed(jobs []Job) (chosen []failedJob, others int) {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j Job) bool { return j.outcome() != report.Failed })
	slices.SortStableFunc(jobs, func(a, b Job) int { return b.End.Compare(a.End) })
	ofArray := map[string]int{}
	for _, j := range jobs {
		array, _, _ := strings.Cut(j.ID, "_")
		if ofArray[array]++; ofArray[array] <= mostOfOneArray && len(chosen) < mostOutputs {
			chosen = append(chosen, failedJob{Job: j})
		}
	}
	slices.SortStableFunc(chosen, func(a, b failedJob) int { return a.End.Compare(b.End) })
	return chosen, len(jobs) - len(chosen)
}

func (s Source) gatherOutputs(ctx context.Context, e *bundle) {
	e.failed, e.otherFailed = newestFailed(e.runs())
	var all sync.WaitGroup
	for i := range e.failed {
		job := &e.failed[i]
		job.texts = make([]string, len(job.Outputs))
		for n, file := range job.Outputs {
			all.Go(func() { job.texts[n] = s.readOutput(ctx, e.containers, job.Job, file) })
		}
		if len(job.Outputs) > 0 && len(e.jobs) > 0 {
			// The script is not saved. It names secrets that the output may have bare.
			all.Go(func() { job.script, _ = s.Hosts.Query(ctx, nil, "scontrol", "write", "batch_script", job.ID, "-") })
		}
	}
	all.Wait()
}

// readOutput reads as the job's user, so that a link leads to nothing that the job could not have printed.
func (s Source) readOutput(ctx context.Context, hosts []observed.Host, job Job, file string) string {
	err := errors.New("neither its node nor login is running")
	// The node comes first, since the file may lie outside the shared folders.
	for _, name := range slices.Concat(job.Nodes[:min(1, len(job.Nodes))], []string{plan.Login}) {
		if !slices.ContainsFunc(hosts, func(h observed.Host) bool { return h.Name == name && h.State == observed.Running }) {
			continue
		}
		var end []byte
		end, err = s.Hosts.Run(ctx, name, session.Request{User: job.User, Dir: "/", Argv: []string{
			"sh", "-c", `if [ -f "$1" ]; then tail -c "$2" "$1"; else echo none; exit 1; fi`, "sh", file, strconv.Itoa(bytesRead),
		}})
		switch text := string(end); {
		case err == nil && len(text) == bytesRead:
			_, rest, _ := strings.Cut(text, "\n")
			return cmp.Or(rest, text[bytesRead/2:])
		case err == nil:
			return text
		case text != "":
			err = errors.New("there is no such file")
		}
	}
	return fmt.Sprintf("[not read: %v]", err)
}
