package main

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestDownAllSparesOwnedLabsAndOthersAndOutlastsAFailure(t *testing.T) {
	labs := []lab.Summary{
		{Name: "first", User: "me", Yours: true}, {Name: "of-a-test", User: "me", Yours: true, Owned: true},
		{Name: "bobs", User: "bob"}, {Name: "unsigned"}, {Name: "last", User: "me", Yours: true},
	}
	for force, want := range map[bool][]string{false: {"first", "last"}, true: {"first", "bobs", "unsigned", "last"}} {
		stuck := errors.New("stuck")
		var removed []string
		err := removeUnowned(labs, force, func(name string) error {
			removed = append(removed, name)
			return stuck
		})
		require.ErrorIs(t, err, stuck)
		require.Equal(t, want, removed)
	}
}
