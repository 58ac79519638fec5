package judge

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/compare/internal/changes"
	"github.com/slurmlab/slurmlab/lab/compare/internal/outcome"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

// A view is the part of an outcome that some setting decides.
type view func(outcome.Outcome) string

func (v view) differs(row Row) bool { return v(row.Pair[0]) != v(row.Pair[1]) }

func fate(o outcome.Outcome) string {
	if o.State == outcome.Refused {
		return o.State + o.Message
	}
	return fmt.Sprintln(o.State, o.Reason, o.Tasks)
}

func timeLimit(o outcome.Outcome) string { return o.TimeLimit }
func resources(o outcome.Outcome) string { return o.Resources }
func qos(o outcome.Outcome) string       { return o.QOS }
func account(o outcome.Outcome) string   { return o.Account }
func partition(o outcome.Outcome) string { return o.Partition }
func access(o outcome.Outcome) string    { return fmt.Sprint(isClosed(o)) }

// accessOrQOS is for a list of QOS, whose only entry is also the default.
func accessOrQOS(o outcome.Outcome) string { return access(o) + o.QOS }

// keptOut has only Slurm's own words, since a script may refuse the smallest job and take a larger one.
var keptOut = regexp.MustCompile(`Invalid qos specification|Invalid account or account/partition|Invalid partition name|^Invalid(QOS|Account)$|` +
	`permitted[ _]to[ _]use[ _]this[ _]partition|^` + outcome.NoSuchUser.Message + `$`)

// isClosed reports whether the user may not use the place at all.
func isClosed(o outcome.Outcome) bool {
	return o.State == outcome.Refused && keptOut.MatchString(o.Message) || keptOut.MatchString(o.Reason)
}

// An aim says how to try a setting. It has a limit, or else shows.
type aim struct {
	// limit has the name, and perhaps the resource, of the numbers whose edges are tried.
	limit accounts.Limit
	// shows is what the setting decides for the smallest job.
	shows  view
	leave  requests.Leave
	noTime bool
	// complete is set if the setting can do nothing that those requests would not show.
	complete bool
}

// aims are by the setting's name in lower case. The empty one is that of a thing that only one lab has.
var aims = map[changes.Kind]map[string]aim{
	changes.Login: {"": {shows: access}},
	changes.Partition: {
		"":              {shows: access},
		"allowgroups":   {shows: access}, // A lab may lack a group's members.
		"allowaccounts": {shows: access, complete: true},
		"denyaccounts":  {shows: access, complete: true},
		"allowqos":      {shows: access, complete: true},
		"denyqos":       {shows: access, complete: true},
		"defaulttime":   {shows: timeLimit, noTime: true, complete: true},
		"default":       {shows: partition, leave: requests.ThePartition},
	},
	changes.Accounting: {
		"":               {shows: access},
		"qos":            {shows: accessOrQOS, complete: true},
		"defaultqos":     {shows: qos, leave: requests.TheQOS, complete: true},
		"defaultaccount": {shows: account, leave: requests.TheAccount},
	},
}

var isLimit = regexp.MustCompile(`^(Max|Grp|MinTRES)`)

func aimAt(c changes.Change) (aim, bool) {
	limit, found := accounts.Limit{Name: c.Field}, c.Kind == changes.Accounting && isLimit.MatchString(c.Field)
	if c.Kind == changes.Partition {
		limit, found = requests.PartitionLimits[strings.ToLower(c.Field)]
	}
	if found {
		// Other limits count several jobs, or change the job to fit.
		return aim{limit: limit, complete: limit.Name == "MaxWallDurationPerJob" || limit.Name == "MaxTRESPerJob"}, true
	}
	a, found := aims[c.Kind][strings.ToLower(c.Field)]
	return a, found
}

// stoppedByItsLike reports whether a limit of accounting on the same resource holds a job up, and so every larger job too.
// A partition's limit is not enough, since a job with --time-min gets past it. Nor is a reason that does not say which GRES or licence it is for.
func stoppedByItsLike(o outcome.Outcome, limit accounts.Limit) bool {
	pattern := `(?i)(Max|Grp)` + regexp.QuoteMeta(limit.Resource) + `(ory)?(PerJob|PerUser|PerAccount|Limit|\b)`
	if limit.Resource == "" {
		pattern = `MaxWallDurationPerJob`
	}
	stopped, _ := regexp.MatchString(pattern, fate(o)) // The pattern is sound.
	return stopped
}
