package image

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"sync"

	"github.com/slurmlab/slurmlab/images"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// A BuildContext is all that a builder needs to make the image of a Spec.
type BuildContext struct {
	// Files has the Dockerfile at its top.
	Files filetree.Tree
	// Args are the build arguments. BASE is Debian's official image.
	Args map[string]string
	// Tag follows Files and Args.
	Tag string
}

// Context returns the build context of a Spec. It needs no engine.
func Context(spec platform.Image) (BuildContext, error) {
	if err := spec.Check(); err != nil {
		return BuildContext{}, err
	}
	if spec.Prebuilt != "" {
		return BuildContext{}, fmt.Errorf("the image %s is prebuilt: there is nothing to build", spec.Prebuilt)
	}
	mirror, err := pinnedMirror()
	if err != nil {
		return BuildContext{}, err
	}
	suite := spec.Suite()
	c := BuildContext{
		Files: maps.Clone(embeddedFiles()),
		Args: map[string]string{
			"BASE":         officialBase(suite),
			"SUITE":        suite,
			"MIRROR":       mirror,
			"APT_SETTINGS": strings.Join(snapshotSettings(mirror), " "),
			"PACKAGES":     strings.Join(spec.AllPackages(), " "),
			"SLURM":        spec.Version(),
		},
	}
	c.Files.Text("debs/.keep", "") // COPY needs its folder even when the user has no packages.
	name := spec.Version()
	if spec.Debs != "" {
		debs, fromDebian, err := readDebs(spec.Debs, spec.AllPackages())
		if err != nil {
			return BuildContext{}, err
		}
		c.Files.Graft("debs", debs)
		c.Args["PACKAGES"] = strings.Join(fromDebian, " ")
		c.Args["SLURM"], name = platform.AnyVersion, "debs"
	}
	if spec.MPI {
		name += "-mpi"
	}
	if spec.Clock {
		// For the tag alone: Build adds the clock in stages of its own.
		maps.Copy(c.Files, clockFiles())
		name += "-clock"
	}
	if len(spec.Layer.Commands) > 0 {
		c.Files, name = addLayer(spec.Layer, c.Files), name+"-build"
	}
	c.Tag = fmt.Sprintf("slurmlab:%s-%s", name, c.digest())
	return c, nil
}

func (c BuildContext) digest() string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%s %q", c.Files.Hash(), c.Args)))
}

var embeddedFiles = sync.OnceValue(func() filetree.Tree { return readFiles(images.FS) })

// readFiles gives a script its run bit, which embedding loses. Reading embedded files cannot fail.
func readFiles(from fs.FS) filetree.Tree {
	files := filetree.Tree{}
	_ = fs.WalkDir(from, ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, err := fs.ReadFile(from, name); err == nil {
			files[name] = filetree.File{Content: data, Executable: bytes.HasPrefix(data, []byte("#!"))}
		}
		return nil
	})
	return files
}
