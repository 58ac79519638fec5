package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

func TestTheUsersExemptionsFromPowerSavingJoinTheLabs(t *testing.T) {
	settings := planOf(t, config.Config{
		Nodes: []config.NodeGroup{{Name: "cpu", Count: 2}, {Name: "gpu", Count: 1, Max: 4}},
		Conf:  config.Conf{Slurm: config.Settings{"SuspendExcNodes": {"gpu[2,4]:1"}, "SuspendExcStates": {"DRAIN"}}},
	}).SlurmSettings()
	assert.Equal(t, "gpu[2,4]:1,cpu[1-2],gpu1", settings.Get("SuspendExcNodes"))
	assert.Equal(t, "DRAIN,DYNAMIC_NORM", settings.Get("SuspendExcStates"))
}
