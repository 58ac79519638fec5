// Command testsummary reads the output of "go test -json". It prints a line for each test, the output of those
// that fail, and at the end a count of the skipped tests by reason. It fails unless something passed and nothing failed.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

type subject struct{ pkg, test string }

type summary struct {
	report         strings.Builder
	output         map[subject]string
	passed, failed int
	skipped        map[string]int
}

func main() {
	if !summarize(os.Stdin, os.Stdout) {
		os.Exit(1)
	}
}

func summarize(in io.Reader, out io.Writer) (ok bool) {
	s := summary{output: map[subject]string{}, skipped: map[string]int{}}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			e = event{Action: "build-output", Output: lines.Text() + "\n"}
		}
		s.take(e)
		s.flush(out)
	}
	skipped := 0
	for _, reason := range slices.Sorted(maps.Keys(s.skipped)) {
		skipped += s.skipped[reason]
		fmt.Fprintf(&s.report, "%d skipped: %s\n", s.skipped[reason], reason)
	}
	fmt.Fprintf(&s.report, "%d passed, %d failed, %d skipped\n", s.passed, s.failed, skipped)
	s.flush(out)
	return lines.Err() == nil && s.passed > 0 && s.failed == 0
}

func (s *summary) flush(out io.Writer) {
	_, _ = io.WriteString(out, s.report.String())
	s.report.Reset()
}

var logLine = regexp.MustCompile(`(?m)^\s+\w+\.go:\d+: (.*)$`)

func (s *summary) take(e event) {
	of := subject{e.Package, e.Test}
	switch e.Action {
	case "build-output":
		s.report.WriteString(e.Output)
		return
	case "output":
		s.output[of] += e.Output
		return
	case "fail":
		s.failed++
		// A package that fails has the output of the tests that never ended, such as a panic's.
		for each, text := range s.output {
			if each == of || e.Test == "" && each.pkg == e.Package {
				s.report.WriteString(text)
			}
		}
	case "pass":
		if e.Test == "" {
			fmt.Fprintf(&s.report, "ok  \t%s\t%.3fs\n", e.Package, e.Elapsed)
			break
		}
		s.passed++
		if !strings.Contains(e.Test, "/") && e.Elapsed >= 1 {
			fmt.Fprintf(&s.report, "pass\t%s\t%.0fs\n", e.Test, e.Elapsed)
		}
	case "skip":
		if e.Test != "" {
			reason := "no reason given"
			if found := logLine.FindAllStringSubmatch(s.output[of], -1); found != nil {
				reason = found[len(found)-1][1]
			}
			s.skipped[reason]++
			fmt.Fprintf(&s.report, "skip\t%s\n", e.Test)
		}
	default:
		return
	}
	delete(s.output, of)
}
