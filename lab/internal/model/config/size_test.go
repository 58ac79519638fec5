package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseSize(t *testing.T) {
	for _, text := range []string{"4G", "4g", "4GiB", "4GB", "4Gi", "4 gib", "4096M", "4096", "4194304K", "4.0G"} {
		size, err := ParseSize(text)
		require.NoError(t, err, text)
		assert.Equal(t, 4*GiB, size, text)
	}
	for text, cause := range map[string]string{
		"": "not a size", "-4G": "not a size", "4X": "not a size", "4,096": "not a size", "1e3": "not a size",
		"4B": "not a size", "1.3G": "whole number of MiB", "5K": "whole number of MiB", "4294967296": "a bare number is MiB",
	} {
		_, err := ParseSize(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestSizeString(t *testing.T) {
	for size, text := range map[Size]string{0: "0", 1536 * MiB: "1536M", 64 * GiB: "64G", 2048 * GiB: "2T"} {
		assert.Equal(t, text, size.String())
		parsed, err := ParseSize(text)
		require.NoError(t, err)
		assert.Equal(t, size, parsed)
	}
}
