package slurm

import (
	"regexp"
	"strings"
)

// A Queued is a job as far as dependencies go.
type Queued struct {
	// ID is as in "12", "12_3" or "12_[4-9]".
	ID string
	// Dependency is squeue's column, as in "afterok:3(failed),afterany:4_*(unfulfilled)".
	Dependency     string
	NeverSatisfied bool
}

var dependencyTerm = regexp.MustCompile(`^\w+:(\d+(?:_\d+)?)(?:_\*)?(?:\+\d+)?\((\w+)\)$`)

// FailedDependency returns the job whose end keeps a job from ever starting, or "".
// Slurm marks only the jobs that depend on it directly: those behind them look as if they might still start.
func FailedDependency(queue []Queued, id string) string {
	byID := map[string][]Queued{}
	for _, job := range queue {
		byID[job.ID] = append(byID[job.ID], job)
		if array, _, isTask := strings.Cut(job.ID, "_"); isTask {
			byID[array] = append(byID[array], job)
		}
	}
	found := map[string]string{}
	var behind func(id string) string
	behind = func(id string) string {
		if culprit, seen := found[id]; seen {
			return culprit
		}
		found[id] = ""
		for _, job := range byID[id] {
			if found[id] = job.culprit(behind); found[id] != "" {
				break
			}
		}
		return found[id]
	}
	return behind(id)
}

func (job Queued) culprit(behind func(id string) string) (first string) {
	// With "?" one term is enough, and with "," all are needed.
	anyWillDo := strings.Contains(job.Dependency, "?")
	for term := range strings.FieldsFuncSeq(job.Dependency, func(r rune) bool { return r == ',' || r == '?' }) {
		var culprit string
		switch parts := dependencyTerm.FindStringSubmatch(term); {
		case parts == nil:
		case parts[2] == "failed" && (job.NeverSatisfied || anyWillDo):
			culprit = parts[1]
		// A task under aftercorr needs only its own counterpart.
		case parts[2] == "unfulfilled" && !strings.HasPrefix(term, "aftercorr:") && !strings.HasPrefix(term, "after:"):
			culprit = behind(parts[1])
		}
		if culprit == "" && anyWillDo {
			return ""
		}
		if first == "" {
			first = culprit
		}
	}
	return first
}
