// Package early has an init function that cannot run twice at once. It imports little, so it runs before slurmlab's.
package early

import "os"

func init() {
	const taken = "EARLY_PORT_IS_TAKEN"
	if os.Getenv(taken) != "" {
		panic("the port is taken")
	}
	_ = os.Setenv(taken, "yes")
}
