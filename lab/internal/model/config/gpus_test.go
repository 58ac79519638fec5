package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseGPUs(t *testing.T) {
	for text, want := range map[string]GPUs{"2": {"": 2}, "a100:2,t4:1": {"a100": 2, "t4": 1}, "1g.5gb:7": {"1g.5gb": 7}} {
		gpus, err := ParseGPUs(text)
		require.NoError(t, err)
		assert.Equal(t, want, gpus)
		assert.Equal(t, text, gpus.String())
	}
	for text, cause := range map[string]string{
		"a100": "not a GPU count", ":2": "not a GPU count", "a:1,a:2": "twice", "a:0": "from 1 to 64",
		"a:60,b:5": "65 GPUs", "2,a:1": "typed and untyped", "a b:1": "not a valid GPU type",
	} {
		_, err := ParseGPUs(text)
		assert.ErrorContains(t, err, cause, text)
	}
}
