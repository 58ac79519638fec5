package lab

import (
	"fmt"
	"io"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

func warnOfSettings(progress io.Writer, p *plan.Lab) { warn(progress, p.SettingWarnings()) }

func warn(progress io.Writer, warnings []string) {
	for _, warning := range warnings {
		_, _ = fmt.Fprintln(orStderr(progress), "slurmlab: warning:", warning)
	}
}
