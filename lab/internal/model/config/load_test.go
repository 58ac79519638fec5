package config

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sampleYAML = `# A comment.
slurm: 24.11
image: ""
accounting: true
users: [carol, dave]
shared: /tmp
nodes:
  - &gpu
    name: gpu
    count: 1
    max: 4
    idle: 90
    cpus: 32
    memory: 64g
    gpus: {a100: 2}
    partition: gpu
  - <<: *gpu
    name: old
    gpus: 2
    idle: 2m
    data:
      motd: |
        two
        lines
partitions:
  - {name: short, groups: [gpu], conf: {MaxTime: 10:00}}
conf:
  slurm:
    Prolog: [/a, /b]
    MinJobAge: null
    SchedulerParameters+: defer
    Octal: 010
    Float: 1.10
    Word: no
    Bool: True
    Time: 1-10:00:00
    Quoted: "null"
`

var sampleConfig = Config{
	Slurm: "24.11", Users: []string{"carol", "dave"}, Shared: []string{"/tmp"},
	Nodes: []NodeGroup{
		{Name: "gpu", Count: 1, Max: 4, Idle: 90 * time.Second, CPUs: 32, Memory: 64 * GiB, GPUs: GPUs{"a100": 2}, Partition: "gpu"},
		{
			Name: "old", Count: 1, Max: 4, Idle: 2 * time.Minute, CPUs: 32, Memory: 64 * GiB, GPUs: GPUs{"": 2}, Partition: "gpu",
			Data: map[string]string{"motd": "two\nlines\n"},
		},
	},
	Partitions: []PartitionConfig{{Name: "short", Groups: []string{"gpu"}, Conf: Settings{"MaxTime": {"10:00"}}}},
	Conf: Conf{Slurm: Settings{
		"Prolog": {"/a", "/b"}, "MinJobAge": nil, "SchedulerParameters+": {"defer"}, "Octal": {"010"},
		"Float": {"1.10"}, "Word": {"no"}, "Bool": {"True"}, "Time": {"1-10:00:00"}, "Quoted": {"null"},
	}},
}

func encodeUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestLoadConfigReadsEverySaving(t *testing.T) {
	crlf := strings.ReplaceAll(sampleYAML, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean": sampleYAML, "BOM": "\ufeff" + sampleYAML, "CRLF": crlf, "no last newline": strings.TrimSpace(sampleYAML),
		"UTF-16LE": encodeUTF16("\ufeff"+crlf, binary.LittleEndian), "UTF-16BE": encodeUTF16("\ufeff"+crlf, binary.BigEndian),
		"markers": "%YAML 1.2\n---\n" + sampleYAML + "...\n",
		"GiB":     strings.Replace(sampleYAML, "64g", "64GiB", 1), "M": strings.Replace(sampleYAML, "64g", "65536M", 1),
	} {
		config, err := decodeConfig([]byte(text), "lab.yaml")
		require.NoError(t, err, name)
		assert.Equal(t, sampleConfig, config, name)
	}
	for _, text := range []string{"", "\n", "# nothing\n", "---\n", "{}", "nodes:\naccounting:\n"} {
		config, err := decodeConfig([]byte(text), "lab.yaml")
		require.NoError(t, err, text)
		assert.Zero(t, config, text)
	}
}

func TestUTF16WithNoMarkIsRefusedByName(t *testing.T) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, text := range []string{sampleYAML, "\n" + sampleYAML, "{}"} {
			_, err := decodeConfig([]byte(encodeUTF16(text, order)), "lab.yaml")
			assert.ErrorContains(t, err, "UTF-16 with no byte order mark")
		}
	}
}

