package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// AwaitState waits until the job, or every one of its parts, is in a state.
func (j Job) AwaitState(ctx context.Context, state slurm.JobState) error {
	needsStart := state != slurm.Pending && state != slurm.Cancelled && state != slurm.Deadline
	return j.await(ctx, "be "+string(state), needsStart, func(status slurm.JobStatus) bool { return status.State == state })
}

// AwaitReason waits until the job pends for a reason.
func (j Job) AwaitReason(ctx context.Context, reason string) error {
	return j.await(ctx, "pend for the reason "+reason, false, func(status slurm.JobStatus) bool {
		// Some reasons go on with details, as in "ReqNodeNotAvail, UnavailableNodes:node1".
		name, _, _ := strings.Cut(status.Reason, ",")
		return status.State == slurm.Pending && (status.Reason == reason || name == reason)
	})
}

// await fails at once if a part of the job ends short of the goal, or can never start where the goal needs that.
func (j Job) await(ctx context.Context, goal string, needsStart bool, reached func(slurm.JobStatus) bool) error {
	if err := slurm.CheckJobID(j.id); err != nil {
		return err
	}
	var ended string
	blocked := obstacles{lab: j.lab, firstPass: map[string]time.Time{}}
	err := j.lab.Wait(ctx, fmt.Sprintf("job %s to %s", j.id, goal), logsOfJob(j.id), func(ctx context.Context) error {
		tasks, err := j.statuses(ctx)
		if err != nil {
			return err
		}
		others := slices.DeleteFunc(slices.Clone(tasks), reached)
		if len(others) == 0 && tasks[0].ArrayID == j.id {
			forgotten, err := j.forgottenTasks(ctx, tasks)
			if err != nil {
				return err
			}
			others = slices.DeleteFunc(forgotten, reached)
		}
		if len(others) == 0 {
			return nil
		}
		if i := slices.IndexFunc(others, func(status slurm.JobStatus) bool { return status.State.Final() }); i >= 0 {
			ended = others[i].ID
			return Never(errors.New(others[i].String()))
		}
		if needsStart {
			if cause := blocked.find(ctx, others); cause != "" {
				return Never(errors.New(cause))
			}
		}
		return errors.New(others[0].String())
	})
	switch {
	case ended != "":
		return fmt.Errorf("%w%s%s", err, j.lab.Job(ended).endingClues(ctx), j.lab.limitClues(ctx))
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w%s", err, j.lab.QueueClues(ctx))
	}
	return err
}

func (j Job) statuses(ctx context.Context) ([]slurm.JobStatus, error) {
	all, err := j.lab.Slurm.PolledJobs(ctx)
	if err != nil {
		return nil, err
	}
	var tasks []slurm.JobStatus
	for _, status := range all {
		if status.IsNamedBy(j.id) {
			tasks = append(tasks, status)
		}
	}
	if len(tasks) > 0 {
		return tasks, nil
	}
	// An array's task also has a plain ID, which the shared query does not show.
	if info, err := j.Info(ctx); err == nil {
		return []slurm.JobStatus{{ID: info.ID, State: info.State, Reason: info.Reason, Nodes: info.Nodes}}, nil
	}
	// "Not found" is not "completed": only accounting knows how a forgotten job ended.
	if tasks, err = j.recorded(ctx); err != nil && !errors.Is(err, ErrNoAccounting) {
		return nil, err
	}
	if len(tasks) == 0 {
		return nil, Never(j.unknown())
	}
	return tasks, nil
}

// recorded has the last run of each part of the job, as accounting knows it.
func (j Job) recorded(ctx context.Context) (tasks []slurm.JobStatus, err error) {
	records, err := j.lab.Records(ctx, j.id)
	for _, record := range slurm.LatestRecords(records) {
		tasks = append(tasks, slurm.JobStatus{ID: record.JobID, State: record.State, Nodes: record.Nodes})
	}
	return tasks, err
}

// forgottenTasks are the tasks of an array that have ended and left the controller. Only accounting knows them.
func (j Job) forgottenTasks(ctx context.Context, remembered []slurm.JobStatus) ([]slurm.JobStatus, error) {
	if !j.mayHaveForgotten(ctx) {
		return nil, nil
	}
	known := map[string]bool{}
	for _, task := range remembered {
		known[task.ID] = true
	}
	tasks, err := j.recorded(ctx)
	if errors.Is(err, ErrNoAccounting) {
		return nil, Never(errors.New("the array is older than MinJobAge, and with no accounting nothing knows how its first tasks ended"))
	}
	return slices.DeleteFunc(tasks, func(task slurm.JobStatus) bool { return known[task.ID] || !task.State.Final() }), err
}

// mayHaveForgotten is false for a job that is surely younger than MinJobAge.
func (j Job) mayHaveForgotten(ctx context.Context) bool {
	info, infoErr := j.Info(ctx)
	config, configErr := j.lab.Slurm.Config(ctx)
	now, nowErr := j.lab.Volume.Now(ctx)
	age, err := strconv.Atoi(strings.TrimSuffix(config.Get("MinJobAge"), " sec"))
	return errors.Join(infoErr, configErr, nowErr, err) != nil || age > 0 && now.Sub(info.Submit) >= time.Duration(age)*time.Second
}

// AwaitRecord waits until the job has ended and accounting says so, and returns its record.
func (j Job) AwaitRecord(ctx context.Context) (last slurm.Record, err error) {
	if j.lab.Volume.LastPlan().Config.NoAccounting {
		return last, ErrNoAccounting
	}
	if err := j.await(ctx, "end", true, func(status slurm.JobStatus) bool { return status.State.Final() }); err != nil {
		return last, err
	}
	err = j.lab.Wait(ctx, "the accounting record of job "+j.id, logsOfJob(j.id), func(ctx context.Context) error {
		tasks, err := j.statuses(ctx)
		if err != nil {
			return err
		}
		records, err := j.lab.Records(ctx, j.id)
		if err != nil {
			return err
		}
		if records = slurm.LatestRecords(records); len(records) == 0 {
			return errors.New("no record")
		}
		last = records[len(records)-1]
		if first := slices.IndexFunc(records, func(r slurm.Record) bool { return r.JobID == j.id+"+0" }); first >= 0 {
			last = records[first]
		}
		return checkEnded(records, tasks)
	})
	return last, err
}

// checkEnded fails until the records tell of the ends that the controller knows.
func checkEnded(records []slurm.Record, tasks []slurm.JobStatus) error {
	recorded := map[string]slurm.JobState{}
	for _, r := range records {
		recorded[r.JobID] = r.State
		// On 22.05 the end of a short job can reach accounting before its start, which fills in the rest.
		if r.Name == "allocation" && r.Fields.Get("WorkDir") == "" {
			return fmt.Errorf("the record of %s is only a placeholder", r.JobID)
		}
		if !r.State.Final() {
			return fmt.Errorf("the record of %s says %s", r.JobID, r.State)
		}
	}
	for _, task := range tasks {
		state, found := recorded[task.ID]
		if !found && task.Number != "" {
			return fmt.Errorf("no record of %s", task.ID)
		}
		// An earlier run of a requeued job ended in one of these final states.
		if (state == slurm.NodeFail || state == slurm.Preempted) && task.State != state {
			return fmt.Errorf("the record of %s says %s", task.ID, state)
		}
	}
	return nil
}
