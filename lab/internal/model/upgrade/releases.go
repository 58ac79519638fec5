package upgrade

import (
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// ordinal counts Slurm's releases. They came every nine months until 23.11, and have come in May and November since.
func ordinal(v slurm.Version) int {
	year, month, _ := v.Numbers()
	months := (year-23)*12 + month - 11
	if months < 0 {
		return months / 9
	}
	return months / 6
}

// CheckJump refuses what Slurm does not support: its daemons read the state, database and messages
// of the two releases before their own, and from 24.11 on of three. A version may leave out its patch number.
func CheckJump(from, to string) error {
	releases := [2]int{ordinal(slurm.VersionOf(from)), ordinal(slurm.VersionOf(to))}
	reach := 2
	if releases[1] >= ordinal(slurm.V2411) {
		reach = 3
	}
	switch jump := releases[1] - releases[0]; {
	case jump < 0:
		return fmt.Errorf("%s is older than the lab's Slurm %s, and Slurm cannot go back", to, from)
	case jump > reach:
		return fmt.Errorf("%s is %d releases after the lab's Slurm %s, and takes over from at most %d before it: "+
			"go by way of a release between them, with debs", to, jump, from, reach)
	}
	return nil
}
