package replay

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/replay/internal/player"
	"github.com/slurmlab/slurmlab/lab/replay/internal/trace"
)

// A plot is drawn in an area of this size, with a value for each of its slices of time.
const plotWidth, plotHeight, plotSlices = 900, 170, 300

type plot struct {
	Title string
	// Lines has each side's points.
	Lines        []string
	Times, Marks []tick
	// Ceilings has the height of each side's capacity, if the plot has one.
	Ceilings []float64
	// WarmUp and LastSubmission are places from the left.
	WarmUp, LastSubmission float64
}

type tick struct {
	At    float64
	Label string
}

func (r *Result) plots() []plot {
	last := r.trace.Jobs[len(r.trace.Jobs)-1].Submit
	until := int64(1)
	for _, s := range r.sides {
		for _, run := range s.runs {
			if !run.Whole {
				until = max(until, run.Reached)
			} else if !s.recorded || !r.Summary.Partial {
				until = max(until, last, lastEnd(run))
			}
		}
	}
	draw := func(title string, ceilings []float64, spansOf func(*player.Run) []player.Span) plot {
		p := plot{Title: title, WarmUp: float64(plotWidth*min(r.warmUp, until)) / float64(until), LastSubmission: float64(plotWidth*min(last, until)) / float64(until)}
		var series [][]float64
		top := slices.Max(append([]float64{1}, ceilings...))
		for _, s := range r.sides {
			values := make([]float64, plotSlices)
			for _, run := range s.runs {
				addSpans(values, spansOf(run), until, 1/float64(len(s.runs)))
			}
			series, top = append(series, values), max(top, slices.Max(values))
		}
		step := roundStep(top / 4)
		top = math.Ceil(top/step-1e-9) * step
		for value := 0.0; value <= top; value += step {
			p.Marks = append(p.Marks, tick{plotHeight * (1 - value/top), fmt.Sprintf("%.0f", value)})
		}
		for _, value := range ceilings {
			p.Ceilings = append(p.Ceilings, plotHeight*(1-value/top))
		}
		for _, values := range series {
			var points strings.Builder
			for i, value := range values {
				fmt.Fprintf(&points, "%.1f,%.1f ", (float64(i)+0.5)*plotWidth/plotSlices, plotHeight*(1-value/top))
			}
			p.Lines = append(p.Lines, points.String())
		}
		p.Times = timeTicks(float64(until))
		return p
	}
	var cpus []float64
	for _, s := range r.Summary.Sides {
		cpus = append(cpus, float64(s.CPUs))
	}
	return []plot{draw("CPUs in use", cpus, func(run *player.Run) []player.Span { return run.Use }), draw("Jobs that wait", nil, r.backlog)}
}

// backlog has a span of one for the wait of each job that Slurm took.
func (r *Result) backlog(run *player.Run) (spans []player.Span) {
	for i, o := range run.Outcomes {
		span := player.Span{From: r.trace.Jobs[i].Eligible, To: run.Reached, CPUs: 1}
		if o.Start != trace.None {
			span.To = o.Start
		} else if o.End != trace.None {
			span.To = o.End
		}
		if span.From != trace.None {
			spans = append(spans, span)
		}
	}
	return spans
}

// addSpans adds to each slice of the time up to until the mean of what the spans hold in it.
func addSpans(values []float64, spans []player.Span, until int64, weight float64) {
	scale := float64(len(values)) / float64(until)
	for _, span := range spans {
		from, to := float64(span.From)*scale, float64(min(span.To, until))*scale
		for i := int(from); from < to && float64(i) < to && i < len(values); i++ {
			values[i] += (min(to, float64(i+1)) - max(from, float64(i))) * float64(span.CPUs) * weight
		}
	}
}

// roundStep is the least of 1, 2, 5, 10 and so on that is no less than least.
func roundStep(least float64) float64 {
	for power := 1.0; ; power *= 10 {
		for _, step := range []float64{power, 2 * power, 5 * power} {
			if step >= least {
				return step
			}
		}
	}
}

func timeTicks(until float64) (ticks []tick) {
	unit, name := 1.0, "s"
	for i, longer := range []float64{60, 3600, 86400} {
		if until >= 3*longer {
			unit, name = longer, []string{"min", "h", "d"}[i]
		}
	}
	for step, at := roundStep(until/unit/10), 0.0; at*unit <= until; at += step {
		ticks = append(ticks, tick{plotWidth * at * unit / until, fmt.Sprintf("%.0f %s", at, name)})
	}
	return ticks
}
