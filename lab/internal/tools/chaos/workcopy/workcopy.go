// Package workcopy gives each run a working folder like the user's, so that no run meets the results of another.
package workcopy

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const mostGiB = 2

// Copy fills the empty folder to with what from holds, but for the folder out. Modes and times stay, as make needs them to.
// A shared folder becomes a link, and so does a Python environment, which works only at its own path.
func Copy(from, to, out string, shared []string) error {
	without := []string{out, to}
	isLinked := func(folder string) bool { return slices.Contains(shared, folder) || isEnvironment(folder) }
	room := int64(mostGiB) << 30
	err := filepath.WalkDir(from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && name != from && (slices.Contains(without, name) || isLinked(name)) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil {
			room -= info.Size()
		}
		if room < 0 {
			return fmt.Errorf("each run gets a copy of the working folder, which holds more than %d GiB: work in a smaller one, or give the data to --share", mostGiB)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return copyFolder(from, to, without, isLinked)
}

func copyFolder(from, to string, without []string, isLinked func(string) bool) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		info, err := entry.Info()
		switch {
		case errors.Is(err, fs.ErrNotExist) || slices.Contains(without, source):
			continue
		case err != nil:
		case info.Mode().Type() == fs.ModeSymlink:
			err = copyLink(source, target)
		case info.IsDir() && isLinked(source):
			err = os.Symlink(source, target)
		case info.IsDir():
			if err = os.Mkdir(target, 0o700); err == nil {
				err = copyFolder(source, target, without, isLinked)
			}
			if err == nil {
				err = makeLike(target, info)
			}
		case info.Mode().IsRegular():
			if err = copyFile(source, target); err == nil {
				err = makeLike(target, info)
			}
		}
		if errors.Is(err, fs.ErrPermission) { // The command cannot read it either.
			err = errors.Join(os.RemoveAll(target), os.Symlink(source, target))
		}
		if err != nil {
			return err
		}
	}
	return err
}

func isEnvironment(folder string) bool {
	return slices.ContainsFunc([]string{"pyvenv.cfg", "conda-meta"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	})
}

func makeLike(name string, info fs.FileInfo) error {
	return errors.Join(os.Chmod(name, info.Mode().Perm()), os.Chtimes(name, info.ModTime(), info.ModTime()))
}

func copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// Surround makes an empty folder in root that has the neighbours of original, as links, so that a path like ../tool.py still works.
func Surround(original, root string) (folder string, err error) {
	place, folder := "/", root
	for name := range strings.SplitSeq(strings.Trim(original, "/"), "/") {
		neighbours, _ := os.ReadDir(place) // A folder that cannot be listed shows none.
		for _, each := range neighbours {
			if each.Name() != name {
				err = errors.Join(err, os.Symlink(filepath.Join(place, each.Name()), filepath.Join(folder, each.Name())))
			}
		}
		place, folder = filepath.Join(place, name), filepath.Join(folder, name)
		if err = errors.Join(err, os.Mkdir(folder, 0o755)); err != nil {
			return "", err
		}
	}
	return folder, nil
}

// Empty removes what a folder holds, also where that is read-only. It follows no link.
func Empty(folder string) error {
	_ = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			_ = os.Chmod(name, info.Mode()|0o700) // The removal says if that was needed.
		}
		return nil
	})
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
	}
	return err
}
