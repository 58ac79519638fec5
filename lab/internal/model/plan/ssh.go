package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Packed hosts share an address, so each sshd has a port of its own. None has 22: a client that does not know of these
// is then refused, and does not land on a neighbour.
const (
	packedLoginSSHPort = 21_000
	// sshAboveSlurmd leaves room for the slurmd ports of the most nodes that a lab can declare.
	sshAboveSlurmd = 11_000
)

// SSHPortOf is the port of a host's sshd. It is SSHPort for a host that is not packed, or that runs none.
func (p *Lab) SSHPortOf(host string) int {
	if !p.Config.SSH || host == Controller || host == Accounting || p.packOf()[host] == "" {
		return SSHPort
	}
	return p.packedSSHPort(host)
}

// PackedSSHPorts gives the port of each packed host that runs sshd, or may do so.
func (p *Lab) PackedSSHPorts() map[string]int {
	if !p.Config.SSH {
		return nil
	}
	ports := map[string]int{}
	for host := range p.packOf() {
		if host != Controller && host != Accounting {
			ports[host] = p.packedSSHPort(host)
		}
	}
	return ports
}

func (p *Lab) packedSSHPort(host string) int {
	if host == Login {
		return packedLoginSSHPort
	}
	return p.slurmdPort(host) + sshAboveSlurmd
}

// sshPortsFile tells the lab's own ssh those ports.
func (p *Lab) sshPortsFile() string {
	var text strings.Builder
	ports := p.PackedSSHPorts()
	for _, host := range slices.Sorted(maps.Keys(ports)) {
		text.WriteString(sshPortEntry(host, ports[host]))
	}
	return text.String()
}

func sshPortEntry(names string, port int) string {
	return fmt.Sprintf("Host %s\n  Port %d\n", names, port)
}

// sshHostsFile is shosts.equiv: the hosts that may vouch for their users.
func (p *Lab) sshHostsFile() string {
	return "localhost\n" + strings.Join(slices.Sorted(maps.Keys(p.Addresses)), "\n") + "\n"
}

// sshAddresses is a pattern of known_hosts for the addresses that the lab's hosts can have. The gateway is not one.
func (p *Lab) sshAddresses() string {
	patterns := []string{"127.0.0.1", "!" + p.Subnet.Addr().Next().String()}
	first := p.Subnet.Addr().As4()
	for i := range 1 << (24 - p.Subnet.Bits()) {
		patterns = append(patterns, fmt.Sprintf("%d.%d.%d.*", first[0], first[1], int(first[2])+i))
	}
	return strings.Join(patterns, ",")
}
