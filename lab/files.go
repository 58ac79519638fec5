package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts/session"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// ReadFile reads a file. A relative path starts at /shared.
// The error matches [fs.ErrNotExist] or [fs.ErrPermission] where that is the cause.
func (c *Container) ReadFile(ctx context.Context, path string) ([]byte, error) {
	data, err := c.run(ctx, nil, session.ReadCommand(path)...)
	if err != nil {
		return nil, c.fileError("read", path, err)
	}
	return data, nil
}

// WriteFile writes a file, sets its mode, and makes the folders above it. A relative path starts at /shared.
func (c *Container) WriteFile(ctx context.Context, path string, data []byte, mode fs.FileMode) error {
	if _, err := c.run(ctx, data, volume.WriteFileCommand(path, fmt.Sprintf("%o", mode.Perm()))...); err != nil {
		return c.fileError("write", path, err)
	}
	return nil
}

func (c *Container) fileError(op, path string, err error) error {
	if exit, ok := errors.AsType[*ExitError](err); ok {
		switch message := strings.TrimSpace(exit.Stderr); {
		case strings.HasSuffix(message, "No such file or directory"):
			err = fs.ErrNotExist
		case strings.HasSuffix(message, "Permission denied"):
			err = fs.ErrPermission
		default:
			err = errors.New(message)
		}
	}
	return &fs.PathError{Op: op, Path: c.name + ":" + path, Err: err}
}
