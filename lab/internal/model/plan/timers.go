package plan

import (
	"math"
	"strconv"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// seconds stretches one of Slurm's timers for a slow engine.
func (p *Lab) seconds(n int) string {
	return strconv.Itoa(int(math.Ceil(float64(n) * p.TimeScale)))
}

// NotesAnswersLate reports whether slurmctld begins a round of pings before it has noted the answers to the last.
func (p *Lab) NotesAnswersLate() bool {
	return p.Version() >= slurm.V2302 && p.Version() < slurm.V2505
}

func (p *Lab) setTimers(conf *slurm.Conf) {
	if p.TimeScale > 1 {
		conf.Set("MessageTimeout", strconv.Itoa(min(100, int(10*p.TimeScale)))) // Slurm warns above 100
		conf.Set("TCPTimeout", p.seconds(2))
		conf.Set("BatchStartTimeout", p.seconds(10))
	}
	if p.Config.StockTimers {
		return
	}
	// A slow node is safe all the same: each ping waits for MessageTimeout, which keeps its stock value.
	conf.Set("SlurmdTimeout", p.seconds(5))
	// There a healthy node can seem silent for a round of pings and a third of the timeout.
	// One silent node holds a round up for twice MessageTimeout, and the timeout must outlast both.
	if p.NotesAnswersLate() {
		conf.Set("SlurmdTimeout", p.seconds(39))
	}
	conf.Set("SlurmctldTimeout", p.seconds(10))
	conf.Set("KillWait", p.seconds(2))
	// Nothing wakes the scheduler when the hold on a requeued job ends.
	conf.Extend("SchedulerParameters", "sched_interval="+p.seconds(2))
	// A requeued job is held until its old credential has expired: 121 s by default.
	if p.Version() >= slurm.V2511 {
		// The controller goes on trying to end the old run for 10 s. On a node that is back sooner, that would hit the new run.
		conf.Extend("SchedulerParameters", "requeue_delay="+p.seconds(12))
	} else {
		conf.Set("AuthInfo", "cred_expire="+p.seconds(10))
	}
}

// A Timer is a key of slurm.conf with the seconds that it needs.
type Timer struct {
	Key     string
	Seconds int
	stock   int
}

// LeastTimers are those of a lab with that many packed nodes. They share a few CPUs,
// so what takes a real cluster a moment takes as long as all its nodes need in turn.
func LeastTimers(nodes int) []Timer {
	if nodes <= 64 {
		return nil
	}
	answer := answerSeconds(nodes)
	return []Timer{
		{"MessageTimeout", answer, 10},
		{"TCPTimeout", 2 + nodes/50, 2},
		{"BatchStartTimeout", answer, 10},
		{"SlurmdTimeout", 4 * answer, 300},
		{"UnkillableStepTimeout", 5 * answer, 60},
	}
}

func answerSeconds(nodes int) int { return 10 + nodes/10 }

// followSize lengthens the timers of a lab with many packed nodes.
func (p *Lab) followSize(conf *slurm.Conf) {
	timers := LeastTimers(p.packedNodes())
	for _, timer := range timers {
		now, err := strconv.Atoi(conf.Get(timer.Key))
		if err != nil {
			now = timer.stock
		}
		if wanted, _ := strconv.Atoi(p.seconds(timer.Seconds)); wanted > now {
			conf.Set(timer.Key, strconv.Itoa(wanted))
		}
	}
	if timers != nil && conf.Get("AuthInfo") != "" {
		conf.Set("AuthInfo", "cred_expire="+p.seconds(2*answerSeconds(p.packedNodes())))
	}
}
