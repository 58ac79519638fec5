package plan

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

var rootlessPodman = platform.Engine{Podman: true, Rootless: true, CgroupVersion: 2, Delegated: []string{"cpu", "memory", "pids"}}

func planOn(t *testing.T, on platform.Engine, given config.Config) *Lab {
	t.Helper()
	cfg, err := given.Resolve()
	require.NoError(t, err)
	p := New(cfg, Choices{Image: Image{SlurmVersion: "26.05.5"}, TimeScale: 1, Engine: on, UID: 1234, GID: 56})
	require.NoError(t, p.Place(netip.MustParsePrefix("10.208.0.0/22")))
	return p
}

func TestRootlessLabSaysThatItDeniesNoDevice(t *testing.T) {
	for _, cfg := range []config.Config{
		{Nodes: []config.NodeGroup{{GPUs: config.GPUs{"t4": 1}}}},
		{Conf: config.Conf{Cgroup: config.Settings{"constraindevices": {"Yes"}}}},
	} {
		p := planOn(t, rootlessPodman, cfg)
		assert.Regexp(t, `(?im)^ConstrainDevices=no$`, p.cgroupConf())
		assert.Empty(t, p.nodePrivileges().DeviceRules)
		require.Len(t, p.SettingWarnings(), 1)
		assert.Contains(t, p.SettingWarnings()[0], "cannot be denied")

		asRoot := planOn(t, platform.Engine{Podman: true}, cfg)
		assert.Regexp(t, `(?im)^ConstrainDevices=yes$`, asRoot.cgroupConf())
		assert.Empty(t, asRoot.SettingWarnings())
	}
	assert.Empty(t, planOn(t, rootlessPodman, config.Config{}).SettingWarnings())
}

func TestRootlessLabRefusesWhatItCannotDo(t *testing.T) {
	fits := func(on platform.Engine, conf config.Conf) error {
		return planOn(t, on, config.Config{Conf: conf}).Fits(on)
	}
	cores := config.Conf{Cgroup: config.Settings{"ConstrainCores": {"yes"}}}
	assert.NoError(t, fits(rootlessPodman, config.Conf{}))
	assert.ErrorContains(t, fits(rootlessPodman, cores), "engine: cpuset.\n"+DelegationRemedy)
	assert.ErrorContains(t, fits(rootlessPodman, config.Conf{Slurm: config.Settings{"SwitchType": {"switch/nvidia_imex"}}}), "nvidia_imex")
	assert.ErrorContains(t, fits(platform.Engine{Rootless: true, CgroupVersion: 2, Delegated: []string{"memory", "pids"}}, config.Conf{}), "engine: cpu.\n")
	assert.ErrorContains(t, fits(platform.Engine{Rootless: true, CgroupVersion: 1}, config.Conf{}), "cgroup v1")
	remote := platform.Engine{Rootless: true, CgroupVersion: 2}
	assert.NoError(t, fits(remote, cores))
	assert.Regexp(t, "only if cpuset is delegated", planOn(t, remote, config.Config{Conf: cores}).RootlessWarnings())
}

func TestRootlessLabKeepsTheCallerOrSaysThatItCannot(t *testing.T) {
	cfg := config.Config{HostFolders: []string{t.TempDir()}}
	callerOf := func(p *Lab) *platform.IDs { return p.Spec(p.Containers(p.Hosts()...)[0]).Caller }
	onPodman := planOn(t, rootlessPodman, cfg)
	assert.Equal(t, &platform.IDs{UID: 1234, GID: 56}, callerOf(onPodman.Clone()))
	assert.Empty(t, onPodman.RootlessWarnings())
	assert.Nil(t, callerOf(planOn(t, rootlessPodman, config.Config{})))

	onDocker := planOn(t, platform.Engine{Rootless: true}, cfg)
	assert.Nil(t, callerOf(onDocker))
	assert.NotEqual(t, 1234, onDocker.Users[0].UID)
	assert.Regexp(t, "your files belong to root", onDocker.RootlessWarnings())
}

func TestTheTrialOfARootlessLabIsRootless(t *testing.T) {
	p := planOn(t, rootlessPodman, config.Config{HostFolders: []string{t.TempDir()}})
	trial, _ := p.Trial("1", p.Image)
	assert.Equal(t, &Rootless{Podman: true}, trial.Rootless)
	assert.NotNil(t, p.Rootless.Caller)
}
