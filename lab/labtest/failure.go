package labtest

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/witness"
	"github.com/slurmlab/slurmlab/lab/internal/tools/supervise"
)

// A judge fails a test for what went wrong in its lab, and remembers why for the report.
type judge struct {
	testing.TB
	verdicts []string
}

func (j *judge) Errorf(format string, args ...any) {
	j.Helper()
	j.verdicts = append(j.verdicts, fmt.Sprintf(format, args...))
	j.TB.Errorf(format, args...)
}

// failure is for a cleanup, which runs on top of the stack that t.Fatal or a panic is unwinding.
func (j *judge) failure(labErrors []string) (failure lab.Failure, failed bool) {
	stack := witness.Stack()
	calls := func(function string) bool {
		return slices.ContainsFunc(stack, func(frame runtime.Frame) bool { return frame.Function == function })
	}
	panics := calls("runtime.gopanic")
	if !panics && !j.Failed() {
		return failure, false
	}
	if panics {
		j.verdicts = append(j.verdicts, "the test panicked")
	}
	failure = lab.Failure{Test: j.Name(), Message: strings.Join(j.verdicts, "\n"), Log: loggedBy(j.TB)}
	if panics || calls("testing.(*common).FailNow") {
		failure.Check = witness.TestLines(stack)
	}
	if failure.Message+failure.Log == "" {
		failure.Message = "The test's own messages are in the output of go test: with -v or -json it keeps none for a report."
	}
	if len(labErrors) > 0 {
		failure.Log += "\nThe last errors that the lab gave the test, which may have expected them:\n\n" + strings.Join(labErrors, "\n\n")
	}
	return failure, true
}

// loggedBy is what a test has logged, and go test has yet to print. Package testing has no method for it.
func loggedBy(t testing.TB) string {
	test, ok := t.(*testing.T)
	if !ok {
		return ""
	}
	output := reflect.ValueOf(test).Elem().FieldByName("output")
	if !output.IsValid() || output.Type() != reflect.TypeFor[[]byte]() {
		return ""
	}
	return strings.ReplaceAll("\n"+string(output.Bytes()), "\n    ", "\n")[1:]
}

// afterFailure runs while the lab of a failed test still exists.
func afterFailure(t testing.TB, c *lab.Cluster, failure lab.Failure) {
	t.Helper()
	// Keeping comes first, since it is quick and go test's deadline may be near.
	notes, _ := supervise.Keep(context.Background(), c)
	notes += supervise.Save(t.Name(), func(folder string) error { return c.SaveFailure(context.Background(), folder, failure) })
	t.Log(strings.TrimSpace(notes))
}
