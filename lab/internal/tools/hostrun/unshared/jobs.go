package unshared

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
)

// A use is one folder that one job needed. An array counts as one job.
type use struct{ job, folder string }

// A Tracker collects the folders that a lab's jobs use. It must look now and then, since the controller forgets jobs.
type Tracker struct {
	cluster *lab.Cluster
	// earlier has the submission times of the jobs to leave out. After a Reset, another job has the same ID.
	earlier map[string]time.Time
	uses    []use
	known   map[use]bool
}

// Track begins with no jobs.
func Track(c *lab.Cluster) *Tracker {
	return &Tracker{cluster: c, earlier: map[string]time.Time{}, known: map[use]bool{}}
}

// SkipPresent leaves out the jobs that the lab has now.
func (t *Tracker) SkipPresent(ctx context.Context) error {
	jobs, err := t.cluster.Jobs(ctx)
	for _, job := range jobs {
		t.earlier[wholeID(job)] = job.Submit
	}
	return err
}

// Interval is how often to look, so that no job ends and is forgotten in between.
func Interval(cfg lab.Config) time.Duration {
	for key, values := range cfg.Conf.Slurm {
		if seconds, _ := strconv.Atoi(strings.Join(values, "")); strings.EqualFold(key, "MinJobAge") && seconds > 0 {
			return min(time.Minute, time.Duration(seconds)*time.Second/2)
		}
	}
	return time.Minute
}

// Look reads the jobs that the controller remembers.
func (t *Tracker) Look(ctx context.Context) error {
	jobs, err := t.cluster.Jobs(ctx)
	if err != nil || len(jobs) == 0 {
		return err
	}
	notes, err := readNotes(ctx, t.cluster.Login())
	for _, job := range jobs {
		if submitted, was := t.earlier[wholeID(job)]; was && submitted.Equal(job.Submit) {
			continue
		}
		folders := []string{job.WorkDir}
		if job.Fields.Get("AllocNodes") == "login" {
			folders = append(folders, notes[job.Fields.Get("AllocSID")]...)
		}
		for _, file := range []string{job.Stdout, job.Stderr} {
			folders = append(folders, path.Dir(file))
		}
		for _, folder := range slices.DeleteFunc(folders, func(folder string) bool { return !path.IsAbs(folder) }) {
			if u := (use{wholeID(job), path.Clean(folder)}); !t.known[u] {
				t.known[u], t.uses = true, append(t.uses, u)
			}
		}
	}
	return err
}

func wholeID(job lab.JobInfo) string { return cmp.Or(job.ArrayID, job.ID) }

// Report names the jobs whose folders a lab with that Config does not share, and says what to do. It is empty if there
// are none. command is the one that takes --share.
func (t *Tracker) Report(cfg lab.Config, command string) string { return report(t.uses, cfg, command) }
