package site

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

type files map[string]string

const oneNode = "NodeName=n1\nPartitionName=p Nodes=ALL Default=YES\n"

func (f files) write(t testing.TB) string {
	dir := t.TempDir()
	for name, text := range f {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// imported returns the lab as LoadConfig reads it back, and the report.
func (f files) imported(t testing.TB, version string) (lab.Config, string) {
	return f.importedWith(t, Options{Slurm: version})
}

func (f files) importedWith(t testing.TB, options Options) (lab.Config, string) {
	result, err := Import(f.write(t), options)
	require.NoError(t, err)
	out := t.TempDir()
	require.NoError(t, result.Write(out))
	config, err := lab.LoadConfig(filepath.Join(out, "lab.yaml"))
	require.NoError(t, err)
	return config, result.Report()
}

func hostsOf(t require.TestingT, config lab.Config, partition string) []string {
	var hosts []string
	for _, p := range config.Partitions {
		for _, g := range config.Nodes {
			if p.Name == partition && strings.Contains(" "+strings.Join(p.Groups, " ")+" ", " "+g.Name+" ") {
				names, err := slurm.ExpandHostList(g.Names)
				require.NoError(t, err)
				hosts = append(hosts, names...)
			}
		}
	}
	return hosts
}

func TestReadsWhatSitesWrite(t *testing.T) {
	config, report := files{
		"slurm.conf": "\ufeffclustername = Tux # ours\r\nINCLUDE /etc/slurm/%c.d/*.conf\r\nMaxJobCount=1\r\nmaxjobcount=010\r\n" +
			"NodeSet=fast Feature=ib Nodes=big\r\nPartitionName=DEFAULT MaxTime=1:00:00 AllocNodes=head[1-2]\r\n" +
			"PartitionName=a Nodes=fast \\  \r\n  TRESBillingWeights=\"CPU=1.0, Mem=2G\" \\ # why\r\n  Default=yes\r\n" +
			"PartitionName=b Nodes=big,gone maxtime=5 Alternate=x\\#y\r\nPartitionName=none Nodes=\"\"\r\n",
		"tux.d/10.conf": "NodeName=DEFAULT Procs=8 RealMemory=2k Feature=ib\nInclude racks.inc\n",
		"tux.d/20.conf": "NodeName=big CPUs=64 Features=fat Gres=gpu:a100:4(S:0-1),bandwidth:no_consume:4G\nNodeName=spare Features=\"\"",
		"racks.inc":     "NodeName=r[01-04]n[001-128] NodeAddr=10.0.[1-4].[1-128]\n",
	}.imported(t, "24.11")

	assert.True(t, config.Isolated)
	assert.Equal(t, []lab.NodeGroup{
		{Name: "r01n", Names: "r01n[001-002]", Omitted: "r01n[003-128],r02n[001-128],r03n[001-128],r04n[001-128]", CPUs: 8, Memory: 2 * lab.GiB, Conf: lab.Settings{"Features": {"ib"}}},
		{
			Name: "big", Names: "big", CPUs: 64, Memory: 2 * lab.GiB,
			GPUs: lab.GPUs{"a100": 4}, Conf: lab.Settings{"Features": {"fat"}, "Gres+": {"bandwidth:no_consume:4G"}},
		},
		{Name: "spare", Omitted: "spare", CPUs: 8, Memory: 2 * lab.GiB, Conf: lab.Settings{"Features": nil}},
	}, config.Nodes)
	assert.Equal(t, []lab.PartitionConfig{
		{Name: "a", Groups: []string{"r01n", "big"}, Conf: lab.Settings{
			"MaxTime": {"1:00:00"}, "AllocNodes": {"login"}, "TRESBillingWeights": {"CPU=1.0, Mem=2G"}, "Default": {"YES"},
		}},
		{Name: "b", Groups: []string{"big"}, Conf: lab.Settings{"MaxTime": {"5"}, "AllocNodes": {"login"}, "Alternate": {"x#y"}}},
		{Name: "none", Conf: lab.Settings{"MaxTime": {"1:00:00"}, "AllocNodes": {"login"}}},
		{Name: "slurmlab-unused", Groups: []string{"spare"}, Conf: lab.Settings{"Hidden": {"YES"}, "State": {"INACTIVE"}}},
	}, config.Partitions)
	assert.Equal(t, lab.Settings{
		"ClusterName": {"Tux"}, "MaxJobCount": {"010"},
		"DefMemPerCPU": nil, "ReturnToService": nil, "SelectTypeParameters": nil,
	}, config.Conf.Slurm)
	for _, want := range []string{
		"slurm.conf:3: removed MaxJobCount=1: Slurm uses the later value, at slurm.conf:4", "slurm.conf:10: left out gone",
		"racks.inc:1: removed NodeAddr=", "racks.inc:1: kept r01n[001-002] of the 512 nodes", "tux.d/20.conf:2: left out spare",
	} {
		assert.Contains(t, report, want)
	}
}

func TestAPartitionOverridesEitherFormOfADefault(t *testing.T) {
	config, _ := files{"slurm.conf": "NodeName=n\nPartitionName=DEFAULT DefMemPerNode=9\nPartitionName=p Nodes=n DefMemPerCPU=1"}.imported(t, "testing")
	assert.Equal(t, lab.Settings{"DefMemPerCPU": {"1"}, "Default": {"NO"}}, config.Partitions[0].Conf)
}

func TestRemovesWhatTheChosenSlurmLacks(t *testing.T) {
	site := files{"slurm.conf": oneNode + "GetEnvTimeout=2\nPrologTimeout=9\nCacheGroups=0\nSelectType=select/cons_res\nJobSubmitPlugins=ours,throttle"}
	for version, keptAndLost := range map[string][2]string{"22.05": {"GetEnvTimeout", "PrologTimeout"}, "26.05": {"PrologTimeout", "GetEnvTimeout"}} {
		config, report := site.imported(t, version)
		assert.Contains(t, config.Conf.Slurm, keptAndLost[0])
		assert.NotContains(t, config.Conf.Slurm, keptAndLost[1])
		assert.Regexp(t, "removed "+keptAndLost[1]+"=.: Slurm "+version+" has no such option", report)
		assert.Contains(t, report, "removed CacheGroups=0")
		assert.Equal(t, []string{"select/cons_tres"}, config.Conf.Slurm["SelectType"])
		assert.Equal(t, []string{"throttle"}, config.Conf.Slurm["JobSubmitPlugins"])
	}
}

func TestCopiesScriptsAndNoSecret(t *testing.T) {
	site := files{
		"slurm.conf": oneNode + "Prolog=/opt/site/prolog.d/*\nEpilog=/usr/sbin/gone\nJobSubmitPlugins=lua\nAccountingStoragePass=s3cret\n" +
			"JobCompLoc=https://me:s3cret@db/x\nOldPass=s3cret\n",
		"prolog.d/10": "#!/bin/sh\r\nDB_PASS=s3cret\r\nmysql -u x -ps3cret\r\ncurl -H 'Authorization: Bearer s3cret99' $URL\r\n" +
			"export SLURM_JWT=eyJhbGci.eyJzdW4i.s3cret\r\nTOKEN=$(cat /etc/slurm/dbinfo /etc/slurm/munge.key)\r\n",
		"job_submit.lua": "require('site.limits')\nlocal api_token = \"s3cret\"\nif token == \"gpu\" then pass=true end\n",
		"limits.lua":     "return {}", "unused.sh": "#!/bin/sh", "dbinfo": "s3cret", "munge.key": "s3cret", "slurmdbd.conf": "StoragePass=s3cret",
	}
	result, err := Import(site.write(t), Options{Slurm: "testing"})
	require.NoError(t, err)
	out := t.TempDir()
	require.NoError(t, result.Write(out))
	require.NoError(t, fs.WalkDir(os.DirFS(out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, readErr := os.ReadFile(filepath.Join(out, name))
			assert.NotContains(t, string(text), "s3cret", name)
			return readErr
		}
		return err
	}))

	assert.Len(t, result.Config.Files, 4)
	assert.Equal(t, []string{"/etc/slurm/prolog.d/*"}, result.Config.Conf.Slurm["Prolog"])
	assert.True(t, result.Config.Files["prolog.d/10"].Executable)
	assert.Contains(t, string(result.Config.Files["prolog.d/10"].Content), "\nTOKEN=$(cat /etc/slurm/dbinfo /etc/slurm/munge.key)\n")
	assert.Contains(t, string(result.Config.Files["job_submit.lua"].Content), `if token == "gpu" then pass=true end`)
	for _, want := range []string{"unused.sh: not copied", "dbinfo: not copied", "munge.key: not copied", "slurmdbd.conf: not copied", "removed Epilog=", "prolog.d/10:2: replaced"} {
		assert.Contains(t, result.Report(), want)
	}
	require.NoError(t, result.Write(out))
	require.NoError(t, os.WriteFile(out+"/lab.yaml", []byte("edited"), 0o644))
	assert.ErrorContains(t, result.Write(out), "lab.yaml is in the way")
}

func TestShrinksTopology(t *testing.T) {
	const conf = "TopologyPlugin=topology/tree\nNodeName=n[01-30]\nPartitionName=p Nodes=ALL\n"
	const want = "SwitchName=s1 Nodes=n[01-02]\nSwitchName=s2 Nodes=n[11-12]\nSwitchName=top Switches=s[1-2]\n"
	for name, text := range map[string]string{
		"topology.conf": "SwitchName=s1 Nodes=n[01-10]\nSwitchName=s2 Nodes=n[11-20]\nSwitchName=s3 Nodes=n[21-30]\nSwitchName=top Switches=s[1-3]",
		"topology.yaml": "- {topology: a, flat: true}\n- topology: b\n  cluster_default: true\n  tree:\n    switches:\n" +
			"    - {switch: s1, nodes: 'n[01-10]'}\n    - {switch: s2, nodes: 'n[11-20]'}\n    - {switch: s3, nodes: 'n[21-30]'}\n    - {switch: top, children: 's[1-3]'}",
	} {
		config, _ := files{"slurm.conf": conf, name: text}.imported(t, "testing")
		assert.Equal(t, want, string(config.Files["topology.conf"].Content), name)
		assert.Equal(t, []string{"n01", "n02", "n11", "n12"}, hostsOf(t, config, "p"))
	}
}

func TestImportsAccounts(t *testing.T) {
	dump := "# dump\nCluster - 'tux':QOS='normal'\nParent - 'root'\nUser - 'root'\nAccount - 'a':GrpTRES=gres/gpu=2\nAccount - 'b'\nParent - 'a'\n"
	for i := range 30 {
		dump += fmt.Sprintf("User - 'u%d':QOS='+long'\n", i)
	}
	conf := "AccountingStorageType=accounting_storage/slurmdbd\nNodeName=n1\nPartitionName=p Nodes=n1 QOS=part\n"
	config, report := files{"slurm.conf": conf, "any.name": dump + "Parent - 'b'\nUser - 'last'\nUser - 'slurm'"}.imported(t, "testing")
	assert.True(t, strings.HasPrefix(config.Accounts, "QOS - 'part'\nQOS - 'long'\nCluster - 'tux'"), config.Accounts)
	assert.Equal(t, []string{"u0", "last", "u1"}, config.Users[:3])
	assert.Equal(t, []string{"gres/gpu"}, config.Conf.Slurm["AccountingStorageTRES"])
	assert.Contains(t, report, "gave a login to 20 of the 31 users")
	assert.Contains(t, report, "gave no login to slurm")

	config, _ = files{"slurm.conf": conf}.imported(t, "testing")
	assert.Contains(t, config.Accounts, "QOS='normal,part'")
}

func TestRenamesAndTopsUpNodes(t *testing.T) {
	config, report := files{"slurm.conf": "NodeName=localhost,a.example\nNodeName=n[1-99] CPUs=2\nPartitionName=odd Nodes=localhost,a.example\n" +
		"PartitionName=wide Nodes=n[1-9] MinNodes=3\nPartitionName=huge Nodes=n[10-99] MinNodes=50"}.imported(t, "testing")
	assert.Equal(t, []string{"node-localhost", "a"}, hostsOf(t, config, "odd"))
	assert.Equal(t, []string{"n1", "n2", "n3"}, hostsOf(t, config, "wide"))
	assert.Contains(t, report, "changed MinNodes=50 to 2")
}

func TestRefusesBadSites(t *testing.T) {
	doubling := files{"slurm.conf": "Include 0", "20": ""}
	for i := range 20 {
		doubling[fmt.Sprint(i)] = strings.Repeat(fmt.Sprintf("Include %d\n", i+1), 2)
	}
	for want, site := range map[string]files{
		"a:2: Include slurm.conf: the files include each other in a loop": {"slurm.conf": "Include a", "a": "\nInclude slurm.conf"},
		"slurm.conf:1: Include ../x: the file is outside the folder":      {"slurm.conf": "Include ../x"},
		"Include /etc/slurm/../x: the file is outside the folder":         {"slurm.conf": "Include /etc/slurm/../x"},
		"slurm.conf:1: Include a: cannot read a":                          {"slurm.conf": "Include a"},
		"more than 64 MiB or 20000 files":                                 doubling,
		"more than a million names":                                       {"slurm.conf": "NodeName=n[1-9999]x[1-9999]"},
		"slurm.conf:3: the node n1 is already declared at slurm.conf:1":   {"slurm.conf": oneNode + "NodeName=n[1-2]"},
		"slurm.conf:1: RealMemory must be a whole number":                 {"slurm.conf": "NodeName=a RealMemory=4G"},
		"slurm.conf:3: expected Key=Value":                                {"slurm.conf": oneNode + "{% if x %}"},
		"slurm.conf:1: the line holds 'Ａ'":                                {"slurm.conf": "EnforcePartLimits=ＡLL"},
		"declares no node":                                                {"slurm.conf": ""},
		"has no slurm.conf":                                               {},
		"several sacctmgr dumps":                                          {"slurm.conf": oneNode, "a": "Cluster - 'a'", "b": "Cluster - 'b'"},
	} {
		_, err := Import(site.write(t), Options{Slurm: "testing"})
		assert.ErrorContains(t, err, want)
	}

	dir := files{"slurm.conf": "Include link"}.write(t)
	require.NoError(t, os.Symlink(filepath.Join(files{"x": oneNode}.write(t), "x"), filepath.Join(dir, "link")))
	_, err := Import(dir, Options{Slurm: "testing"})
	assert.ErrorContains(t, err, "link is a link to a file outside the folder")
}

func TestEveryPartitionKeepsSomeOfItsOwnNodes(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var conf strings.Builder
		racks := rapid.IntRange(1, 60).Draw(t, "racks")
		for rack := range racks {
			fmt.Fprintf(&conf, "NodeName=r%dn[1-5] Weight=%d CPUs=%d\n", rack, rack, rapid.IntRange(1, 40).Draw(t, "cpus"))
		}
		firsts := rapid.SliceOfN(rapid.IntRange(0, racks-1), 1, 30).Draw(t, "partitions")
		for i, first := range firsts {
			fmt.Fprintf(&conf, "PartitionName=p%d Nodes=r[%d-%d]n[1-5]\n", i, first, racks-1)
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, "slurm.conf"), []byte(conf.String()), 0o644))
		result, err := Import(dir, Options{Slurm: "testing"})
		require.NoError(t, err)
		require.LessOrEqual(t, result.LabNodes, 32)
		for i, first := range firsts {
			own, err := slurm.ExpandHostList(fmt.Sprintf("r[%d-%d]n[1-5]", first, racks-1))
			require.NoError(t, err)
			hosts := hostsOf(t, result.Config, fmt.Sprint("p", i))
			require.NotEmpty(t, hosts)
			require.Subset(t, own, hosts)
		}
	})
}

