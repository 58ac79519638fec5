package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

func TestAccountsAreLoadedUnderTheClustersNameInLowerCase(t *testing.T) {
	named := func(name string) string {
		return planOf(t, config.Config{
			Accounts: "Cluster - 'orion'\nParent - 'root'\nAccount - 'geo'\n", Conf: config.Conf{Slurm: config.Settings{"clustername": {name}}},
		}).accountsFiles().Hash()
	}
	assert.Equal(t, named("orion"), named("Orion"))
}

func TestProtocol(t *testing.T) {
	// API_CURRENT, in the file META of each release.
	for version, want := range map[string]int{"22.05.8": 38, "23.02.7": 39, "23.11.1": 40, "24.05.0": 41, "24.11.5": 42, "25.11.2": 44, "26.05.5": 45} {
		assert.Equal(t, want, (&Lab{Image: Image{SlurmVersion: version}}).Protocol(), version)
	}
}
