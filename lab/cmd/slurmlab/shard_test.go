package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/scripttest"
	"github.com/slurmlab/slurmlab/lab/internal/tools/suite"
)

func TestEachScriptAndVersionIsInOneShard(t *testing.T) {
	here, err := os.Getwd()
	require.NoError(t, err)
	// Each shard names the same runs in its own way.
	ways := []struct{ paths, versions []string }{
		{[]string{"a", "b", "c"}, []string{"24.11", "26.05"}},
		{[]string{"./c", "a", filepath.Join(here, "b")}, []string{"26.05", "24.11"}},
		{[]string{"b", "x/../c", "a", "./b"}, []string{"24.11", "26.05"}},
	}
	for count := 1; count <= 8; count++ {
		shardOf := map[string]int{}
		for index := 1; index <= count; index++ {
			var trials []trial
			way := ways[index%len(ways)]
			for _, version := range way.versions {
				for _, path := range way.paths {
					trials = append(trials, trial{&scripttest.Script{Path: path}, lab.Config{Slurm: version}})
				}
			}
			mine, err := (&shard{index, count}).take(trials)
			require.NoError(t, err)
			distinct := map[string]bool{}
			for _, each := range mine {
				distinct[filepath.Base(each.script.Path)+" "+each.cfg.Slurm] = true
			}
			assert.InDelta(t, 6/float64(count), len(distinct), 0.99, "the size of %d/%d", index, count)
			for run := range distinct {
				assert.NotContains(t, shardOf, run, "%d/%d", index, count)
				shardOf[run] = index
			}
		}
		assert.Len(t, shardOf, 6, "of %d shards", count)
	}
}

func TestABadShardIsRefused(t *testing.T) {
	for _, text := range []string{"", "2", "0/2", "3/2", "-1/2", "1/0", "1/2/3", "a/b", "1.5/2", "/2", "1/99999999999999999999"} {
		assert.ErrorContains(t, dryRun("test", "--shard="+text, "a.txtar"), "I from 1 to N", text)
	}
	assert.ErrorContains(t, dryRun("test", "--shard=1/2", "--shard=2/2", "a.txtar"), "twice")
}

func TestAnEmptyShardStillReadsEveryScript(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bad.txtar")
	require.NoError(t, os.WriteFile(path, []byte("sbach job.sh\n"), 0o600))
	for index := 1; index <= 2; index++ {
		root := rootCommand()
		root.SetArgs([]string{"test", fmt.Sprintf("--shard=%d/2", index), path})
		assert.ErrorContains(t, root.Execute(), `unknown command "sbach"`)
	}
}

func TestEachModuleIsInOneShard(t *testing.T) {
	all := []suite.Module{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	for part, want := range map[shard][]suite.Module{{}: all, {1, 1}: all, {1, 2}: {all[0], all[2]}, {2, 2}: {all[1]}, {4, 4}: nil} {
		assert.Equal(t, want, part.modules(all), "%v", part)
	}
}
