package image

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

func TestABaseMustBeRecentAndOfTheEnginesArchitecture(t *testing.T) {
	now := time.Now()
	base := func(name, architecture string, days time.Duration) cachedBase {
		return cachedBase{name, engine.Image{Architecture: architecture, Created: now.Add(-days * 24 * time.Hour)}}
	}
	for want, bases := range map[[2]string][]cachedBase{
		{"new", ""}: {base("old", "arm64", 61), base("foreign", "amd64", 0), base("new", "arm64", 59)},
		{"", "old"}: {base("foreign", "amd64", 61), base("old", "arm64", 61)},
		{"", ""}:    {base("foreign", "amd64", 0)},
	} {
		recent, old := chooseBase(bases, "arm64", now)
		assert.Equal(t, want, [2]string{recent, old})
	}
}
