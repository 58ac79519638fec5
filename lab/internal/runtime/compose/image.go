package compose

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
)

const imageVariable = "SLURMLAB_IMAGE"

// machineArgs are the build arguments that depend on where the build runs.
// The Compose file takes each from a variable, so that it is the same everywhere.
var machineArgs = []string{"BASE", "MIRROR", "APT_SETTINGS"}

// An Image is a prebuilt image, or else how to build one.
type Image struct {
	Prebuilt string
	Context  image.BuildContext
	// LocalArgs are the build arguments on this machine.
	LocalArgs map[string]string
	// Sources is where the context lies already, as seen from the project. If it is empty, the project gets a copy.
	Sources string
}

func (i Image) name() string {
	switch {
	case i.Prebuilt != "":
		return i.Prebuilt
	case i.Sources != "":
		// The sources change without the project, so no hash of them can stand in it.
		return "slurmlab:" + i.Context.Args["SLURM"] + "-compose"
	}
	return i.Context.Tag
}

type build struct {
	Context string            `yaml:"context"`
	Args    map[string]string `yaml:"args"`
}

func (i Image) build() *build {
	if i.Prebuilt != "" {
		return nil
	}
	b := &build{Context: cmp.Or(i.Sources, "./"+imageFolder), Args: maps.Clone(i.Context.Args)}
	for _, name := range machineArgs {
		b.Args[name] = variable("SLURMLAB_"+name, i.usual(name))
	}
	return b
}

// usual is a machine argument's value where there is a registry and no setting.
func (i Image) usual(name string) string {
	if name == "BASE" {
		return i.Context.Args[name]
	}
	return ""
}

func (i Image) files() filetree.Tree {
	tree := filetree.Tree{}
	if i.Sources == "" {
		tree.Graft(imageFolder, i.Context.Files)
	}
	var settings strings.Builder
	for _, name := range machineArgs {
		if value := i.LocalArgs[name]; value != "" && value != i.usual(name) {
			fmt.Fprintf(&settings, "SLURMLAB_%s='%s'\n", name, value)
		}
	}
	if settings.Len() > 0 {
		tree.Text(settingsFile, mark+": how this machine builds the image. Do not commit it.\n"+settings.String())
	}
	return tree
}

// FindSources returns "../images" if the build context lies there, as seen from dir. It does in slurmlab's own repository.
func FindSources(dir string, context image.BuildContext) string {
	const sources = "../images"
	for name, file := range context.Files {
		path := filepath.Join(dir, sources, name)
		data, readErr := os.ReadFile(path)
		info, statErr := os.Stat(path)
		if readErr != nil || statErr != nil || !bytes.Equal(data, file.Content) || file.Executable != (info.Mode()&0o100 != 0) {
			return ""
		}
	}
	return sources
}
