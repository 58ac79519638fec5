package lab

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// ReadFile reads a file. A relative path starts at /shared.
// The error matches [fs.ErrNotExist] or [fs.ErrPermission] where that is the cause.
func (c *Container) ReadFile(ctx context.Context, path string) ([]byte, error) {
	name := path
	if name == "-" {
		name = "./-" // cat would read its input.
	}
	data, err := c.run(ctx, nil, "cat", "--", name)
	if err != nil {
		return nil, c.cluster.public(hosts.FileError("read", c.name, path, err))
	}
	return data, nil
}

// WriteFile writes a file, sets its mode, and makes the folders above it. A relative path starts at /shared.
func (c *Container) WriteFile(ctx context.Context, path string, data []byte, mode fs.FileMode) error {
	_, err := c.run(ctx, data, volume.WriteFileCommand(path, fmt.Sprintf("%o", mode.Perm()))...)
	return c.cluster.public(hosts.FileError("write", c.name, path, err))
}
