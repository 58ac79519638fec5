package site

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// The record must give the nodes, partitions and topology that --full does.
func TestTheWholeOfAnImportIsTheFullSite(t *testing.T) {
	conf := "TopologyPlugin=topology/block\nGresTypes=gpu,shard\nNodeName=n[01-64] CPUs=8\nNodeName=spare.example\nNodeName=g[1-9] Gres=gpu:2,shard:4\n"
	for i := range 40 {
		conf += fmt.Sprintf("NodeName=odd%d RealMemory=%d\n", i, 1000+i)
	}
	site := files{
		"slurm.conf":    conf + "PartitionName=p Nodes=n[01-64],g[1-9] MinNodes=32 Default=YES\nPartitionName=odd Nodes=odd[0-39]\n",
		"gres.conf":     "NodeName=g9 Name=gpu File=/dev/a[0-1] Flags=amd_gpu_env\n",
		"topology.conf": "BlockName=a Nodes=n[01-16]\nBlockName=b Nodes=n[17-32]\nBlockName=c Nodes=n[33-48]\nBlockSizes=16\n",
	}
	part, report := site.imported(t, "26.05")
	assert.Less(t, len(hostsOf(t, part, "p"))+len(hostsOf(t, part, "odd")), 16)
	assert.Contains(t, report, "changed MinNodes=32 to 4")
	assert.NotContains(t, string(part.Files["topology.conf"].Content), "BlockSizes")
	whole, err := part.Whole()
	require.NoError(t, err)
	full, _ := site.importedWith(t, Options{Slurm: "26.05", Full: true})

	assert.Equal(t, site["topology.conf"], string(whole.Files["topology.conf"].Content))
	assert.Equal(t, nodesOf(t, full), nodesOf(t, whole))
	require.Len(t, whole.Partitions, 3)
	for i, p := range full.Partitions {
		assert.Equal(t, p.Conf, whole.Partitions[i].Conf)
		assert.ElementsMatch(t, hostsOf(t, full, p.Name), hostsOf(t, whole, p.Name))
	}
}

func TestRecordsEveryUserWithTheirGroups(t *testing.T) {
	site := files{"slurm.conf": "NodeName=n\nPartitionName=p Nodes=n AllowGroups=hpc\n", "dump": "Cluster - 'c'\n", "group": "hpc:x:9:u0,u29,stranger\n"}
	for i := range 30 {
		site["dump"] += fmt.Sprintf("User - 'u%d'\n", i)
	}
	part, _ := site.imported(t, "26.05")
	assert.Len(t, part.Users, maxLabUsers)
	whole, err := part.Whole()
	require.NoError(t, err)
	assert.Len(t, whole.Users, 30)
	assert.Equal(t, map[string][]string{"hpc": {"u0", "u29"}}, whole.UnixGroups)
}

func TestASiteThatCannotBeRecordedSaysSo(t *testing.T) {
	var unlike strings.Builder
	for i := range 1200 {
		fmt.Fprintf(&unlike, "NodeName=n%d RealMemory=%d Features=%s\n", i, 1000+i, strings.Repeat("f", 1000))
	}
	for _, nodes := range []string{"NodeName=n[1-10001]\n", unlike.String()} {
		part, report := files{"slurm.conf": nodes + "PartitionName=p Nodes=ALL MinNodes=9\n"}.imported(t, "26.05")
		assert.Contains(t, report, "the whole site is more than a lab.yaml can hold")
		assert.Equal(t, []string{fmt.Sprint(len(hostsOf(t, part, "p")))}, part.Partitions[0].Conf["MinNodes"])
		_, err := part.Whole()
		assert.ErrorContains(t, err, "could not record the whole site")
	}
}

