package maker

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestAUserOutlastsANewHostNameOrANewCache(t *testing.T) {
	t.Setenv("SLURMLAB_CACHE", t.TempDir())
	signed := Of(Me().Sign(platform.Labels{}))
	renamed := User{"me@elsewhere", signed.key}
	assert.True(t, Me().Is(renamed))
	t.Setenv("SLURMLAB_CACHE", t.TempDir())
	assert.True(t, Me().Is(signed))
	assert.False(t, Me().Is(renamed))
	assert.False(t, User{Name: "a"}.Is(User{Name: "b"}))
	assert.False(t, Me().Is(Of(nil)))
}
