package volume

import (
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// SSHKeys are the private key that sshd admits, and the hosts' public key.
func (s *Volume) SSHKeys(ctx context.Context) (privateKey, hostKey []byte, err error) {
	const folder = plan.VolumeDir + "/ssh/"
	if privateKey, err = s.hosts.Query(ctx, nil, "cat", folder+"client"); err == nil {
		hostKey, err = s.hosts.Query(ctx, nil, "cat", folder+"host.pub")
	}
	return privateKey, hostKey, err
}
