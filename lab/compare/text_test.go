package compare

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/compare/internal/changes"
	"github.com/slurmlab/slurmlab/lab/compare/internal/judge"
)

func TestOnlyWhatIsAccountedForIsTheSame(t *testing.T) {
	differing := []Row{{Old: Outcome{Other: "Nice=0"}, New: Outcome{Other: "Nice=1"}}}
	for name, report := range map[string]Report{
		"a row": {Rows: differing}, "an aimed row": {Aimed: differing}, "an error": {LuaErrors: []string{"planted"}},
		"not tried": {Changes: []Change{{Key: "k", Verdict: NotTried}}}, "shown": {Changes: []Change{{Key: "k", Verdict: Shown}}},
	} {
		assert.False(t, report.Same(), name)
		assert.NotEmpty(t, report.String(), name)
	}
	harmless := Report{Rows: []Row{{}}, Changes: []Change{{Key: "k", Old: "a,b", New: "b,c", Verdict: NoDifference}}}
	assert.True(t, harmless.Same())
	assert.Empty(t, harmless.String())
	assert.Equal(t, "Changes that were tried, and make no difference\n  k: a -> c, beside b\n", harmless.Summary())
}

func TestAChangeShowsNoPassword(t *testing.T) {
	assert.NotContains(t, shownValue(judge.Finding{Change: changes.Change{Field: "StoragePass"}}, "Tr0ub4dor"), "Tr0ub4dor")
	assert.Equal(t, "cpu=1,mem=2048M", shownValue(judge.Finding{Change: changes.Change{Field: "GrpTRES"}}, "cpu=1,mem=2G"))
}

func TestWhatBothLabsSayStandsOnce(t *testing.T) {
	row := Row{
		Request: Request{User: "ann"},
		Old:     Outcome{State: Starts, Message: "welcome\nbilled 1", Resources: "billing=1,cpu=1"},
		New:     Outcome{State: Starts, Message: "welcome\nbilled 2", Resources: "billing=2,cpu=1"},
	}
	assert.Equal(t, `ann
  old: starts  resources=billing=1  message="billed 1"
  new: starts  resources=billing=2  message="billed 2"
  both: message="welcome"`, row.String())
}

func TestTheTouchedIncludeThoseWhoAreAlike(t *testing.T) {
	held := func(user, account string, alike ...string) Row {
		return Row{Request: Request{User: user}, Old: Outcome{State: Starts, Account: account, Partition: "p"}, New: Outcome{State: Refused, Message: "no\nmore"}, Alike: alike}
	}
	lower := Row{Request: Request{User: "ann"}, Old: Outcome{State: Starts}, New: Outcome{State: Starts, Other: "Priority=99"}, Fields: []Field{{"Priority", "100", "99"}}}
	assert.Equal(t, []Effect{
		{"A job that starts would be refused (no)", 2, []string{"ann", "ben", "cy"}, []string{"a", "b"}, []string{"p"}},
		{"A job that starts would differ in Priority (lower)", 1, []string{"ann"}, []string{}, []string{}},
	}, Report{Rows: []Row{lower, held("ann", "a", "cy"), {Request: Request{User: "dee"}}}, Aimed: []Row{held("ben", "b")}}.Touched())
}
