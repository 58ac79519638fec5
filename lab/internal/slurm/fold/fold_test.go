package fold

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

func TestOnlyManyAreGrouped(t *testing.T) {
	same := func(int) bool { return true }
	assert.Len(t, Many(make([]int, Few), same), Few)
	assert.Len(t, Many(make([]int, Few+1), same), 1)
	assert.Equal(t, [][]int{{3, 1}, {2, 4}}, By([]int{3, 2, 1, 4}, func(n int) int { return n % 2 }))
}

func TestNamesAreInTheOrderThatFoldsBest(t *testing.T) {
	names := Names([]string{"n10", "n9", "gpu1", "n11", "n9", "login"}, func(name string) string { return name })
	assert.Equal(t, "gpu1,login,n[9-11]", List(names, 40))
	assert.Equal(t, "gpu1 and 4 more", List(names, 1))
}

func TestListsLoseNoName(t *testing.T) {
	var names []string
	for n := 1; n < 2000; n += 2 {
		names = append(names, fmt.Sprint("n", n))
	}
	lines := Lists(names, 30, 4)
	require.Len(t, lines, 5)
	var shown []string
	for _, line := range lines[:4] {
		assert.InDelta(t, 28, len(line), 2, line)
		some, err := slurm.ExpandHostList(line)
		require.NoError(t, err)
		shown = append(shown, some...)
	}
	assert.Equal(t, names[:len(shown)], shown)
	assert.Equal(t, fmt.Sprintf("and %d more", len(names)-len(shown)), lines[4])
}
