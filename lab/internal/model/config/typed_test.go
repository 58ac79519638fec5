package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAValueCutByACommaIsRefused(t *testing.T) {
	for _, text := range []string{
		"conf: {slurm: {AccountingStorageEnforce: associations,limits,qos}}",
		"conf: {slurm: {AccountingStorageEnforce: associations, limits}}",
		"conf: {slurm: {SchedulerParameters+: defer,bf_interval=1, KillWait: 3}}",
		"conf: {slurm: {Licenses: ansys,matlab:2}}",
		"conf: {slurm: {Licenses: ansys:1, matlab:2}}",
		"conf: {slurm: {PartitionName: [p Nodes=a,b MaxTime=5]}}",
		"conf:\n  slurm: {\n    PrivateData: jobs, # hidden\n      usage\n    }",
		"partitions: [{name: a, conf: {AllowAccounts: lab,physics}}]",
		"nodes:\n- conf: {Gres+: nic:1,mps:100}",
		"nodes:\n- conf: {CpuSpecList: 0,1}",
		"nodes:\n- {gpus: a100:2,t4:1}",
		"nodes:\n- {names: n[1,3]}",
		"nodes: [{names: n[1,3]}]",
		"nodes:\n- {features: a,b}",
		"conf: {slurm: {PrivateData: &hidden jobs,usage}}",
		"conf: {slurm: {PrivateData: !!str jobs,usage}}",
		"nodes:\n- data: {motd: hello, world}",
		"nodes:\n- pre_start: [mount, -o, ro,bind]",
		"nodes:\n- gres: [Name=gpu File=/dev/tty0,/dev/tty1]",
	} {
		_, err := decodeConfig([]byte(text), "lab.yaml")
		assert.ErrorContains(t, err, "quote it", text)
	}
}

func TestCommasThatPartValuesStillDo(t *testing.T) {
	for text, want := range map[string]Settings{
		"{KillWait: null}": {"KillWait": nil}, "{KillWait: ~}": {"KillWait": nil}, "{KillWait: }": {"KillWait": nil}, "{KillWait}": {"KillWait": nil},
		"{A: 1,B: , C: ~,D}":             {"A": {"1"}, "B": nil, "C": nil, "D": nil},
		"{A: 'a,b', B: 1:00,C: 2,}":      {"A": {"a,b"}, "B": {"1:00"}, "C": {"2"}},
		"{A:1,B:2}":                      {"A": {"1"}, "B": {"2"}},
		"{A: [a=1,b], Nodes: [a,b]}":     {"A": {"a=1", "b"}, "Nodes": {"a", "b"}},
		"{NodeSet: [a F=x, b F=y]}":      {"NodeSet": {"a F=x", "b F=y"}},
		"{NodeSet: [a F=x,\n    b F=y]}": {"NodeSet": {"a F=x", "b F=y"}},
	} {
		got, err := decodeConfig([]byte("conf:\n  slurm: "+text), "lab.yaml")
		require.NoError(t, err, text)
		assert.Equal(t, want, got.Conf.Slurm, text)
	}
	got, err := decodeConfig([]byte("nodes:\n- {name: a,count:2, gpus: {a: 1,b:2}, pre_start: [sh,-c,echo hi], gres: [Name=a,Name=b]}"), "lab.yaml")
	require.NoError(t, err)
	assert.Equal(t, []NodeGroup{{Name: "a", Count: 2, GPUs: GPUs{"a": 1, "b": 2}, PreStart: []string{"sh", "-c", "echo hi"}, Gres: []string{"Name=a", "Name=b"}}}, got.Nodes)
}

func TestGPUsMayBeWrittenAsInSlurm(t *testing.T) {
	for text, want := range map[string]GPUs{
		"gpu:2": {"": 2}, "{gpu: 2}": {"": 2}, "gpu:a100:2": {"a100": 2}, "gpu:a100:2,gpu:t4:1": {"a100": 2, "t4": 1},
		"{'gpu:a100': 2}": {"a100": 2}, "gpu2:1": {"gpu2": 1}, "gpu:0": nil,
	} {
		got, err := decodeConfig([]byte("nodes:\n- gpus: "+text), "lab.yaml")
		require.NoError(t, err, text)
		got, err = got.Resolve()
		require.NoError(t, err, text)
		assert.Equal(t, want, got.Nodes[0].GPUs, text)
	}
	added, err := NodeGroup{Name: "n", GPUs: GPUs{"gpu": 2}}.ResolveSingle()
	require.NoError(t, err)
	assert.Equal(t, GPUs{"": 2}, added.GPUs)
	_, err = NodeGroup{Name: "n", GPUs: GPUs{"gpu:a": 2, "a": 1}}.ResolveSingle()
	assert.ErrorContains(t, err, "twice")
}

func TestPathsMayStartAtHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	require.NoError(t, os.WriteFile(filepath.Join(home, "x"), []byte("text"), 0o644))
	got, err := decodeConfig([]byte("debs: ~/\naccounts: ~/x\nfiles: {a: ~/x}"), "lab.yaml")
	require.NoError(t, err)
	assert.Equal(t, Config{Debs: home, Accounts: "text", Files: map[string]File{"a": {Content: []byte("text")}}}, got)
}

func TestUsersAndKeysHaveLimits(t *testing.T) {
	for _, test := range []struct {
		frame, item, want string
		limit             int
	}{
		{"users: [%s]", "u%d, ", "10001 is more than the 10000 users", 10_000},
		{"conf: {slurm: {%s}}", "K%d: 1, ", "more than 2000 keys", 2000},
	} {
		var items strings.Builder
		for i := range test.limit {
			fmt.Fprintf(&items, test.item, i)
		}
		_, err := decodeConfig(fmt.Appendf(nil, test.frame, &items), "lab.yaml")
		require.NoError(t, err)
		fmt.Fprintf(&items, test.item, test.limit)
		_, err = decodeConfig(fmt.Appendf(nil, test.frame, &items), "lab.yaml")
		assert.ErrorContains(t, err, test.want)
	}
}
