package lab

import (
	"context"
	"time"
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

// readPartitions returns every partition, hidden ones too.
func readPartitions(ctx context.Context, run runFunc) ([]PartitionInfo, error) {
	rows, err := readShow(ctx, run, "partition", "PartitionName")
	if err != nil {
		return nil, err
	}
	return decodeRows("scontrol", rows, decodePartition)
}

func decodePartition(r *fieldReader) PartitionInfo {
	return PartitionInfo{
		Name:        r.Get("PartitionName"),
		Default:     r.Get("Default") == "YES",
		State:       r.Get("State"),
		Nodes:       r.hosts("Nodes"),
		MaxTime:     r.duration("MaxTime"),
		DefaultTime: r.duration("DefaultTime"),
		Fields:      r.Fields,
	}
}
