package scripttest

import (
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
)

// A command can print without end, and CI systems drop a log that is too long.
const (
	longestLine       = 1000
	longestVerboseLog = 4 << 20
)

// shorten bounds a result's bytes. failingPart has bounded its lines.
func (r *Result) shorten(verbose bool) {
	r.Message = message.CutMiddle(r.Message, longestLine)
	if !verbose {
		var log strings.Builder
		for line := range strings.Lines(r.Log) {
			log.WriteString(message.CutMiddle(line, longestLine))
		}
		r.Log = log.String()
	}
	r.Log = message.CutMiddle(r.Log, longestVerboseLog)
}
