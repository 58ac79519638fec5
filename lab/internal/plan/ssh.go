package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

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
