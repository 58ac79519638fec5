package slurm

import (
	"context"
	"time"
)

// A Partition is what the controller knew about one at a moment. lab.PartitionInfo describes the fields.
type Partition struct {
	Name, State          string
	Default              bool
	Nodes                []string
	MaxTime, DefaultTime time.Duration
	Fields               Fields
}

// Partitions returns every partition, hidden ones too.
func (c *Client) Partitions(ctx context.Context) ([]Partition, error) {
	rows, err := c.readShow(ctx, "partition", "PartitionName")
	if err != nil {
		return nil, err
	}
	return decodeRows("scontrol", rows, decodePartition)
}

func decodePartition(r *fieldReader) Partition {
	return Partition{
		Name:        r.Get("PartitionName"),
		Default:     r.Get("Default") == "YES",
		State:       r.Get("State"),
		Nodes:       r.hosts("Nodes"),
		MaxTime:     r.duration("MaxTime"),
		DefaultTime: r.duration("DefaultTime"),
		Fields:      r.Fields,
	}
}
