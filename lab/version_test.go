package lab

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseSlurmVersion(t *testing.T) {
	for text, want := range map[string]Version{
		"slurm-wlm 26.05.5\n": {26, 5, 5},
		"slurm 22.05.11":      {22, 5, 11},
		"slurm 26.11.0-0rc1":  {26, 11, 0},
		"24.11.5":             {24, 11, 5},
		"22.05.8-4+deb12u3":   {22, 5, 8},
	} {
		got, err := parseVersion(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "24.11", "munge 0.5.16", "24.11.x", "24.11.99999999999999999999", "24.11.5 and more"} {
		_, err := parseVersion(text)
		require.ErrorContains(t, err, "is not a Slurm version", text)
	}
}

func TestVersionAtLeast(t *testing.T) {
	v := Version{24, 11, 5}
	assert.True(t, v.AtLeast(24, 11))
	assert.True(t, v.AtLeast(24, 5))
	assert.False(t, v.AtLeast(25, 5))
	assert.True(t, Version{26, 5, 0}.AtLeast(24, 11))
	assert.False(t, Version{24, 5, 12}.AtLeast(24, 11))
}

func FuzzParseSlurmVersion(f *testing.F) {
	f.Add("slurm-wlm 26.05.5\n")
	f.Add("slurm 26.11.0-0rc1")
	f.Fuzz(func(t *testing.T, text string) {
		if version, err := parseVersion(text); err == nil {
			again, err := parseVersion(version.String())
			require.NoError(t, err)
			assert.Equal(t, version, again)
		}
	})
}
