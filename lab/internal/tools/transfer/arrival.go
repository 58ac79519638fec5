package transfer

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/userfiles"
)

// An arrival is an archive on its way to a target on this machine. Its files wait beside the target, under numbers.
type arrival struct {
	*userfiles.Copy
	target string
	// needsFolder is set for a target that ends in a slash, and contentsOnly for one that keeps its own mode.
	needsFolder, contentsOnly bool
	members                   []member
}

func newArrival(target, name string) (*arrival, error) {
	a := new(arrival)
	if isFolder(target) {
		a.contentsOnly, target = name == ".", target+"/"+name
	} else {
		a.needsFolder, target = strings.HasSuffix(target, "/"), strings.TrimRight(target, "/")
	}
	if !filepath.IsAbs(target) {
		// Not by Join, which would take a ".." that follows a link for a step back.
		here, err := os.Getwd()
		if err != nil {
			return nil, err
		}
		target = here + "/" + target
	}
	parent, base := filepath.Split(target)
	folder, err := filepath.EvalSymlinks(parent + ".")
	if err != nil || !isFolder(folder) {
		return nil, fmt.Errorf("there is no folder %s", filepath.Clean(parent))
	}
	a.target = filepath.Join(folder, base)
	if info, err := os.Stat(a.target); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is neither a file nor a folder", target)
	}
	if behind, err := filepath.EvalSymlinks(a.target); err == nil {
		a.target = behind
	}
	// On the target's file system, so that a rename puts a file in place.
	if parent = a.target; !isFolder(parent) {
		parent = filepath.Dir(parent)
	}
	a.Copy, err = userfiles.BeginCopy(parent)
	return a, err
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func (a *arrival) read(stream io.Reader) error {
	archive := tar.NewReader(stream)
	folders := map[string]bool{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		// Each member must lie in a folder of the archive, so that none is written through a link or outside the target.
		name := path.Clean(header.Name)
		if name != item && !folders[path.Dir(name)] {
			return fmt.Errorf("the archive has the stray member %q", header.Name)
		}
		header.Name = name
		staged := filepath.Join(a.Stage, strconv.Itoa(len(a.members)))
		switch folders[name] = header.Typeflag == tar.TypeDir; header.Typeflag {
		case tar.TypeDir:
			err = os.Mkdir(staged, 0o700)
		case tar.TypeSymlink:
			err = os.Symlink(header.Linkname, staged)
		case tar.TypeReg:
			err = writeFile(staged, header, archive)
		default:
			err = notCopyable(path.Join(".", strings.TrimPrefix(name, item)))
		}
		if err != nil {
			return err
		}
		a.members = append(a.members, member{header, staged})
	}
}

func writeFile(name string, header *tar.Header, content io.Reader) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return setModeAndTime(name, header)
}

// setModeAndTime leaves out a file's setuid and setgid bits, which here would stand for another user.
func setModeAndTime(name string, header *tar.Header) error {
	mode := header.FileInfo().Mode()
	if !mode.IsDir() {
		mode = mode.Perm()
	}
	return errors.Join(os.Chmod(name, mode), os.Chtimes(name, time.Time{}, header.ModTime))
}

func (a *arrival) placeOf(m member) string {
	return filepath.Join(a.target, strings.TrimPrefix(m.header.Name, item))
}

func (m member) isFolder() bool { return m.header.Typeflag == tar.TypeDir }

func (a *arrival) check() error {
	if len(a.members) == 0 {
		return errors.New("nothing arrived from the lab")
	}
	if a.needsFolder && !a.members[0].isFolder() {
		return fmt.Errorf("there is no folder %s", a.target)
	}
	for _, m := range a.members {
		switch info, err := os.Lstat(a.placeOf(m)); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case info.IsDir() && !m.isFolder():
			return fmt.Errorf("%s is a folder, and a file cannot replace it", a.placeOf(m))
		case !info.IsDir() && m.isFolder():
			return fmt.Errorf("%s is not a folder, and a folder cannot replace it", a.placeOf(m))
		}
	}
	return nil
}

// put moves what has arrived to its place.
func (a *arrival) put(ctx context.Context) error {
	if err := a.check(); err != nil {
		return err
	}
	if a.contentsOnly {
		a.members = a.members[1:]
	}
	var items []userfiles.Item
	for _, m := range a.members {
		items = append(items, userfiles.Item{Staged: m.file, Name: a.placeOf(m)})
	}
	own, err := a.Put(ctx, items)
	if err != nil {
		return err
	}
	// Last, since a folder's mode may forbid writing in it.
	a.End()
	for _, m := range slices.Backward(a.members) {
		if m.isFolder() && own[a.placeOf(m)] {
			if err := setModeAndTime(a.placeOf(m), m.header); err != nil {
				return err
			}
		}
	}
	return nil
}
