//go:build full

package tests

import (
	"net"
	"net/netip"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// assertHostHasNoAddress looks at the network that has a label, and at its bridge if that is on this machine. It sends nothing.
func assertHostHasNoAddress(t *testing.T, label string) {
	t.Helper()
	id := succeed(t, exec.Command("docker", "network", "ls", "--quiet", "--filter", "label="+label))
	const format = `{{(index .IPAM.Config 0).Subnet}} {{.Internal}} {{index .Options "com.docker.network.bridge.inhibit_ipv4"}}`
	subnet, options, _ := strings.Cut(succeed(t, exec.Command("docker", "network", "inspect", "--format", format, id)), " ")
	assert.Equal(t, "true true", options)
	addresses, err := net.InterfaceAddrs()
	require.NoError(t, err)
	for _, address := range addresses {
		assert.False(t, netip.MustParsePrefix(subnet).Contains(netip.MustParsePrefix(address.String()).Addr()), "this machine has %s", address)
	}
}
