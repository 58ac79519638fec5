// Package buildfiles chooses the files beside a lab.yaml that go into its image: those that the user meant.
package buildfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
)

// A Folder is the one that holds a lab.yaml.
type Folder struct {
	path string
	// top is where ignore files begin to count: the root of the repository, or with none, the folder itself.
	top  string
	take func(name string) error
}

// Open returns a Folder that calls take for each chosen file, with its path from there. It may do so twice for one.
func Open(name string, take func(name string) error) (Folder, error) {
	name, err := filepath.Abs(name)
	if err == nil {
		name, err = filepath.EvalSymlinks(name)
	}
	for top := name; err == nil; top = filepath.Dir(top) {
		if exists(top, ".git") {
			return Folder{name, top, take}, nil
		}
		if top == filepath.Dir(top) {
			break
		}
	}
	return Folder{name, name, take}, err
}

func exists(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return err == nil
}

// TakeNamed takes what a shell command names.
func (f Folder) TakeNamed(command string) error {
	found, err := mentions(os.DirFS(f.path), command)
	if err != nil {
		return fmt.Errorf("bash cannot read the command: %w", err)
	}
	done := map[mention]bool{}
	for _, each := range found {
		if done[each] {
			continue
		}
		done[each] = true
		if err := f.takeMention(each); err != nil {
			return fmt.Errorf("the command names %q, which is copied for it: %w", each.path, err)
		}
	}
	return nil
}

// TakeListed takes a path or pattern of build_files, which must give a file.
func (f Folder) TakeListed(pattern string) error {
	if !filepath.IsLocal(pattern) {
		return fmt.Errorf("%q is not in the folder of this file: give a path from there, with no \"..\"", pattern)
	}
	pattern = path.Clean(pattern)
	found := []mention{{path: pattern, spelled: pattern}}
	if !exists(f.path, pattern) {
		found = nil
		names, _ := fs.Glob(os.DirFS(f.path), pattern) // A bad pattern matches nothing.
		for _, name := range names {
			if !strings.HasPrefix(path.Base(name), ".") || strings.HasPrefix(path.Base(pattern), ".") {
				found = append(found, mention{path: name, spelled: path.Dir(stemOf(pattern))})
			}
		}
	}
	if len(found) == 0 {
		return fmt.Errorf("%s does not exist", filepath.Join(f.path, pattern))
	}
	take, taken := f.take, false
	f.take = func(name string) error { taken = true; return take(name) }
	for _, each := range found {
		if err := f.takeMention(each); err != nil {
			return err
		}
	}
	if entries, _ := os.ReadDir(filepath.Join(f.path, found[0].path)); !taken && (len(entries) > 0 || found[0].path != pattern) {
		return errors.New("all that it names is left out, as by .gitignore or .dockerignore: list each file that you mean by its full name")
	}
	return nil
}

func (f Folder) takeMention(m mention) error {
	name, spelled := filepath.Join(f.path, m.path), filepath.Join(f.path, m.spelled)
	info, err := os.Stat(name)
	if err != nil || m.verb && m.bare && info.IsDir() && name != f.path {
		return nil // Most words are no files.
	}
	if m.bare && info.IsDir() && name != f.path {
		spelled = filepath.Dir(name)
	}
	r, ignored, err := rulesFor(f.top, name, spelled)
	if err != nil || ignored {
		return err
	}
	if name != spelled {
		if meant, err := f.leadsToMeant(name, spelled); err != nil || !meant {
			return err
		}
	}
	return f.walk(name, info, r, spelled)
}

// leadsToMeant is false for a link that the user did not spell out, and that leaves the repository or ends at what is ignored.
func (f Folder) leadsToMeant(name, spelled string) (bool, error) {
	target, targetErr := filepath.EvalSymlinks(name)
	spelled, err := filepath.EvalSymlinks(spelled)
	if targetErr != nil || err != nil || target == name {
		return targetErr == nil, err
	}
	top := f.top
	if !filetree.Within(target, top) {
		top = spelled
	}
	if !filetree.Within(target, top) {
		return false, nil
	}
	_, ignored, err := rulesFor(top, target, spelled)
	return !ignored, err
}

func (f Folder) walk(name string, info fs.FileInfo, r rules, spelled string) error {
	if info.Mode().IsRegular() {
		relative, _ := filepath.Rel(f.path, name)
		return f.take(relative)
	}
	// A Python environment would not work in the image.
	if !info.IsDir() || name != f.path && (exists(name, "pyvenv.cfg") || exists(name, "conda-meta")) {
		return nil
	}
	r, err := r.entering(name, spelled)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		child := filepath.Join(name, entry.Name())
		info, err := os.Stat(child)
		if err != nil || r.ignore(child, entry.IsDir()) {
			continue
		}
		if entry.Type() == fs.ModeSymlink {
			meant, err := f.leadsToMeant(child, spelled)
			if err != nil {
				return err
			}
			if !meant || info.IsDir() {
				continue
			}
		}
		if err := f.walk(child, info, r, spelled); err != nil {
			return err
		}
	}
	return nil
}
