package image

import (
	"context"
	"maps"
	"strings"
	"sync"

	"github.com/slurmlab/slurmlab/images"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

var clockFiles = sync.OnceValue(func() filetree.Tree { return readFiles(images.Clock) })

// dockerfileWithClock is a build context that adds the clock to an image, and then takes the further steps.
func dockerfileWithClock(from string, steps ...string) filetree.Tree {
	files := dockerfile(from+" AS lab", string(clockFiles()["clock/stages"].Content), strings.Join(steps, "\n"))
	maps.Copy(files, clockFiles())
	return files
}

func (b *builder) withClock(ctx context.Context, spec platform.Image, tag string) (Image, error) {
	spec.Clock = false
	return b.onTop(ctx, spec, tag, func(from string) (string, error) {
		b.say("compiling the clock")
		return b.run(ctx, dockerfileWithClock(from), engine.ImageBuild{Tag: tag, NoCache: b.refresh})
	})
}
