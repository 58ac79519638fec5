package accounts

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

func wanted(dump string) State { return Wanted(dump, "lab", nil) }

// holding is a database with just what a dump says.
func holding(dump string) Database {
	return newDatabase(parseDump("QOS - normal\nCluster - lab\nUser - root\nAccount - lab\n"+dump), slurm.V2605)
}

func linesOf(commands []Command) string {
	var lines []string
	for _, command := range commands {
		lines = append(lines, strings.Join(command.Words, " "))
	}
	return strings.Join(lines, "\n")
}

func TestDiffNamesEachSetting(t *testing.T) {
	old := wanted("QOS - a:MaxWall=1:00:00:GrpCPUs=2\nQOS - b\nAccount - x\nAccount - y\nParent - x\nUser - ann:MaxJobs=1:AdminLevel=oper\nUser - bob")
	assert.Empty(t, Diff(old, wanted("# Again\r\nqos - 'B':Priority=0\r\nQOS - a:grptres=cpu=2:MaxWallDurationPerJob=60\r\nAccount - y:Fairshare=1\r\n"+
		"Account - x:Description=x\r\nParent - X\r\nUser - bob:MaxJobs=-1\r\nUser - ann:DefaultAccount=x:maxj=1:AdminLevel=Operator\r\n")))
	var said [][3]string
	for _, d := range Diff(old, wanted("QOS - a:MaxWall=2:00:00:GrpTRES=cpu=2,mem=1G\nAccount - x\nParent - x\nAccount - y\nUser - ann\nUser - ann:Partition=gpu")) {
		said = append(said, [3]string{d.Key, d.Old, d.New})
	}
	assert.Equal(t, [][3]string{
		{"account.x.user.ann.MaxJobs", "1", ""},
		{"account.x.user.ann.partition.gpu", "", "exists"},
		{"account.x.user.bob", "exists", ""},
		{"account.y.Parent", "root", "x"},
		{"qos.a.GrpTRES", "cpu=2", "cpu=2,mem=1G"},
		{"qos.a.MaxWallDurationPerJob", "1:00:00", "2:00:00"},
		{"qos.b", "exists", ""},
		{"user.ann.AdminLevel", "oper", ""},
	}, said)
}

func TestADumpThatIsLoadedNeedsNoCommand(t *testing.T) {
	for _, version := range versions {
		dump := wanted(testdata(t, "every-field.dump"))
		change, reasons := PlanChange(recorded(t, version), dump, dump, nil)
		require.Empty(t, reasons, version)
		assert.Empty(t, linesOf(change.Forward("lab")), version)
	}
}

func TestChangeGoesThereAndBack(t *testing.T) {
	const old = "QOS - a:GrpTRES=cpu=2,node=1:Preempt=b\nQOS - b\nAccount - x:QOS=a,b:DefaultQOS=b\nParent - x\nUser - ann:MaxJobs=1\nUser - bob\n"
	const next = "QOS - a:GrpTRES=cpu=3,gres/gpu=1\nAccount - x:QOS=a:DefaultQOS=a\nParent - x\nUser - ann\nUser - cid\nUser - dan\n"
	const byHand = "User - ann:GrpJobs=7\nUser - eve\n"
	planned, reasons := PlanChange(holding(old+byHand), wanted(old), wanted(next), nil)
	require.Empty(t, reasons)
	// Another process must be able to undo it.
	stored, err := json.Marshal(planned)
	require.NoError(t, err)
	var change Change
	require.NoError(t, json.Unmarshal(stored, &change))

	assert.Equal(t, []string{"gres/gpu"}, change.Resources())
	assert.Equal(t, `modify qos name=a set Preempt=
modify account name=x cluster=c set DefaultQOS=-1
add user name=cid,dan account=x cluster=c
modify qos name=a set GrpTRES=cpu=3,gres/gpu=1,node=-1
modify account name=x cluster=c set QOS=a
modify user name=ann account=x cluster=c partition="" set MaxJobs=-1
modify user name=cid,dan set DefaultAccount=x
modify account name=x cluster=c set DefaultQOS=a`, linesOf(change.Forward("c")))

	after := holding("QOS - b\n" + next + "User - bob\n" + byHand)
	assert.Empty(t, change.Remains(after))
	assert.Contains(t, change.Remains(holding(old+byHand)), "the user ann in the account x still has MaxJobs=1")
	assert.Equal(t, "delete user name=bob\ndelete qos name=b", linesOf(change.Finish(after, "c")))
	assert.Equal(t, `modify account name=x cluster=c set DefaultQOS=-1
modify qos name=a set GrpTRES=cpu=2,gres/gpu=-1,node=1 Preempt=b
modify account name=x cluster=c set QOS=a,b
modify user name=ann account=x cluster=c partition="" set MaxJobs=1
modify account name=x cluster=c set DefaultQOS=b
delete user name=dan,cid`, linesOf(change.Back(after, "c")))
	assert.Empty(t, change.Back(holding(old+byHand), "c"))
}

