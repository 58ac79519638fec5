// Package duration reads and writes the lengths of time by which a lab's clock moves.
package duration

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Longest is the most that one advance may take. Accounting sums up each hour of it in turn.
const Longest = 366 * day

// ErrBackwards refuses a negative duration.
var ErrBackwards = errors.New("the clock cannot go backwards: a reset puts it back to the real time")

var errTooLong = fmt.Errorf("the clock moves at most %s at a time", Format(Longest))

// Check returns an error unless the clock can move by that much.
func Check(length time.Duration) error {
	switch {
	case length < 0:
		return ErrBackwards
	case length > Longest:
		return errTooLong
	}
	return nil
}

var (
	withUnits   = regexp.MustCompile(`^(?:\d+(?:\.\d+)?[wdhms])+$`)
	oneUnit     = regexp.MustCompile(`([\d.]+)(.)`)
	withDays    = regexp.MustCompile(`^(\d+)-(\d+)(?::(\d+)(?::(\d+))?)?$`)
	withoutDays = regexp.MustCompile(`^()(?:(\d+):)?(\d+):(\d+)$`)
	plainNumber = regexp.MustCompile(`^\d{1,20}$`)

	units = map[string]time.Duration{"w": 7 * day, "d": day, "h": time.Hour, "m": time.Minute, "s": time.Second}
)

// Parse reads a duration by which the clock can move: 90m, 1d12h, or one of Slurm's forms such as 1-12:00:00.
func Parse(text string) (time.Duration, error) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "+")
	var total float64
	add := func(number, unit string) {
		count, _ := strconv.ParseFloat(number, 64) // A part that is left out counts as 0.
		total += count * float64(units[unit])
	}
	parts := withDays.FindStringSubmatch(text)
	if parts == nil {
		parts = withoutDays.FindStringSubmatch(text)
	}
	switch {
	case strings.HasPrefix(text, "-"):
		return 0, ErrBackwards
	case plainNumber.MatchString(text):
		return 0, fmt.Errorf("%s has no unit: write %[1]ss, %[1]sm, %[1]sh or %[1]sd", text)
	case parts != nil:
		for i, unit := range []string{"d", "h", "m", "s"} {
			add(parts[i+1], unit)
		}
	case withUnits.MatchString(text):
		for _, part := range oneUnit.FindAllStringSubmatch(text, -1) {
			add(part[1], part[2])
		}
	default:
		return 0, fmt.Errorf("%.40q is not a duration such as 90m, 7d or 1-12:00:00", text)
	}
	if total > float64(Longest) {
		return 0, errTooLong
	}
	return time.Duration(total), nil
}

// Format writes whole seconds as Parse reads them, such as 1d12h.
func Format(length time.Duration) string {
	var text strings.Builder
	for _, unit := range []string{"d", "h", "m", "s"} {
		if count := length / units[unit]; count > 0 || unit == "s" && text.Len() == 0 {
			fmt.Fprintf(&text, "%d%s", int64(count), unit)
		}
		length %= units[unit]
	}
	return text.String()
}

// WholeSeconds rounds up.
func WholeSeconds(length time.Duration) time.Duration {
	return (length + time.Second - 1).Truncate(time.Second)
}
