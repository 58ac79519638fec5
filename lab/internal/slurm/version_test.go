package slurm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseSlurmVersion(t *testing.T) {
	for text, want := range map[string]Version{
		"slurm-wlm 26.05.5\n": 26_05_0005,
		"slurm 22.05.11":      22_05_0011,
		"slurm 26.11.0-0rc1":  26_11_0000,
		"24.11.5":             24_11_0005,
		"22.05.8-4+deb12u3":   22_05_0008,
	} {
		got, err := ParseVersion(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "24.11", "munge 0.5.16", "24.11.x", "24.11.99999999999999999999", "24.11.5 and more"} {
		_, err := ParseVersion(text)
		require.ErrorContains(t, err, "is not a Slurm version", text)
	}
}

func FuzzParseSlurmVersion(f *testing.F) {
	f.Add("slurm-wlm 26.05.5\n")
	f.Add("slurm 26.11.0-0rc1")
	f.Fuzz(func(t *testing.T, text string) {
		if version, err := ParseVersion(text); err == nil {
			again, err := ParseVersion(version.String())
			require.NoError(t, err)
			assert.Equal(t, version, again)
		}
	})
}
