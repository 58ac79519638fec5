package main

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

func TestAPathFlagMayStartAtHome(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	cmd := new(cobra.Command)
	source := fileFlag(cmd)
	require.NoError(t, cmd.ParseFlags([]string{"--file=~/lab.yaml"}))
	require.Equal(t, "/home/me/lab.yaml", source.file)
}
