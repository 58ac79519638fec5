package plan

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
)

var repeatFlag = regexp.MustCompile(`HOURLY|DAILY|WEEKDAY|WEEKEND|WEEKLY`)

// reservationsFile has the lines that the image's script "reserve" describes.
func (p *Lab) reservationsFile() string {
	var text strings.Builder
	for _, r := range p.Config.Reservations {
		r, from, until := maps.Clone(r), "", ""
		if start, end := r.Dates(); !end.IsZero() {
			until = strconv.FormatInt(end.Unix(), 10)
			if !start.IsZero() {
				from = strconv.FormatInt(start.Unix(), 10)
				maps.DeleteFunc(r, func(key, _ string) bool { return key == "StartTime" || key == "EndTime" || key == "Duration" })
			}
		}
		words := []string{"reservation", r.Name(), from, until, repeatFlag.FindString(strings.ToUpper(r["Flags"]))}
		for _, key := range slices.Sorted(maps.Keys(r)) {
			if key != "ReservationName" {
				words = append(words, key+"="+r[key])
			}
		}
		text.WriteString(shell.Join(words...) + "\n")
	}
	return text.String()
}
