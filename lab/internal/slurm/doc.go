// Package slurm renders Slurm's configuration and parses its output. It needs no Docker.
package slurm
