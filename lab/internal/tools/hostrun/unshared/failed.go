package unshared

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

// An output is a file that a failed job was to write. After a reset, another job has the same ID.
type output struct {
	job, path string
	submitted int64
}

// failedJobs says of each output whether its job had failed before the watch began.
type failedJobs map[output]bool

// lookInterval is how often to look, so that no job ends and is forgotten in between.
func lookInterval(cfg lab.Config) time.Duration {
	for key, values := range cfg.Conf.Slurm {
		if seconds, _ := strconv.Atoi(strings.Join(values, "")); strings.EqualFold(key, "MinJobAge") && seconds > 0 {
			return min(time.Minute, time.Duration(seconds)*time.Second/2)
		}
	}
	return time.Minute
}

func (f failedJobs) look(ctx context.Context, c *lab.Cluster, earlier bool) {
	ctx, cancel := briefly(ctx)
	defer cancel()
	jobs, _ := c.Jobs(ctx) // Such a job wrote nothing, so without the controller only an explanation is missed.
	for _, job := range jobs {
		for _, path := range []string{job.Stdout, job.Stderr} {
			if o := (output{job.ID, filepath.Clean(path), job.Submit.Unix()}); job.State == lab.Failed && filepath.IsAbs(path) {
				f[o] = f[o] || earlier
			}
		}
	}
}

// forWantOfSharing names the jobs that could not make their output in the lab, in a folder where they could on this machine.
func (f failedJobs) forWantOfSharing(cfg lab.Config, written []string) error {
	jobs := map[string][]string{}
	for o, earlier := range f {
		folder := filepath.Dir(o.path)
		behind, err := filepath.EvalSymlinks(folder)
		switch {
		case earlier, err != nil, unix.Access(behind, unix.W_OK) != nil:
		case filetree.Within(folder, cfg.HostFolders...) && filetree.Within(behind, cfg.HostFolders...):
		// In those that the lab has too, the job may have removed its output.
		case folder == "/tmp", config.Config{Shared: cfg.Shared}.CheckHostPath(behind) != nil:
		case slices.ContainsFunc(written, func(name string) bool { return strings.HasSuffix("/"+name, o.path) }):
		case !slices.Contains(jobs[behind], o.job):
			jobs[behind] = append(jobs[behind], o.job)
		}
	}
	var lines []string
	for _, folder := range slices.Sorted(maps.Keys(jobs)) {
		slices.SortFunc(jobs[folder], func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
		lines = append(lines, fmt.Sprintf("job %s: --share %s", strings.Join(message.FirstFew(jobs[folder], 8), ", "), shell.Join(folder)))
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("these jobs failed, since the lab lacks the folder of their output. Share it, and give jobs that path:%s",
		message.Indented(strings.Join(message.FirstFew(lines, 10), "\n")))
}
