package hosts

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
)

// MigrateImage builds an image with today's scripts on one of the lab's. scripts is for MigrateContainer.
func (s *Set) MigrateImage(ctx context.Context, old plan.Image) (_ plan.Image, scripts []byte, err error) {
	built, err := image.Migrate(ctx, s.engine, old.ImageID, s.Plan().Config.Clock)
	if err != nil {
		return old, nil, err
	}
	// None of the lab's containers uses it yet, and the next will need it.
	holder, err := s.engine.Hold(ctx, built.ID, s.Plan().Labels())
	if err == nil {
		scripts, err = s.engine.ReadFile(ctx, holder, image.MigrationArchive)
	}
	return plan.Image{ImageID: built.ID, SlurmVersion: old.SlurmVersion, Former: old.ImageID}, scripts, err
}

// MigrateContainer gives a container those scripts, and leaves it in its state. No process in it ends, but Slurm's daemons start again in a lab with a clock.
func (s *Set) MigrateContainer(ctx context.Context, h observed.Host, scripts []byte) (err error) {
	if h.State == observed.Paused {
		if err := s.Resume(ctx, h); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.Pause(context.WithoutCancel(ctx), h)) }()
	}
	if err := s.engine.Unpack(ctx, h.ID, bytes.NewReader(scripts)); err != nil || h.State == observed.Stopped {
		return err
	}
	defer s.sessions.drop(h.Name) // It is the old script.
	_, err = s.RootOn(ctx, h.Name, image.MigrationScript, "live", s.Plan().OCIConf())
	return err
}

// VisitVolume starts a visitor that has p's image, and can write to the lab's own volume.
func (s *Set) VisitVolume(ctx context.Context, p *plan.Lab) (*Visitor, error) {
	id, err := s.engine.StartVisitorWith(ctx, p.ImageID, p.Labels(), p.Mounts()[0], local.Stretch(time.Minute))
	if err != nil {
		return nil, err
	}
	return s.enter(ctx, id)
}
