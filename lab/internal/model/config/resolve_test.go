package config

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestResolveZeroConfig(t *testing.T) {
	t.Setenv(slurmVariable, "")
	resolved, err := Config{}.Resolve()
	require.NoError(t, err)
	assert.Equal(t, Config{
		Slurm: "testing", Users: []string{"alice", "bob"},
		Nodes:      []NodeGroup{{Name: "node", Count: 2, Max: 2, Idle: 5 * time.Second, CPUs: 4, Memory: 4 * GiB, Partition: "main"}},
		Partitions: []PartitionConfig{{Name: "main", Groups: []string{"node"}}},
	}, resolved)
	assert.Equal(t, []string{"node1", "node2"}, resolved.Nodes[0].HostNames())
	assert.False(t, resolved.Nodes[0].Elastic())
}

func TestResolveTakesSlurmFromEnvironment(t *testing.T) {
	t.Setenv(slurmVariable, "22.05")
	for want, config := range map[string]Config{"22.05": {}, "24.11": {Slurm: "24.11"}, "": {Image: "mine:1"}} {
		resolved, err := config.Resolve()
		require.NoError(t, err)
		assert.Equal(t, want, resolved.Slurm)
	}
	t.Setenv(slurmVariable, "19.05")
	_, err := Config{}.Resolve()
	assert.ErrorContains(t, err, `$SLURMLAB_SLURM: no image has Slurm "19.05"`)
}

func TestResolveGroups(t *testing.T) {
	resolved, err := Config{Nodes: []NodeGroup{
		{Names: "gpu[01-02]"}, {Name: "gpu"}, {Names: "r1n[1-3]", Count: 1, Max: 3}, {Name: "q1", Max: 2},
	}}.Resolve()
	require.NoError(t, err)
	var got []string
	for _, g := range resolved.Nodes {
		got = append(got, fmt.Sprint(g.Name, g.HostNames(), g.Count, g.Elastic()))
	}
	assert.Equal(t, []string{"gpu-2[gpu01 gpu02] 2 false", "gpu[gpu1] 1 false", "r1n[r1n1 r1n2 r1n3] 1 true", "q1[q11 q12] 0 true"}, got)
}

func TestResolvePartitions(t *testing.T) {
	groups := []NodeGroup{{Name: "a"}, {Name: "b", Partition: "big"}}
	overBoth := func(conf Settings) []PartitionConfig {
		return []PartitionConfig{{Name: "short", Groups: []string{"b", "a"}, Conf: conf}}
	}
	for want, partitions := range map[string][]PartitionConfig{
		"main[a] big[b] ":    nil,
		"big[b] short[a b] ": overBoth(nil),
		"short[a b] big[b] ": overBoth(Settings{"default": {"yes"}}),
		"big[b] main[a] ":    {{Name: "main", Conf: Settings{"Default": {"NO"}}}},
		"big[a b] empty[] ":  {{Name: "empty"}, {Name: "big", Groups: []string{"a", "b"}}},
	} {
		resolved, err := Config{Nodes: groups, Partitions: partitions}.Resolve()
		require.NoError(t, err)
		got := ""
		for _, p := range resolved.Partitions {
			got += fmt.Sprint(p.Name, p.Groups, " ")
		}
		assert.Equal(t, want, got)
	}
}

func TestResolveCopiesDeeply(t *testing.T) {
	build := func() Config {
		return Config{
			Nodes: []NodeGroup{{GPUs: GPUs{"t4": 1}}}, Conf: Conf{Slurm: Settings{"A": {"1"}}},
			Files: map[string]File{"f": {Content: []byte("x")}},
		}
	}
	given := build()
	resolved, err := given.Resolve()
	require.NoError(t, err)
	resolved.Nodes[0].GPUs["t4"], resolved.Conf.Slurm["A"][0], resolved.Files["f"].Content[0] = 9, "9", '9'
	assert.Equal(t, build(), given)
}

