package site

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

const withDatabase = "AccountingStorageType=accounting_storage/slurmdbd\n"

func TestCountsCPUsAsSlurmDoes(t *testing.T) {
	for text, want := range map[string]int{
		"NodeName=n CPUs=32 Procs=16":                                   32,
		"NodeName=DEFAULT CPUs=6\nNodeName=n Procs=2":                   6,
		"NodeName=n Sockets=6 Boards=2 SocketsPerBoard=2":               4,
		"NodeName=n CPUs=10 CoresPerSocket=4":                           4,
		"NodeName=n CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2": 8,
	} {
		config, _ := files{"slurm.conf": text}.imported(t, "testing")
		assert.Equal(t, want, config.Nodes[0].CPUs, text)
	}
}

func TestMakesOrReportsWhatThePolicyNames(t *testing.T) {
	const conf = "JobSubmitPlugins=lua\nNodeName=n\nPartitionName=p Nodes=n AllowAccounts=Ops,chem DenyAccounts=guest QOS=part\n"
	const script = `if job.account == "vip" then job.qos = "fast" end`

	config, _ := files{"slurm.conf": withDatabase + conf, "job_submit.lua": script}.imported(t, "testing")
	for _, want := range []string{"Account - 'ops'", "Account - 'guest'", "Account - 'vip'", "QOS - 'fast'", "QOS - 'part'"} {
		assert.Contains(t, config.Accounts, want)
	}

	config, report := files{
		"slurm.conf": conf, "job_submit.lua": script, "dump": "QOS - 'part'\nCluster - 'c'\nParent - 'root'\nAccount - 'chem'",
	}.imported(t, "testing")
	assert.Contains(t, config.Accounts, "Account - 'chem'\nParent - 'root'\nAccount - 'ops'\nAccount - 'guest'\n")
	assert.Contains(t, report, "job_submit.lua:1: names the account vip, which the lab lacks")
	assert.Contains(t, report, "job_submit.lua:1: names the QOS fast, which the lab lacks")

	config, report = files{"slurm.conf": conf + "AccountingStorageTRES=gres/gpu", "job_submit.lua": script}.imported(t, "testing")
	assert.NotContains(t, config.Partitions[0].Conf, "QOS")
	assert.NotContains(t, config.Conf.Slurm, "AccountingStorageTRES")
	assert.Contains(t, report, "slurm.conf:3: names the account ops, which the lab lacks")
}

func TestLeavesAccountingAsTheSiteHasIt(t *testing.T) {
	config, _ := files{"slurm.conf": withDatabase + "GresTypes=gpu\nNodeName=n Gres=gpu:1"}.imported(t, "testing")
	assert.Subset(t, config.Conf.Slurm, lab.Settings{"AccountingStorageEnforce": nil, "AccountingStorageTRES": nil})

	config, _ = files{"slurm.conf": "NodeName=n\nPartitionName=p Nodes=n AllowAccounts=ops"}.imported(t, "testing")
	assert.Subset(t, config.Conf.Slurm, lab.Settings{"AccountingStorageEnforce": nil}, "with no database, the site enforces no list of accounts")
}

func TestPutsFilesWhereScriptsLookForThem(t *testing.T) {
	config, report := files{
		"slurm.conf":     oneNode + "JobSubmitPlugins=lua\nProlog=/etc/slurm/prolog",
		"job_submit.lua": "package.path = '/opt/p/?.lua'\nrequire 'bypass'\nrequire 'gone'\nrequire 'posix.unistd'\nrequire 'math'",
		"lua/bypass.lua": "dofile('/srv/more.lua')", "more.lua": "",
		"prolog":    "#!/bin/bash\nrun-parts /opt/hooks\n/opt/slurm/bin/squeue >/dev/null\n/usr/bin/ipmitool\n. /home/admin/lib.sh",
		"hooks/one": "#!/bin/sh", "lib.sh": "",
	}.imported(t, "testing")
	assert.ElementsMatch(t, []string{
		"job_submit.lua", "lua/bypass.lua", "/opt/p/bypass.lua", "more.lua", "/srv/more.lua",
		"prolog", "hooks/one", "/opt/hooks/one", "/opt/slurm/bin/squeue", "lib.sh",
	}, slices.Collect(maps.Keys(config.Files)))
	assert.True(t, config.Files["/opt/hooks/one"].Executable)
	assert.Equal(t, []string{"lua-posix"}, config.Packages)
	for _, want := range []string{"job_submit.lua:3: needs the Lua module gone", "prolog:4: names /usr/bin/ipmitool", "prolog:5: names /home/admin/lib.sh"} {
		assert.Contains(t, report, want)
	}
	assert.NotRegexp(t, "names /(bin/bash|dev/null|opt)|module math", report)
}

func TestKeepsSecretsOnRequest(t *testing.T) {
	const script = "#!/bin/sh\nDB_PASS=s3cret\ncat /etc/slurm/limits.conf /etc/slurm/munge.key\n"
	site := files{"slurm.conf": oneNode + "Prolog=/etc/slurm/p", "p": script, "limits.conf": "a", "munge.key": "k"}
	result, err := Import(site.write(t), Options{Slurm: "testing", KeepSecrets: true})
	require.NoError(t, err)
	assert.Equal(t, map[string]lab.File{"p": {Content: []byte(script), Executable: true}, "limits.conf": {Content: []byte("a")}}, result.Config.Files)
}

