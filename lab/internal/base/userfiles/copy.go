package userfiles

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
)

// A Copy brings files among the user's own, and leaves no record there.
type Copy struct {
	// Stage is a folder for the files to wait in.
	Stage string
	// note is a file in the cache that names Stage. Its lock ends with this process.
	note *flock.Flock
}

// BeginCopy makes a stage in a folder, which must be on the file system that the files go to.
func BeginCopy(folder string) (*Copy, error) {
	notes, notesErr := local.Dir("copies")
	folder, err := filepath.Abs(folder)
	if err := errors.Join(notesErr, err); err != nil {
		return nil, err
	}
	id := rand.Text()
	c := &Copy{Stage: filepath.Join(folder, stageOfCopy(id)), note: flock.New(filepath.Join(notes, id))}
	if err = c.note.Lock(); err == nil {
		err = os.WriteFile(c.note.Path(), []byte(c.Stage), 0o600)
	}
	if err == nil {
		if err = os.Mkdir(c.Stage, 0o700); err != nil {
			err = fmt.Errorf("write in %s: %w", folder, errors.Unwrap(err))
		}
	}
	if err != nil {
		c.End()
		return nil, err
	}
	return c, nil
}

func stageOfCopy(id string) string { return ".slurmlab-cp-" + id }

// End removes the stage. It may be called again.
func (c *Copy) End() {
	if os.RemoveAll(c.Stage) == nil {
		_ = os.Remove(c.note.Path())
	}
	_ = c.note.Close()
}

// ClearKilledCopies ends every copy whose process has died, wherever it was going.
func ClearKilledCopies() {
	notes, _ := local.Dir("copies")
	entries, _ := os.ReadDir(notes)
	for _, entry := range entries {
		note := flock.New(filepath.Join(notes, entry.Name()), flock.SetFlag(os.O_RDWR))
		if free, _ := note.TryLock(); !free {
			continue
		}
		// A note that is still empty is about to be locked.
		if stage, _ := os.ReadFile(note.Path()); filepath.Base(string(stage)) == stageOfCopy(entry.Name()) {
			(&Copy{string(stage), note}).End()
		}
		_ = note.Close()
	}
}

// Put moves items to their names, which are absolute and lead through no link. It returns the names that are slurmlab's:
// all but the user's own folders, and files of the user's that had the same content.
func (c *Copy) Put(ctx context.Context, items []Item) (own map[string]bool, err error) {
	folder, err := local.Dir("written")
	if err != nil {
		return nil, err
	}
	unlock, err := local.Lock(ctx, "written")
	if err != nil {
		return nil, err
	}
	defer unlock()
	recordFile := filepath.Join(folder, "copies")
	written, err := readRecord(recordFile)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(written, func(name string, _ []string) bool {
		_, err := os.Lstat(name)
		return errors.Is(err, fs.ErrNotExist)
	})
	moves, err := allow("", items, written)
	if err != nil {
		return nil, err
	}
	save := func() error { return written.save(recordFile, recordFile+".new") }
	if err := carryOut("", moves, written, save); err != nil {
		return nil, err
	}
	own = map[string]bool{}
	for _, m := range moves {
		own[m.Name] = true
	}
	return own, save()
}