func TestResolveNamesTheField(t *testing.T) {
	for want, config := range map[string]Config{
		"Nodes[1].Memory: 4096 bytes is not a whole number of MiB": {Nodes: []NodeGroup{{}, {Name: "b", Memory: 4096}}},
		"Nodes[0].Idle: 5ns is not a whole number of seconds":      {Nodes: []NodeGroup{{Idle: 5}}},
		`Conf.Slurm["A"][1]: "x\ny" holds a newline`:               {Conf: Conf{Slurm: Settings{"A": {"ok", "x\ny"}}}},
		`HostFolders[0]: "/" would hide`:                           {HostFolders: []string{"/"}},
		`"/usr/lib/perl" would hide a part of`:                     {HostFolders: []string{"/usr/lib/perl"}},
		`"/home" would hide /home`:                                 {HostFolders: []string{"/home"}},
		`"/src/a" is in /src, which files`:                         {HostFolders: []string{"/src/a"}, Files: map[string]File{"/src": {}}},
		`"/src" would hide /src/made`:                              {HostFolders: []string{"/src"}, Files: map[string]File{"/src/made": {}}},
		"Accounts: the text is not UTF-8":                          {Accounts: "\xff"},
	} {
		_, err := config.Resolve()
		assert.ErrorContains(t, err, want)
	}
}

func TestResolveSingle(t *testing.T) {
	node, err := NodeGroup{Name: "extra7", CPUs: 8}.ResolveSingle()
	require.NoError(t, err)
	assert.Equal(t, []string{"extra7"}, node.HostNames())
	assert.Equal(t, 4*GiB, node.Memory)
	for cause, group := range map[string]NodeGroup{
		"is reserved": {Name: "login"}, "not a valid node name": {Name: "n[1-2]"},
		"a single node": {Name: "n", Count: 2}, "CPUs: -1 is negative": {Name: "n", CPUs: -1},
	} {
		_, err := group.ResolveSingle()
		assert.ErrorContains(t, err, cause)
	}
}

func drawValidConfig(t *rapid.T) Config {
	var config Config
	var named []string
	for i := range rapid.IntRange(0, 5).Draw(t, "groups") {
		g := NodeGroup{
			Count: rapid.IntRange(0, 3).Draw(t, "count"), Features: []string{},
			Partition: rapid.SampledFrom([]string{"", "p", "q", "main"}).Draw(t, "partition"),
		}
		g.Max = g.Count + rapid.IntRange(0, 2).Draw(t, "more")
		if rapid.Bool().Draw(t, "exact") {
			g.Names = fmt.Sprintf("n%d[1-%d]", i, max(1, g.Max))
		} else {
			g.Name = fmt.Sprintf("g%d-", i)
			named = append(named, g.Name)
		}
		config.Nodes = append(config.Nodes, g)
	}
	defaults := []Settings{nil, {"Default": {"NO"}}, {"MaxTime": nil}, {"Default": {"YES"}}}
	for _, name := range rapid.Permutation([]string{"p", "q", "r", "main"}).Draw(t, "order")[:rapid.IntRange(0, 4).Draw(t, "declared")] {
		p := PartitionConfig{Name: name, Conf: rapid.SampledFrom(defaults).Draw(t, "conf")}
		if isDefault, _ := p.saysDefault(); isDefault {
			defaults = defaults[:3]
		}
		p.Groups = slices.DeleteFunc(slices.Clone(named), func(string) bool { return rapid.Bool().Draw(t, "out") })
		config.Partitions = append(config.Partitions, p)
	}
	return config
}

func TestResolveIsIdempotent(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		once, err := drawValidConfig(t).Resolve()
		require.NoError(t, err)
		stored, err := json.Marshal(once)
		require.NoError(t, err)
		var loaded Config
		require.NoError(t, json.Unmarshal(stored, &loaded))
		twice, err := loaded.Resolve()
		require.NoError(t, err)
		require.Equal(t, once, twice)

		for _, g := range once.Nodes {
			require.Len(t, g.HostNames(), g.Max)
			require.True(t, slices.ContainsFunc(once.Partitions, func(p PartitionConfig) bool {
				return slices.Contains(p.Groups, g.Name)
			}), "%s is in no partition", g.Name)
		}
	})
}

func TestPackedNodesShareNoSpoolFolder(t *testing.T) {
	resolve := func(folder string) error {
		_, err := Config{Compact: true, Conf: Conf{Slurm: Settings{"slurmdspooldir": {folder}}}}.Resolve()
		return err
	}
	for _, folder := range []string{"/run/d", "/var/run/d", "/var/log/slurm/d", "/spool/%n"} {
		assert.NoError(t, resolve(folder), folder)
	}
	assert.ErrorContains(t, resolve("/running"), "would all use /running")
}