// FuzzImport checks that whatever is accepted makes a lab.yaml that loads with the same settings.
func FuzzImport(f *testing.F) {
	f.Add(oneNode + "Licenses=\"a:1, b\" # c\nSchedulerParameters=a,\\\nb\nInclude *.x\nProlog=/etc/slurm/*")
	f.Add("NodeName=DEFAULT Sockets=2\nNodeName=a[1-3] Gres=gpu:t4:2,mps:9 Feature=x\nNodeSet=s Feature=x\nPartitionName=p Nodes=s MinNodes=3 QOS=q")
	f.Fuzz(func(t *testing.T, text string) {
		result, err := Import(files{"slurm.conf": text}.write(t), Options{Slurm: "testing"})
		if err != nil {
			require.ErrorContains(t, err, "slurm.conf")
			return
		}
		out := t.TempDir()
		require.NoError(t, result.Write(out))
		config, err := lab.LoadConfig(filepath.Join(out, "lab.yaml"))
		require.NoError(t, err)
		require.Equal(t, result.Config.Conf.Slurm, config.Conf.Slurm)
	})
}

// BenchmarkImport reads a site with a line for each node, 20 partitions and a switch for each 40 nodes.
func BenchmarkImport(b *testing.B) {
	for _, nodes := range []int{2000, 20_000} {
		var conf, switches strings.Builder
		conf.WriteString("TopologyPlugin=topology/tree\n")
		for i := range nodes {
			fmt.Fprintf(&conf, "NodeName=n%05d NodeAddr=10.0.%d.%d CPUs=64 RealMemory=%d Features=ib,gen%d\n", i, i/250, i%250, 256000<<(i%2), i*3/nodes)
			if i%40 == 0 {
				fmt.Fprintf(&switches, "SwitchName=s%d Nodes=n[%05d-%05d]\n", i/40, i, i+39)
			}
		}
		for i := range 20 {
			fmt.Fprintf(&conf, "PartitionName=p%d Nodes=n[%05d-%05d]\n", i, i%2*nodes/2, nodes-1)
		}
		dir := files{"slurm.conf": conf.String(), "topology.conf": switches.String()}.write(b)
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			for b.Loop() {
				result, err := Import(dir, Options{Slurm: "testing"})
				require.NoError(b, err)
				require.NoError(b, result.Write(b.TempDir()))
			}
		})
	}
}
