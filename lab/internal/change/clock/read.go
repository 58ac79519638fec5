package clock

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A record is a row of one of Slurm's listings. Slurm has many words for a time that is not set, and all read as zero.
type record []slurm.Field

func (r record) get(key string) string {
	if value := slurm.Fields(r).Get(key); !slurm.IsUnset(value) {
		return value
	}
	return ""
}

func (r record) time(key string) time.Time {
	t, _ := slurm.ParseTime(r.get(key))
	return t
}

func (r record) duration(key string) time.Duration {
	length, _ := slurm.ParseDuration(r.get(key))
	return length
}

// minutes reads "10" or "10 min". It is 0 for UNLIMITED, at whose end nothing falls due.
func (r record) minutes(key string) time.Duration {
	count, _ := strconv.Atoi(strings.TrimSuffix(r.get(key), " min"))
	return time.Duration(count) * time.Minute
}

var (
	schedInterval = regexp.MustCompile(`\bsched_interval=(\d+)`)
	bfInterval    = regexp.MustCompile(`\bbf_interval=(\d+)`)
)

// parseRules reads "scontrol show config" and "scontrol show partition".
func parseRules(configText, partitionText string) (rules, error) {
	config := record(slurm.ParseConfig(configText))
	interval := func(pattern *regexp.Regexp, seconds int) time.Duration {
		if found := pattern.FindStringSubmatch(config.get("SchedulerParameters")); found != nil {
			seconds, _ = strconv.Atoi(found[1])
		}
		return time.Duration(seconds) * time.Second
	}
	r := rules{
		overruns:           []time.Duration{config.minutes("OverTimeLimit")},
		reservationOverrun: config.minutes("ResvOverRun"),
		passes:             []time.Duration{interval(schedInterval, 60), interval(bfInterval, 30)},
		keepsUsage:         config.get("PriorityType") == "priority/multifactor",
		resetsUsage:        !slices.Contains([]string{"", "NOW"}, config.get("PriorityUsageResetPeriod")),
		enforcesLimits:     strings.Contains(config.get("AccountingStorageEnforce"), "limits"),
		halfLife:           config.duration("PriorityDecayHalfLife"),
		stateFolder:        config.get("StateSaveLocation"),
	}
	if r.stateFolder == "" {
		return r, fmt.Errorf("scontrol printed no configuration, but %.80q", configText)
	}
	partitions, err := slurm.ParseShow(partitionText, "PartitionName")
	for _, partition := range partitions {
		r.overruns = append(r.overruns, record(partition).minutes("OverTimeLimit"))
	}
	return r, err
}

// A pulse is what sdiag says of the controller.
type pulse struct {
	// counted is set at the end of a round of checks, if a period has passed since the last time.
	now, counted, backfilled time.Time
	backfilling              bool
	// messages are on their way to nodes, and records to slurmdbd.
	messages, records int
}

var sdiagLine = regexp.MustCompile(`(?m)^\s*(sdiag output at|Job states ts|Last cycle when|Agent count|DBD Agent queue size)\b.*?(\d+)\)?$`)

func parsePulse(text string) (pulse, error) {
	values := map[string]int64{}
	for _, line := range sdiagLine.FindAllStringSubmatch(text, -1) {
		values[line[1]], _ = strconv.ParseInt(line[2], 10, 64)
	}
	for _, key := range []string{"sdiag output at", "Job states ts", "Agent count", "DBD Agent queue size"} {
		if _, has := values[key]; !has {
			return pulse{}, fmt.Errorf("sdiag printed no line %q", key)
		}
	}
	at := func(key string) time.Time { return time.Unix(values[key], 0).UTC() }
	return pulse{
		now: at("sdiag output at"), counted: at("Job states ts"), backfilled: at("Last cycle when"),
		backfilling: strings.Contains(text, "in the middle of backfilling"),
		messages:    int(values["Agent count"]), records: int(values["DBD Agent queue size"]),
	}, nil
}

var (
	jobColumns = strings.Fields(`JobID State Reason BatchFlag BatchHost HetJobOffset NodeList
		EligibleTime StartTime EndTime Deadline TimeLimit MinTime Dependency tres-alloc`)
	stepColumns = []string{"StartTime", "TimeLimit"}

	delayedAfter = regexp.MustCompile(`after:(\d+)[^+,?]*\+(\d+)`)
)

