package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/sshconfig"
)

func sshConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ssh-config",
		Short: `Print OpenSSH's configuration for a lab that has "ssh: true"`,
		Example: `  slurmlab ssh-config >lab.ssh
  ssh -F lab.ssh login sinfo`,
		Args: cobra.NoArgs,
	}
	return onLab(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		access, err := c.SSH(ctx)
		if err != nil {
			return err
		}
		text := sshconfig.Lab{User: access.User, Address: access.Address, Ports: access.PackedPorts}
		if text.Nodes, err = hostNames(ctx, c, func(role lab.Role) bool { return role == lab.RoleNode }); err != nil {
			return err
		}
		if text.Proxy, err = sshProxy(ctx, c); err != nil {
			return err
		}
		if text.Folder, err = sshconfig.SaveKeys(c.Name(), access.PrivateKey, access.HostKey); err != nil {
			return err
		}
		_, err = fmt.Print(text)
		return err
	})
}

// sshProxy is the command that leads to login's sshd where the engine gives this machine no port, and otherwise nil.
func sshProxy(ctx context.Context, c *lab.Cluster) ([]string, error) {
	e, err := engine.Connect(ctx)
	if err != nil || !e.Info.Remote() && !c.Config().Isolated {
		return nil, err
	}
	self, err := os.Executable()
	return []string{self, "forward", "--name", c.Name(), "--stdio", "login:22"}, err
}
