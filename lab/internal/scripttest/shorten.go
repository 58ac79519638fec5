package scripttest

import (
	"fmt"
	"strings"
)

// A command can print without end, and CI systems drop a log or a report that is too long.
const (
	longestLine       = 1000
	longestVerboseLog = 4 << 20
	longestJUnitLog   = 128 << 10
)

// shorten bounds a result's bytes. failingPart has bounded its lines.
func (r *Result) shorten(verbose bool) {
	r.Message = cutMiddle(r.Message, longestLine)
	if !verbose {
		var log strings.Builder
		for line := range strings.Lines(r.Log) {
			log.WriteString(cutMiddle(line, longestLine))
		}
		r.Log = log.String()
	}
	r.Log = cutMiddle(r.Log, longestVerboseLog)
}

// cutMiddle keeps the start, which has the command, and the end, which has the failure.
func cutMiddle(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	start, end := strings.ToValidUTF8(text[:longest/2], ""), strings.ToValidUTF8(text[len(text)-longest/2:], "")
	return fmt.Sprintf("%s[%d bytes are left out]%s", start, len(text)-len(start)-len(end), end)
}