// parseJobs returns the jobs that have not ended, and the starts of all that have begun.
func parseJobs(text, delimiter string) (jobs []job, starts map[string]time.Time, err error) {
	rows, err := slurm.ParseTable(text, delimiter, jobColumns)
	starts = map[string]time.Time{}
	for _, row := range rows {
		r := record(row)
		j := job{
			id: r.get("JobID"), state: slurm.JobState(r.get("State")), reason: r.get("Reason"),
			eligible: r.time("EligibleTime"), start: r.time("StartTime"), end: r.time("EndTime"), deadline: r.time("Deadline"),
			limit: r.duration("TimeLimit"), least: r.duration("MinTime"),
			delays: map[string]time.Duration{}, tres: parseTRES(r.get("tres-alloc")),
		}
		if !j.waits() {
			starts[j.id] = j.start
		}
		if j.state.Final() {
			continue
		}
		// Of a heterogeneous job only the first component runs the script.
		if r.get("BatchFlag") != "0" && cmp.Or(r.get("HetJobOffset"), "0") == "0" {
			j.host = r.get("BatchHost")
		}
		for _, after := range delayedAfter.FindAllStringSubmatch(r.get("Dependency"), -1) {
			minutes, _ := strconv.Atoi(after[2])
			j.delays[after[1]] = time.Duration(minutes) * time.Minute
		}
		var listErr error
		j.nodes, listErr = slurm.ExpandHostList(r.get("NodeList"))
		jobs, err = append(jobs, j), errors.Join(err, listErr)
	}
	return jobs, starts, err
}

// parseTRES reads "cpu=2,mem=1.5G". Memory is in MiB, as in limits.
func parseTRES(text string) map[string]float64 {
	amounts := map[string]float64{}
	for item := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(item, "=")
		number := strings.TrimRight(value, "KMGTP")
		if amount, err := strconv.ParseFloat(number, 64); err == nil {
			amounts[name] = amount * map[string]float64{"": 1, "K": 1.0 / 1024, "M": 1, "G": 1 << 10, "T": 1 << 20, "P": 1 << 30}[value[len(number):]]
		}
	}
	return amounts
}

// stepDues are the ends of the steps that have limits of their own.
func stepDues(text, delimiter string) (dues []time.Time, err error) {
	rows, err := slurm.ParseTable(text, delimiter, stepColumns)
	for _, row := range rows {
		if limit := record(row).duration("TimeLimit"); limit > 0 {
			dues = append(dues, record(row).time("StartTime").Add(limit))
		}
	}
	return dues, err
}

// reservationDues reads "scontrol show reservation".
func reservationDues(text string, r rules) (dues []time.Time, err error) {
	reservations, err := slurm.ParseShow(text, "ReservationName")
	for _, each := range reservations {
		// One that floats is always as far away.
		if reservation := record(each); !strings.Contains(reservation.get("Flags"), "TIME_FLOAT") {
			over := reservation.time("EndTime").Add(time.Second)
			dues = append(dues, reservation.time("StartTime"), over, over.Add(r.reservationOverrun))
		}
	}
	return dues, err
}

// nodeDues reads "scontrol show node", for when nodes are powered down or come back by themselves.
func nodeDues(text string, r rules) (dues []time.Time, err error) {
	nodes, err := slurm.ParseShow(text, "NodeName")
	for _, each := range nodes {
		node := record(each)
		dues = append(dues, node.time("ResumeAfterTime"))
		if state := node.get("State"); strings.HasPrefix(state, "IDLE") && !strings.Contains(state, "POWER") {
			for _, idle := range r.idles {
				dues = append(dues, node.time("LastBusyTime").Add(idle+time.Second))
			}
		}
	}
	return dues, err
}

var (
	limitField = regexp.MustCompile(`\b(GrpJobs|GrpWall|GrpTRES|GrpTRESMins|MaxTRESMinsPJ)=(\S*)`)
	// As in cpu=100(40): the limit, which may be N, and the use.
	limitAndUse = regexp.MustCompile(`(?:([^=,]+)=)?(N|\d+)\(([\d.]+)\)`)
)

// limitDues reads "scontrol show assoc_mgr", for when running jobs may have used up a limit on minutes.
func limitDues(text string, now time.Time, jobs []job) (dues []time.Time) {
	after := func(from time.Time, minutes float64) time.Time {
		return from.Add(time.Duration(min(minutes, 2*duration.Longest.Minutes()) * float64(time.Minute)))
	}
	// Each record says what is in use before it gives the limits. GrpJobs and GrpWall go by the name "".
	inUse := map[string]float64{}
	for _, field := range limitField.FindAllStringSubmatch(text, -1) {
		if field[1] == "MaxTRESMinsPJ" {
			for name, limit := range parseTRES(field[2]) {
				for _, j := range jobs {
					if j.runs() && j.tres[name] > 0 {
						dues = append(dues, after(j.start, limit/j.tres[name]+1))
					}
				}
			}
		}
		for _, item := range limitAndUse.FindAllStringSubmatch(field[2], -1) {
			name := item[1]
			limit, unlimited := strconv.ParseFloat(item[2], 64)
			used, _ := strconv.ParseFloat(item[3], 64)
			switch {
			case field[1] == "GrpJobs" || field[1] == "GrpTRES":
				inUse[name] = used
			case unlimited == nil && inUse[name] > 0 && used < limit:
				// Half way each time, since a QOS may count a minute as more than one.
				dues = append(dues, after(now, (limit-used)/inUse[name]/2))
			}
		}
	}
	return dues
}

func parseNumbers(text string) ([]int64, error) {
	var numbers []int64
	for word := range strings.FieldsSeq(text) {
		number, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}
