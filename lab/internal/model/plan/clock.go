package plan

import (
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// setClock adds the defaults of a lab whose clock can move.
func (p *Lab) setClock(conf *slurm.Conf) {
	if !p.Config.Clock {
		return
	}
	// A ping that is on its way during a jump is lost. Each jump sets one off, and the next must not come before the next jump.
	if !p.Config.StockTimers {
		conf.Set("SlurmdTimeout", p.seconds(39))
	}
	// Nothing else could tell how a job ended, five minutes into a jump.
	if p.Config.NoAccounting {
		conf.Set("MinJobAge", "0")
	}
}

// keepClock overrides the user. A node's uptime does not jump, so after each jump the node seems to have booted.
func (p *Lab) keepClock(conf *slurm.Conf) {
	if p.Config.Clock {
		conf.Set("ReturnToService", "2")
	}
}

func (p *Lab) clockWarnings() (warnings []string) {
	if !p.Config.Clock {
		return nil
	}
	var users slurm.Conf
	users.Overlay(p.Config.Conf.Slurm)
	if value := users.Get("ReturnToService"); value != "" && value != "2" {
		warnings = append(warnings, "conf.slurm.ReturnToService is 2 in a lab with a clock, or Slurm would take a jump for a reboot of each node")
	}
	if strings.Contains(strings.ToUpper(users.Get("PreemptMode")), "GANG") {
		warnings = append(warnings, "conf.slurm.PreemptMode has GANG: in a lab with a clock, jobs that share a CPU take turns of 50 ms, whatever SchedulerTimeSlice says")
	}
	return warnings
}
