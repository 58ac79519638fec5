package lab

import (
	"context"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// An Image is a lab image on the engine.
type Image struct {
	// Name is its tag, which Config.Image accepts.
	Name string
	// Slurm is the version that it holds.
	Slurm Version
}

// BuildImage returns the image for cfg, and builds it if it is missing, as [Start] would.
func BuildImage(ctx context.Context, cfg Config) (Image, error) { return buildImage(ctx, cfg, false) }

// RebuildImage builds the image for cfg anew, from the newest packages. Running labs keep the old one.
func RebuildImage(ctx context.Context, cfg Config) (Image, error) { return buildImage(ctx, cfg, true) }

func buildImage(ctx context.Context, cfg Config, refresh bool) (Image, error) {
	resolved, err := cfg.resolve()
	if err != nil {
		return Image{}, err
	}
	e, err := engine.Connect(ctx)
	if err != nil {
		return Image{}, err
	}
	img, err := image.Build(ctx, e, resolved.ImageSpec(), refresh, progress.To(cfg.Progress).Loud())
	if err != nil {
		return Image{}, err
	}
	_, err = slurm.ParseVersion(img.SlurmVersion)
	return Image{Name: img.Ref, Slurm: versionOf(img.SlurmVersion)}, err
}

func ensureImage(ctx context.Context, e *engine.Engine, cfg config.Config, report progress.Steps) (plan.Image, error) {
	img, err := image.Ensure(ctx, e, cfg.ImageSpec(), report.Loud())
	if err != nil {
		return plan.Image{}, err
	}
	if _, err := slurm.ParseVersion(img.SlurmVersion); err != nil {
		return plan.Image{}, fmt.Errorf("the image %s: %w", img.Ref, err)
	}
	return plan.Image{ImageID: img.ID, SlurmVersion: img.SlurmVersion, Former: img.Former}, nil
}
