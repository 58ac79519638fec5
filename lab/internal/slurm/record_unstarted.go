package slurm

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// AllRecords is Records with the tasks and components that never started, under their own IDs.
// queue gives the controller's jobs, or none while it is away.
func (c *Client) AllRecords(ctx context.Context, queue func(context.Context) []JobStatus, ids ...string) ([]Record, error) {
	records, err := c.Records(ctx, ids...)
	if err == nil {
		records, err = c.addUnstartedComponents(ctx, records, ids, queue)
	}
	if err == nil {
		records, err = c.addUnstartedTasks(ctx, records, ids)
	}
	return records, err
}

// addUnstartedComponents makes up for accounting, which after 22.05 learns only at a heterogeneous job's start
// that its components belong together. Until then they have their plain numbers, and only the controller knows more.
func (c *Client) addUnstartedComponents(ctx context.Context, records []Record, ids []string, queue func(context.Context) []JobStatus) ([]Record, error) {
	mayBeOne := func(r Record) bool { return r.Step == "" && len(r.Nodes) == 0 && r.JobID == WholeJob(r.JobID) }
	isMissing := func(id string) bool { return strings.Contains(id, "+") && !hasRecord(records, id) }
	if !slices.ContainsFunc(records, mayBeOne) && !slices.ContainsFunc(ids, isMissing) {
		return records, nil
	}
	names, more := map[string]string{}, []string(nil)
	for _, status := range queue(ctx) {
		if status.Number != "" {
			names[status.Number] = status.ID
			if slices.ContainsFunc(ids, status.IsNamedBy) {
				more = append(more, status.Number)
			}
		}
	}
	if len(more) > 0 {
		var err error
		if records, err = c.Records(ctx, slices.Concat(ids, more)...); err != nil {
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
func (c *Client) addUnstartedTasks(ctx context.Context, records []Record, ids []string) ([]Record, error) {
	for _, id := range ids {
		array, index, isTask := strings.Cut(id, "_")
		if !isTask || hasRecord(records, id) {
			continue
		}
		all, err := c.Records(ctx, array)
		if err != nil {
			return nil, err
		}
		task, _ := strconv.Atoi(index) // Records has checked the ID.
		for _, record := range all {
			list, shared := strings.CutPrefix(record.JobID, array+"_[")
			tasks, _ := ExpandTasks(strings.TrimSuffix(list, "]"))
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
