package trace

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
)

// AsClean takes the run for one with no fault.
func (t Trace) AsClean() faults.Clean {
	clean := faults.Clean{Took: t.Took, Repeated: len(t.repeats(false)), Jobs: len(t.Jobs)}
	for _, job := range t.Jobs {
		if job.Unended {
			clean.Left++
		}
	}
	return clean
}

// Harm describes what the run did to the cluster that the clean one did not, a line for each sort.
//
// With no clean run to go by, only jobs that also share their name are the same work, and any may be left.
func (t Trace) Harm(clean *faults.Clean) (harm []string) {
	const same = "the same work was submitted twice: "
	switch repeats := t.repeats(clean == nil); {
	case clean == nil && len(repeats) > 0:
		harm = append(harm, fmt.Sprintf("%s%s (if that is meant, add the line %q to the faults)", same, few(repeats), t.AsClean()))
	case clean != nil && len(repeats) > clean.Repeated && clean.Repeated > 0:
		harm = append(harm, fmt.Sprintf("%s%s; the clean run has only %d such", same, few(repeats), clean.Repeated))
	case clean != nil && len(repeats) > clean.Repeated:
		harm = append(harm, same+few(repeats))
	case clean != nil && clean.Jobs > 0 && t.lostAJob() && t.working() > clean.Jobs:
		// A second attempt need not look like the first: its script may say "--attempt 2".
		harm = append(harm, fmt.Sprintf("%safter a lost reply the run has %d jobs, and the clean run %d", same, t.working(), clean.Jobs))
	}
	var left []string
	for _, job := range t.Jobs {
		if job.Left {
			left = append(left, fmt.Sprintf("%s (%s)", job.ID, job.Name))
		}
	}
	// How many jobs a tool leaves that does not wait for them depends only on how soon they start.
	if len(left) > 0 && clean != nil && clean.Left == 0 {
		harm = append(harm, "jobs were left behind: "+few(left))
	}
	return harm
}

// lostAJob reports whether a job was made that its submitter did not hear of.
func (t Trace) lostAJob() bool {
	return slices.ContainsFunc(t.Strikes, func(s Strike) bool { return s.Fault.Kind == faults.LostReply && s.Fault.At.Submits() && !s.Idle })
}

func (t Trace) working() int {
	return len(slices.DeleteFunc(slices.Clone(t.Jobs), func(j Job) bool { return !j.doesItsWork() }))
}

// Dropped is the harm of a run that reports success, though a submission failed and was never made up for.
func (t Trace) Dropped(clean *faults.Clean) []string {
	failed := func(call Call) bool {
		return call.Code > 0 && faults.Moment{Call: faults.Call{Command: call.Argv[0]}}.Submits()
	}
	if clean == nil || len(t.Jobs) >= clean.Jobs || !slices.ContainsFunc(t.Calls, failed) {
		return nil
	}
	return []string{fmt.Sprintf("work was dropped: a submission failed, and the run made %d of the clean run's %d jobs", len(t.Jobs), clean.Jobs)}
}

func few(items []string) string { return strings.Join(message.FirstFew(items, 5), ", ") }

// Verdict is for a test that has passed under a file's faults. It is an error if that proves too little, or the run did harm.
func (t Trace) Verdict(file faults.File) error {
	var errs []error
	for _, harm := range append(t.Harm(file.Clean), t.Dropped(file.Clean)...) {
		errs = append(errs, errors.New(harm))
	}
	return errors.Join(append(errs, t.CheckStruck(file.Faults))...)
}

// CheckStruck returns an error that names the faults that did nothing to the run.
func (t Trace) CheckStruck(planned []faults.Fault) error {
	var errs []error
	for _, f := range t.Missed(planned) {
		why := "its moment never came"
		if slices.ContainsFunc(t.Strikes, func(s Strike) bool { return s.Fault == f }) {
			why = "that call did not need the daemon"
		}
		errs = append(errs, fmt.Errorf("%q was not tried: %s", f, why))
	}
	return message.JoinFew(errs, 10)
}

// madeUp matches what a tool makes up anew for each attempt: UUIDs, long hexadecimal words, times, and temporary names.
var madeUp = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}|\d{10,}|\btmp[._]?\w{6,10}\b`)

// repeats describes each job whose work an earlier one had.
func (t Trace) repeats(byName bool) (found []string) {
	first := map[string]string{}
	for _, job := range t.Jobs {
		if job.Script == "" || !job.doesItsWork() {
			continue
		}
		work := job.Script + "\x00" + job.Arguments
		if byName {
			work += "\x00" + job.Name
		}
		work = madeUp.ReplaceAllString(work, "")
		if earlier, seen := first[work]; seen {
			found = append(found, fmt.Sprintf("job %s repeats job %s", job.ID, earlier))
		} else {
			first[work] = job.ID
		}
	}
	return found
}

// doesItsWork is false for a job that was lost or withdrawn, even in part. A tool may rightly submit that again.
func (j Job) doesItsWork() bool {
	return !slices.ContainsFunc(j.Parts, func(p Part) bool { return p.State.Final() && p.State != slurm.Completed })
}
