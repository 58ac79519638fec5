package image

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

func TestTheUsersImagesAndTagsAreNotSlurmlabsOwn(t *testing.T) {
	const labelStep = "/bin/sh -c #(nop)  LABEL slurmlab.slurm=26.05.5"
	c, err := Context(platform.Image{MPI: true})
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{c.Tag, ownBase("testing", ""), ownBase("sid", "http://mirror.example"), "refreshed", "refreshed layer"}, own([]engine.ListedImage{
		{ID: "lab", Tags: []string{c.Tag, "my-team/slurmlab:26.05", "slurmlab:mine", "my-team/" + c.Tag}, LastStep: labelStep},
		{ID: "renamed", Tags: []string{"kept:1"}, LastStep: labelStep},
		{ID: "base", Tags: []string{ownBase("testing", ""), ownBase("sid", "http://mirror.example")}},
		{ID: "refreshed", LastStep: labelStep},
		{ID: "refreshed layer", LastStep: "/bin/sh -c /usr/lib/slurmlab-layer/run"},
		{ID: "built on one", Tags: []string{"my-tool:latest"}, LastStep: "/bin/sh -c make install"},
		{ID: "built on one, with no name", LastStep: "/bin/sh -c make install"},
	}))
}
