package slurm

import (
	"regexp"
	"strings"
)

// dependencyTerm matches each part of squeue's column, as in "afterok:3(failed),afterany:4_*(unfulfilled)".
var dependencyTerm = regexp.MustCompile(`^\w+:(\d+(?:_\d+)?)(?:_\*)?(?:\+\d+)?\((\w+)\)$`)

// FailedDependency returns the job whose end keeps a job from ever starting, or "".
// Slurm marks only the jobs that depend on it directly: those behind them look as if they might still start.
func FailedDependency(queue []Job, id string) string {
	byID := map[string][]Job{}
	for _, job := range queue {
		// One that was cancelled keeps its dependencies, and holds nothing back.
		if job.State != Pending {
			continue
		}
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

func (j Job) culprit(behind func(id string) string) (first string) {
	dependency := j.Fields.Get("Dependency")
	// With "?" one term is enough, and with "," all are needed.
	anyWillDo := strings.Contains(dependency, "?")
	for term := range strings.FieldsFuncSeq(dependency, func(r rune) bool { return r == ',' || r == '?' }) {
		var culprit string
		switch parts := dependencyTerm.FindStringSubmatch(term); {
		case parts == nil:
		case parts[2] == "failed" && (j.Reason == "DependencyNeverSatisfied" || anyWillDo):
			culprit = parts[1]
		// A task under aftercorr needs only its own counterpart.
		case parts[2] == "unfulfilled" && !strings.HasPrefix(term, "aftercorr:"):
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
