package verbs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
)

// JobState reads a state that a job can be waited for in, in any letter case.
func JobState(word string) (lab.JobState, error) {
	return oneOf(word, lab.Pending, lab.Configuring, lab.Running, lab.Suspended, lab.Completing, lab.Requeued,
		lab.Completed, lab.Cancelled, lab.Failed, lab.Timeout, lab.NodeFail, lab.OutOfMemory, lab.Preempted, lab.BootFail, lab.Deadline)
}

// NodeState is JobState for a node.
func NodeState(word string) (lab.NodeState, error) {
	return oneOf(word, lab.NodeIdle, lab.NodeAllocated, lab.NodeMixed, lab.NodeDown, lab.NodeUnknown, lab.NodeDrain,
		lab.NodeNotResponding, lab.NodeCompleting, lab.NodeInvalid, lab.NodeReserved, lab.NodeMaintenance,
		lab.NodePoweredDown, lab.NodePoweringUp, lab.NodePoweringDown)
}

func oneOf[Name ~string](word string, names ...Name) (Name, error) {
	if i := slices.Index(names, Name(strings.ToUpper(word))); i >= 0 {
		return names[i], nil
	}
	return "", fmt.Errorf("%.40q is not one of %v", word, names)
}
