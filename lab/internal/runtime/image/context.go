package image

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/slurmlab/slurmlab/images"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// A File is one file of a build context.
type File struct {
	Path string // with slashes, from the top of the context
	Mode fs.FileMode
	Data []byte
}

// A BuildContext is all that a builder needs to make the image of a Spec.
type BuildContext struct {
	// Files has the Dockerfile at its top.
	Files []File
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
	files, err := embeddedFiles()
	if err != nil {
		return BuildContext{}, err
	}
	suite := spec.Suite()
	c := BuildContext{
		// COPY needs its folder even when the user has no packages.
		Files: append(slices.Clone(files), File{Path: "debs/.keep", Mode: 0o644}),
		Args: map[string]string{
			"BASE":         officialBase(suite),
			"SUITE":        suite,
			"MIRROR":       mirror,
			"APT_SETTINGS": strings.Join(snapshotSettings(mirror), " "),
			"PACKAGES":     strings.Join(spec.AllPackages(), " "),
			"SLURM":        spec.Version(),
		},
	}
	name := spec.Version()
	if spec.Debs != "" {
		debs, fromDebian, err := readDebs(spec.Debs, spec.AllPackages())
		if err != nil {
			return BuildContext{}, err
		}
		c.Files = append(c.Files, debs...)
		c.Args["PACKAGES"] = strings.Join(fromDebian, " ")
		c.Args["SLURM"], name = platform.AnyVersion, "debs"
	}
	if spec.MPI {
		name += "-mpi"
	}
	if len(spec.Layer.Commands) > 0 {
		c.Files, name = withLayer(spec.Layer, c.Files), name+"-build"
	}
	c.Tag = fmt.Sprintf("slurmlab:%s-%s", name, c.digest())
	return c, nil
}

func (c BuildContext) digest() string {
	hash := sha256.New()
	for _, file := range c.Files {
		_, _ = fmt.Fprintf(hash, "%q %o %d\n", file.Path, file.Mode, len(file.Data))
		_, _ = hash.Write(file.Data)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Args)) {
		_, _ = fmt.Fprintf(hash, "%s=%q\n", name, c.Args[name])
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

var embeddedFiles = sync.OnceValues(func() ([]File, error) { return readFiles(images.FS) })

func readFiles(from fs.FS) ([]File, error) {
	var files []File
	err := fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file := File{Path: name, Mode: 0o644}
		if file.Data, err = fs.ReadFile(from, name); err != nil {
			return err
		}
		if bytes.HasPrefix(file.Data, []byte("#!")) {
			file.Mode = 0o755
		}
		files = append(files, file)
		return nil
	})
	return files, err
}

// archive packs files for the builder. It lists their folders too, so that no mode is left to the engine.
func archive(files []File) (io.Reader, error) {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	folders := map[string]bool{}
	for _, file := range files {
		for dir := path.Dir(file.Path); dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		if err := writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o755}); err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		if err := writer.WriteHeader(&tar.Header{Name: file.Path, Mode: int64(file.Mode), Size: int64(len(file.Data))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(file.Data); err != nil {
			return nil, err
		}
	}
	return &buffer, writer.Close()
}
