package slurm

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// IsUnset reports whether text is one of the ways in which Slurm prints the lack of a value.
func IsUnset(text string) bool {
	switch text {
	case "", "(null)", "N/A", "n/a", "None", "NONE", "Unknown", "None assigned":
		return true
	}
	return false
}

// ParseTime reads a time that Slurm printed in UTC. An unset time is the zero time.
func ParseTime(text string) (time.Time, error) {
	if IsUnset(text) {
		return time.Time{}, nil
	}
	return time.Parse("2006-01-02T15:04:05", text)
}

// Five digits of days fit a time.Duration.
var durationPattern = regexp.MustCompile(`^(?:(?:(\d{1,5})-)?(\d\d?):)?(\d\d?):(\d\d)$`)

// ParseDuration reads [[days-]hours:]minutes:seconds. An unset or unlimited duration is zero,
// and so is INVALID, which Slurm prints when a clock went backwards.
func ParseDuration(text string) (time.Duration, error) {
	if IsUnset(text) || text == "UNLIMITED" || text == "INVALID" {
		return 0, nil
	}
	match := durationPattern.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("%.80q is not a duration such as 1-02:03:04", text)
	}
	var total time.Duration
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		count, _ := strconv.Atoi(match[i+1]) // A part that is left out counts as 0.
		total += time.Duration(count) * unit
	}
	return total, nil
}

// parseExit reads "code:signal", or the raw wait status that older versions of squeue print.
func parseExit(text string) (code, signal int, err error) {
	if text == "" {
		return 0, 0, nil
	}
	left, right, isPair := strings.Cut(text, ":")
	first, err := strconv.ParseUint(left, 10, 32)
	var second uint64
	if isPair && err == nil {
		second, err = strconv.ParseUint(right, 10, 32)
	}
	switch {
	case err != nil:
		return 0, 0, fmt.Errorf("%.80q is not an exit code such as 1:0", text)
	case isPair:
		return int(first), int(second), nil
	}
	return int(first >> 8 & 0xff), int(first & 0x7f), nil
}

// maxTasks is the largest MaxArraySize that Slurm accepts.
const maxTasks = 4_000_001

var taskRange = regexp.MustCompile(`^(\d{1,7})(?:-(\d{1,7})(?::([1-9]\d{0,6}))?)?$`)

// ExpandTasks returns the indexes in an array's list of tasks, such as "1,4-6" or "0-90:3%2".
func ExpandTasks(list string) ([]int, error) {
	ranges, _, _ := strings.Cut(list, "%") // What follows limits how many run at once.
	var tasks []int
	for item := range strings.SplitSeq(ranges, ",") {
		match := taskRange.FindStringSubmatch(item)
		if match == nil {
			return nil, fmt.Errorf("%.80q is not a list of array tasks such as 1,4-6", list)
		}
		// The pattern admits only short numbers.
		first, _ := strconv.Atoi(match[1])
		last, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
		step, _ := strconv.Atoi(cmp.Or(match[3], "1"))
		if first > last || last >= maxTasks || len(tasks) > 0 && first <= tasks[len(tasks)-1] {
			return nil, fmt.Errorf("the array tasks %.80q are out of order or out of range", list)
		}
		for task := first; task <= last; task += step {
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
}

// gresDetail is the "(S:0-1)" or "(IDX:0,2)" after a count.
var gresDetail = regexp.MustCompile(`\([^)]*\)`)

// ParseGPUs counts the GPUs in a node's Gres or GresUsed by type, with "" for untyped ones.
// It leaves out other resources, and types of which there are none.
func ParseGPUs(gres string) (map[string]int, error) {
	var gpus map[string]int
	for item := range strings.SplitSeq(gresDetail.ReplaceAllString(gres, ""), ",") {
		parts := strings.Split(strings.Replace(item, ":no_consume", "", 1), ":")
		if parts[0] != "gpu" {
			continue
		}
		kind, count := "", 1
		if len(parts) > 1 {
			number, ok := parseCount(parts[len(parts)-1])
			switch {
			case ok && len(parts) == 2:
				count = number
			case len(parts) == 2:
				kind = parts[1]
			case ok && len(parts) == 3:
				kind, count = parts[1], number
			default:
				return nil, fmt.Errorf("%.80q is not gpu[:type][:count]", item)
			}
		}
		if count == 0 {
			continue
		}
		if gpus == nil {
			gpus = map[string]int{}
		}
		gpus[kind] += count
	}
	return gpus, nil
}

// parseCount reads a count of GPUs, in which Slurm writes 1024 as 1K.
func parseCount(text string) (count int, ok bool) {
	text, kilo := strings.CutSuffix(text, "K")
	number, err := strconv.ParseUint(text, 10, 20)
	if kilo {
		number *= 1024
	}
	return int(number), err == nil
}
