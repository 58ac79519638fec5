// Package image finds, pulls and builds the image that a lab's containers run.
package image

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

const (
	// Label is on every image that the lab builds. On a lab image its value is Layout.
	Label = "slurmlab.image"
	// Layout numbers the set of scripts in an image. The Dockerfile has the same number, and an image of an earlier one is migrated.
	Layout = 3

	versionLabel = "slurmlab.slurm"
	// baseLayout is the value of Label on a bare Debian base.
	baseLayout = "base"
)

// An Image is a lab image on the engine.
type Image struct {
	Ref string
	ID  string
	// SlurmVersion is the full version, such as "26.05.5".
	SlurmVersion string
	// Former is the ID of the image from which it has just been migrated.
	Former string

	outdated bool
}

// Find looks for the image of a Spec on the engine. It never pulls or builds.
// SlurmVersion is empty for an image that was built by hand or by Compose.
func Find(ctx context.Context, e *engine.Engine, spec platform.Image) (Image, bool, error) {
	if spec.Prebuilt != "" {
		if err := spec.Check(); err != nil {
			return Image{}, false, err
		}
		return find(ctx, e, spec.Prebuilt)
	}
	c, err := Context(spec)
	if err != nil {
		return Image{}, false, err
	}
	return find(ctx, e, c.Tag)
}

// Ensure returns the image of a Spec, and first builds or pulls it if it is missing.
// It writes to progress, which may be nil, only when it has to do that.
func Ensure(ctx context.Context, e *engine.Engine, spec platform.Image, progress io.Writer) (Image, error) {
	return Build(ctx, e, spec, false, progress)
}

// Build is Ensure, but with refresh it builds from the newest packages, or pulls
// a prebuilt image again, even if the engine has the image.
func Build(ctx context.Context, e *engine.Engine, spec platform.Image, refresh bool, progress io.Writer) (Image, error) {
	if err := spec.Check(); err != nil {
		return Image{}, err
	}
	if progress == nil {
		progress = io.Discard
	}
	b := &builder{engine: e, refresh: refresh, progress: progress}
	if spec.Prebuilt != "" {
		return b.prebuilt(ctx, spec.Prebuilt, spec.Clock)
	}
	c, err := Context(spec)
	if err != nil {
		return Image{}, err
	}
	switch {
	case len(spec.Layer.Commands) > 0:
		return b.withLayer(ctx, spec, c.Tag)
	case spec.Debs == "" && len(spec.AllPackages()) > 0:
		return b.withPackages(ctx, spec, c)
	case spec.Clock:
		return b.withClock(ctx, spec, c.Tag)
	}
	return b.whole(ctx, c)
}

func find(ctx context.Context, e *engine.Engine, ref string) (Image, bool, error) {
	found, err := e.InspectImage(ctx, ref)
	if engine.IsNotFound(err) {
		return Image{}, false, nil
	}
	if err != nil {
		return Image{}, false, fmt.Errorf("image %q: %w", ref, err)
	}
	layout, err := readLayout(ref, found.Labels[Label])
	if err != nil {
		return Image{}, false, err
	}
	return Image{Ref: ref, ID: found.ID, SlurmVersion: found.Labels[versionLabel], outdated: layout < Layout}, true, nil
}

func readLayout(ref, label string) (int, error) {
	const remedy = "make one with `slurmlab image build`, and tag it or build on it"
	switch layout, _ := strconv.Atoi(label); {
	case 1 <= layout && layout <= Layout:
		return layout, nil
	case label == "" || label == baseLayout:
		return 0, fmt.Errorf("%s is not a lab image (it lacks the label %s=%d): %s", ref, Label, Layout, remedy)
	}
	return 0, fmt.Errorf("%s is a lab image of layout %s, and this slurmlab knows those up to %d: %s", ref, label, Layout, remedy)
}

func (b *builder) prebuilt(ctx context.Context, ref string, clock bool) (Image, error) {
	image, found, err := find(ctx, b.engine, ref)
	if b.refresh || (err == nil && !found) {
		b.say("pulling %s", ref)
		if err := b.engine.PullImage(ctx, ref, local.Stretch(time.Minute)); err != nil {
			return Image{}, fmt.Errorf("cannot pull the image %s (if it needs a login, run `docker pull` first): %w", ref, err)
		}
		if image, found, err = find(ctx, b.engine, ref); err == nil && !found {
			err = fmt.Errorf("the image %s is missing after its pull", ref)
		}
	}
	if err == nil && image.SlurmVersion == "" {
		image.SlurmVersion, err = b.readVersion(ctx, image.ID)
	}
	if err == nil && image.outdated {
		return b.migrate(ctx, image, clock)
	}
	return image, err
}
