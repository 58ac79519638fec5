package compose

import (
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/userfiles"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// What a project has in its folder.
const (
	composeFile  = "compose.yaml"
	settingsFile = ".env"
	seccompFile  = "seccomp.json"
	planFolder   = "plan"
	imageFolder  = "image"
)

// Files are all the files of the project.
func (p Project) Files() (filetree.Tree, error) {
	text, err := p.file()
	tree := p.Image.files()
	tree[composeFile] = filetree.File{Content: text}
	tree.Graft(planFolder, p.Plan)
	// Only nodes need further calls, all the same ones, and the last container is a node.
	if n := len(p.Containers); err == nil && n > 0 && len(p.Containers[n-1].Privileges.SystemCalls) > 0 {
		text, err = engine.SeccompProfile(p.Containers[n-1].Privileges.SystemCalls)
		tree[seccompFile] = filetree.File{Content: text}
	}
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
