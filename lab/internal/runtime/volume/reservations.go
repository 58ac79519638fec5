package volume

import (
	"context"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

const reserveScript = plan.ScriptDir + "/reserve"

// A Reserving is a verb of the image's script "reserve", which describes each.
type Reserving string

// The verbs.
const (
	ReserveNew   Reserving = "new"
	ReserveNote  Reserving = "note"
	ReserveAgain Reserving = "again"
)

// Reserve gives Slurm the stored plan's reservations. The warnings are of those whose time has passed.
func (s *Volume) Reserve(ctx context.Context, verb Reserving) (warnings []string, err error) {
	out, err := s.hosts.Query(ctx, nil, reserveScript, string(verb))
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), hosts.WithoutExit(err)
}

// ReservedCommand is LoginReadyCommand for a lab that must make its own reservations.
func ReservedCommand() []string { return commandLine("reserved") }
