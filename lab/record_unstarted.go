package lab

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// addUnstartedComponents makes up for accounting, which after 22.05 learns only at a heterogeneous job's start
// that its components belong together. Until then they have their plain numbers, and only the controller knows more.
func (c *core) addUnstartedComponents(ctx context.Context, records []Record, ids []string) ([]Record, error) {
	mayBeOne := func(r Record) bool { return r.Step == "" && len(r.Nodes) == 0 && r.JobID == wholeJob(r.JobID) }
	isMissing := func(id string) bool { return strings.Contains(id, "+") && !hasRecord(records, id) }
	if !slices.ContainsFunc(records, mayBeOne) && !slices.ContainsFunc(ids, isMissing) {
		return records, nil
	}
	// Accounting must answer also while the controller does not.
	brief, cancel := context.WithTimeout(ctx, local.Stretch(5*time.Second))
	defer cancel()
	var statuses []jobStatus
	if c.whyNotAsk(brief, plan.Slurmctld) == nil {
		statuses, _ = c.jobStates.Get(brief)
	}
	names, more := map[string]string{}, []string(nil)
	for _, status := range statuses {
		if status.Number != "" {
			names[status.Number] = status.ID
			if slices.ContainsFunc(ids, status.isNamedBy) {
				more = append(more, status.Number)
			}
		}
	}
	if len(more) > 0 {
		var err error
		if records, err = readRecords(ctx, c.query, slices.Concat(ids, more)...); err != nil {
			return nil, err
		}
	}
	for i, record := range records {
		if name, found := names[record.JobID]; found {
			records[i].JobID = name
		}
	}
	return records, ctx.Err()
}

// addUnstartedTasks finds the tasks that ended before they started. They share one record, such as "12_[4-9]",
// which sacct gives only for the array's ID.
func addUnstartedTasks(ctx context.Context, run runFunc, records []Record, ids []string) ([]Record, error) {
	for _, id := range ids {
		array, index, isTask := strings.Cut(id, "_")
		if !isTask || hasRecord(records, id) {
			continue
		}
		all, err := readRecords(ctx, run, array)
		if err != nil {
			return nil, err
		}
		task, _ := strconv.Atoi(index) // readRecords has checked the ID.
		for _, record := range all {
			list, shared := strings.CutPrefix(record.JobID, array+"_[")
			tasks, _ := slurm.ExpandTasks(strings.TrimSuffix(list, "]"))
			// A pending record's list of tasks may be out of date.
			if record.State.Final() && (record.JobID == id || shared && slices.Contains(tasks, task)) {
				record.JobID = id
				records = append(records, record)
			}
		}
	}
	return records, nil
}

func hasRecord(records []Record, id string) bool {
	return slices.ContainsFunc(records, func(r Record) bool { return r.JobID == id })
}
