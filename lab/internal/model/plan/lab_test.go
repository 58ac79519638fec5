package plan

import (
	"encoding/json"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

// The file is the lab.json of a running lab. Users have such labs, so it is never edited.
func TestALabOfFormat1OpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/format-1.json")
	require.NoError(t, err)
	b, err := Parse(stored)
	require.NoError(t, err)
	again, err := json.Marshal(b)
	require.NoError(t, err)
	assert.JSONEq(t, string(stored), string(again))

	resolved, err := b.Config.Resolve()
	require.NoError(t, err)
	assert.Equal(t, b.Config, resolved, "applying its own configuration changes nothing")

	_, err = Parse([]byte(strings.Replace(string(stored), `"format": 1`, `"format": 99`, 1)))
	assert.ErrorContains(t, err, "made by a newer slurmlab")
}

func planOf(t *testing.T, cfg config.Config) *Lab {
	t.Helper()
	resolved, err := cfg.Resolve()
	require.NoError(t, err)
	p := New(resolved, Choices{Name: "lab", ID: "id", Image: Image{ImageID: "image", SlurmVersion: "26.05.5"}, TimeScale: 1})
	require.NoError(t, p.Place(netip.PrefixFrom(netip.MustParseAddr("10.208.0.0"), p.SubnetBits())))
	return p
}

func TestHost(t *testing.T) {
	p := planOf(t, config.Config{Nodes: []config.NodeGroup{
		{Name: "n", Count: 2, Max: 11, GPUs: config.GPUs{"": 4}}, {Name: "n2", CPUs: 8}, {Names: "r[01-02]", CPUs: 16},
	}})
	require.NoError(t, p.AddNode(config.NodeGroup{Name: "extra", CPUs: 3}))
	p.Kept = map[string]KeptHardware{"n2": {Hardware: config.NodeGroup{CPUs: 2, GPUs: config.GPUs{"": 2}}}}
	for _, test := range []struct {
		name       string
		launch     Launch
		role       Role
		cpus, gpus int
	}{
		{name: "backup", role: RoleController},
		{name: "n1", role: RoleNode, cpus: 4, gpus: 4},
		{name: "n11", role: RoleNode, cpus: 4, gpus: 4},
		{name: "n2", role: RoleNode, cpus: 2, gpus: 2},
		{name: "n21", role: RoleNode, cpus: 8},
		{name: "r02", role: RoleNode, cpus: 16},
		{name: "extra", role: RoleNode, cpus: 3},
		{name: "n1", launch: Launch{Spec: &config.NodeGroup{CPUs: 5}}, role: RoleNode, cpus: 5},
	} {
		h := p.Host(test.name, test.launch)
		assert.Equal(t, test.role, h.Role, test.name)
		assert.Equal(t, []int{test.cpus, test.gpus}, []int{h.Group.CPUs, h.Group.GPUs.Total()}, test.name)
	}
	assert.Equal(t, []string{"accounting", "controller", "login", "n1", "n2", "n21", "r01", "r02", "extra"}, Names(p.Hosts()))
	assert.False(t, p.InPool("n01"))
}

func TestAContainerHasItsOwnImage(t *testing.T) {
	p := planOf(t, config.Config{})
	p = p.WithUpgraded(Upgrade{Image: Image{ImageID: "newer"}}, RoleController)
	var images []string
	for _, c := range p.Containers(p.Hosts()...) {
		images = append(images, p.Spec(c).Image)
	}
	assert.Equal(t, []string{"image", "newer", "image", "image", "image"}, images)
}

func TestUsersKeepTheirIDs(t *testing.T) {
	p := planOf(t, config.Config{})
	p.RemoveUsers("alice")
	assert.Equal(t, []string{"carol", "alice"}, p.AddUsers("carol", "bob", "alice", "carol"))
	assert.Equal(t, []User{{"bob", 1002, 1002}, {"carol", 1003, 1003}, {"alice", 1001, 1001}}, p.Users)
	assert.Empty(t, p.FormerUsers)
}

func TestFollow(t *testing.T) {
	old := planOf(t, config.Config{Nodes: []config.NodeGroup{{Name: "a"}, {Name: "b"}}})
	next := planOf(t, config.Config{Nodes: []config.NodeGroup{{Name: "b"}}})
	clear(next.Addresses)
	require.NoError(t, next.Follow(old))
	assert.Equal(t, old.Addresses["b1"], next.Addresses["b1"])
	assert.Equal(t, 1, next.Generation)
	assert.Empty(t, next.Unlike(old))
	assert.Equal(t, "rest differs", planOf(t, config.Config{REST: true}).Unlike(old))
}

func TestResetKeepsTheHostFolders(t *testing.T) {
	sharing := func(folders ...string) *Lab { return planOf(t, config.Config{HostFolders: folders}) }
	assert.Empty(t, sharing("/a", "/b").Unlike(sharing("/b", "/a")))
	assert.Contains(t, sharing().Unlike(sharing("/a")), "folders of the host differ")
	assert.Contains(t, sharing("/a").Unlike(sharing()), "folders of the host differ")
}
