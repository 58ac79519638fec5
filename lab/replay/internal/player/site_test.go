package player

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/replay/internal/trace"
)

var monday = time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)

func prepared(t *testing.T, jobs []trace.Job, labs ...lab.Config) []*Site {
	t.Helper()
	for i := range labs {
		labs[i].Slurm = "26.05"
	}
	sites, _, err := Prepare(&trace.Trace{Jobs: jobs, Began: monday}, labs)
	require.NoError(t, err)
	return sites
}

func TestOnlyWhatNoLabKnowsIsMade(t *testing.T) {
	const common = "Cluster - 'lab'\nParent - 'root'\nAccount - 'physics'\nParent - 'physics'\nUser - 'ann'\n"
	sites := prepared(t, []trace.Job{
		{User: "ann", Account: "physics", QOS: "gone"}, {User: "raj", Account: "physics"}, {User: "kim", Account: "Clinic", QOS: "fresh"},
	}, lab.Config{Accounts: "QOS - 'gone'\n" + common + "User - 'raj'\n"}, lab.Config{Accounts: common})
	for _, s := range sites {
		assert.Equal(t, []string{
			"add qos name=fresh", "add account name=clinic", `add user name=kim account="clinic"`, `modify user where name=kim account="clinic" set qos+="fresh"`,
		}, s.missing(recordsOfDump(s.cfg.Accounts)).commands(true))
	}
}

func TestASiteWithContainersNeedsNoEngineThatAllowsThem(t *testing.T) {
	s := prepared(t, nil, lab.Config{Containers: true, Conf: lab.Conf{Slurm: lab.Settings{"LaunchParameters": nil}}})[0]
	assert.False(t, s.cfg.Containers)
	assert.NotContains(t, s.cfg.Conf.Slurm, "LaunchParameters", "or the lab would warn that it removes nothing")
}

func TestLateSubmissionsAreTold(t *testing.T) {
	for late, want := range map[string]string{"9": "^$", "35": "submitted 3 s late on average"} {
		heard := &listener{Run: &Run{Outcomes: make([]Outcome, 10)}}
		require.NoError(t, heard.hear("done\t1\t1\t1\t1\t"+late))
		assert.Regexp(t, want, strings.Join(heard.Notes, ""))
	}
}

func TestARenamedUserKeepsTheirLimits(t *testing.T) {
	s := prepared(t, []trace.Job{{User: "Ann@AD"}}, lab.Config{Accounts: "Cluster - 'lab'\nParent - 'root'\nUser - 'ann@ad':MaxJobs=1\n"})[0]
	assert.Contains(t, s.cfg.Accounts, "User - '"+userInLab("Ann@AD")+"':MaxJobs=1")
	assert.Contains(t, s.cfg.Users, userInLab("Ann@AD"))
}

func TestTheSchedulerHasTheSitesOptionsAndNoneOfTheLabs(t *testing.T) {
	sites := prepared(t, nil, lab.Config{}, lab.Config{Conf: lab.Conf{Slurm: lab.Settings{"schedulerparameters+": {"bf_continue"}}}})
	for i, want := range []string{"", "bf_continue"} {
		conf := slurm.ConfOf(map[string][]string{"SchedulerParameters": {"bf_interval=1"}})
		conf.Overlay(sites[i].cfg.Conf.Slurm)
		assert.Equal(t, want, conf.Get("SchedulerParameters"))
	}
}

func TestReservationsFollowTheTracesCalendar(t *testing.T) {
	origin := originAfter(time.Date(2027, 1, 4, 7, 0, 0, 0, time.UTC), monday)
	require.Equal(t, "2027-01-11T08:00", origin.Format("2006-01-02T15:04"))
	for given, want := range map[string]string{
		"now+2days ":                "2027-01-13T08:00:00",
		"2026-03-03T06:00:00 MAINT": "2027-01-12T06:00:00",
		"2026-04-01T06:00:00 DAILY": "2027-01-06T06:00:00",
		"now+1hours TIME_FLOAT":     "now+1hours",
	} {
		start, flags, _ := strings.Cut(given, " ")
		r := lab.Reservation{"ReservationName": "r", "StartTime": start, "Duration": "60", "Users": "root", "Nodes": "ALL", "Flags": flags + ",IGNORE_JOBS"}
		moved, err := prepared(t, nil, lab.Config{Reservations: []lab.Reservation{r}})[0].reservationsFrom(origin)
		require.NoError(t, err)
		assert.Equal(t, want, moved[0]["StartTime"], given)
	}
}
