package plan

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/config"
)

func TestOnlyLoginsSshdIsPublished(t *testing.T) {
	assert.Equal(t, map[int]string{SSHPort: Login}, planOf(t, config.Config{SSH: true}).PublishedPorts())
	assert.Empty(t, planOf(t, config.Config{SSH: true, REST: true, Isolated: true}).PublishedPorts())
}

func TestSSHAddressesAreTheSubnetsButForTheGateway(t *testing.T) {
	p := &Lab{Subnet: netip.MustParsePrefix("10.9.252.0/22")}
	assert.Equal(t, "127.0.0.1,!10.9.252.1,10.9.252.*,10.9.253.*,10.9.254.*,10.9.255.*", p.sshAddresses())
}

func TestResetKeepsTheNameOfTheUsersMachine(t *testing.T) {
	old, next := planOf(t, config.Config{}), planOf(t, config.Config{})
	assert.NotContains(t, old.hostsFile(), UsersMachine)
	old.NamesGateway = true
	require.NoError(t, next.Follow(old))
	assert.Contains(t, next.hostsFile(), "\n"+old.Subnet.Addr().Next().String()+" host.docker.internal\n")
}
