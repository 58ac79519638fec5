package main

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestDownAllSparesOwnedLabsAndOutlastsAFailure(t *testing.T) {
	stuck := errors.New("stuck")
	var removed []string
	err := removeUnowned([]lab.Summary{{Name: "first"}, {Name: "of-a-test", Owned: true}, {Name: "last"}}, func(name string) error {
		removed = append(removed, name)
		return stuck
	})
	require.ErrorIs(t, err, stuck)
	require.Equal(t, []string{"first", "last"}, removed)
}
