package changes

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const sites = "../../testdata/"

var mutation = regexp.MustCompile(`«([^|»]*)\|([^|»]*)(\|shown)?»`)

// load reads a folder with the mutation of that number. It returns how many there are.
func load(t *testing.T, site string, chosen int) (Lab, int) {
	folder, count := t.TempDir(), 0
	require.NoError(t, os.CopyFS(folder, os.DirFS(sites+site)))
	files, err := filepath.Glob(folder + "/*")
	require.NoError(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, mutation.ReplaceAllFunc(text, func(marked []byte) []byte {
			if count++; count == chosen {
				return mutation.FindSubmatch(marked)[2]
			}
			return mutation.FindSubmatch(marked)[1]
		}), 0o600))
	}
	cfg, err := config.Load(folder + "/lab.yaml")
	require.NoError(t, err)
	return resolved(t, cfg), count
}

func resolved(t *testing.T, cfg config.Config) Lab {
	cfg, err := cfg.Resolve()
	require.NoError(t, err)
	return Lab{Config: cfg}
}

func keys(all []Change) (keys []string) {
	for _, c := range all {
		keys = append(keys, c.Key)
	}
	return keys
}

func TestEveryMutationIsAChange(t *testing.T) {
	site, count := load(t, "rich", 0)
	require.Greater(t, count, 80)
	assert.Empty(t, Between(site, site))
	for i := 1; i <= count; i++ {
		mutated, _ := load(t, "rich", i)
		assert.NotEmpty(t, Between(site, mutated), "mutation %d", i)
		assert.NotEmpty(t, Between(mutated, site), "mutation %d, undone", i)
	}
}

// mutants are copies of a value that each differ from it in one place, by the path of that place.
func mutants(value reflect.Value, path string) map[string]reflect.Value {
	all := map[string]reflect.Value{}
	fresh := func(path string) reflect.Value {
		all[path] = reflect.New(value.Type()).Elem()
		all[path].Set(value)
		return all[path]
	}
	switch value.Kind() {
	case reflect.Struct:
		for field, part := range value.Fields() {
			for at, mutant := range mutants(part, path+"."+field.Name) {
				fresh(at).FieldByIndex(field.Index).Set(mutant)
			}
		}
	case reflect.Slice:
		first := reflect.Zero(value.Type().Elem())
		if value.Len() > 0 {
			first = value.Index(0)
		}
		for at, mutant := range mutants(first, path) {
			fresh(at).Set(reflect.AppendSlice(reflect.Append(reflect.Zero(value.Type()), mutant), value.Slice(min(1, value.Len()), value.Len())))
		}
	case reflect.Map:
		for at, mutant := range mutants(reflect.Zero(value.Type().Elem()), path) {
			fresh(at).Set(reflect.MakeMap(value.Type()))
			for key, entry := range value.Seq2() {
				all[at].SetMapIndex(key, entry)
			}
			all[at].SetMapIndex(reflect.ValueOf("unheard"), mutant)
		}
	case reflect.String:
		fresh(path).SetString(value.String() + "\nQOS - unheard")
	case reflect.Bool:
		fresh(path).SetBool(!value.Bool())
	case reflect.Uint8:
		fresh(path).SetUint(value.Uint() + 1)
	default:
		fresh(path).SetInt(value.Int() + map[bool]int64{true: int64(config.GiB), false: 1}[value.Kind() == reflect.Int64])
	}
	return all
}

// This holds for any field that a Config gains.
func TestEveryFieldOfAConfigCounts(t *testing.T) {
	site := resolved(t, config.Config{Nodes: []config.NodeGroup{{Count: 1, Max: 3}}})
	all := mutants(reflect.ValueOf(site.Config), "")
	require.Greater(t, len(all), 50)
	var unseen []string
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if Between(site, Lab{Config: all[path].Interface().(config.Config)}) == nil {
			unseen = append(unseen, path)
		}
	}
	// Resolve has put a group's Partition into Partitions.
	assert.Equal(t, []string{".Compact", ".Nodes.Partition", ".Nodes.PerContainer"}, unseen)
}

func TestATidyCopyDiffersOnlyInWhatSlurmMustSettle(t *testing.T) {
	site, _ := load(t, "rich", 0)
	tidy, _ := load(t, "tidy", 0)
	for _, c := range Between(site, tidy) {
		assert.Contains(t, []Kind{SlurmConf, Partition, Node}, c.Kind, c)
	}
}

