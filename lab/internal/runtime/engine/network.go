package engine

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// Docker gives fixed addresses only on a network whose subnet the caller chose.
// This range lies outside Docker's own ranges, so labs do not use up its 30 networks.
const defaultSubnets = "10.208.0.0/14"

// SubnetRange is SLURMLAB_SUBNETS, or else fallback: a range that holds subnets with the given prefix length.
func SubnetRange(fallback string, bits int) (netip.Prefix, error) {
	text := cmp.Or(os.Getenv("SLURMLAB_SUBNETS"), fallback)
	subnets, err := netip.ParsePrefix(text)
	if err != nil || !subnets.Addr().Is4() || subnets.Bits() > bits || subnets.Bits() < 8 {
		return netip.Prefix{}, fmt.Errorf("SLURMLAB_SUBNETS=%q is not an IPv4 range from /8 to /%d, such as %s", text, bits, fallback)
	}
	return subnets, nil
}

// IsolatedOptions keep Docker from giving its host an address on an internal network, where a lab would reach the host's services.
// Docker 28's gateway_mode_ipv4=isolated does the same, but earlier versions ignore or refuse that.
func IsolatedOptions() map[string]string {
	return map[string]string{"com.docker.network.bridge.inhibit_ipv4": "true"}
}

// CreateNetwork makes a bridge network on a free subnet with the given prefix length.
func (e *Engine) CreateNetwork(ctx context.Context, name string, labels platform.Labels, bits int, isolated bool) (netip.Prefix, error) {
	subnets, err := SubnetRange(defaultSubnets, bits)
	if err != nil {
		return netip.Prefix{}, err
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	taken, err := e.takenSubnets(ctx)
	if err != nil {
		return netip.Prefix{}, err
	}
	// In random order, so that labs that start together seldom want the same one.
	for _, index := range rand.Perm(1 << (bits - subnets.Bits())) {
		subnet := netip.PrefixFrom(platform.Offset(subnets.Masked().Addr(), index<<(32-bits)), bits)
		if slices.ContainsFunc(taken, subnet.Overlaps) {
			continue
		}
		err := e.createNetwork(ctx, name, labels, subnet, isolated)
		if err == nil {
			return subnet, nil
		}
		if text := err.Error(); !strings.Contains(text, "overlap") && !strings.Contains(text, "already used") { // Docker's words, and Podman's
			return netip.Prefix{}, fmt.Errorf("create the network %s: %w", name, err)
		}
	}
	return netip.Prefix{}, fmt.Errorf("no Docker network is left for another lab: every /%d in %s is in use; "+
		"remove labs that you no longer need (slurmlab list), or set SLURMLAB_SUBNETS to a larger range", bits, subnets)
}

// RestoreNetwork makes a network again on the subnet that it had, unless it is still there.
func (e *Engine) RestoreNetwork(ctx context.Context, name string, labels platform.Labels, subnet netip.Prefix, isolated bool) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if _, err := e.api.NetworkInspect(ctx, name, client.NetworkInspectOptions{}); !IsNotFound(err) {
		return err
	}
	if err := e.createNetwork(ctx, name, labels, subnet, isolated); err != nil {
		return fmt.Errorf("create the network %s on %s: %w", name, subnet, err)
	}
	return nil
}

func (e *Engine) createNetwork(ctx context.Context, name string, labels platform.Labels, subnet netip.Prefix, isolated bool) error {
	options := client.NetworkCreateOptions{
		Driver: "bridge", Internal: isolated, Labels: labels,
		IPAM: &network.IPAM{Config: []network.IPAMConfig{{Subnet: subnet}}},
	}
	if isolated {
		if err := e.Info.CheckIsolation(); err != nil {
			return err
		}
		options.EnableIPv6 = new(false) // The engine's defaults may turn it on, with an address for the host.
		if !e.Info.Podman {             // Some versions refuse an option that they do not know.
			options.Options = IsolatedOptions()
		}
	}
	_, err := e.api.NetworkCreate(ctx, name, options)
	return err
}

// takenSubnets are the engine's networks and this machine's own, which a lab must not hide.
func (e *Engine) takenSubnets(ctx context.Context) ([]netip.Prefix, error) {
	networks, err := e.api.NetworkList(ctx, client.NetworkListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list networks: %w", err)
	}
	var taken []netip.Prefix
	for _, each := range networks.Items {
		for _, config := range each.IPAM.Config {
			taken = append(taken, config.Subnet)
		}
	}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			taken = append(taken, prefix)
		}
	}
	return taken, nil
}

// Disconnect takes a container off a network.
func (e *Engine) Disconnect(ctx context.Context, networkName, container string) error {
	if err := e.awaitPodmanCleanup(ctx, container); err != nil {
		return err
	}
	_, err := e.api.NetworkDisconnect(ctx, networkName, client.NetworkDisconnectOptions{Container: container})
	return err
}

// Reconnect puts a container back on a network, at its address.
func (e *Engine) Reconnect(ctx context.Context, networkName, container string, address netip.Addr) error {
	if err := e.awaitPodmanCleanup(ctx, container); err != nil {
		return err
	}
	_, err := e.api.NetworkConnect(ctx, networkName, client.NetworkConnectOptions{
		Container: container, EndpointConfig: fixedAddress(address),
	})
	return err
}

// FreeLoopbackPort chooses the port here, because one that the engine chose would change whenever the container starts.
// It lies below the range that systems give to outgoing connections, so it stays free while the container is stopped.
// With 0 it leaves the choice to the engine.
func FreeLoopbackPort() int {
	const lowest, firstEphemeral = 15000, 32768
	for range 20 {
		port := lowest + rand.IntN(firstEphemeral-lowest)
		if listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port)); err == nil && listener.Close() == nil {
			return port
		}
	}
	return 0
}
