package plan

import (
	"fmt"
	"maps"
	"math/bits"
	"net/netip"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

const (
	// The first addresses of a subnet are for the gateway and the service containers.
	firstNodeOffset = 10
	// spareAddresses leaves room for nodes that are added to a running lab.
	spareAddresses = 512
)

// usersMachine is the name, in the lab, of the machine that started it. Docker Desktop's DNS has the same.
const usersMachine = "host.docker.internal"

// SubnetBits is the prefix length of a subnet that holds every declared node.
func (p *Lab) SubnetBits() int {
	return 32 - bits.Len(uint(firstNodeOffset+len(p.DeclaredNodes())+len(p.packNames())+spareAddresses))
}

// nodeCapacity is how many nodes the lab's subnet holds.
func (p *Lab) nodeCapacity() int {
	return 1<<(32-p.Subnet.Bits()) - firstNodeOffset - 1
}

// Place gives every host an address in the subnet. Those that have one keep it.
func (p *Lab) Place(subnet netip.Prefix) error {
	p.Subnet = subnet
	for i, name := range []string{Controller, Backup, Accounting, Login} {
		p.Addresses[name] = platform.Offset(subnet.Addr(), 2+i)
	}
	return p.PlaceNodes()
}

// PlaceNodes gives an address to each node and pack that has none. A packed node does not use its own.
func (p *Lab) PlaceNodes() error {
	taken := map[netip.Addr]bool{}
	for _, address := range p.Addresses {
		taken[address] = true
	}
	next := platform.Offset(p.Subnet.Addr(), firstNodeOffset)
	for _, name := range slices.Concat(p.DeclaredNodes(), p.AddedNames(), p.packNames()) {
		if p.Addresses[name].IsValid() {
			continue
		}
		for taken[next] {
			next = next.Next()
		}
		if !p.Subnet.Contains(next.Next()) {
			return fmt.Errorf("no address is left for %s: this lab's network holds %d nodes; start a new lab for more", name, p.nodeCapacity())
		}
		p.Addresses[name], taken[next] = next, true
	}
	return nil
}

// ForgetPacks frees the addresses of the packs that the plan no longer has.
func (p *Lab) ForgetPacks() {
	wanted := setOf(p.packNames())
	maps.DeleteFunc(p.Addresses, func(name string, _ netip.Addr) bool { return IsPack(name) && !wanted[name] })
}

// ForgetNode drops what the plan holds on a node that has left it.
func (p *Lab) ForgetNode(name string) {
	delete(p.Addresses, name)
	delete(p.TakenGPUs, name)
}
