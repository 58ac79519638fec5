package scripttest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
)

// failure is what the report of a failed script opens with.
func (s *Script) failure(result Result) lab.Failure {
	failure := lab.Failure{Test: s.Path, Message: result.Message, Log: result.Log, Source: strings.ReplaceAll(s.text, inLab, "")}
	lines := strings.Split(failure.Source, "\n")
	number, message, _ := strings.Cut(strings.TrimPrefix(result.Message, s.Path+":"), ": ")
	if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(lines) {
		failure.Check, failure.Message = fmt.Sprintf("%s:%d: %s", s.Path, n, strings.TrimSpace(lines[n-1])), message
	}
	for _, file := range s.files {
		failure.Source += "\n" + string(file.Content)
	}
	return failure
}
