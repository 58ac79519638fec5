package image

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

//go:embed layer.sh
var layerScript []byte

// The commands travel as files, so the Dockerfile holds none of the user's text.
const layerSteps = "\nCOPY layer/ /\nRUN /usr/lib/slurmlab-layer/run\n"

// addLayer gives a build context the layer as its last steps.
func addLayer(l platform.Layer, files filetree.Tree) filetree.Tree {
	const scripts = "layer/usr/lib/slurmlab-layer/"
	files.Text("Dockerfile", string(files["Dockerfile"].Content)+layerSteps)
	files[scripts+"run"] = filetree.File{Content: layerScript, Executable: true}
	for i, command := range l.Commands {
		files.Text(scripts+strconv.Itoa(i+1), command)
	}
	files.Graft("layer/opt/build", l.Files)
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

func (b *builder) withLayer(ctx context.Context, spec platform.Image, tag string) (Image, error) {
	log := layerLog{layer: spec.Layer, say: b.say}
	spec.Layer = platform.Layer{}
	return b.onTop(ctx, spec, tag, func(from string) (string, error) {
		for _, line := range listing(log.layer) {
			b.say("copying %s", line)
		}
		id, err := b.run(ctx, addLayer(log.layer, dockerfile(from)), engine.ImageBuild{Tag: tag, NoCache: b.refresh, Output: log.read})
		if err != nil && log.copied != "" {
			b.removeStep(ctx, log.copied)
		}
		if err != nil && log.exitCode != "" {
			return "", log.failure()
		}
		return id, err
	})
}

// removeStep removes the image of a step. After an interrupt, the engine holds it until the build's container is gone.
func (b *builder) removeStep(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(5*time.Second))
	defer cancel()
	poll.Until(ctx, func(ctx context.Context) bool {
		err := b.engine.RemoveImage(ctx, id)
		return err == nil || engine.IsNotFound(err)
	})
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
