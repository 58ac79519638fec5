package limits

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

func TestOnlyJobsInTheGapGotBy(t *testing.T) {
	limited := Found{Database: accounts.OfDump("Account - geo:MaxJobs=1"), History: accounts.History{FirstLimit: 100, Changes: []int64{100, 200}}}
	gap := limited.Gap()
	assert.Equal(t, accounts.Enforcement{Associations: true, Limits: true}, gap.Needed)
	assert.NoError(t, gap.Missed(ReadSubmissions("1|99\n2|100\n"), 2))
	assert.ErrorContains(t, gap.Missed(ReadSubmissions("2|100\n3|100\n"), 2), "job 3 was submitted while a limit did not hold (the account geo has MaxJobs=1)")
	assert.ErrorContains(t, gap.Missed(ReadSubmissions("2|101\n"), 2), "job 2 ")

	limited.Enforced = gap.Needed
	assert.NoError(t, limited.Gap().Missed(ReadSubmissions("3|300\n"), 0))
	takenAway := Found{History: limited.History}
	assert.ErrorContains(t, takenAway.Gap().Missed(ReadSubmissions("3|150\n"), 0), "taken away again")
	assert.Empty(t, takenAway.Warnings(), "no limit is left to warn of")
	assert.Empty(t, Found{History: accounts.History{Changes: []int64{5}}}.Gap().Restrictions)
}

func TestALaterChangeHidesNoJobThatGotByAListOfQOS(t *testing.T) {
	gap := Found{
		Database: accounts.OfDump("QOS - high\nAccount - geo:QOS=high"), History: accounts.History{Changes: []int64{50, 100, 200}}, Cleared: 1,
	}.Gap()
	assert.NoError(t, gap.Missed(ReadSubmissions("1|70\n"), 1))
	assert.ErrorContains(t, gap.Missed(ReadSubmissions("1|70\n2|150\n"), 1), "job 2 ")
}
