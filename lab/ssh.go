package lab

import (
	"context"
	"errors"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// SSHAccess is what a client needs to log in to a lab. It stays the same through restarts and [Cluster.Reset].
type SSHAccess struct {
	// Address is that of login's sshd, such as "127.0.0.1:24817".
	Address string
	// User is the cluster's user; [Cluster.As] chooses another.
	User string
	// PrivateKey admits any user on login and the nodes. It is in OpenSSH's format, with no passphrase.
	PrivateKey []byte
	// HostKey is the public key of those hosts, as "ssh-ed25519 BASE64".
	HostKey string
	// PackedPorts gives the port in the lab of each packed host's sshd, for a client that goes on from login. Any other host has 22.
	PackedPorts map[string]int
}

// SSH returns how to log in to a lab with Config.SSH.
// In an isolated lab and on a remote engine, this process serves the address until [Cluster.Close].
func (c *Cluster) SSH(ctx context.Context) (SSHAccess, error) {
	if !c.plan().Config.SSH {
		return SSHAccess{}, errors.New(`this lab has no sshd: start one with "ssh: true"`)
	}
	if err := c.checkUser(ctx); err != nil {
		return SSHAccess{}, err
	}
	privateKey, hostKey, err := c.volume.SSHKeys(ctx)
	if err != nil {
		return SSHAccess{}, err
	}
	address, err := c.Login().loopbackAddress(ctx, plan.Sshd, c.plan().SSHPortOf(plan.Login))
	if err != nil {
		return SSHAccess{}, err
	}
	return SSHAccess{
		Address: address, User: c.userName(), PrivateKey: privateKey, HostKey: strings.TrimSpace(string(hostKey)),
		PackedPorts: c.plan().PackedSSHPorts(),
	}, nil
}
