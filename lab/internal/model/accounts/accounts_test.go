package accounts

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

var versions = []string{"22.05", "24.11", "25.05", "26.05"}

func testdata(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(data)
}

// recorded is what the image's accounts script printed in a lab that had loaded every-field.dump.
func recorded(t *testing.T, version string) Database {
	t.Helper()
	db, err := Read(slurm.VersionOf(version+".1"), testdata(t, version+".dump"), testdata(t, version+".qos"))
	require.NoError(t, err)
	return db
}

func TestSpellingIsNoDifference(t *testing.T) {
	for _, version := range versions {
		db := recorded(t, version)
		assert.Empty(t, db.Lacks(testdata(t, "every-field.dump")), version)
		assert.Empty(t, db.Lacks(testdata(t, version+".dump")), version)
		assert.Empty(t, db.Lacks(strings.ReplaceAll(strings.ToUpper(testdata(t, "every-field.dump")), "\n", "\r\n")), version)
		assert.Empty(t, db.Lacks(`QOS - urgent:Flags=deny:MaxWall=2-00:20:GrpWall=28:19:01:MaxTRES=2=2G:PreemptExemptTime=5:30:UsageFactor=.35
Cluster - x:QOS=spare,normal
Account - chem:QOS=urgent,spare,normal:\
  GrpTRES=mem=2560G,node=-1
Parent - chem
Account - lab:MaxJobs=17:Description='(null)'
User - ann:AdminLevel=oper:QOS=normal,urgent`), version)
	}
}

func TestEveryFieldIsCompared(t *testing.T) {
	digits := regexp.MustCompile(`\d+`)
	for _, version := range versions {
		db := recorded(t, version)
		entries := parseDump(testdata(t, "every-field.dump"))
		for _, e := range entries {
			for i, s := range e.settings {
				require.NotEmpty(t, s.name, s.key)
				if s.setsNothing() || s.name == "MinPrioThresh" && e.Kind != "qos" && version < "25.05" {
					continue
				}
				if s.value = digits.ReplaceAllString(s.value, "7$0"); s.value == e.settings[i].value {
					s.value = "unlike"
				}
				lines := strings.Split(testdata(t, "every-field.dump"), "\n")
				lines[e.line-1] = fileLine(e, slices.Replace(slices.Clone(e.settings), i, i+1, s))
				assert.Contains(t, strings.Join(db.Lacks(strings.Join(lines, "\n")), "\n"), fmt.Sprintf("line %d: ", e.line), "%s %s", version, s)
			}
		}
	}
}

func TestLacksNamesTheLine(t *testing.T) {
	assert.Equal(t, []string{
		"line 2: the QOS long is not in the database",
		"line 3: the cluster should have QOS=normal, but has normal,spare",
		"line 4: the account lab is under chem, not root",
		`line 5: it does not start with QOS, Cluster, Parent, Account or User, then " - " and a name`,
		"line 6: the user ann in the account root is not in the database",
	}, recorded(t, "26.05").Lacks("# A site\nQOS - 'long'\nCluster - 'x':QOS='normal'\nAccount - 'lab'\nUser 'bob'\nUser - 'ann'\n"))
}

func TestPlanLoad(t *testing.T) {
	assert.Equal(t, Load{
		Resources: []string{"gres/gpu:t4"},
		Before: []Command{
			{1, []string{"add", "qos", "name=a", "PreemptExemptTime=0:01:30", "GraceTime=120"}},
			{2, []string{"add", "qos", "name=b"}},
			{6, []string{"delete", "account", "name=lab"}},
			{1, []string{"modify", "qos", "name=a", "set", "Preempt=b"}},
			{3, []string{"modify", "qos", "name=normal", "set", "Priority=1"}},
			{4, []string{"modify", "cluster", "name=here", "set", "QOS=a,normal"}},
		},
		File: "\n\n\ncluster - 'x':GrpTRES='gres/gpu:t4=2,mem=1536'\nuser - 'root'\naccount - 'lab':Description='ann`s \\#1':QOS='b'\n",
		After: []Command{
			{5, []string{"modify", "user", "name=root", "account=root", "set", "DefaultQOS=a"}},
			{5, []string{"add", "user", "name=root", "cluster=here", "wckeys=k"}},
		},
	}, PlanLoad(`QOS - 'a':Preempt='b':PreemptExemptTime=90:GraceTime=00:02:00
QOS - 'b':Flags='PartQOS'
QOS - 'normal':Priority=1
Cluster - 'x':GrpTRES=gres/gpu:t4=2,mem=1.50G:QOS='a,normal'
User - 'root':DefaultQOS='a':WCKeys='k'
Account - 'lab':Description='ann's #1':QOS='b'`, "here", "lab"))
}

func TestNeededFor(t *testing.T) {
	for options, want := range map[string]string{
		"parent=lab Fairshare=3 Priority=2 Description=MaxJobs": "",
		"MaxJobs=-1 GrpTRES=cpu=-1 MaxWall=unlimited":           "",
		"maxj=0":             "associations,limits",
		"GrpCPUs=2":          "associations,limits",
		"GrpTRES=gres/gpu=1": "associations,limits",
		"DefaultQOS=short":   "associations,limits",
		"qos+=short":         "associations,limits,qos",
	} {
		needed := NeededFor(strings.Fields(options))
		assert.Equal(t, want, needed.String(), options)
		assert.Equal(t, needed, ParseEnforcement(want))
	}
}

func TestUnenforced(t *testing.T) {
	for _, version := range versions {
		db := recorded(t, version)
		restrictions, needed := db.Unenforced(ParseEnforcement("qos"))
		assert.Contains(t, restrictions, "the QOS normal has MaxJobsPU=40")
		assert.Contains(t, restrictions, "the user ann in the account chem has MaxJobs=17")
		assert.Equal(t, "associations,limits", needed.String())

		restrictions, needed = db.Unenforced(ParseEnforcement("safe"))
		assert.Contains(t, restrictions, "the account lab has QOS=normal,urgent")
		assert.Equal(t, "associations,qos", needed.String())

		restrictions, _ = db.Unenforced(ParseEnforcement("ALL"))
		assert.Empty(t, restrictions)

		assert.Contains(t, db.Untracked("cpu,mem,gres/gpu"), "gres/gpu:a100")
		assert.Empty(t, db.Untracked(strings.ToUpper(strings.Join(db.Untracked(""), ","))))
	}
}
