package outcome

import (
	"regexp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A record is one entry of "scontrol show job", with "" for what is not set.
type record map[string]string

var (
	startOfField = regexp.MustCompile(`(?:^| )([A-Za-z][\w:/]*)=`)
	// These hold users' text, and end their line.
	isText = regexp.MustCompile(`^(JobName|\w*Comment|Extra|Command|SubmitLine|WorkDir|Std\w+|BurstBuffer)$`)
)

// parseRecords loses no text: what is no field of its own becomes part of the one before.
func parseRecords(out string) (all []record) {
	var last, key = record{}, ""
	blank := true
	for line := range strings.SplitSeq(strings.TrimSpace(out), "\n") {
		rest, indented := strings.CutPrefix(line, "   ")
		if blank && strings.HasPrefix(line, "JobId=") {
			last, indented = record{}, true
			all = append(all, last)
		}
		if blank = line == ""; blank {
			continue
		}
		starts := startOfField.FindAllStringSubmatchIndex(rest, -1)
		if !indented || starts == nil || starts[0][0] > 0 {
			last[key] += "\n" + line
			continue
		}
		for i, at := range starts {
			key = rest[at[2]:at[3]]
			if _, twice := last[key]; twice {
				key += " again"
			}
			if isText.MatchString(key) {
				last[key] += strings.TrimSuffix(rest[at[1]:], " ")
				break
			}
			end := len(rest)
			if i+1 < len(starts) {
				end = starts[i+1][0]
			}
			if value := strings.TrimSpace(rest[at[1]:end]); slurm.IsUnset(value) {
				last[key] += ""
			} else {
				last[key] += value
			}
		}
	}
	return all
}
