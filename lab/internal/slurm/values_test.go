package slurm

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checkParser[T any](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		got, err := parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range bad {
		_, err := parse(text)
		assert.ErrorContains(t, err, text)
	}
}

func TestParseTime(t *testing.T) {
	checkParser(t, ParseTime, map[string]time.Time{
		"2026-12-25T11:28:27": time.Date(2026, 12, 25, 11, 28, 27, 0, time.UTC),
		"Unknown":             {},
		"NONE":                {},
	}, "yesterday")
}

func TestParseDuration(t *testing.T) {
	checkParser(t, ParseDuration, map[string]time.Duration{
		"0:02":       2 * time.Second,
		"01:00:00":   time.Hour,
		"1-02:03:04": 26*time.Hour + 3*time.Minute + 4*time.Second,
		"UNLIMITED":  0,
	}, "5", "1-00:00", "999999-00:00:00")
}

func TestParseExit(t *testing.T) {
	checkParser(t, func(text string) ([2]int, error) {
		code, signal, err := parseExit(text)
		return [2]int{code, signal}, err
	}, map[string][2]int{"3:0": {3, 0}, "0:125": {0, 125}, "768": {3, 0}, "9": {0, 9}}, "1:", "-1", "1:2:3")
}

func TestExpandTasks(t *testing.T) {
	checkParser(t, ExpandTasks, map[string][]int{
		"7": {7}, "1,4-6": {1, 4, 5, 6}, "1-10:3%2": {1, 4, 7, 10},
	}, "3-1", "1-5:0", "1-5,2", "0-9999999", "1,3,...")
}

func TestParseGPUs(t *testing.T) {
	checkParser(t, ParseGPUs, map[string]map[string]int{
		"(null)": nil,
		"gpu:0":  nil,
		"gpu":    {"": 1},
		"gpu:1K": {"": 1024},
		"gpu:t4": {"t4": 1},
		"gpu:3090:2(S:0),gpu:3090:1(S:1),shard:8": {"3090": 3},
		"gpu:t4:no_consume:2":                     {"t4": 2},
		"gpu:a100:2(IDX:0,2),gpu:t4:0(IDX:N/A)":   {"a100": 2},
		"gpu:(null):1(IDX:0)":                     {"": 1},
	}, "gpu:t4:many")
}

func FuzzValues(f *testing.F) {
	for _, seed := range []string{"2026-12-25T11:28:27", "1-02:03:04", "3:0", "768", "1,4-16:3%2", "gpu:a100:2(IDX:0,2),gpu:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		moment, _ := ParseTime(text)
		assert.Equal(t, time.UTC, moment.Location())
		duration, _ := ParseDuration(text)
		assert.GreaterOrEqual(t, duration, time.Duration(0))
		code, signal, _ := parseExit(text)
		assert.GreaterOrEqual(t, min(code, signal), 0)
		tasks, _ := ExpandTasks(text)
		assert.True(t, slices.IsSorted(tasks))
		assert.LessOrEqual(t, len(tasks), maxTasks)
		gpus, _ := ParseGPUs(text)
		for _, count := range gpus {
			assert.Positive(t, count)
		}
	})
}
