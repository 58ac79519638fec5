package lab

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// WaitState waits until the job, or every one of its tasks or components, is in a state.
// It fails at once if one of them ends in another, or can never start.
func (j *Job) WaitState(ctx context.Context, state JobState) error {
	return j.waitFor(ctx, "be "+string(state), state != Cancelled && state != Deadline && state != Pending, func(status jobStatus) bool { return status.State == state })
}

// WaitReason waits until the job pends for a reason, such as "Resources" or "Dependency". It fails at once if the job ends.
func (j *Job) WaitReason(ctx context.Context, reason string) error {
	return j.waitFor(ctx, "pend for the reason "+reason, false, func(status jobStatus) bool {
		// Some reasons go on with details, as in "ReqNodeNotAvail, UnavailableNodes:node1".
		name, _, _ := strings.Cut(status.Reason, ",")
		return status.State == Pending && (status.Reason == reason || name == reason)
	})
}

func (j *Job) waitFor(ctx context.Context, goal string, needsStart bool, reached func(jobStatus) bool) error {
	if _, err := jobFilter([]string{j.ID}); err != nil {
		return err
	}
	var ended string
	var blocked obstacles
	err := j.cluster.wait(ctx, fmt.Sprintf("job %s to %s", j.ID, goal), logsOfJob(wholeJob(j.ID)), func(ctx context.Context) error {
		tasks, err := j.statuses(ctx)
		if err != nil {
			return err
		}
		others := slices.DeleteFunc(slices.Clone(tasks), reached)
		if len(others) == 0 && tasks[0].ArrayID == j.ID {
			forgotten, err := j.forgottenTasks(ctx, tasks)
			if err != nil {
				return err
			}
			others = slices.DeleteFunc(forgotten, reached)
		}
		if len(others) == 0 {
			return nil
		}
		if i := slices.IndexFunc(others, func(status jobStatus) bool { return status.State.Final() }); i >= 0 {
			ended = others[i].ID
			return stopWaiting(errors.New(others[i].describe()))
		}
		if needsStart {
			if cause := blocked.find(ctx, j.cluster, others); cause != "" {
				return stopWaiting(errors.New(cause))
			}
		}
		return errors.New(others[0].describe())
	})
	switch {
	case ended != "":
		return fmt.Errorf("%w%s%s", err, j.cluster.Job(ended).endingClues(ctx), j.cluster.limitClues(ctx))
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w%s", err, j.cluster.queueClues(ctx))
	}
	return err
}

func (j *Job) statuses(ctx context.Context) ([]jobStatus, error) {
	all, err := j.cluster.jobStates.Get(ctx)
	if err != nil {
		return nil, err
	}
	var tasks []jobStatus
	for _, status := range all {
		if status.isNamedBy(j.ID) {
			tasks = append(tasks, status)
		}
	}
	if len(tasks) > 0 {
		return tasks, nil
	}
	// An array's task also has a plain ID, which the shared query does not show.
	if info, err := j.Info(ctx); err == nil {
		return []jobStatus{{ID: info.ID, State: info.State, Reason: info.Reason, Nodes: info.Nodes}}, nil
	}
	// "Not found" is not "completed": only accounting knows how a forgotten job ended.
	records, err := j.cluster.Records(ctx, j.ID)
	if err != nil && !errors.Is(err, errNoAccounting) {
		return nil, err
	}
	for _, record := range latestRecords(records) {
		tasks = append(tasks, jobStatus{ID: record.JobID, State: record.State, Nodes: record.Nodes})
	}
	if len(tasks) == 0 {
		return nil, stopWaiting(j.unknown())
	}
	return tasks, nil
}

// forgottenTasks are the tasks of an array that have ended and left the controller. Only accounting knows them.
func (j *Job) forgottenTasks(ctx context.Context, remembered []jobStatus) ([]jobStatus, error) {
	if !j.mayHaveForgotten(ctx) {
		return nil, nil
	}
	known := map[string]bool{}
	for _, task := range remembered {
		known[task.ID] = true
	}
	records, err := j.cluster.Records(ctx, j.ID)
	if errors.Is(err, errNoAccounting) {
		return nil, stopWaiting(errors.New("the array is older than MinJobAge, and with no accounting nothing knows how its first tasks ended"))
	}
	var forgotten []jobStatus
	for _, record := range latestRecords(records) {
		if record.State.Final() && !known[record.JobID] {
			forgotten = append(forgotten, jobStatus{ID: record.JobID, State: record.State, Nodes: record.Nodes})
		}
	}
	return forgotten, err
}

