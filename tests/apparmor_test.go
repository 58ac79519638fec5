//go:build full

package tests

import (
	"slices"
	"strings"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// The profiles "hostname" and "whole-folder" are those of scripts/guest-disk.sh.
func TestAppArmorConfinesNoProgram(t *testing.T) {
	t.Parallel()
	const lacksProfiles = "needs the guest's AppArmor profiles"
	engine, err := engineWitness(t).Info(t.Context(), client.InfoOptions{})
	require.NoError(t, err)
	if !slices.ContainsFunc(engine.Info.SecurityOptions, func(option string) bool { return strings.Contains(option, "name=apparmor") }) {
		t.Skip(lacksProfiles)
	}
	c, ctx := startOwnLab(t, smallestLab)
	label := run(t, ctx, c.As("root").Container("node1"), "sh", "-c",
		"install -D /usr/bin/cat /opt/confined/cat && /opt/confined/cat /proc/self/attr/current && rm /opt/confined/cat")
	if label != "whole-folder (enforce)" {
		t.Skip(lacksProfiles)
	}

	// The profile lets hostname read the name, but not set it.
	job := submit(t, ctx, c, "hostname; sudo hostname $(hostname) && echo set")
	assert.Equal(t, "node1\nset\n", outputOf(t, ctx, job))

	cfg := c.Config()
	cfg.Files = map[string]lab.File{"/opt/confined/tool": {Content: []byte("#!/bin/sh\n"), Executable: true}}
	_, err = c.Apply(ctx, cfg)
	require.ErrorContains(t, err, "profile whole-folder (enforce)")
	assert.ErrorContains(t, err, "/opt/confined/tool")
	assert.ErrorContains(t, err, "aa-disable")
	assert.Empty(t, run(t, ctx, c.Container("node1"), "ls", "-A", "/opt/confined"), "or the lab could never start again")
}
