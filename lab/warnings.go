package lab

import (
	"fmt"
	"io"

	"github.com/slurmlab/slurmlab/lab/internal/plan"
)

func warnOfSettings(progress io.Writer, p *plan.Lab) {
	for _, warning := range p.SettingWarnings() {
		_, _ = fmt.Fprintln(orStderr(progress), "slurmlab: warning:", warning)
	}
}
