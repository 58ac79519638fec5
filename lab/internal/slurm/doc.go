// Package slurm renders Slurm's configuration, and asks Slurm through its own commands. It needs no Docker.
package slurm
