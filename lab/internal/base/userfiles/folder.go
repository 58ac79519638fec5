package userfiles

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/gofrs/flock"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
)

// A Folder is where a set of files goes. It may also hold the user's, and sets of other kinds.
type Folder struct {
	Path string
	// Kind names the set. Its record is the file .slurmlab-KIND.
	Kind string
	// IgnoreUmask lets everyone read what is written.
	IgnoreUmask bool
}

var stageName = regexp.MustCompile(`^\.slurmlab-new-[A-Z2-7]{26}$`)

// Write puts files in place of the earlier set, and makes the folder if it is missing.
// A file that only the earlier set had is deleted, unless it has changed.
func (f Folder) Write(files filetree.Tree) error { return f.write(files, false) }

// Check returns the refusal that Write would.
func (f Folder) Check(files filetree.Tree) error {
	if _, err := os.Stat(f.Path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return f.write(files, true)
}

func (f Folder) write(files filetree.Tree, onlyCheck bool) error {
	defer shutdown.Hold()()
	if err := os.MkdirAll(f.Path, 0o755); err != nil {
		return err
	}
	base, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		return err
	}
	// Another writer's stage would be taken for a killed one's. A file system with no locks must still be written to.
	lock := flock.New(base, flock.SetFlag(os.O_RDONLY))
	_ = lock.Lock()
	defer func() { _ = lock.Close() }()
	recordFile := filepath.Join(base, ".slurmlab-"+f.Kind)
	written, err := readRecord(recordFile)
	if err != nil {
		return err
	}
	stage, err := newStageIn(base)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	items, err := f.stage(stage, files)
	if err != nil {
		return err
	}
	moves, err := allow(base, items, written)
	if err != nil || onlyCheck {
		return err
	}
	save := func() error { return written.save(recordFile, filepath.Join(stage, "record")) }
	if err := carryOut(base, moves, written, save); err != nil {
		return err
	}
	return errors.Join(removeOthers(base, moves, written), save())
}

// newStageIn also clears the stage of a run that was killed.
func newStageIn(folder string) (string, error) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if stageName.MatchString(entry.Name()) {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
	stage := filepath.Join(folder, ".slurmlab-new-"+rand.Text()[:26])
	if err := os.Mkdir(stage, 0o700); err != nil {
		return "", fmt.Errorf("write in %s: %w", folder, errors.Unwrap(err))
	}
	return stage, nil
}

// stage makes an item of each file, and of each folder above one.
func (f Folder) stage(stage string, files filetree.Tree) ([]Item, error) {
	names := map[string]bool{}
	for name := range files {
		if !filepath.IsLocal(name) || filepath.Clean(name) != name {
			return nil, fmt.Errorf("%q is not the name of a file inside %s", name, f.Path)
		}
		for ; name != "."; name = filepath.Dir(name) {
			names[name] = true
		}
	}
	var items []Item
	for i, name := range slices.Sorted(maps.Keys(names)) {
		staged, mode := filepath.Join(stage, strconv.Itoa(i)), fs.FileMode(0o755)
		var err error
		if file, isFile := files[name]; isFile {
			mode = fs.FileMode(file.Mode())
			err = os.WriteFile(staged, file.Content, mode)
		} else {
			err = os.Mkdir(staged, mode)
		}
		if err == nil && f.IgnoreUmask {
			err = os.Chmod(staged, mode)
		}
		if err != nil {
			return nil, err
		}
		items = append(items, Item{staged, name})
	}
	return items, nil
}

// removeOthers deletes what was written earlier and not now. What has changed, or holds other files, becomes the user's.
func removeOthers(base string, moves []move, written record) error {
	others := maps.Clone(written)
	for _, m := range moves {
		delete(others, m.Name)
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(others))) {
		path := filepath.Join(base, name)
		// Neither a record nor a link may lead out of the folder.
		if parent, _ := filepath.EvalSymlinks(filepath.Dir(path)); filepath.IsLocal(name) && parent == filepath.Dir(path) {
			if sum, _ := sumOf(path); written.has(name, sum) {
				if err := os.Remove(path); err != nil && sum != folderSum {
					return err
				}
			}
		}
		delete(written, name)
	}
	return nil
}