func TestLoadConfigReadsFilesBesideIt(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string, mode fs.FileMode) string {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), mode))
		return filepath.Join(folder, name)
	}
	write("prolog.sh", "#!/bin/sh\n", 0o755)
	write("site.dump", "\ufeffCluster - 'a'\r\n", 0o644)
	config, err := Load(write("lab.yaml", "debs: .\naccounts: site.dump\nfiles: {prolog: ./prolog.sh, /opt/d: site.dump}", 0o644))
	require.NoError(t, err)
	assert.Equal(t, Config{Debs: folder, Accounts: "Cluster - 'a'\n", Files: map[string]File{
		"prolog": {Content: []byte("#!/bin/sh\n"), Executable: true}, "/opt/d": {Content: []byte("\ufeffCluster - 'a'\r\n")},
	}}, config)

	config, err = Load(write("off.yaml", "accounting: false", 0o644))
	require.NoError(t, err)
	assert.True(t, config.NoAccounting)

	_, err = Load(filepath.Join(folder, "absent.yaml"))
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = Load(write("big.yaml", strings.Repeat("#\n", 1<<19)+"#", 0o644))
	assert.ErrorContains(t, err, "big.yaml is larger than 1 MiB")
}

// Any file of this folder serves where a lab.yaml must name one that exists.
var badYAML = []struct{ text, want string }{
	{"\nnoeds: []", `2: unknown key "noeds": did you mean "nodes"?`},
	{"nodes:\n- name: a\n  mem: 4G", `3: nodes[0]: unknown key "mem": did you mean "memory"?`},
	{"nodes:\n- CPUs: 4", `2: nodes[0]: unknown key "CPUs": did you mean "cpus"?`},
	{"conf:\n  MaxJobCount: 4", `2: conf: unknown key "MaxJobCount": the keys here are acct_gather, cgroup,`},
	{"host_folders: [/x]", `1: unknown key "host_folders"`},
	{"mpi: true\n\nmpi: false", `3: the key "mpi" is given twice, first on line 1`},
	{"mpi: true\n---\nrest: true", "3: a second YAML document"},
	{"---\n---\nrest: true", "2: a second YAML document"},
	{"nodes:\n\t- name: a", "2: not valid YAML: indent with spaces"},
	{"slurm:\u00a0\"24.11\"\nmpi: true", "1: not valid YAML: a no-break space"},
	{"\nusers: [a", "2: not valid YAML"},
	{"users: *all", "1: the alias *all has no anchor"},
	{"users: &a [*a]", "1: the alias *a has no anchor"},
	{"users: !!binary eA==", "1: the tag !!binary"},
	{"\nusers: [\xe9]", "2: the text is not UTF-8"},
	{"\n\nusers: a\x00", "3: the control character U+0000"},
	{"ClusterName=x", `1: expected lines of the form "key: value", found "ClusterName=x"`},
	{"nodes: {name: a}", "1: nodes: expected a list, found a map"},
	{"nodes: []", "1: nodes: a lab needs a node group"},
	{"users: []", "1: users: a lab needs a user"},
	{"users:\n- a\n- ~", "3: users[1]: the item is empty"},
	{"rest: maybe", `1: rest: "maybe" is neither true nor false`},
	{"slurm: 24.10", `1: slurm: no image has Slurm "24.10": choose one of 22.05,`},
	{"image: x\nslurm: 24.11", "2: slurm: image names a prebuilt image"},
	{"image: x\ndebs: .", "2: debs: image names a prebuilt image"},
	{"image: x\npackages: vim", "2: packages: image names a prebuilt image"},
	{"image: x\nmpi: yes", "2: mpi: image names a prebuilt image"},
	{"accounting: false\naccounts: size.go", "2: accounts: accounts cannot be loaded"},
	{"accounts: absent", "1: accounts: cannot read absent: no such file"},
	{"debs: size.go", "1: debs: size.go is not a folder"},
	{"packages: [vim, '-o x']", `1: packages[1]: "-o x" is not a Debian package name`},
	{"users:\n- a\n- a", `3: users[1]: "a" is listed twice`},
	{"users: [slurm]", `1: users[0]: the user name "slurm" is reserved`},
	{`users: ["a\nroot"]`, `1: users[0]: "a\nroot" is not a valid user name`},
	{"shared: [data]", "not an absolute path"},
	{"shared: [/data/]", `not a clean path: write "/data"`},
	{"shared: [/etc]", `"/etc" would hide`},
	{"shared: [/]", `"/" would hide`},
	{"shared: [/export/a]", "is in /export"},
	{"shared: [/home]", "always shared"},
	{"shared: [/scratch]\nnodes: [{scratch: 1G}]", "1: shared[0]: /scratch cannot be shared"},
	{"files:\n  a: absent", "2: files.a: cannot read absent: no such file"},
	{"files:\n  a: ..", "2: files.a: .. is a folder"},
	{"files:\n  a: /dev/null", "not a regular file"},
	{"files:\n  a:", "2: files.a: give the path"},
	{"files:\n  slurm.conf: size.go", "2: files.slurm.conf: the lab writes slurm.conf itself: change its keys under conf"},
	{"files:\n  ../passwd: size.go", "not a clean path"},
	{"files:\n  /proc/x: size.go", "is in /proc"},
	{"files:\n  a: size.go\n  /etc/slurm/a: size.go", "are the same file"},
	{"files:\n  a: size.go\n  a/b: size.go", `3: files.a/b: "a/b" lies under "a"`},
	{"conf:\n  slurm:\n    A: \"1\\nB=2\"", `3: conf.slurm.A: "1\nB=2" holds a newline`},
	{"conf:\n  slurm:\n    A:\n    - ok\n    - x\\", `5: conf.slurm.A[1]: "x\\" ends in a backslash`},
	{`conf: {cgroup: {A: "\0"}}`, "holds a NUL"},
	{`conf: {slurm: {"A=1\nB": 2}}`, "is not a valid key"},
	{"conf:\n  slurm:\n    Key: 1\n    key+: 2", "4: conf.slurm.key+: Key and key+ are the same key"},
	{"conf: {slurm: {A+: null}}", "needs a value to add"},
	{"conf:\n  gres:\n    Name: gpu Count=2", `3: conf.gres.Name: the gres.conf line "Name=gpu Count=2" has no File=`},
	{"nodes:\n- gres:\n  - AutoDetect=off\n  - Name=gpu", "4: nodes[0].gres[1]: the gres.conf line"},
	{"nodes:\n- gres:\n  - 'name=GPU # File=/dev/tty0'", "3: nodes[0].gres[0]: the gres.conf line"},
	{"nodes:\n- memory: 4X", `2: nodes[0].memory: "4X" is not a size`},
	{"nodes:\n- memory: 0", "2: nodes[0].memory: a node needs"},
	{"nodes:\n- cpus: 0", "2: nodes[0].cpus: a node needs"},
	{"nodes:\n- cpus: 2.5", `"2.5" is not a whole number`},
	{"nodes:\n- cpus: 99999999999999999999", "is too large"},
	{"nodes:\n- idle: soon", "is not a time"},
	{"nodes:\n- idle: 0", "the shortest time is 1s"},
	{"nodes:\n- idle: 1500ms", "not a whole number of seconds"},
	{"nodes:\n- name: a\n  count: 0", "3: nodes[0].count: the group would have no nodes"},
	{"nodes:\n- count: -1", "2: nodes[0].count: -1 is negative"},
	{"nodes:\n- count: 3\n  max: 2", "3: nodes[0].max: 2 is less than the count"},
	{"nodes:\n- count: 257", "run 257 containers of nodes, and a lab can run 256"},
	{"nodes:\n- count: 256\n- name: b", "3: nodes[1]: the groups so far run 257 containers"},
	{"nodes:\n- max: 10000\n- {name: b, max: 1}", "3: nodes[1].max: the groups so far declare 10001"},
	{"nodes:\n- names: n[1-20000]", "20000 is more than the 10000"},
	{"nodes:\n- names: n[1-4", "2: nodes[0].names: host list"},
	{"nodes:\n- names: n[1-4]\n  count: 1", "set max to 4"},
	{"nodes:\n- names: n[1-4]\n  max: 5", "4 names, but the group has 5"},
	{"nodes:\n- names: a,Login", `the node name "Login" is reserved`},
	{"nodes:\n- name: 12", "would be taken for an address"},
	{"nodes:\n- name: my node", "not a valid group name"},
	{"nodes:\n- name: a\n- name: a", `3: nodes[1].name: two groups are called "a"`},
	{"nodes:\n- {name: a, count: 11}\n- name: a1", `3: nodes[1].name: the node a11 is already in the group "a"`},
	{"nodes:\n- gpus: {a: 65}", "2: nodes[0].gpus: a GPU count is from 1 to 64"},
	{"nodes:\n- features: ['a,b']", "not a valid feature"},
	{"nodes:\n- type: a\"b", "not a valid feature"},
	{"nodes:\n- conf: {nodeaddr: x}", "2: nodes[0].conf.nodeaddr: the lab sets nodeaddr itself"},
	{"nodes:\n- conf: {Comment: 'a\" Port=1'}", "holds a double quote"},
	{"nodes:\n- pre_start: touch /x", "as a list"},
	{"nodes:\n- data: {../x: y}", "not a valid file name"},
	{"nodes:\n- read_only: [/exported]", "not at or under /export"},
	{"nodes:\n- {read_only: /export/a, read_write: /export/a}", "also listed as read-only"},
	{"partitions:\n- name: a\n- name: a", `3: partitions[1].name: the partition "a" is declared twice`},
	{"partitions:\n- groups: [node]", `2: partitions[0]: "" is not a valid partition name`},
	{"partitions:\n- {name: a, groups: [gpu]}", `2: partitions[0].groups[0]: no node group is called "gpu": the groups are node`},
	{"partitions:\n- {name: a, conf: {Default: yes}}\n- {name: b, conf: {Default: YES}}", "3: partitions[1].conf:"},
}

