package site

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRefusesWhatSlurmWouldNotStartWith(t *testing.T) {
	for line, cause := range map[string]string{
		"NodeName=w Gres=gpu:big:2,gpu:small:2,shard:big:8\nGresTypes=gpu,shard": "lacks one of its GPUs', here small",
		"NodeName=w Gres=gpu:big:1,gpu:small:1,mps:small:100\nGresTypes=gpu,mps": "lacks one of its GPUs', here big",
		"NodeName=w Gres=gpu:shard:2":                                            "would be GPUs of the type shard",
		"ClusterName=" + strings.Repeat("x", 41) + "\n" + withDatabase:           "up to 40 letters",
		"GresTypes=gpu,shard\nSelectType=select/linear":                          "need SelectType=select/cons_tres",
		"SelectType=select/linear\nTopologyPlugin=topology/tree":                 "topology/tree needs",
		"PreemptMode=CANCEL\nPreemptType=preempt/job_prio":                       "it needs PreemptType",
		"PreemptType=preempt/qos":                                                "it needs a PreemptMode",
		"PreemptMode=SUSPEND\nPreemptType=preempt/qos":                           "needs GANG",
		"PrologFlags=NoHold,X11":                                                 "NoHold cannot",
	} {
		_, err := Import(files{"slurm.conf": line + "\n" + oneNode, "topology.conf": "SwitchName=s Nodes=n1"}.write(t), Options{Slurm: "testing"})
		assert.ErrorContains(t, err, "slurm.conf:1: ", line)
		assert.ErrorContains(t, err, cause, line)
	}
}

func TestMendsWhatSlurmWouldNotStartWith(t *testing.T) {
	const conf = "MCSPlugin=mcs/none\nMCSParameters=enforced\nSlurmctldParameters=enable_stepmgr\nPrologFlags=Alloc\n" +
		"NodeName=n1\nPartitionName=p Nodes=n1 AllowQos=hi TRESBillingWeights=\"CPU=1,GRES/gpu=2\"\n"
	config, _ := files{"slurm.conf": conf}.imported(t, "testing")
	assert.NotContains(t, config.Conf.Slurm, "MCSParameters")
	assert.Equal(t, []string{"Alloc,Contain"}, config.Conf.Slurm["PrologFlags"])
	assert.NotContains(t, config.Partitions[0].Conf, "AllowQos")
	assert.Equal(t, []string{"CPU=1"}, config.Partitions[0].Conf["TRESBillingWeights"])

	config, _ = files{"slurm.conf": conf + withDatabase, "c.cfg": "Cluster - 'c'\nParent - 'root'\nAccount - 'g'\nParent - 'g'\nUser - 'a@example.org'"}.imported(t, "testing")
	assert.Equal(t, []string{"gres/gpu"}, config.Conf.Slurm["AccountingStorageTRES"])
	assert.Contains(t, config.Accounts, "Parent - 'g'\nUser - 'alice'")
}

func TestKeepsQuotesOnlyWhereTheyDoNoHarm(t *testing.T) {
	config, report := files{"slurm.conf": `AuthInfo="cred_expire=300","ttl=600"` + "\n" + `SchedulerParameters="bf_continue","defer"` + "\n" +
		`NodeName=n1 Features="a","b"` + "\nPartitionName=p Nodes=n1"}.imported(t, "testing")
	assert.Equal(t, []string{`"bf_continue","defer"`}, config.Conf.Slurm["SchedulerParameters+"])
	assert.Equal(t, []string{"a,b"}, config.Nodes[0].Conf["Features"])
	assert.Contains(t, report, "slurm.conf:3: removed the quotes inside Features")
}

func TestKeepsEachPartitionsLargestNodes(t *testing.T) {
	for _, partitions := range []int{1, 40} {
		var conf strings.Builder
		for p := range partitions {
			for n := range 40 {
				fmt.Fprintf(&conf, "NodeName=p%dn%d CPUs=8 RealMemory=%d\n", p, n, 1000+n)
			}
			fmt.Fprintf(&conf, "NodeName=p%dn40 CPUs=96 RealMemory=500\nNodeName=p%[1]dn41 CPUs=4 RealMemory=900000\nPartitionName=p%[1]d Nodes=p%[1]dn[0-41]\n", p)
		}
		config, _ := files{"slurm.conf": conf.String()}.imported(t, "testing")
		for p := range partitions {
			name := fmt.Sprint("p", p)
			assert.Subset(t, hostsOf(t, config, name), []string{name + "n40", name + "n41"})
		}
	}
}
