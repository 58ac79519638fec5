package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// figures collects a value of each measure in every round, and reports medians.
type figures struct {
	order  []string
	rounds map[string][]float64
}

func (f *figures) add(measure string, value float64) {
	if f.rounds == nil {
		f.rounds = map[string][]float64{}
	}
	if f.rounds[measure] == nil {
		f.order = append(f.order, measure)
	}
	f.rounds[measure] = append(f.rounds[measure], value)
}

func (f *figures) addTime(measure string, took time.Duration) {
	f.add(measure+", ms", float64(took)/float64(time.Millisecond))
}

func (f *figures) median(measure string) float64 {
	sorted := slices.Sorted(slices.Values(f.rounds[measure]))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func (f *figures) print(b *testing.B) {
	fmt.Printf("\n%s: median (least to most) of %d rounds\n", b.Name(), len(f.rounds[f.order[0]]))
	for _, measure := range f.order {
		values := f.rounds[measure]
		fmt.Printf("  %-52s %8.1f  (%.1f to %.1f)\n", measure, f.median(measure), slices.Min(values), slices.Max(values))
	}
}

func (f *figures) ratio(measure, base string) float64 {
	return f.median(measure+", ms") / f.median(base+", ms")
}

// checkTarget fails the benchmark when a figure is above its target.
func checkTarget(b *testing.B, what string, figure, target float64) {
	b.Helper()
	fmt.Printf("  %-52s %8.2f  target: at most %g\n", what, figure, target)
	if figure > target {
		b.Errorf("%s is %.2f, above the target of %g", what, figure, target)
	}
}

// phases is a Config.Progress that records when each step was reached.
type phases struct {
	into  *figures
	what  string
	began time.Time
}

func (p *phases) Write(line []byte) (int, error) {
	_, step, _ := strings.Cut(strings.TrimSpace(string(line)), "] ")
	if step != "" && !strings.HasSuffix(step, "have joined") {
		p.into.addTime(p.what+": "+step, time.Since(p.began))
	}
	return len(line), nil
}
