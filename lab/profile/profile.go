// Package profile reads the HDF5 profiles that Slurm's acct_gather_profile/hdf5 plugin writes in a lab.
//
//	merged, err := profile.Merge(ctx, c, job.ID)
//	series, err := profile.Tasks(ctx, c, job.ID, merged)
//
// Each call acts as the cluster's user, who must be the job's owner. ProfileHDF5Dir must be
// a shared folder, such as /shared/profiles, because the files are read from the login host.
package profile

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A NodeFile holds the samples of one step on one node.
type NodeFile struct {
	// Path is the file's absolute path in the lab.
	Path string
	// Step is [Batch], [Extern], or a number such as "0".
	Step string
	// Node is the node's name.
	Node string
}

var (
	jobNumber = regexp.MustCompile(`^[1-9][0-9]*$`)
)

// Folder returns the folder for the user's node files. It exists once a job of theirs has been profiled.
func Folder(ctx context.Context, c *lab.Cluster) (string, error) {
	config, err := c.Login().Run(ctx, "scontrol", "show", "config")
	if err != nil {
		return "", err
	}
	dir := slurm.ParseConfig(config).Get("ProfileHDF5Dir")
	if slurm.IsUnset(dir) {
		return "", errors.New("the lab writes no HDF5 profiles: set AcctGatherProfileType=acct_gather_profile/hdf5 " +
			"in slurm.conf, and ProfileHDF5Dir in acct_gather.conf")
	}
	user, err := c.Login().Run(ctx, "id", "-un")
	if err != nil {
		return "", err
	}
	return path.Join(dir, user), nil
}

// NodeFiles returns the files that a job has so far, in the order of their names.
func NodeFiles(ctx context.Context, c *lab.Cluster, jobID string) ([]NodeFile, error) {
	return WaitNodeFiles(ctx, c, jobID, 0)
}

// WaitNodeFiles waits until a job has at least n files, and returns them all.
// A file appears when its step starts, and is whole only when the step has ended.
func WaitNodeFiles(ctx context.Context, c *lab.Cluster, jobID string, n int) ([]NodeFile, error) {
	if err := checkJobID(jobID); err != nil {
		return nil, err
	}
	folder, err := Folder(ctx, c)
	if err != nil {
		return nil, err
	}
	files, err := list(ctx, c, folder, jobID)
	if err != nil || len(files) >= n {
		return files, err
	}
	err = c.Wait(ctx, fmt.Sprintf("%d profile files of job %s", n, jobID), func(ctx context.Context) (err error) {
		if files, err = list(ctx, c, folder, jobID); err == nil && len(files) < n {
			err = fmt.Errorf("%d in %s on login", len(files), folder)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

func list(ctx context.Context, c *lab.Cluster, folder, jobID string) ([]NodeFile, error) {
	names, err := c.Login().Run(ctx, "ls", "--", folder)
	if exit, ok := errors.AsType[*lab.ExitError](err); ok && strings.Contains(exit.Stderr, "No such file or directory") {
		return nil, nil // Slurm makes it for the user's first profile.
	}
	if err != nil {
		return nil, err
	}
	return filesOfJob(folder, strings.Split(names, "\n"), jobID), nil
}

// filesOfJob picks the names of the form JOB_STEP_NODE.h5. A node's name may hold underscores.
func filesOfJob(folder string, names []string, jobID string) []NodeFile {
	var files []NodeFile
	for _, name := range names {
		stem, isHDF5 := strings.CutSuffix(name, ".h5")
		if parts := strings.SplitN(stem, "_", 3); isHDF5 && len(parts) == 3 && parts[0] == jobID {
			files = append(files, NodeFile{Path: path.Join(folder, name), Step: stepName(parts[1]), Node: parts[2]})
		}
	}
	return files
}

// Merge joins the node files of a job that has ended into one, and returns its path. The node files stay.
func Merge(ctx context.Context, c *lab.Cluster, jobID string) (string, error) {
	// sh5util reports success when it finds no file.
	files, err := NodeFiles(ctx, c, jobID)
	if err != nil {
		return "", err
	}
	if len(files) == 0 {
		return "", fmt.Errorf("job %s has no profile files that login can see: it needs --profile=task or ProfileHDF5Default, "+
			"a ProfileHDF5Dir that is shared, and to be this user's job", jobID)
	}
	merged := path.Join(path.Dir(files[0].Path), "job_"+jobID+".h5")
	if _, err := c.Login().Run(ctx, "sh5util", "--jobs="+jobID, "--savefiles", "--output="+merged); err != nil {
		return "", fmt.Errorf("merge the profile of job %s: %w", jobID, err)
	}
	return merged, nil
}

// Tasks extracts the Tasks time series of a job from the file that [Merge] made.
func Tasks(ctx context.Context, c *lab.Cluster, jobID, merged string) (Series, error) {
	if err := checkJobID(jobID); err != nil {
		return Series{}, err
	}
	// sh5util cannot write to a pipe: it removes an output whose size is 0.
	table := "/tmp/tasks-" + rand.Text() + ".csv"
	_, err := c.Login().Run(ctx, "sh5util", "--jobs="+jobID, "--extract", "--level=Node:TimeSeries", "--series=Tasks",
		"--input="+merged, "--output="+table)
	if err != nil {
		hint := ""
		if strings.Contains(err.Error(), "Series Tasks not found") {
			hint = " (it needs the Task profile; and on cgroup v1, no PrologFlags=Contain)"
		}
		return Series{}, fmt.Errorf("extract the Tasks series of job %s%s: %w", jobID, hint, err)
	}
	out, err := c.Login().ReadFile(ctx, table)
	if err == nil {
		_, err = c.Login().Run(ctx, "rm", "--", table)
	}
	if err != nil {
		return Series{}, err
	}
	return parse(bytes.NewReader(out))
}

func checkJobID(id string) error {
	if !jobNumber.MatchString(id) {
		return fmt.Errorf("%q is not a job's number; an array's task has its own in SLURM_JOB_ID", id)
	}
	return nil
}
