package judge

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/compare/internal/changes"
	"github.com/slurmlab/slurmlab/lab/compare/internal/outcome"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

var (
	starts   = outcome.Outcome{State: outcome.Starts}
	tooLarge = outcome.Outcome{State: outcome.Refused, Message: "Requested node configuration is not available"}
	keptAway = outcome.Outcome{State: outcome.Refused, Message: "Invalid qos specification"}
)

func waits(reason string) outcome.Outcome {
	return outcome.Outcome{State: outcome.Waits, Reason: reason}
}

const withAPlugin = "# and job_submit.lua"

// findingOf judges a change of the account's settings. A request gets the pair of the option that it has, and otherwise starts in both labs.
func findingOf(t *testing.T, old, next, more string, pairs map[string]outcome.Pair) Finding {
	var labs [2]changes.Lab
	var policies [2]requests.Policy
	for i, settings := range []string{old, next} {
		dump := "Cluster - lab:MaxWall=30\nAccount - a:" + settings + "\nParent - a\nUser - ann\nUser - ben\n" + more
		labs[i].Config = config.Config{Accounts: dump, Users: []string{"ann", "ben"}}
		policies[i] = requests.Policy{Users: labs[i].Config.Users, Partitions: []requests.PartitionPolicy{{Name: "p"}, {Name: "q"}}, Holders: accounts.OfDump(dump).Holders()}
		policies[i].Filters = more == withAPlugin
	}
	findings, err := Changes(changes.Between(labs[0], labs[1]), requests.NewSite(policies[0], policies[1], nil), func(all []requests.Request) (rows []Row, _ error) {
		for _, r := range all {
			row := Row{Request: r, Pair: outcome.Pair{starts, starts}}
			for options, pair := range pairs {
				if strings.Contains(r.String()+" ", options+" ") {
					row.Pair = pair
				}
			}
			rows = append(rows, row)
		}
		return rows, nil
	})
	require.NoError(t, err)
	require.Len(t, findings, 1)
	return findings[0]
}

func TestOnlyProofClearsAChange(t *testing.T) {
	type pairs = map[string]outcome.Pair
	const six, four = "MaxTRESPerJob=cpu=6", "MaxTRESPerJob=cpu=4"
	byQOS := waits("QOSMaxCpuPerJobLimit")
	for name, c := range map[string]struct {
		old, next, more string
		pairs           pairs
		verdict, why    string
	}{
		"at the edge":           {six, four, "", pairs{"--ntasks=5": {starts, waits("AssocMaxCpuPerJobLimit")}}, Shown, ""},
		"in one partition":      {six, four, "", pairs{"--partition=q --ntasks=5": {starts, tooLarge}}, Shown, ""},
		"a limit of 0":          {"", "MaxJobs=0", "", pairs{"--time=1": {starts, waits("AssocMaxJobsLimit")}}, Shown, ""},
		"overridden":            {six, four, "", nil, NoDifference, ""},
		"behind a lower limit":  {six, four, "", pairs{"--ntasks=5": {byQOS, byQOS}, "--ntasks=6": {byQOS, byQOS}}, NoDifference, ""},
		"behind the hardware":   {six, four, "", pairs{"--ntasks=6": {tooLarge, tooLarge}}, NotTried, unreached},
		"behind another sort":   {six, four, "", pairs{"--ntasks=5": {waits("QOSMaxMemoryPerJob"), waits("QOSMaxMemoryPerJob")}}, NotTried, unreached},
		"closed to all":         {six, four, "", pairs{"--time=1": {keptAway, keptAway}}, NotTried, unreached},
		"for another change":    {six, four, "", pairs{"--time=1": {starts, waits("AssocMaxJobsLimit")}}, NotTried, behindOthers},
		"from the limit above":  {"", "MaxWall=90", "", pairs{"--time=31": {waits("AssocMaxWallDurationPerJobLimit"), starts}}, NotTried, behindOthers},
		"a user with no login":  {six, four, "User - cy", nil, NotTried, tooMany},
		"behind a plugin":       {six, four, withAPlugin, nil, NotTried, behindPlugin},
		"a QOS that scales":     {six, four, "QOS - normal:LimitFactor=2", nil, NotTried, notByOneJob},
		"a QOS in percent":      {six, four, "QOS - normal:Flags=Relative", nil, NotTried, notByOneJob},
		"behind a partition":    {"MaxWall=20", "MaxWall=10", "", pairs{"--time=21": {waits("PartitionTimeLimit"), waits("PartitionTimeLimit")}}, NotTried, unreached},
		"behind some GRES":      {"MaxTRESPerJob=gres/gpu=4", "MaxTRESPerJob=gres/gpu=3", "", pairs{"--gpus=5": {waits("QOSMaxGRESPerJob"), waits("QOSMaxGRESPerJob")}}, NotTried, unreached},
		"only the default QOS":  {"QOS=x", "QOS=x,y", "QOS - x\nQOS - y", pairs{"--partition=p --time=1": {{State: outcome.Starts, QOS: "x"}, starts}}, Shown, ""},
		"of several jobs":       {"GrpJobs=3", "GrpJobs=2", "", nil, NotTried, notByOneJob},
		"no request can ask":    {"MaxTRESPerJob=billing=6", "MaxTRESPerJob=billing=4", "", nil, NotTried, unaimed},
		"more than an array":    {"MaxSubmitJobs=5000", "MaxSubmitJobs=3000", "", nil, NotTried, unaimed},
		"shares":                {"Fairshare=2", "Fairshare=3", "", nil, NotTried, ofWaits},
		"a key that is unknown": {"Unheard=1", "Unheard=2", "", nil, NotTried, unaimed},
	} {
		f := findingOf(t, c.old, c.next, c.more, c.pairs)
		assert.Equal(t, [2]string{c.verdict, c.why}, [2]string{f.Verdict, f.Why}, name)
		assert.Equal(t, c.verdict == Shown, f.By != nil && f.By.Differs(), name)
	}
}

func TestARowIsPutDownOnlyToASoleChange(t *testing.T) {
	verdictOfFirst := func(row outcome.Pair, findings ...Finding) string {
		ByElimination(findings, []Row{{Pair: row}})
		return findings[0].Verdict
	}
	untried, differing := Finding{Verdict: NotTried, Why: unaimed}, outcome.Pair{starts, tooLarge}
	assert.Equal(t, Shown, verdictOfFirst(differing, untried, Finding{Verdict: NoDifference}))
	assert.Equal(t, NotTried, verdictOfFirst(differing, untried, untried))
	assert.Equal(t, NotTried, verdictOfFirst(outcome.Pair{starts, starts}, untried))
	assert.Equal(t, NotTried, verdictOfFirst(differing, Finding{Verdict: NotTried, Why: ofWaits}))
}
