package trace

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

var layouts = []string{
	"2006-01-02T15:04:05", time.DateTime, time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700",
	"2006-01-02 15:04:05 Z0700", "2006-01-02-15:04:05", "2006/01/02 15:04:05", time.ANSIC,
}

// parseTime gives seconds since 1970, or None.
func parseTime(text string) (int64, error) {
	if slurm.IsUnset(text) {
		return None, nil
	}
	if seconds, err := strconv.ParseUint(text, 10, 33); err == nil && (seconds == 0 || len(text) >= 9) {
		if seconds == 0 {
			return None, nil
		}
		return int64(seconds), nil
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil && t.Unix() >= 0 {
			return t.Unix(), nil
		}
	}
	return None, errors.New("is not a date and time such as 2026-01-31T14:05:00: run sacct with SLURM_TIME_FORMAT=standard")
}

// parseLength gives the seconds of [[days-]hours:]minutes:seconds, or None.
func parseLength(text string) (int64, error) {
	if text == "" {
		return None, nil
	}
	length, err := slurm.ParseDuration(text)
	if err != nil {
		return None, errors.New("is not a length of time such as 1-02:03:04")
	}
	return int64(length / time.Second), nil
}

func parseWhole(text string) (int64, error) {
	number, err := strconv.ParseUint(text, 10, 31)
	if err != nil && text != "" {
		return 0, errors.New("is not a whole number")
	}
	return int64(number), nil
}

// parseAmount reads a count, or memory in MiB. sacct shortens both, as in 1.50K. plain is the unit of a number with no letter.
func parseAmount(text string, plain byte) (int64, error) {
	const units = "1KMGTP"
	if text == "" {
		return 0, nil
	}
	unit := plain
	if last := text[len(text)-1]; strings.IndexByte(units, last) > 0 {
		unit, text = last, text[:len(text)-1]
	}
	number, err := strconv.ParseFloat(text, 64)
	number *= math.Pow(1024, float64(strings.IndexByte(units, unit)-strings.IndexByte(units, plain)))
	if err != nil || !(0 <= number && number < 1<<44) || plain == '1' && unit == plain && strings.Contains(strings.TrimSuffix(text, ".0"), ".") {
		return 0, errors.New("is not an amount such as 4 or 1.5G")
	}
	// Memory that sacct has rounded up might no longer fit its node.
	if _, decimals, _ := strings.Cut(text, "."); plain == 'M' && len(decimals) == 2 && !strings.Contains("00 25 50 75", decimals) && unit != plain {
		return int64(number - 0.005*math.Pow(1024, float64(strings.IndexByte(units, unit)-2))), nil
	}
	return int64(math.Round(number)), nil
}
