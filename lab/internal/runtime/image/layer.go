package image

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

//go:embed layer.sh
var layerScript []byte

// The commands travel as files, so the Dockerfile holds none of the user's text.
const layerSteps = "\nCOPY layer/ /\nRUN /usr/lib/slurmlab-layer/run\n"

// withLayer returns a build context with the layer as its last steps.
func withLayer(l platform.Layer, files []File) []File {
	const scripts = "layer/usr/lib/slurmlab-layer/"
	files = slices.Clone(files)
	recipe := &files[slices.IndexFunc(files, func(f File) bool { return f.Path == "Dockerfile" })]
	recipe.Data = slices.Concat(recipe.Data, []byte(layerSteps))
	files = append(files, File{Path: scripts + "run", Mode: 0o755, Data: layerScript})
	for i, command := range l.Commands {
		files = append(files, File{Path: scripts + strconv.Itoa(i+1), Mode: 0o644, Data: []byte(command)})
	}
	for _, name := range l.Files.Paths() {
		file := l.Files[name]
		files = append(files, File{Path: "layer/opt/build/" + name, Mode: fs.FileMode(file.Mode()), Data: file.Content})
	}
	return files
}

// listing names every file, with a line for each folder.
func listing(l platform.Layer) (lines []string) {
	folders := map[string][]string{}
	for _, name := range l.Files.Paths() {
		folder := path.Join("/opt/build", path.Dir(name))
		folders[folder] = append(folders[folder], path.Base(name))
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		lines = append(lines, fmt.Sprintf("to %s: %s", folder, strings.Join(folders[folder], ", ")))
	}
	return lines
}

// ensureLayer builds the layer by itself, on the image of a lab that has none, which then outlives a failure.
func (b *builder) ensureLayer(ctx context.Context, spec platform.Image, c BuildContext) (Image, error) {
	if image, found, err := find(ctx, b.engine, c.Tag); err != nil || found && image.SlurmVersion != "" && !b.refresh {
		return image, err
	}
	layer := spec.Layer
	spec.Layer = platform.Layer{}
	under, err := Build(ctx, b.engine, spec, b.refresh, b.progress)
	if err != nil {
		return Image{}, err
	}
	unlock, err := local.Lock(ctx, "image-"+strings.TrimPrefix(c.Tag, "slurmlab:"))
	if err != nil {
		return Image{}, err
	}
	defer unlock()
	if image, found, err := find(ctx, b.engine, c.Tag); err != nil || found && image.SlurmVersion != "" && !b.refresh {
		return image, err
	}

	b.say("building %s", c.Tag)
	for _, line := range listing(layer) {
		b.say("copying %s", line)
	}
	log := layerLog{layer: layer, say: b.say}
	id, err := b.run(ctx, withLayer(layer, dockerfile("FROM "+under.ID)), engine.ImageBuild{Tag: c.Tag, NoCache: b.refresh, Output: log.read})
	if err == nil {
		return Image{Ref: c.Tag, ID: id, SlurmVersion: under.SlurmVersion}, nil
	}
	if log.copied != "" {
		b.removeStep(ctx, log.copied)
	}
	if log.exitCode != "" {
		return Image{}, log.failure()
	}
	return Image{}, fmt.Errorf("build the image %s: %w", c.Tag, err)
}

// removeStep removes the image of a step. After an interrupt, the engine holds it until the build's container is gone.
func (b *builder) removeStep(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(5*time.Second))
	defer cancel()
	ticks := time.NewTicker(100 * time.Millisecond)
	defer ticks.Stop()
	for ctx.Err() == nil {
		if err := b.engine.RemoveImage(ctx, id); err == nil || engine.IsNotFound(err) {
			return
		}
		<-ticks.C
	}
}

// A layerLog follows the builder's output for a Layer.
type layerLog struct {
	layer platform.Layer
	say   func(format string, args ...any)

	copying bool
	// copied is the image that the COPY step made, unless it came from the cache.
	copied   string
	command  string
	last     tail
	exitCode string
}

var (
	layerMark = regexp.MustCompile(`^slurmlab-build: (begin|exit) (\d+)$`)
	stepImage = regexp.MustCompile(`^ ---> ([0-9a-f]{12,})$`)
)

func (l *layerLog) read(line string) {
	mark, image := layerMark.FindStringSubmatch(line), stepImage.FindStringSubmatch(line)
	switch {
	case mark != nil && mark[1] == "exit":
		l.exitCode = mark[2]
	case mark != nil:
		if number, _ := strconv.Atoi(mark[2]); 1 <= number && number <= len(l.layer.Commands) {
			l.command, l.last = strings.TrimSpace(l.layer.Commands[number-1]), nil
			first, _, _ := strings.Cut(l.command, "\n")
			l.say("running %.100s", first)
		}
	case l.command != "":
		if l.exitCode == "" {
			l.last.add(line)
		}
	case l.copying && image != nil:
		l.copied = image[1]
	default:
		l.copying = strings.Contains(line, " : COPY ")
	}
}

func (l *layerLog) failure() error {
	names := message.FirstFew(l.layer.Files.Paths(), 8)
	had := "no files"
	if len(names) > 0 {
		had = strings.Join(names, ", ")
	}
	return fmt.Errorf("the build command `%s` exited with code %s%s\nIts folder had %s. If it needs other files, or ignored ones, list them under build_files; programs go under packages",
		l.command, l.exitCode, l.last, had)
}
