package plan

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

func TestOnlyLoginsSshdIsPublished(t *testing.T) {
	assert.Equal(t, map[int]string{SSHPort: Login}, planOf(t, config.Config{SSH: true}).PublishedPorts())
	assert.Empty(t, planOf(t, config.Config{SSH: true, REST: true, Isolated: true}).PublishedPorts())
}

func TestEachPackedSshdHasAPortOfItsOwn(t *testing.T) {
	mixed := planOf(t, config.Config{SSH: true, Nodes: []config.NodeGroup{{Name: "n", Count: 1, Max: 2, PerContainer: 2}, {Name: "own"}}})
	assert.Equal(t, "Host n1\n  Port 21010\nHost n2\n  Port 21011\n", mixed.sshPortsFile())
	assert.Equal(t, []int{21011, 22, 22}, []int{mixed.SSHPortOf("n2"), mixed.SSHPortOf("own1"), mixed.SSHPortOf(Login)})

	compact := planOf(t, config.Config{SSH: true, Compact: true})
	assert.Equal(t, map[string]int{Login: 21000, "node1": 21010, "node2": 21011}, compact.PackedSSHPorts())
	assert.Equal(t, map[int]string{21000: Login}, compact.PublishedPorts())
	assert.Equal(t, []int{22, 22}, []int{compact.SSHPortOf(Controller), compact.SSHPortOf("unknown")})
	assert.Equal(t, 22, planOf(t, config.Config{Compact: true}).SSHPortOf("node1"), "it may be the user's own server")
}

func TestSSHAddressesAreTheSubnetsButForTheGateway(t *testing.T) {
	p := &Lab{Subnet: netip.MustParsePrefix("10.9.252.0/22")}
	assert.Equal(t, "127.0.0.1,!10.9.252.1,10.9.252.*,10.9.253.*,10.9.254.*,10.9.255.*", p.sshAddresses())
}

func TestResetKeepsTheNameOfTheUsersMachine(t *testing.T) {
	old, next := planOf(t, config.Config{}), planOf(t, config.Config{})
	assert.NotContains(t, old.hostsFile(), usersMachine)
	old.NamesGateway = true
	require.NoError(t, next.Follow(old))
	assert.Contains(t, next.hostsFile(), "\n"+old.Subnet.Addr().Next().String()+" host.docker.internal\n")
}
