package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestOnlyNodesThatStartContainersMayDoMore(t *testing.T) {
	privileges := func(cfg config.Config, host string) platform.Privileges {
		p := planOf(t, cfg)
		return p.Spec(p.Containers(p.Host(host, Launch{}))[0]).Privileges
	}
	with, want := config.Config{Containers: true}, privileges(config.Config{}, "node1")
	assert.Empty(t, want.SystemCalls)
	want.SystemCalls, want.DeviceRules = []string{"pivot_root", "keyctl"}, append(want.DeviceRules, "c 10:229 rwm")
	assert.Equal(t, want, privileges(with, "node1"), "the safety page must give the reason for each")
	assert.Zero(t, privileges(with, Login))
}

func TestTheUsersOCIConfWins(t *testing.T) {
	for _, containers := range []bool{false, true} {
		p := planOf(t, config.Config{Containers: containers, Files: map[string]config.File{"oci.conf": {Content: []byte("mine")}}})
		assert.Equal(t, "mine", string(p.sharedRoot()["/etc/slurm/oci.conf"].Content))
	}
}

func TestARootlessEngineRefusesContainers(t *testing.T) {
	cfg := config.Config{Containers: true}
	assert.ErrorContains(t, planOn(t, rootlessPodman, cfg).Fits(rootlessPodman), "containers: rootless Podman cannot")
	assert.ErrorContains(t, CheckEngine(cfg, rootlessPodman), "containers: rootless Podman cannot")
	assert.NoError(t, CheckEngine(config.Config{}, rootlessPodman))
	assert.NoError(t, planOf(t, cfg).Fits(platform.Engine{Podman: true}))
}
