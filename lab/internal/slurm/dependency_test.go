package slurm

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFailedDependency(t *testing.T) {
	queue := []Queued{
		{ID: "2", Dependency: "afterok:1(failed)", NeverSatisfied: true},
		{ID: "3", Dependency: "afterany:2(unfulfilled)"},
		{ID: "4_[1-3]", Dependency: "afterok:9(unfulfilled),afterok:3(unfulfilled)"},
		{ID: "5", Dependency: "afterok:4_*(unfulfilled)"},
		{ID: "6", Dependency: "afterok:1(failed)?afterok:9(unfulfilled)"},
		{ID: "7", Dependency: "afterok:1(failed)?afterok:3(unfulfilled)"},
		{ID: "8", Dependency: "singleton(unfulfilled)"},
		{ID: "9", Dependency: "(null)"},
		{ID: "10", Dependency: "(null)", NeverSatisfied: true},
	}
	for id, want := range map[string]string{"2": "1", "3": "1", "4_[1-3]": "1", "5": "1", "6": "", "7": "1", "8": "", "9": "", "10": ""} {
		assert.Equal(t, want, FailedDependency(queue, id), id)
	}
}