// mayHaveForgotten is false for a job that is surely younger than MinJobAge.
func (j *Job) mayHaveForgotten(ctx context.Context) bool {
	info, err := j.Info(ctx)
	config, configErr := j.cluster.query(ctx, "scontrol", "show", "config")
	found := minJobAge.FindSubmatch(config)
	if err != nil || configErr != nil || found == nil {
		return true
	}
	age, _ := strconv.ParseInt(string(found[1]), 10, 64)
	stored, err := j.cluster.store.ReadAll(ctx)
	return err != nil || age > 0 && stored.Now.Unix()-info.Submit.Unix() >= age
}

var minJobAge = regexp.MustCompile(`(?m)^MinJobAge\s*= (\d+)`)

func (s jobStatus) describe() string {
	text := fmt.Sprintf("job %s is %s", s.ID, s.State)
	if s.Reason != "" {
		text += " (" + s.Reason + ")"
	}
	if len(s.Nodes) > 0 {
		text += " on " + slurm.CompressHostList(s.Nodes)
	}
	return text
}

// WaitRecord waits until the job has ended and accounting says so, and returns its record.
// For an array it is the last task's, and for a heterogeneous job the first component's.
func (j *Job) WaitRecord(ctx context.Context) (Record, error) {
	if j.cluster.plan().Config.NoAccounting {
		return Record{}, errNoAccounting
	}
	if err := j.waitFor(ctx, "end", true, func(status jobStatus) bool { return status.State.Final() }); err != nil {
		return Record{}, err
	}
	var last Record
	err := j.cluster.wait(ctx, "the accounting record of job "+j.ID, logsOfJob(wholeJob(j.ID)), func(ctx context.Context) error {
		tasks, err := j.statuses(ctx)
		if err != nil {
			return err
		}
		records, err := j.cluster.Records(ctx, j.ID)
		if err != nil {
			return err
		}
		if records = latestRecords(records); len(records) == 0 {
			return errors.New("no record")
		}
		// An earlier run of a requeued job ended in one of these final states.
		recorded := map[string]JobState{}
		for _, last = range records {
			recorded[last.JobID] = last.State
			// On 22.05 the end of a short job can reach accounting before its start, which fills in the rest.
			if last.Name == "allocation" && last.Fields.Get("WorkDir") == "" {
				return fmt.Errorf("the record of %s is only a placeholder", last.JobID)
			}
			if !last.State.Final() {
				return fmt.Errorf("the record of %s says %s", last.JobID, last.State)
			}
		}
		for _, task := range tasks {
			state, found := recorded[task.ID]
			if !found && task.Number != "" {
				return fmt.Errorf("no record of %s", task.ID)
			}
			if (state == NodeFail || state == Preempted) && task.State != state {
				return fmt.Errorf("the record of %s says %s", task.ID, state)
			}
		}
		if first := slices.IndexFunc(records, func(r Record) bool { return r.JobID == j.ID+"+0" }); first >= 0 {
			last = records[first]
		}
		return nil
	})
	return last, err
}

// endingClues are a job's exit code and last output, ready to follow a message.
func (j *Job) endingClues(ctx context.Context) string {
	info, err := j.Info(ctx)
	if err != nil {
		return ""
	}
	clues := fmt.Sprintf("\n  exit code: %d:%d", info.ExitCode, info.Signal)
	if output, _ := j.Output(ctx); output != "" {
		clues += fmt.Sprintf("\n  output:%.1000s", message.Indented(message.LastLines(output, 8)))
	}
	return clues
}

// queueClues are the nodes that are out of service, which is often why a job does not start.
func (c *core) queueClues(ctx context.Context) string {
	ctx, cancel := clueContext(ctx)
	defer cancel()
	if c.whyNotAsk(ctx, plan.Slurmctld) != nil {
		return ""
	}
	nodes, _ := c.readNodeStates(ctx)
	var lines []string
	for _, node := range nodes {
		if len(lines) < 5 && (node.Reason != "" || node.Is(slurm.NotResponding)) {
			lines = append(lines, node.String())
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "\n  nodes:" + message.Indented(strings.Join(lines, "\n"))
}
