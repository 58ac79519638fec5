package lab

import (
	"errors"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/base/witness"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// public is the last step of every error on its way to the caller. It gives the error this package's types.
func (c *Cluster) public(err error) error { return witness.Note(c.Name(), withPublicTypes(err)) }

// failed is public, with what was being done.
func (c *Cluster) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	return c.public(fmt.Errorf("%s: %w", doing, err))
}

//nolint:errorlint // It follows the chain itself.
func withPublicTypes(err error) error {
	switch inner := err.(type) {
	case *hosts.ExitError:
		return &ExitError{Code: inner.Code, Stderr: inner.Stderr, host: inner.Host, argv: inner.Argv}
	case volume.Death:
		return &DeathError{Container: inner.Host, Daemon: DaemonName(inner.Daemon), Log: inner.Log, how: inner.How}
	}
	if _, exits := errors.AsType[*hosts.ExitError](err); !exits && !watch.IsDeath(err) {
		return err
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return reworded{err.Error(), each(joined.Unwrap(), withPublicTypes)}
	}
	return reworded{err.Error(), []error{withPublicTypes(errors.Unwrap(err))}}
}

// reworded has the text of one error, and other causes.
type reworded struct {
	text   string
	causes []error
}

func (e reworded) Error() string   { return e.text }
func (e reworded) Unwrap() []error { return e.causes }
