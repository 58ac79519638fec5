package hosts

import (
	"context"
	"fmt"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
)

// Restore gives a lab that has its volumes, and no container left, one that is stopped: the lab is reached only through those.
// planFile is where it keeps its plan. The caller holds a lock that keeps the lab from being removed.
func (s *Set) Restore(ctx context.Context, planFile string) error {
	s.askAt("") // The host that answered last may be down.
	if found, err := s.Containers(ctx); err != nil || len(found) > 0 {
		return err
	}
	volumes, err := s.engine.Volumes(ctx, plan.Selector(s.id))
	if err != nil {
		return err
	}
	own := s.Plan().Mounts()[0]
	if !slices.Contains(volumes, own.Volume) {
		return s.Gone()
	}
	description, err := s.engine.ReadFromVolume(ctx, own, planFile, image.Label)
	if err == nil {
		err = s.restore(ctx, description, volumes)
	}
	if err != nil {
		return fmt.Errorf("the lab %[1]s has lost its containers, and they cannot be made again: %[2]w\n"+
			"What is left of its files is in the volumes %[3]s.*, which `slurmlab down --name %[1]s` removes", s.name, err, plan.NetworkName(s.name, s.id))
	}
	return nil
}

func (s *Set) restore(ctx context.Context, description []byte, volumes []string) error {
	p, err := plan.Parse(description)
	if err != nil {
		return err
	}
	// The engine would put an empty volume in the place of a missing one.
	for _, m := range p.Mounts() {
		if m.Volume != "" && !slices.Contains(volumes, m.Volume) {
			return fmt.Errorf("the volume of %s is gone too", m.Target)
		}
	}
	first := p.Containers(p.Hosts()...)[0]
	if _, err := s.engine.InspectImage(ctx, first.Image.ImageID); engine.IsNotFound(err) {
		return fmt.Errorf("its image, %.19s, is gone too", first.Image.ImageID)
	}
	// "docker system prune" takes the network along with the containers.
	if err := s.engine.RestoreNetwork(ctx, p.NetworkName(), p.Labels(), p.Subnet, p.Config.Isolated); err != nil {
		return err
	}
	_, err = s.engine.Create(ctx, p.Spec(first))
	return err
}
