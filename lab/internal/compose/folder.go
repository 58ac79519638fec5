package compose

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/slurmlab/slurmlab/lab/internal/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/shutdown"
)

// What a project has in its folder.
const (
	composeFile  = "compose.yaml"
	settingsFile = ".env"
	planFolder   = "plan"
	imageFolder  = "image"
)

var entries = []string{composeFile, settingsFile, planFolder, imageFolder}

// Files are all the files of the project.
func (p Project) Files() (filetree.Tree, error) {
	text, err := p.file()
	tree := p.Image.files()
	tree[composeFile] = filetree.File{Content: text}
	tree.Graft(planFolder, p.Plan)
	return tree, err
}

// CheckFolder returns an error if Write would replace something in dir that it did not make.
func CheckFolder(dir string) error {
	for _, name := range entries {
		path := filepath.Join(dir, name)
		_, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		marked := composeFile
		if name == settingsFile {
			marked = name
		}
		if text, _ := os.ReadFile(filepath.Join(dir, marked)); !bytes.HasPrefix(text, []byte(mark)) {
			return fmt.Errorf("%s is in the way, and slurmlab did not write it: choose another folder", path)
		}
	}
	return nil
}

// Write puts the project in dir, in place of an earlier one.
func (p Project) Write(dir string) error {
	files, err := p.Files()
	if err := errors.Join(err, CheckFolder(dir)); err != nil {
		return err
	}
	defer shutdown.Hold()()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// The Compose file stays and is written first, so that its mark covers whatever a failure leaves.
	for _, name := range entries[1:] {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	for _, name := range files.Paths() {
		if err := writeFile(dir, name, files[name]); err != nil {
			return err
		}
	}
	return nil
}

// writeFile sets modes whatever the umask is, because they carry over into the containers.
func writeFile(dir, name string, file filetree.File) error {
	path, mode := filepath.Join(dir, name), fs.FileMode(file.Mode())
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	for folder := filepath.Dir(name); folder != "."; folder = filepath.Dir(folder) {
		if err := os.Chmod(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
	}
	if err := os.WriteFile(path, file.Content, mode); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}