// Sites that differ only in what no lab can have must not compare as equal, and a tidied copy must.
func TestRecordsWhatItLeavesOut(t *testing.T) {
	const nodes = "NodeName=n[1-4] Gres=gpu:1 State=DRAIN NodeAddr=a[1-4]\nPartitionName=p Nodes=ALL AllocNodes=head\nDownNodes=n3 Reason=fan\n"
	const global = "JobSubmitPlugins=ours,lua\nSuspendTime=60\nProlog=/a\nProlog=/b\nAccountingStoragePass=s3cret\nSwitchType=switch/none\n"
	site := files{
		"slurm.conf": nodes + global, "cgroup.conf": "ConstrainCores=yes", "gres.conf": "Name=gpu File=/dev/a Cores=0",
		"job_submit.lua": "io.open('/etc/slurm/banned')", "banned": "ann", "plugstack.conf": "required a.so", "README": "",
	}
	record := func() string {
		config, _ := site.imported(t, "26.05")
		return string(config.WholeFiles["left-out.txt"].Content)
	}
	first := record()
	assert.Regexp(t, "^"+regexp.QuoteMeta(`cgroup.conf.ConstrainCores=yes
files.banned,plugstack.conf=digest `)+`\w{8}`+regexp.QuoteMeta(`
nodes.n3.State=down
nodes.n[1-4].State=drain
nodes.n[1-4].gres.conf.cores=/dev/a:0
partitions.p.AllocNodes=head
slurm.conf.JobSubmitPlugins=ours
slurm.conf.Prolog=/a,/b
slurm.conf.SuspendTime=60
`)+"$", first)

	site["slurm.conf"] = "suspendtime=1\n" + strings.ToLower(global) + strings.Replace(nodes, "n[1-4]", "DEFAULT", 1) + "NodeName=n[3-4]\nNodeName=n[1-2]"
	site["plugstack.conf"], site["README"] = "# ours\nrequired  a.so\n", "tidied"
	assert.Equal(t, first, record())
	site["banned"] = "ben"
	assert.NotEqual(t, first, record())
}

func TestAnEditOfGresConfOrOfANamedFileIsAChange(t *testing.T) {
	site := files{
		"slurm.conf": "GresTypes=gpu,shard\nNodeName=g[1-2] Gres=gpu:a100:2,shard:4\nNodeName=h Gres=gpu:2\nPartitionName=p Nodes=ALL\n",
		"gres.conf": "NodeName=g[1-2] Name=gpu Type=a100 File=/dev/a[0-1]\nName=shard Count=4\n" +
			"NodeName=h Name=gpu Type=t4 File=/dev/a0 Cores=0 Flags=explicit\nNodeName=h Name=gpu Type=t4 File=/dev/a1 Cores=1 Flags=explicit\n",
		"oci.conf": "Include /etc/slurm/oci/*.conf", "oci/run.conf": "RunTimeRun=/opt/start.sh # ours", "bin/start.sh": "runc run",
		"scrun.lua": "return 1", "resources.yaml": "- resource: power",
	}
	edited := func(name, from, to string) lab.Config {
		require.Contains(t, site[name], from)
		other := maps.Clone(site)
		other[name] = strings.NewReplacer(from, to, to, from).Replace(site[name])
		config, _ := other.imported(t, "26.05")
		return config
	}
	first, _ := site.imported(t, "26.05")
	assert.NotContains(t, string(first.WholeFiles["left-out.txt"].Content), "count", "the two files agree")
	assert.Equal(t, first, edited("oci/run.conf", "ours", "mine"))
	for _, edit := range [][3]string{
		{"gres.conf", "a[0-1]", "a[0-2]"}, {"gres.conf", "a100", "h100"}, {"gres.conf", "Count=4", "Count=2"}, {"gres.conf", "g[1-2]", "g[1]"},
		{"gres.conf", "Cores=0", "Cores=1"}, {"gres.conf", "Cores=1 Flags=explicit", "Cores=1 Flags=amd_gpu_env"},
		{"oci/run.conf", "RunTimeRun", "RunTimeStart"}, {"bin/start.sh", "runc", "crun"}, {"scrun.lua", "1", "2"}, {"resources.yaml", "power", "heat"},
	} {
		assert.NotEqual(t, first, edited(edit[0], edit[1], edit[2]), "%v", edit)
	}
	delete(site, "gres.conf")
	last, _ := site.imported(t, "26.05")
	assert.Contains(t, string(last.WholeFiles["left-out.txt"].Content), "gres.conf=missing")
}

// nodesOf describes each node.
func nodesOf(t *testing.T, config lab.Config) map[string]string {
	nodes := map[string]string{}
	for _, g := range config.Nodes {
		names, err := slurm.ExpandHostList(g.Names)
		require.NoError(t, err)
		for _, name := range names {
			nodes[name] = fmt.Sprint(g.CPUs, g.Memory, g.GPUs, g.Gres, g.Conf)
		}
	}
	return nodes
}
