package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// An Outcome is how a test ended.
type Outcome string

// The outcomes, in the order of a summary.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
	// KnownFailure is a test that the suite itself expects to fail on this Slurm.
	KnownFailure Outcome = "failed as the suite expects"
	NeedsBuild   Outcome = "need a built source tree"
)

// A Test is one result of pytest's.
type Test struct {
	Name, Class string
	Seconds     float64
	Outcome     Outcome
	// Message says why it did not pass, and Detail has the traceback.
	Message, Detail string
}

func moduleFailure(why, detail string) Test {
	return Test{Name: "(the module)", Outcome: Failed, Message: why, Detail: detail}
}

// A Result is what one module gave.
type Result struct {
	Module string
	Tests  []Test
	Time   time.Duration
	// Crash tells of one that the suite does not count as a failure.
	Crash string
	// Notes say where the logs and the lab are, after a failure or a crash.
	Notes []string
	// Warning is about the host, and so the same for every module.
	Warning string
}

// Count is how many tests had that outcome.
func (r Result) Count(outcome Outcome) (count int) {
	for _, test := range r.Tests {
		if test.Outcome == outcome {
			count++
		}
	}
	return count
}

func (r Result) anyRan() bool { return r.Count(Passed)+r.Count(Failed)+r.Count(KnownFailure) > 0 }

// IsSuccess reports whether no test failed, and one ran. Only a shard may have skips alone, since chance deals it its modules.
func (r Result) IsSuccess(isShard bool) bool { return r.Count(Failed) == 0 && (isShard || r.anyRan()) }

// accountsFor reports whether the tests explain pytest's exit code, so that a crash cannot pass.
func accountsFor(tests []Test, code int) bool {
	failed := slices.ContainsFunc(tests, func(t Test) bool { return t.Outcome == Failed || t.Outcome == NeedsBuild })
	switch code {
	case 0:
		return len(tests) > 0
	case noneChosen:
		return true
	case someFailed:
		return failed
	case stoppedEarly: // Only a module that cannot be collected may hide no further test.
		return failed && len(tests) == 1
	default:
		return false
	}
}

// Line is a module's line of progress.
func (r Result) Line() string {
	verdict := "skip"
	if r.Count(Failed) > 0 {
		verdict = "FAIL"
	} else if r.Count(Passed) > 0 {
		verdict = "ok"
	}
	counts := r.counts(Passed, Failed, Skipped, KnownFailure, NeedsBuild)
	if len(counts) == 0 {
		counts = []string{"no test was chosen"}
	}
	return fmt.Sprintf("%-4s  %s  %s  %.0fs", verdict, r.Module, strings.Join(counts, ", "), r.Time.Seconds())
}

func (r Result) counts(outcomes ...Outcome) (counts []string) {
	for _, outcome := range outcomes {
		if count := r.Count(outcome); count > 0 {
			counts = append(counts, fmt.Sprint(count, " ", outcome))
		}
	}
	return counts
}

// Total has the tests of all the modules.
func Total(results []Result) (total Result) {
	for _, result := range results {
		total.Tests = append(total.Tests, result.Tests...)
	}
	return total
}

// Summary names each failure, and each module that needs a built source tree, and ends with the counts.
func Summary(results []Result) string {
	var text strings.Builder
	var unbuilt []string
	var warning string
	for _, result := range results {
		warning = cmp.Or(warning, result.Warning)
		for _, test := range result.Tests {
			if test.Outcome == Failed {
				why, _, _ := strings.Cut(test.Message, "\n")
				fmt.Fprintf(&text, "FAIL  %s  %s: %.200s\n", result.Module, test.Name, why)
			}
		}
		if result.Crash != "" {
			fmt.Fprintf(&text, "warning: %s: %s. This suite does not count that as a failure\n", result.Module, result.Crash)
		}
		for _, note := range result.Notes {
			fmt.Fprintf(&text, "      %s\n", note)
		}
		if result.Count(NeedsBuild) > 0 {
			unbuilt = append(unbuilt, result.Module)
		}
	}
	if len(unbuilt) > 0 {
		fmt.Fprintf(&text, "These have tests that need a built source tree, which a lab does not have: %s\n", strings.Join(unbuilt, ", "))
	}
	if warning != "" {
		fmt.Fprintf(&text, "warning: %s\n", warning)
	}
	total := Total(results)
	if !total.anyRan() {
		fmt.Fprintln(&text, "no test ran. The report of --junit says why each was skipped")
	}
	fmt.Fprintf(&text, "%d passed, %d failed, %d skipped", total.Count(Passed), total.Count(Failed), total.Count(Skipped))
	for _, count := range total.counts(KnownFailure, NeedsBuild) {
		text.WriteString(", " + count)
	}
	return text.String() + "\n"
}
