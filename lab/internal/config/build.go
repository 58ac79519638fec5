package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/image"
	"github.com/slurmlab/slurmlab/lab/internal/textfile"
)

const maxBuildFiles = 10_000

func (c Config) layer() image.Layer {
	files := filetree.Tree{}
	for name, file := range c.BuildFiles {
		files[name] = filetree.File(file)
	}
	return image.Layer{Commands: c.Build, Files: files}
}

func (c Config) checkBuild() error {
	if len(c.Build) == 0 && len(c.BuildFiles) > 0 {
		return fieldErrorf("BuildFiles", "these files are for the commands of build, and there are none")
	}
	for _, name := range slices.Sorted(maps.Keys(c.BuildFiles)) {
		if !fs.ValidPath(name) || name == "." {
			return fieldErrorf("BuildFiles", "%q is not a plain path inside the build's folder, such as src/main.c", name)
		}
	}
	return inField("Build", checkEach(c.Build, func(command string) error {
		if strings.TrimSpace(command) == "" {
			return errors.New("the command is empty")
		}
		return checkText(command)
	}))
}

var (
	quotedText = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	shellWord  = regexp.MustCompile("(\\\\.|[^\\s;&|<>()=,\"'`\\\\])+")
	// The shell's "." reads a file, and is not the folder.
	sourceCommand = regexp.MustCompile(`(?m)(^|[;&|(])\s*\.\s`)
	comment       = regexp.MustCompile(`(?m)^\s*#.*`)
	// What may stand around a path: -Iinclude, $PWD/src, and pip's .[test]
	aroundPath = regexp.MustCompile(`^-[A-Za-z]|^\$\{?PWD\}?/|\[[^/]*$`)
)

// possiblePaths returns the words of a command that could be paths, or patterns, inside its folder.
func possiblePaths(command string) (paths []string) {
	command = sourceCommand.ReplaceAllString(comment.ReplaceAllString(command, ""), " ")
	for _, word := range append(shellWord.FindAllString(command, -1), quotedText.FindAllString(command, -1)...) {
		word = strings.Trim(word, `"'`)
		for _, each := range []string{word, aroundPath.ReplaceAllString(word, "")} {
			if filepath.IsLocal(each) {
				paths = append(paths, path.Clean(each))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// readBuildFiles reads what build_files lists, and what the commands name, from the folder of lab.yaml.
func (d *configDecoder) readBuildFiles(c *Config) error {
	folder := os.DirFS(filepath.Dir(d.path))
	for i, pattern := range d.buildPaths {
		var err error
		names := matches(folder, path.Clean(pattern))
		switch {
		case !filepath.IsLocal(pattern):
			err = fmt.Errorf("%q is not in the folder of this file: give a path from there, with no \"..\"", pattern)
		case len(names) == 0:
			err = fmt.Errorf("%s does not exist", filepath.Join(filepath.Dir(d.path), pattern))
		}
		if err := cmp.Or(err, d.readBuildPaths(c, folder, names)); err != nil {
			return inField("BuildFiles"+indexField(i), err)
		}
	}
	for i, command := range c.Build {
		for _, pattern := range possiblePaths(command) {
			if err := d.readBuildPaths(c, folder, matches(folder, pattern)); err != nil {
				return inField("Build"+indexField(i), fmt.Errorf("the command names %q, which is copied for it: %w", pattern, err))
			}
		}
	}
	return nil
}

// matches are the paths that a shell would put for a pattern.
func matches(folder fs.FS, pattern string) []string {
	if _, err := fs.Stat(folder, pattern); err == nil {
		return []string{pattern}
	}
	names, _ := fs.Glob(folder, pattern) // A bad pattern matches nothing.
	return slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(path.Base(name), ".") && !strings.HasPrefix(path.Base(pattern), ".")
	})
}

func (d *configDecoder) readBuildPaths(c *Config, folder fs.FS, names []string) error {
	for _, top := range names {
		err := fs.WalkDir(folder, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() && isLeftOut(folder, name, name == top) {
				return fs.SkipDir
			}
			_, has := c.BuildFiles[name]
			if info, _ := fs.Stat(folder, name); has || info == nil || !info.Mode().IsRegular() {
				return nil
			}
			return d.readBuildFile(c, name)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// isLeftOut is for folders that are large, change all the time, and would not work in the image.
func isLeftOut(folder fs.FS, name string, named bool) bool {
	_, notVenv := fs.Stat(folder, path.Join(name, "pyvenv.cfg"))
	_, notConda := fs.Stat(folder, path.Join(name, "conda-meta"))
	caches := []string{".git", ".tox", ".nox", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
	return name != "." && (notVenv == nil || notConda == nil) || !named && slices.Contains(caches, path.Base(name))
}

func (d *configDecoder) readBuildFile(c *Config, name string) error {
	content, executable, err := textfile.ReadRegular(filepath.Join(filepath.Dir(d.path), name), maxFilesMiB)
	switch d.fileBytes += len(content); {
	case err != nil:
		return err
	case d.fileBytes > maxFilesMiB<<20:
		return fmt.Errorf("the files are larger than %d MiB together", maxFilesMiB)
	case len(c.BuildFiles) == maxBuildFiles:
		return fmt.Errorf("a build takes at most %d files", maxBuildFiles)
	case c.BuildFiles == nil:
		c.BuildFiles = map[string]File{}
	}
	c.BuildFiles[name] = File{Content: content, Executable: executable}
	return nil
}
