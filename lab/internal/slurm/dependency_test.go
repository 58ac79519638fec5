package slurm

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFailedDependency(t *testing.T) {
	const waits, never = "Dependency", "DependencyNeverSatisfied"
	rows := []struct {
		id                       string
		state                    JobState
		reason, dependency, want string
	}{
		{"2", Pending, never, "afterok:1(failed)", "1"},
		{"3", Pending, waits, "afterany:2(unfulfilled)", "1"},
		{"4_[1-3]", Pending, waits, "afterok:9(unfulfilled),afterok:3(unfulfilled)", "1"},
		{"5", Pending, waits, "afterok:4_*(unfulfilled)", "1"},
		{"6", Pending, waits, "afterok:1(failed)?afterok:9(unfulfilled)", ""},
		{"7", Pending, waits, "afterok:1(failed)?afterok:3(unfulfilled)", "1"},
		{"8", Pending, waits, "singleton(unfulfilled)", ""},
		{"9", Running, "None", "(null)", ""},
		{"10", Pending, never, "(null)", ""},
		{"11", Pending, waits, "after:2+5(unfulfilled)", "1"},
		// Until the scheduler's next pass, a job does not show that the one before it was cancelled.
		{"12", Cancelled, waits, "afterok:2(unfulfilled)", ""},
		{"13", Pending, waits, "afterany:12(unfulfilled)", ""},
	}
	var queue []Job
	for _, row := range rows {
		queue = append(queue, Job{ID: row.id, State: row.state, Reason: row.reason, Fields: Fields{{"Dependency", row.dependency}}})
	}
	for _, row := range rows {
		assert.Equal(t, row.want, FailedDependency(queue, row.id), row.id)
	}
}
