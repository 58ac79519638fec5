package lab

import (
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// PartitionInfo is what the controller knew about a partition at one moment.
type PartitionInfo struct {
	Name string
	// Default is true for the partition that takes jobs that name none.
	Default bool
	// State is "UP", "DOWN", "DRAIN" or "INACTIVE".
	State string
	Nodes []string
	// MaxTime is the longest time limit that a job may ask for, and DefaultTime is the
	// limit of a job that asks for none. Each is zero if the partition does not set it.
	MaxTime, DefaultTime time.Duration
	// Fields has the keys of "scontrol show partition".
	Fields Fields
}

func partitionInfo(p slurm.Partition) PartitionInfo {
	return PartitionInfo{Name: p.Name, Default: p.Default, State: p.State, Nodes: p.Nodes, MaxTime: p.MaxTime, DefaultTime: p.DefaultTime, Fields: Fields{p.Fields}}
}
