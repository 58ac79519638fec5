package hosts

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

const keepFiles, stashes = plan.ScriptDir + "/keep-files", plan.VolumeDir + "/keeping"

// A Stash is a folder on the volume for the files that are written in a lab after its beginning, outside the host's folders.
// A reset and the removal of a host, by any process, first copy there what they would delete.
type Stash struct {
	set *Set
	id  string
}

// BeginStash makes one with room for so many bytes.
func (s *Set) BeginStash(ctx context.Context, room int64) (*Stash, error) {
	stash := &Stash{s, naming.RandomID()}
	_, err := s.Query(ctx, nil, keepFiles, "begin", stash.id, strconv.FormatInt(room, 10))
	return stash, err
}

// Renew must be called at least once an hour. A stash that is not renewed passes for one whose process was killed.
func (s *Stash) Renew(ctx context.Context) error {
	_, err := s.set.Query(ctx, nil, keepFiles, "wanted", s.id)
	return err
}

// Stashed is what a stash has. Its lists hold names that start at Folder.
type Stashed struct {
	// Container is one that runs, and Folder is the path there.
	Container, Folder string
	// Left and Lost did not fit. The first are still in the lab.
	Kept, Left, Lost []string
	// Errors is what the copying said.
	Errors string
}

// Finish copies the rest. With wake it first starts or resumes the containers that do not run; otherwise it leaves them out.
func (s *Stash) Finish(ctx context.Context, wake bool) (Stashed, error) {
	containers, err := s.set.Containers(ctx)
	for i, c := range containers {
		switch {
		case !wake, c.State == observed.Running:
			continue
		case c.State == observed.Paused:
			err = errors.Join(err, s.set.engine.Resume(ctx, c.ID))
		default:
			err = errors.Join(err, s.set.engine.Start(ctx, c.ID))
		}
		containers[i].State = observed.Running
	}
	err = errors.Join(err, s.set.keepFilesOf(ctx, containers, s.id))
	out, finishErr := s.set.Query(ctx, nil, keepFiles, "finish", s.id)
	host, hostErr := s.set.QueryHost(ctx)
	if finishErr != nil || hostErr != nil {
		return Stashed{}, errors.Join(err, finishErr, hostErr)
	}
	words := strings.Split(string(out), "\x00")
	found := Stashed{Container: host, Folder: stashes + "/" + s.id + "/files", Errors: words[0]}
	for _, list := range []*[]string{&found.Kept, &found.Left, &found.Lost} {
		words = words[1:]
		end := slices.Index(words, "")
		*list, words = words[:end:end], words[end:]
		slices.Sort(*list)
	}
	return found, err
}

// End removes it.
func (s *Stash) End(ctx context.Context) {
	_, _ = s.set.Query(ctx, nil, keepFiles, "end", s.id) // What stays goes with the lab, or with a later reset.
}

// keepBeforeRemoval returns no error, since a container that is broken must still be removed.
func (s *Set) keepBeforeRemoval(ctx context.Context, containers []observed.Host) {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(2*time.Minute))
	defer cancel()
	if _, err := s.Query(ctx, nil, "test", "-d", stashes); err == nil {
		_ = s.keepFilesOf(ctx, containers, "")
	}
}

func (s *Set) keepFilesOf(ctx context.Context, containers []observed.Host, stash string) error {
	var all errgroup.Group
	all.SetLimit(s.AtOnce())
	for _, c := range containers {
		if c.State == observed.Running {
			all.Go(func() error {
				_, err := s.RootOn(ctx, c.Name, keepFiles, "container", stash)
				// A node that was removed meanwhile has left its files.
				if err != nil {
					if now, _ := s.Containers(ctx); len(now) > 0 && !slices.ContainsFunc(now, func(h observed.Host) bool { return h.ID == c.ID }) {
						return nil
					}
				}
				return err
			})
		}
	}
	return all.Wait()
}