func TestSlurmSettlesASpelling(t *testing.T) {
	with := func(written, shown string) Lab {
		l := resolved(t, config.Config{Partitions: []config.PartitionConfig{{Name: "main", Conf: config.Settings{"MaxTime": {written}, "Unheard": {written}}}}})
		l.Partitions = map[string]slurm.Fields{"main": {{Key: "MaxTime", Value: shown}}}
		return l
	}
	assert.Equal(t, []string{"partitions.main.Unheard"}, keys(Between(with("60", "01:00:00"), with("1:00:00", "01:00:00"))))
	assert.Len(t, Between(with("60", "01:00:00"), with("1:00", "00:01:00")), 2)

	before, after := with("60", "01:00:00"), with("1:00:00", "01:00:00")
	before.Partitions["main"] = append(before.Partitions["main"], slurm.Field{Key: "Elsewhere", Value: "1"})
	after.Partitions["main"] = append(after.Partitions["main"], slurm.Field{Key: "Elsewhere", Value: "2"})
	assert.Contains(t, keys(Between(before, after)), "partitions.main.Elsewhere")
}

func TestAnIncludedDefaultHoldsForTheLabsPartitions(t *testing.T) {
	with := func(line string) Lab {
		return resolved(t, config.Config{Conf: config.Conf{Slurm: config.Settings{"Include": {"a"}}}, Files: map[string]config.File{"a": {Content: []byte(line)}}})
	}
	assert.Equal(t, []string{"partitions.main.MaxTime"}, keys(Between(with("# none"), with("PartitionName=DEFAULT MaxTime=1"))))
}

func TestChangesAreNamedOnce(t *testing.T) {
	const dump = "Account - a\nParent - a\nUser - alice\n"
	before := resolved(t, config.Config{Accounts: dump, Nodes: []config.NodeGroup{{Count: 10}}})
	after := resolved(t, config.Config{
		Accounts: dump + "User - bob:MaxJobs=1\nQOS - new:Priority=1", Nodes: []config.NodeGroup{{Count: 12, CPUs: 2}},
		Partitions: []config.PartitionConfig{{Name: "more", Groups: []string{"node"}, Conf: config.Settings{"MaxTime": {"1"}}}},
	})
	assert.Equal(t, strings.Fields("accounts.account.a.user.bob accounts.qos.new nodes.node[1-10].CPUs nodes.node[11-12] partitions.main partitions.more"),
		keys(Between(before, after)))
}

func TestTidyingKeepsMeaning(t *testing.T) {
	for _, texts := range [][3]string{
		{"a.lua", `x = "a -- b"`, `x = "a -- c"`},
		{"a.lua", `x = "a\" b"`, `x = "a\"  b"`},
		{"a.lua", "x = [=[ ]] -- a ]=]", "x = [=[ ]] -- b ]=]"},
		{"a.lua", "--[[ a ]] x = 1", "--[[ a ]] x = 2"},
		{"a.lua", "x = a - -b", "x = a --b"},
		{"a.lua", "local a", "locala"},
		{"a.sh", "#!/bin/sh\necho 'a\n# b\n'", "#!/bin/sh\necho 'a\n# c\n'"},
		{"a.sh", "#!/bin/sh\necho a \\\n\nb", "#!/bin/sh\necho a \\\nb"},
		{"a.sh", "#!/bin/sh\n#SBATCH -t1\na", "#!/bin/sh\n#SBATCH -t2\na"},
		{"a.py", "#!/usr/bin/python3\nif a:\n  b\n  c", "#!/usr/bin/python3\nif a:\n  b\nc"},
		{"/etc/slurm/topology.conf", `SwitchName=a\#1`, `SwitchName=a\#2`},
	} {
		assert.NotEqual(t, tidyFile(texts[0], texts[1]), tidyFile(texts[0], texts[2]))
	}
	for _, values := range [][3]string{{"JobSubmitPlugins", "lua,pbs", "pbs,lua"}, {"Nodes", "a[1,3],b[2,4]", "a[1,4],b[2,3]"}, {"SchedulerParameters", "a=1,a=2", "a=2,a=1"}} {
		assert.NotEqual(t, tidyValue(values[0], values[1]), tidyValue(values[0], values[2]))
	}
}

func TestANodesStateIsAChangeThoughBothLabsPowerItDown(t *testing.T) {
	with := func(conf config.Settings) Lab {
		l := resolved(t, config.Config{Nodes: []config.NodeGroup{{Count: 1, Conf: conf}}})
		l.Nodes = map[string]slurm.Fields{"node1": {{Key: "State", Value: "IDLE+CLOUD+POWERED_DOWN"}}}
		return l
	}
	assert.Equal(t, []string{"nodes.node1.State"}, keys(Between(with(nil), with(config.Settings{"State": {"DRAIN"}}))))
}

func TestWhatAnImportLeftOutIsAChange(t *testing.T) {
	with := func(text string) Lab {
		return resolved(t, config.Config{Files: map[string]config.File{config.LeftOutFile: {Content: []byte(text)}}})
	}
	assert.Equal(t, []Change{{Key: "site.slurm.conf.SuspendTime", Old: "60", New: "90", Kind: LeftOut, Field: "slurm.conf.SuspendTime"}},
		Between(with("a=1\nslurm.conf.SuspendTime=60\n"), with("a=1\nslurm.conf.SuspendTime=90\n")))
}
