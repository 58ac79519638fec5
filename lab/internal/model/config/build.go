package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/buildfiles"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

const maxBuildFiles = 10_000

func (c Config) layer() platform.Layer {
	files := filetree.Tree{}
	for name, file := range c.BuildFiles {
		files[name] = filetree.File(file)
	}
	return platform.Layer{Commands: c.Build, Files: files}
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

// readBuildFiles reads what build_files lists, and what the commands name, from the folder of lab.yaml.
func (d *configDecoder) readBuildFiles(c *Config) error {
	if len(c.Build) == 0 && len(d.buildPaths) == 0 {
		return nil
	}
	folder, err := buildfiles.Open(filepath.Dir(d.path), func(name string) error { return d.readBuildFile(c, name) })
	if err != nil {
		return inField("Build", err)
	}
	return cmp.Or(inField("BuildFiles", checkEach(d.buildPaths, folder.TakeListed)), inField("Build", checkEach(c.Build, folder.TakeNamed)))
}

func (d *configDecoder) readBuildFile(c *Config, name string) error {
	if _, has := c.BuildFiles[name]; has {
		return nil
	}
	file, err := d.readCounted(filepath.Join(filepath.Dir(d.path), name))
	switch {
	case err != nil:
		return err
	case len(c.BuildFiles) == maxBuildFiles:
		return fmt.Errorf("a build takes at most %d files", maxBuildFiles)
	case c.BuildFiles == nil:
		c.BuildFiles = map[string]File{}
	}
	c.BuildFiles[name] = file
	return nil
}
