package player

import (
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

const week = 7 * 24 * time.Hour

// originAfter is the lab's time of the first submission. The clock cannot go back, so the trace moves by whole weeks, and keeps its weekdays and hours.
func originAfter(now, began time.Time) time.Time {
	const weekSeconds = int64(week / time.Second)
	earliest := now.Add(2 * time.Hour).Unix()
	return time.Unix(earliest+((began.Unix()-earliest)%weekSeconds+weekSeconds)%weekSeconds, 0).UTC()
}

var (
	fromNow = regexp.MustCompile(`(?i)^now(?:\+(\d{1,8})(?:(s|m|h|d|w)[a-z]*)?)?$`)
	repeats = regexp.MustCompile(`(?i)HOURLY|DAILY|WEEKDAY|WEEKEND|WEEKLY`)
	units   = map[string]time.Duration{"": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": week}
)

// reservationsFrom puts the reservations on the trace's calendar: "now" is its first submission, and one that repeats has always done so.
func (s *Site) reservationsFrom(origin time.Time) ([]config.Reservation, error) {
	var all []config.Reservation
	for _, given := range s.cfg.Reservations {
		r := maps.Clone(given)
		all = append(all, r)
		if strings.Contains(strings.ToUpper(r["Flags"]), "TIME_FLOAT") {
			continue
		}
		repeating, back := repeats.MatchString(r["Flags"]), time.Duration(0)
		for _, key := range []string{"StartTime", "EndTime"} {
			date, _ := config.Reservation{"StartTime": r[key]}.Dates()
			match := fromNow.FindStringSubmatch(r[key])
			switch {
			case match != nil:
				count, _ := strconv.Atoi(match[1])
				date = origin.Add(time.Duration(count) * units[strings.ToLower(match[2])])
			case !date.IsZero():
				date = date.Add(origin.Sub(s.trace.Began))
			case r[key] == "" || repeating:
				continue
			default:
				return nil, fmt.Errorf("the reservation %s has %s=%s, which has no place in the trace's time: write a date, or a time such as now+2days", r.Name(), key, r[key])
			}
			if key == "StartTime" && repeating && match == nil && date.After(origin) {
				back = (date.Sub(origin)/week + 1) * week
			}
			r[key] = date.Add(-back).Format("2006-01-02T15:04:05")
		}
	}
	return all, nil
}
