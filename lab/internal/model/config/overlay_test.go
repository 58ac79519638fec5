package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGivenKeysReplaceThoseOfTheFile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "lab.yaml")
	require.NoError(t, os.WriteFile(filepath.Join(folder, "policy.lua"), []byte("policy"), 0o600))
	require.NoError(t, os.WriteFile(path, []byte("image: old\naccounting: false\nnodes: [{count: 3, cpus: 2}]\nusers: [Not A Name]\n"), 0o600))

	cfg, err := LoadWith(path, []byte(`{"slurm": 24.11, "nodes": [{"cpus": 8}], "users": null, "files": {"job_submit.lua": "policy.lua"}}`))
	require.NoError(t, err)
	assert.Equal(t, Config{
		Slurm: "24.11", NoAccounting: true, Nodes: []NodeGroup{{CPUs: 8}}, Files: map[string]File{"job_submit.lua": {Content: []byte("policy")}},
	}, cfg)

	_, err = LoadWith(path, []byte(`{}`))
	assert.ErrorContains(t, err, "lab.yaml:4: users")
	_, err = LoadWith(path, []byte(`{"users": ["ann"], "nodes": [{"cpus": 0}]}`))
	assert.EqualError(t, err, "nodes[0].cpus: a node needs at least 1 CPU")
	_, err = LoadWith("", []byte(`{"clok": true}`))
	assert.ErrorContains(t, err, "clock")
}