func TestFindsAnIncludeByTheEndOfItsPath(t *testing.T) {
	config, _ := files{"slurm.conf": "Include /opt/s/etc/q/a.conf", "q/a.conf": oneNode, "a.conf": "bad"}.imported(t, "testing")
	assert.Equal(t, []string{"n1"}, hostsOf(t, config, "p"))

	_, err := Import(files{"slurm.conf": oneNode + "Include /a/x\nInclude /b/x", "x": ""}.write(t), Options{Slurm: "testing"})
	assert.ErrorContains(t, err, "slurm.conf:4: Include /b/x: the folder's x cannot stand for both this and /a/x")
}

func TestGivesDynamicPartitionsAStandIn(t *testing.T) {
	config, _ := files{"slurm.conf": "MaxNodeCount=9\nNodeName=dynamic1\nNodeSet=s Feature=f\nPartitionName=mixed Nodes=dynamic1,s\n" +
		"PartitionName=pool Nodes=s MinNodes=2\nPartitionName=empty Nodes=\"\""}.imported(t, "testing")
	assert.Equal(t, []string{"dynamic1", "dynamic2"}, hostsOf(t, config, "mixed"))
	assert.Equal(t, []string{"dynamic2"}, hostsOf(t, config, "pool"))
	assert.Equal(t, []string{"1"}, config.Partitions[1].Conf["MinNodes"])
	assert.Empty(t, hostsOf(t, config, "empty"))

	config, _ = files{"slurm.conf": "PartitionName=a Nodes=ALL\nPartitionName=b Nodes=ALL"}.imported(t, "testing")
	assert.Equal(t, []string{"dynamic1"}, hostsOf(t, config, "b"))
}

func TestSharesGPUs(t *testing.T) {
	config, report := files{
		"slurm.conf": "GresTypes=gpu,shard,mps\nNodeName=a Gres=gpu:t4:1,gpu:a100:1,shard:8\nNodeName=b Gres=mps:100\nNodeName=c Gres=gpu:2,shard:x:5",
		"gres.conf": "NodeName=a Name=gpu Type=t4 File=/dev/a Flags=amd_gpu_env\nNodeName=a Name=gpu Type=a100 File=/dev/b\n" +
			"NodeName=a Name=shard File=/dev/a Count=1\nNodeName=a Name=shard File=/dev/b Count=7",
	}.imported(t, "testing")
	assert.Equal(t, []string{
		"Name=gpu Type=a100 File=/dev/tty0 Flags=amd_gpu_env", "Name=gpu Type=t4 File=/dev/tty1 Flags=amd_gpu_env",
		"Name=shard File=/dev/tty0 Count=7", "Name=shard File=/dev/tty1 Count=1",
	}, config.Nodes[0].Gres)
	assert.Contains(t, report, "slurm.conf:3: removed mps from Gres")
	assert.Equal(t, []string{"Name=gpu File=/dev/tty[0-1]", "Name=shard File=/dev/tty0 Count=2", "Name=shard File=/dev/tty1 Count=3"}, config.Nodes[2].Gres)
}

func TestKeepsAutoDetectWhereItFindsTheFakeGPUs(t *testing.T) {
	site := files{
		"slurm.conf": "GresTypes=gpu,shard\nNodeName=a Gres=gpu:t4:1\nNodeName=b Gres=gpu:2,shard:2\nNodeName=c Gres=gpu:1g.5gb:2\nNodeName=d Gres=gpu:mi50:1\nNodeName=e",
		"gres.conf":  "AutoDetect=nvidia\nNodeName=b AutoDetect=nvml\nNodeName=d AutoDetect=rsmi",
	}
	shared := []string{"AutoDetect=nvml", "Name=gpu File=/dev/nvidia[0-1]", "Name=shard File=/dev/nvidia0 Count=1", "Name=shard File=/dev/nvidia1 Count=1"}
	for version, want := range map[string][][]string{"testing": {{"AutoDetect=nvidia"}, shared, nil, nil, nil}, "22.05": {nil, shared, nil, nil, nil}} {
		config, report := site.imported(t, version)
		assert.Equal(t, want, each(config.Nodes, func(g lab.NodeGroup) []string { return g.Gres }), version)
		assert.NotContains(t, report, "gres.conf:2", version)
		assert.Contains(t, report, "gres.conf:1: replaced AutoDetect=nvidia", version)
	}
}

func TestKeepsPrivateFolders(t *testing.T) {
	const want = "AutoBasePath=true\nNodeName=n1 BasePath=/nvme/%n Dirs=/tmp,/scratch\n"
	for _, site := range []files{
		{"slurm.conf": oneNode + "JobContainerType=job_container/tmpfs", "job_container.conf": "NodeName=n[1-9] BasePath=/nvme/%n Dirs=/tmp,/scratch\nNodeName=x BasePath=/x"},
		{"slurm.conf": oneNode + "NamespaceType=namespace/linux", "namespace.yaml": "node_confs:\n- nodes: ['n[1-9]']\n  options: {base_path: /nvme/%n, dirs: '/tmp,/scratch'}"},
	} {
		config, _ := site.imported(t, "24.11")
		assert.Equal(t, []string{"job_container/tmpfs"}, config.Conf.Slurm["JobContainerType"])
		assert.Equal(t, want, string(config.Files["job_container.conf"].Content))
		assert.Equal(t, []string{"mkdir", "-p", "/nvme", "/scratch"}, config.Nodes[0].PreStart)
	}
	config, report := files{"slurm.conf": oneNode + "NamespaceType=namespace/tmpfs\nBurstBufferType=burst_buffer/lua"}.imported(t, "testing")
	assert.NotContains(t, config.Conf.Slurm, "NamespaceType")
	assert.Contains(t, report, "the folder has no job_container.conf")
	assert.Contains(t, report, "the folder has no burst_buffer.lua")
}
