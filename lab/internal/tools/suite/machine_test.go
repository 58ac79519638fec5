package suite

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestAKeyThatWouldHaveNoEffectIsRefused(t *testing.T) {
	for key, cfg := range map[string]lab.Config{
		"nodes": {Nodes: []lab.NodeGroup{{Count: 3}}}, "accounting": {NoAccounting: true}, "image": {Image: "mine"}, "clock": {Clock: true},
	} {
		_, err := NewMachine(cfg)
		assert.ErrorContains(t, err, "the key "+key+" has no meaning")
	}
}

func TestOwnPackagesAndSettingsReachTheMachine(t *testing.T) {
	machine, err := NewMachine(lab.Config{Debs: "built", Build: []string{"make plugin"}, Conf: lab.Conf{
		Slurm: lab.Settings{"SlurmdParameters+": {"l3cache_as_socket"}}, Gres: lab.Settings{"AutoDetect": {"off"}},
	}})
	require.NoError(t, err)
	assert.NotContains(t, machine.Lab.Packages, "libslurm-dev", "Debian's would replace the user's own library")
	assert.Equal(t, "make plugin", machine.Lab.Build[0])
	assert.Contains(t, machine.preset["slurm.conf"], "SlurmdParameters=config_overrides,l3cache_as_socket\n")
	assert.Equal(t, "AutoDetect=off\n", machine.preset["gres.conf"])
	assert.NotContains(t, machine.preset, "acct_gather.conf")
}

func TestOwnHeadersReachTheMachine(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "slurm-smd-dev_26.05.5-1_amd64.deb"), nil, 0o600))
	machine, err := NewMachine(lab.Config{Debs: folder})
	require.NoError(t, err)
	assert.Contains(t, machine.Lab.Packages, "libslurm-dev")
}
