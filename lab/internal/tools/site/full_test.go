package site

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// shapesOf gives each group as NAMES COUNT/MAX by PER_CONTAINER.
func shapesOf(config lab.Config) (shapes []string) {
	for _, g := range config.Nodes {
		shapes = append(shapes, fmt.Sprintf("%s %d/%d by %d", g.Names, g.Count, g.Max, g.PerContainer))
	}
	return shapes
}

func TestFullKeepsEveryNode(t *testing.T) {
	long := strings.Repeat("x", 60)
	site := files{
		"slurm.conf": "NodeName=r[1-2]n[001-300]\nNodeName=" + long + "1 CPUs=8\nNodeName=spare[1-3]\nTopologyPlugin=topology/block\nJobContainerType=tmpfs\n" +
			"PartitionName=main Nodes=r[1-2]n[001-300]," + long + "1 MinNodes=500 Default=YES\nMessageTimeout=30\nSlurmdTimeout=600\n",
		"topology.conf":      "BlockName=a Nodes=r1n[001-300]\nBlockName=b Nodes=r2n[001-300]\nBlockSizes=300,600\n",
		"job_container.conf": "BasePath=/local/jobs\n",
	}
	config, report := site.importedWith(t, Options{Slurm: "26.05", Full: true})
	assert.Equal(t, []string{"r1n[001-300],r2n[001-300] 0/0 by 250", long + "1 0/0 by 250", "spare[1-3] 0/0 by 250"}, shapesOf(config))
	assert.Len(t, hostsOf(t, config, "main"), 601)
	assert.Equal(t, []string{"500"}, config.Partitions[0].Conf["MinNodes"])
	assert.Equal(t, lab.PartitionConfig{Name: "slurmlab-unused", Groups: []string{"spare"}, Conf: lab.Settings{"Hidden": {"YES"}, "State": {"INACTIVE"}}}, config.Partitions[1])
	assert.Equal(t, site["topology.conf"], string(config.Files["topology.conf"].Content))
	assert.Contains(t, string(config.Files["job_container.conf"].Content), "BasePath=/local/jobs/%n")
	assert.NotContains(t, report, "on demand")
	assert.Contains(t, report, "removed MessageTimeout=30: the packed nodes share a few CPUs, so the lab allows them at least 70 s")
	assert.NotContains(t, config.Conf.Slurm, "MessageTimeout")
	assert.Equal(t, []string{"600"}, config.Conf.Slurm["SlurmdTimeout"])

	config, _ = site.importedWith(t, Options{Slurm: "26.05", Full: true, Keep: 2})
	assert.Equal(t, []string{"r1n[001-300],r2n[001-300] 2/600 by 250", long + "1 0/0 by 250", "spare[1-3] 2/3 by 250"}, shapesOf(config))
}

func TestFullStartsOnDemandWhatCannotRun(t *testing.T) {
	site := files{"slurm.conf": "NodeName=n[1-9990]\nNodeName=fat[1-10] CPUs=64\nPartitionName=p Nodes=ALL\nPrivateData=jobs\n"}
	config, report := site.importedWith(t, Options{Slurm: "22.05", Full: true})
	assert.Equal(t, []string{"n[1-9990] 990/9990 by 250", "fat[1-10] 0/0 by 250"}, shapesOf(config))
	assert.Equal(t, []string{"jobs"}, config.Conf.Slurm["PrivateData+"])
	assert.Contains(t, report, "made 9000 of the 10000 nodes start on demand")

	site["slurm.conf"] += "NodeName=more\n"
	_, err := Import(site.write(t), Options{Slurm: "22.05", Full: true})
	require.ErrorContains(t, err, "the site has 10001 nodes, and a lab can declare 10000")

	// Each kind needs a container.
	var text strings.Builder
	for i := range 258 {
		fmt.Fprintf(&text, "NodeName=n%d Weight=%[1]d\n", i+1)
	}
	config, _ = files{"slurm.conf": text.String() + "PartitionName=p Nodes=ALL\n"}.importedWith(t, Options{Slurm: "26.05", Full: true})
	assert.Equal(t, []string{"n256 0/0 by 250", "n257 0/1 by 250", "n258 0/1 by 250"}, shapesOf(config)[255:])
	assert.Equal(t, []int{1500, 500}, alwaysUp([]int{1500, 500}, 0))
	assert.Equal(t, []int{500, 500}, alwaysUp([]int{1500, 501}, 0))
}