func TestChangeIsRefused(t *testing.T) {
	const old = "QOS - a\nAccount - x\n"
	for next, want := range map[string]string{
		"QOS - a":                              "the account x would go, but holds the user eve in the account x, which is not from the dump: remove that first",
		"Account - x":                          "the QOS a would go, but a partition has it",
		old + "Account - y:QOS=+b":             "line 3: the account y has b in its QOS, and there would be no such QOS",
		old + "Parent - z\nUser - ann":         "line 4: the user ann in the account z is under z, which has no Account line",
		old + "QOS - b:Colour=red":             "line 3: the QOS b has the key Colour, which the lab cannot change: check its spelling, or reset the lab",
		old + "Account - 'y,x'":                "line 3: the account y,x has a comma, a bracket or a quote in a name",
		old + "Cluster - c:Class=capacity":     "line 3: the cluster would change its Classification: that needs a reset",
		"QOS - a\nParent - x\nAccount - x":     "line 3: the account x is under itself",
		old + "User - ann:DefaultAccount=gone": "line 3: the user ann has the DefaultAccount gone, and there would be no such account",
	} {
		_, reasons := PlanChange(holding(old+"Parent - x\nUser - eve"), wanted(old), wanted(next), []string{"A"})
		assert.Contains(t, reasons, want)
	}
}

func TestAJobRestsOnTheAssociationOfItsPartition(t *testing.T) {
	const kept = "Parent - lab\nUser - ann:Partition=gpu\n"
	change, _ := PlanChange(holding(kept+"User - ann"), wanted(kept+"User - ann"), wanted(kept), nil)
	require.Len(t, change.Gone(), 1)
	assert.True(t, change.Serves(change.Gone()[0], "ann", "lab", "normal", []string{"gpu", "main"}))
	assert.False(t, change.Serves(change.Gone()[0], "ann", "lab", "normal", []string{"gpu"}))
	assert.False(t, change.Serves(change.Gone()[0], "bob", "lab", "normal", []string{"main"}))
}

func TestAUsersNewKeyComesBeforeItsDefaultAndTheOldOneGoesAfter(t *testing.T) {
	const old = "Account - x\nParent - x\nUser - ann:DefaultWCKey=a:Coordinator=x\n"
	const next = "Account - x\nParent - x\nUser - ann:DefaultWCKey=b:Coordinator=lab\n"
	change, reasons := PlanChange(holding(old), wanted(old), wanted(next), nil)
	require.Empty(t, reasons)
	assert.Equal(t, `add user name=ann cluster=c wckeys=b
add coordinator name=ann account=lab
modify user name=ann set DefaultWCKey=b
delete user name=ann cluster=c wckeys=a
delete coordinator name=ann account=x`, linesOf(change.Forward("c")))
}
