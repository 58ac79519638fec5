package slurm

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFields(t *testing.T) {
	fields := Fields{{Key: "Gres", Value: "gpu:1"}, {Key: "Comment", Value: "a\nb"}, {Key: "GRES", Value: "gpu:2"}}
	assert.Equal(t, "gpu:1", fields.Get("gres"))
	assert.Equal(t, []string{"gpu:1", "gpu:2"}, fields.All("gres"))
	assert.Empty(t, fields.Get("GresUsed"))
	assert.Nil(t, fields.All("GresUsed"))
	assert.Equal(t, `Gres="gpu:1" Comment="a\nb" GRES="gpu:2"`, fields.String())
}