func TestUnixGroupsComeFromThePolicy(t *testing.T) {
	site := files{
		"slurm.conf": "NodeName=n\nPartitionName=DEFAULT AllowGroups=HPC,root,null\nPartitionName=a Nodes=n\nPartitionName=b Nodes=n AllowGroups=\"staff,ann,a b\"\n" +
			"PartitionName=c Nodes=n AllowGroups=all\nMCSPlugin=mcs/group\nMCSParameters=enforced,select:red|HPC\nProlog=/etc/slurm/prolog\nJobSubmitPlugins=lua\n",
		"prolog":         "#!/bin/sh\nG=tape-users\nchgrp -R \"$G\" /tmp/x\nid -Gn \"$SLURM_JOB_USER\" | grep -qw vip\n# getent group old\n",
		"job_submit.lua": "io.popen('getent group lua-ok')\nio.popen('getent group ' .. name)\nlog('no such groups found | grep this')\n",
	}
	config, report := site.imported(t, "26.05")
	alice := []string{"alice"}
	assert.Equal(t, map[string][]string{
		"HPC": alice, "null": alice, "staff": alice, "ann": alice, "red": alice, "tape-users": alice, "vip": alice, "lua-ok": alice,
	}, config.UnixGroups)
	assert.Contains(t, report, "slurm.conf:2: made the Unix group HPC with alice in it")
	assert.Contains(t, report, "slurm.conf:4: names the Unix group a b, which the lab lacks")
	assert.Contains(t, report, "job_submit.lua:2: did not check the Unix group")

	site["site.cfg"] = "Cluster - 'site'\nParent - 'root'\nUser - 'ann'\nUser - 'cid'\n"
	site["group"] = "\ufeff# ours\r\nHPC:x:500:cid,gone\r\nstaff:*:50:ann\r\nstaff:*:50:cid\r\nother:x:7:ann\r\n"
	config, report = site.imported(t, "26.05")
	assert.Equal(t, []string{"cid"}, config.UnixGroups["HPC"])
	assert.Equal(t, []string{"ann", "cid"}, config.UnixGroups["staff"])
	assert.Contains(t, config.UnixGroups, "vip")
	assert.Empty(t, config.UnixGroups["vip"])
	assert.NotContains(t, config.UnixGroups, "other")
	assert.Contains(t, report, "made the Unix group HPC with only the members who have a login")
	assert.Contains(t, report, "left users out of their primary groups")

	// zed is beyond the first logins, and has red as a primary group.
	for i := range maxLabUsers {
		site["site.cfg"] += fmt.Sprintf("User - 'u%d'\n", i)
	}
	site["site.cfg"] += "User - 'zed'\n"
	site["group"] += "red:x:600:\n"
	site["passwd"] = "left:x:1:600::/:/bin/sh\nzed:x:2:600:Zed Z:/home/zed:/bin/sh\nann:x:3:7::/:\n"
	config, report = site.imported(t, "26.05")
	assert.Equal(t, []string{"zed"}, config.UnixGroups["red"])
	assert.Len(t, config.Users, maxLabUsers+1)
	assert.NotContains(t, report, "primary groups")

	site["group"] = "HPC cid\n"
	_, err := Import(site.write(t), Options{Slurm: "26.05"})
	assert.ErrorContains(t, err, "group:1: expected NAME:x:ID:MEMBERS")
}
