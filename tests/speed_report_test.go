package tests

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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

// A record is a row of the table in docs/contributing/performance.md.
type record struct {
	result, goal float64
	isRatio      bool
}

var recordRow = regexp.MustCompile(`(?m)^\| (.+?) \|.*\| \**([\d.]+) (×|%|\w+)\** \| ([\d.]+) \S+ \|$`)

func readRecords(t testing.TB) map[string]record {
	page, err := os.ReadFile("../docs/contributing/performance.md")
	require.NoError(t, err)
	records := map[string]record{}
	for _, row := range recordRow.FindAllStringSubmatch(string(page), -1) {
		result, resultErr := strconv.ParseFloat(row[2], 64)
		goal, goalErr := strconv.ParseFloat(row[4], 64)
		require.NoError(t, errors.Join(resultErr, goalErr))
		records[row[1]] = record{result, goal, row[3] == "×"}
	}
	return records
}

// limit leaves room for noise. A time or a size also depends on the machine, so one within its goal passes.
func (r record) limit() float64 {
	const clearlyWorse = 1.3
	if r.isRatio {
		return clearlyWorse * r.result
	}
	return max(clearlyWorse*r.result, r.goal)
}

// checkRecord prints a figure beside its goal, and fails if it is clearly worse than the one that the docs record.
func checkRecord(b *testing.B, measure string, figure float64) {
	b.Helper()
	recorded, found := readRecords(b)[measure]
	require.True(b, found, "docs/contributing/performance.md has no row for %q", measure)
	fmt.Printf("  %-52s %8.2f  goal %g, recorded %g\n", measure, figure, recorded.goal, recorded.result)
	assert.LessOrEqual(b, figure, recorded.limit(), "%s is clearly worse than the recorded %g", measure, recorded.result)
}

var checkedMeasure = regexp.MustCompile(`checkRecord\(b, "(.*?)", `)

// The benchmarks run seldom, so a renamed row would go unnoticed for long.
func TestEachRecordedFigureHasItsBenchmark(t *testing.T) {
	files, err := filepath.Glob("*_test.go")
	require.NoError(t, err)
	var checked []string
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return name == "speed_report_test.go" }) {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, call := range checkedMeasure.FindAllSubmatch(source, -1) {
			checked = append(checked, string(call[1]))
		}
	}
	assert.ElementsMatch(t, checked, slices.Collect(maps.Keys(readRecords(t))))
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
