package compose

import (
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/userfiles"
)

// What a project has in its folder.
const (
	composeFile  = "compose.yaml"
	settingsFile = ".env"
	planFolder   = "plan"
	imageFolder  = "image"
)

// Files are all the files of the project.
func (p Project) Files() (filetree.Tree, error) {
	text, err := p.file()
	tree := p.Image.files()
	tree[composeFile] = filetree.File{Content: text}
	tree.Graft(planFolder, p.Plan)
	return tree, err
}

// Write puts the project in dir, in place of an earlier one.
func (p Project) Write(dir string) error {
	files, err := p.Files()
	if err != nil {
		return err
	}
	// This machine's settings have a record of their own, so that the project's can be committed.
	settings, ofMachine := filetree.Tree{}, userfiles.Folder{Path: dir, Kind: "env"}
	if file, found := files[settingsFile]; found {
		settings[settingsFile] = file
		delete(files, settingsFile)
	}
	if err := ofMachine.Check(settings); err != nil {
		return err
	}
	// Modes carry over into the containers.
	if err := (userfiles.Folder{Path: dir, Kind: "compose", IgnoreUmask: true}).Write(files); err != nil {
		return err
	}
	return ofMachine.Write(settings)
}
