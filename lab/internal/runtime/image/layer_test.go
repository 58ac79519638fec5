package image

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestLayerChoosesTheImage(t *testing.T) {
	specs := []platform.Image{
		{},
		{Layer: platform.Layer{Commands: []string{"make"}}},
		{Layer: platform.Layer{Commands: []string{"make", "make"}}},
		{Layer: platform.Layer{Commands: []string{"make"}, Files: filetree.Tree{"a": {Content: []byte("1")}}}},
		{Layer: platform.Layer{Commands: []string{"make"}, Files: filetree.Tree{"a": {Content: []byte("2")}}}},
	}
	for i, one := range specs {
		for j, other := range specs {
			a, err := Context(one)
			require.NoError(t, err)
			b, err := Context(other)
			require.NoError(t, err)
			assert.Equal(t, i == j, a.Tag == b.Tag, "the tags of %d and %d", i, j)
			assert.Equal(t, i == j, one.SatisfiedBy(other, ""), "%d by %d", i, j)
		}
	}
}
