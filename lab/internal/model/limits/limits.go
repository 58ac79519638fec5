// Package limits finds the limits that a running lab does not enforce, and the jobs that got by them.
//
// Slurm enforces limits only together with associations, and so refuses any account that it does not know.
// A lab therefore begins with no enforcement, and turns it on when the first limit appears.
package limits

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

// Found is what Slurm has, and what it enforces.
type Found struct {
	Database accounts.Database
	History  accounts.History
	// Earlier are the jobs that the controller had before the rest was read.
	Earlier []Submission
	// Cleared counts the changes of History that are known to have left no gap.
	Cleared int
	// PartitionRules name the partitions' lists of accounts.
	PartitionRules []string
	Enforced       accounts.Enforcement
	// Tracked is the value of AccountingStorageTRES.
	Tracked string
}

// Warnings has none if every limit holds.
func (f Found) Warnings() (warnings []string) {
	f.History = accounts.History{} // A limit that is gone misleads no more.
	if gap := f.Gap(); len(gap.Restrictions) > 0 {
		warnings = append(warnings, fmt.Sprintf("limits are not enforced: %s. They hold only with AccountingStorageEnforce=%s under conf.slurm",
			accounts.Summary(gap.Restrictions), gap.Needed.With(f.Enforced)))
	}
	if names := strings.Join(f.Database.Untracked(f.Tracked), ","); names != "" {
		warnings = append(warnings, fmt.Sprintf("limits on %.300s are not enforced. They hold only with that in AccountingStorageTRES under conf.slurm", names))
	}
	return warnings
}

// A Gap is between what Slurm has and what it enforces.
type Gap struct {
	// Restrictions name what does not hold. There are none if there is no gap.
	Restrictions []string
	Needed       accounts.Enforcement
	// since is the second in which the gap opened, or 0 if that is not known.
	since int64
}

// Gap says what does not hold.
func (f Found) Gap() (g Gap) {
	g.Restrictions, g.Needed = f.Database.Unenforced(f.Enforced)
	if f.Cleared < len(f.History.Changes) {
		g.since = f.History.Changes[f.Cleared]
	}
	if !f.Enforced.Limits && f.History.FirstLimit != 0 {
		if !g.Needed.Limits {
			g.Restrictions = append(g.Restrictions, "a limit was set, and taken away again")
		}
		g.Needed.Associations, g.Needed.Limits, g.since = true, true, f.History.FirstLimit
	}
	if !f.Enforced.Associations && len(f.PartitionRules) > 0 {
		g.Restrictions, g.Needed.Associations = append(g.Restrictions, f.PartitionRules...), true
		if !g.Needed.Limits {
			g.since = 0 // Slurm keeps no history of partitions.
		}
	}
	return g
}

// A Submission is a job's ID and the second in which it was submitted.
type Submission struct{ ID, Time int64 }

var submission = regexp.MustCompile(`(?m)^(\d+)\|(\d+)$`)

// ReadSubmissions takes lines of "ID|SECONDS".
func ReadSubmissions(text string) (jobs []Submission) {
	for _, row := range submission.FindAllStringSubmatch(text, -1) {
		id, _ := strconv.ParseInt(row[1], 10, 64)
		at, _ := strconv.ParseInt(row[2], 10, 64)
		jobs = append(jobs, Submission{id, at})
	}
	return jobs
}

// Missed is an error if any of the jobs was submitted into the gap.
// Slurm's times are whole seconds, so lastBefore settles a tie: it is the newest job that is known to be older than the gap.
func (g Gap) Missed(jobs []Submission, lastBefore int64) error {
	var ids []int64
	for _, job := range jobs {
		if g.since != 0 && job.Time > g.since || job.Time >= g.since && job.ID > lastBefore {
			ids = append(ids, job.ID)
		}
	}
	if len(g.Restrictions) == 0 || len(ids) == 0 {
		return nil
	}
	return MissedError{fmt.Errorf("job %d was submitted while a limit did not hold (%s). The lab turns AccountingStorageEnforce on only between its commands: "+
		"set the limit in a command of its own, or set AccountingStorageEnforce=%s under conf.slurm", slices.Min(ids), accounts.Summary(g.Restrictions), g.Needed)}
}

// A MissedError is that of [Gap.Missed].
type MissedError struct{ error }

var (
	submitter = regexp.MustCompile(`\b(sbatch|srun|salloc)\b`)
	setter    = regexp.MustCompile(`(?i)\bsacctmgr\b|\b(Allow|Deny)A\w*[+-]?=`)
)

// MaySubmit and MaySet guess from a command's words when to look. A wrong guess loses nothing: the next look finds what got by.
func MaySubmit(argv []string) bool { return submitter.MatchString(strings.Join(argv, " ")) }

// MaySet reports whether a command may set a limit.
func MaySet(argv []string) bool { return setter.MatchString(strings.Join(argv, " ")) }
