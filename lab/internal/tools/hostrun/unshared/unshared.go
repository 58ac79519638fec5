// Package unshared brings to this machine what was written in a lab outside the shared folders.
package unshared

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/backstage"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/tools/transfer"
)

const mostGiB = 1

// Files are those that are written from Watch until Bring.
type Files struct {
	cluster *lab.Cluster
	stash   *hosts.Stash
	failed  failedJobs
	stop    func()
}

// Watch begins. The caller must call End.
func Watch(ctx context.Context, c *lab.Cluster) (*Files, error) {
	stash, err := backstage.Of(c).Hosts.BeginStash(ctx, mostGiB<<30)
	if err != nil {
		return nil, fmt.Errorf("watch the files that jobs write: %w", err)
	}
	f := &Files{cluster: c, stash: stash, failed: failedJobs{}}
	f.failed.look(ctx, c, true)
	f.stop = poll.Meanwhile(context.Background(), lookInterval(c.Config()), func(ctx context.Context) {
		ctx, cancel := briefly(ctx)
		defer cancel()
		_ = stash.Renew(ctx) // The lab may be back for the next one.
		f.failed.look(ctx, c, false)
	})
	return f, nil
}

// briefly is for questions to a lab that the command may have broken on purpose.
func briefly(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, local.Stretch(10*time.Second))
}

// End leaves nothing of the watch in the lab.
func (f *Files) End() {
	f.stop()
	ctx, cancel := briefly(context.Background())
	defer cancel()
	f.stash.End(ctx)
}

// Bring copies the files to a new folder, and returns a note that names it, or "" if there are none.
// The error names all that is lost. What cannot be brought from a lab that stays is not.
func (f *Files) Bring(ctx context.Context, labStays bool) (note string, err error) {
	f.stop()
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Minute))
	defer cancel()
	f.failed.look(ctx, f.cluster, false)
	found, err := f.stash.Finish(ctx, !labStays)
	if labStays && errors.Is(err, hosts.ErrAllStopped) {
		return "", nil
	}
	if found.Errors != "" {
		err = errors.Join(err, errors.New(message.LastLines(found.Errors, 10)))
	}
	var notes []string
	if len(found.Kept) > 0 {
		folder, copyErr := f.copyOut(ctx, found)
		if err = errors.Join(err, copyErr); copyErr == nil {
			notes = append(notes, fmt.Sprintf("what jobs wrote outside the shared folders is in %s%s", folder, list(folder, found.Kept)))
		}
	}
	if err != nil {
		err = fmt.Errorf("not all that jobs wrote outside the shared folders could be brought: %w", err)
	}
	if !labStays {
		found.Lost, found.Left = append(found.Lost, found.Left...), nil
	}
	if len(found.Left) > 0 {
		notes = append(notes, fmt.Sprintf("run brings at most %d GiB, so these stay in the lab:%s", mostGiB, list("", found.Left)))
	}
	if len(found.Lost) > 0 {
		err = errors.Join(err, fmt.Errorf("run brings at most %d GiB, so these are lost; have jobs write them in a shared folder:%s", mostGiB, list("", found.Lost)))
	}
	written := slices.Concat(found.Kept, found.Left, found.Lost)
	return strings.Join(notes, "\n"), errors.Join(err, f.failed.forWantOfSharing(f.cluster.Config(), written))
}

// copyOut does not use the folder for evidence, which CI uploads: no secret is removed from these files.
func (f *Files) copyOut(ctx context.Context, found hosts.Stashed) (string, error) {
	folder, err := os.MkdirTemp("", "slurmlab-output-")
	if err != nil {
		return "", err
	}
	if err = transfer.FromLab(ctx, f.cluster.As("root").Container(found.Container), found.Folder+"/.", folder, io.Discard); err != nil {
		_ = os.Remove(folder) // only if it is empty
	}
	return folder, err
}

func list(folder string, names []string) string {
	var lines []string
	for _, name := range names {
		lines = append(lines, shell.Join(filepath.Join(folder, name)))
	}
	return message.Indented(strings.Join(message.FirstFew(lines, 10), "\n"))
}
