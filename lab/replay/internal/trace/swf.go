package trace

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The fields of the Standard Workload Format that a replay uses. One that is not known is -1.
const (
	swfID, swfSubmit, swfWait, swfRun, swfHeldCPUs = 0, 1, 2, 3, 4
	swfAskedCPUs, swfLimit, swfKiBPerCPU           = 7, 8, 9
	swfStatus, swfUser, swfGroup                   = 10, 11, 12
	swfFields                                      = 18
)

func isSWF(line string) bool {
	_, err := swfNumbers(line)
	text := strings.TrimSpace(line)
	return err == nil || strings.HasPrefix(text, ";") && (len(text) == 1 || strings.Trim(text, "; \t") != "")
}

func swfNumbers(line string) (numbers [swfFields]int64, err error) {
	fields := strings.Fields(line)
	if len(fields) != swfFields {
		return numbers, fmt.Errorf("a line of the Standard Workload Format has %d numbers, and this one has %d", swfFields, len(fields))
	}
	for i, field := range fields {
		number, err := strconv.ParseFloat(field, 64)
		if err != nil || !(math.Abs(number) < 1<<32) {
			return numbers, fmt.Errorf("field %d, %.40q, is not a number of up to 32 bits", i+1, field)
		}
		numbers[i] = int64(math.Round(number))
	}
	return numbers, nil
}

func (c *collector) readSWF(text string, in *lines) error {
	began := int64(4 * 24 * 3600) // a Monday
	for ok := true; ok; text, ok = in.next() {
		if comment, isComment := strings.CutPrefix(strings.TrimSpace(text), ";"); isComment {
			if key, value, _ := strings.Cut(comment, ":"); strings.TrimSpace(key) == "UnixStartTime" && len(c.jobs) == 0 {
				if seconds, err := strconv.ParseUint(strings.TrimSpace(value), 10, 32); err == nil {
					began = int64(seconds)
				}
			}
			continue
		}
		f, err := swfNumbers(text)
		switch {
		case err != nil:
		case f[swfSubmit] < 0:
			err = fmt.Errorf("the job %d has no time of submission", f[swfID])
		case 2 <= f[swfStatus] && f[swfStatus] <= 4:
			c.counts["lines for a part of a job, which also has a line for the whole"]++
		default:
			err = c.add(c.swfJob(f, began))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) swfJob(f [swfFields]int64, began int64) Job {
	j := Job{
		ID: strconv.FormatInt(f[swfID], 10), User: "user", Submit: began + f[swfSubmit], Start: None, End: None, Run: max(f[swfRun], None),
		CPUs: cmp.Or(max(f[swfAskedCPUs], 0), max(f[swfHeldCPUs], 0)), Limit: (max(f[swfLimit], 0) + 59) / 60,
	}
	j.Eligible = j.Submit
	if f[swfUser] >= 0 {
		j.User += strconv.FormatInt(f[swfUser], 10)
	}
	if f[swfGroup] >= 0 {
		j.Account = "group" + strconv.FormatInt(f[swfGroup], 10)
	}
	if j.CPUs == 0 {
		j.CPUs = 1
		c.counts["jobs with no count of processors, which ask for one"]++
	}
	if j.Limit == 0 {
		c.counts["jobs with no requested time, which have their partition's default, and backfill plans with that"]++
	}
	j.Memory = (max(f[swfKiBPerCPU], 0) + 1023) / 1024 * j.CPUs
	if j.Run == None {
		j.End = j.Submit + max(f[swfWait], 0)
	} else if f[swfWait] >= 0 {
		j.Start = j.Submit + f[swfWait]
	}
	return j
}
