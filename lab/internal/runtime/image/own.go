package image

import (
	"context"
	"regexp"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

var (
	// ownTag matches the names that slurmlab gives. Podman puts a host before them.
	ownTag = regexp.MustCompile(`^(localhost/|docker\.io/library/)?(slurmlab:.+-([0-9a-f]{12}|compose)|slurmlab-base:[a-z]+(-[0-9a-f]{12})?)$`)
	// ownLastStep matches the step with which each of slurmlab's builds ends.
	ownLastStep = regexp.MustCompile(`LABEL "?slurmlab\.slurm"?=\S+$| /usr/lib/slurmlab-layer/run$| export SLURM=.* /usr/lib/slurmlab/fit-packages$`)
)

// Own lists the names that slurmlab gave to images, and the IDs of its images that have lost theirs to a newer build.
// The label cannot tell, since an image that the user builds on one inherits it.
func Own(ctx context.Context, e *engine.Engine) ([]string, error) {
	images, err := e.Images(ctx, Label)
	return own(images), err
}

func own(images []engine.ListedImage) (refs []string) {
	for _, image := range images {
		if len(image.Tags) == 0 && ownLastStep.MatchString(image.LastStep) {
			refs = append(refs, image.ID)
		}
		for _, tag := range image.Tags {
			if ownTag.MatchString(tag) {
				refs = append(refs, tag)
			}
		}
	}
	slices.Sort(refs)
	return refs
}