func TestLoadConfigRefusesBadInput(t *testing.T) {
	for _, test := range badYAML {
		_, err := decodeConfig([]byte(test.text), "lab.yaml")
		want := test.want
		if strings.Index(want, ": ") == 1 {
			want = "lab.yaml:" + want
		}
		assert.ErrorContains(t, err, want, test.text)
	}
}

func TestLoadConfigRefusesCostlyShapes(t *testing.T) {
	bomb, manyKeys := "a0: &a0 []\n", ""
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for i := range 2001 {
		manyKeys += fmt.Sprintf("k%d: v\n", i)
	}
	for text, want := range map[string]string{
		bomb: "lab.yaml:8: with its aliases expanded the file is larger than 1 MiB", manyKeys: "more than 2000 keys",
		strings.Repeat("[", 5000): "nested more than", strings.Repeat("- ", 5000): "nested more than",
		strings.Repeat("k", 5000) + ": [a]": "a key is longer", strings.Repeat("? a\n", 2001): "more than 2000 keys",
		strings.Repeat("-\n", 10_002): "values are empty", strings.Repeat("- a:\n", 10_002): "values are empty",
		strings.Repeat("- {a}\n", 10_002): "values are empty",
	} {
		_, err := decodeConfig([]byte(text), "lab.yaml")
		assert.ErrorContains(t, err, want)
	}
}

func FuzzLoadConfig(f *testing.F) {
	f.Add(sampleYAML)
	for _, test := range badYAML {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		config, err := decodeConfig([]byte(text), "lab.yaml")
		if err != nil {
			require.Regexp(t, `^lab\.yaml:[1-9][0-9]*: `, err.Error())
			return
		}
		once, err := config.Resolve()
		require.NoError(t, err)
		twice, err := once.Resolve()
		require.NoError(t, err)
		require.Equal(t, once, twice)
	})
}
