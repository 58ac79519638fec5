package venv

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
)

//go:embed python.sh
var launcherScript string

// launcher is what stands in the lab for a venv's python.
func launcher(l libraries, links, program, userBase string) entry {
	if l.loader == "" {
		return entry{link: program}
	}
	values := fmt.Sprintf("links=%s program=%s user_base=%s", links, shell.Join(program), shell.Join(userBase))
	return entry{content: strings.Replace(launcherScript, "links='' program='' user_base=''", values, 1), mode: 0o755}
}

var (
	interpreterName = regexp.MustCompile(`^(python|pypy)[\d.]*[td]?$`)
	homeLine        = regexp.MustCompile(`(?m)^home\s*=.*$`)
)

// coverFiles returns a venv's pyvenv.cfg and bin as the lab is to see them. base is the interpreter's prefix there.
func coverFiles(e *Env, base string, python entry) (tree, error) {
	settings, err := os.ReadFile(filepath.Join(e.Folder, "pyvenv.cfg"))
	if err != nil {
		return nil, err
	}
	// Python looks for its standard library from "home" upward.
	files := tree{"pyvenv.cfg": {content: homeLine.ReplaceAllLiteralString(string(settings), "home = "+base+"/bin"), mode: 0o644}}
	programs, err := os.ReadDir(filepath.Join(e.Folder, "bin"))
	if err != nil {
		return nil, err
	}
	for _, program := range programs {
		name := "bin/" + program.Name()
		if interpreterName.MatchString(program.Name()) {
			files[name] = python
		} else if files[name], err = copyOf(filepath.Join(e.Folder, name)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// copyOf copies a script, which may look for python beside its real path, and links to anything larger.
func copyOf(name string) (entry, error) {
	const largestScript = 64 << 10
	info, err := os.Lstat(name)
	switch {
	case err != nil:
		return entry{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		link, err := os.Readlink(name)
		return entry{link: link}, err
	case !info.Mode().IsRegular() || info.Size() > largestScript:
		return entry{link: hostRoot + name}, nil
	}
	content, err := os.ReadFile(name)
	return entry{content: string(content), mode: info.Mode().Perm()}, err
}

// A tree is files and links by their paths.
type tree map[string]entry

type entry struct {
	link, content string
	mode          fs.FileMode
}

// save puts the tree in the cache, under a hash, and returns its folder. A lab that stays can then start a node at any later time.
func (t tree) save() (string, error) {
	parent, err := local.Dir("python")
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(t)) {
		_, _ = fmt.Fprintf(hash, "%q %q %q %o\n", name, t[name].link, t[name].content, t[name].mode)
	}
	folder := filepath.Join(parent, fmt.Sprintf("%.8x", hash.Sum(nil)))
	if exists(folder) {
		return folder, nil
	}
	draft, err := os.MkdirTemp(parent, "draft-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	if err := t.write(draft); err != nil {
		return "", err
	}
	// Another process may have been quicker.
	if err := os.Rename(draft, folder); err != nil && !exists(folder) {
		return "", err
	}
	return folder, nil
}

// write sets every mode itself, since all the lab's users must read the files whatever the umask.
func (t tree) write(folder string) error {
	err := os.Chmod(folder, 0o755)
	for name, e := range t {
		name = filepath.Join(folder, name)
		if parent := filepath.Dir(name); !exists(parent) {
			err = errors.Join(err, os.Mkdir(parent, 0o755), os.Chmod(parent, 0o755))
		}
		if e.link != "" {
			err = errors.Join(err, os.Symlink(e.link, name))
		} else {
			err = errors.Join(err, os.WriteFile(name, []byte(e.content), e.mode), os.Chmod(name, e.mode))
		}
		if err != nil {
			return err
		}
	}
	return err
}
