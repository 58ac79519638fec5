package lab

import (
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Fields holds all that Slurm printed about one job, node, partition or accounting record,
// as it printed it: an unset value may read "(null)" or "N/A". Keys match in any letter case.
type Fields struct {
	list slurm.Fields
}

// Get returns the first value of key, or "" if Slurm printed none.
func (f Fields) Get(key string) string { return f.list.Get(key) }

// All returns every value of key, in order. It returns nil if Slurm did not print the key.
func (f Fields) All(key string) []string { return f.list.All(key) }

// String returns the fields as Key="value" pairs, in Slurm's order.
func (f Fields) String() string { return f.list.String() }
