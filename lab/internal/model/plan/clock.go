package plan

import "github.com/slurmlab/slurmlab/lab/internal/slurm"

// setClock adds the defaults of a lab whose clock can move.
func (p *Lab) setClock(conf *slurm.Conf) {
	if !p.Config.Clock {
		return
	}
	if !p.Config.StockTimers {
		// With a shorter one, each short hop would set off a round of pings.
		conf.Set("SlurmdTimeout", p.seconds(39))
		// Usage, and the limits on it, are otherwise up to five minutes behind.
		conf.Set("PriorityCalcPeriod", "1")
	}
	// Nothing else could tell how a job ended, five minutes into a jump.
	if p.Config.NoAccounting {
		conf.Set("MinJobAge", "0")
	}
}
