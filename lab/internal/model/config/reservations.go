package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Reservation is the twin of lab.Reservation. A resolved one has each key in full, as reservationKeys spell it.
type Reservation map[string]string

const maxReservations = 1000

var (
	reservationKeys = strings.Fields(`Accounts AllowedPartitions BurstBuffer Comment CoreCnt Duration EndTime Features Flags Groups Licenses
		MaxStartDelay NodeCnt Nodes PartitionName QOS ReservationName StartTime TRES TRESPerNode Users Watts`)
	// accessKeys say who may use a reservation.
	accessKeys = []string{"Users", "Groups", "Accounts", "QOS", "AllowedPartitions"}
)

// fullKey reads a key as scontrol does: in any letter case, and cut short. It returns "" for one that fits none or several.
func fullKey(key string) string {
	typed := strings.Replace(strings.ToLower(key), "count", "cnt", 1)
	fitting := slices.DeleteFunc(slices.Clone(reservationKeys), func(known string) bool {
		return !strings.HasPrefix(strings.Replace(strings.ToLower(known), "count", "cnt", 1), typed)
	})
	if len(fitting) == 1 || typed == "tres" {
		return fitting[0]
	}
	return ""
}

// Get returns the value of a key, which is given in full, or "".
func (r Reservation) Get(key string) string {
	for written, value := range r {
		if written == key || fullKey(written) == key {
			return value
		}
	}
	return ""
}

// Name is the value of ReservationName.
func (r Reservation) Name() string { return r.Get("ReservationName") }

// Dates are the start and the end, each zero unless the calendar fixes it, as it does not for now+1days.
func (r Reservation) Dates() (start, end time.Time) {
	start, end = parseDate(r.Get("StartTime")), parseDate(r.Get("EndTime"))
	if length, isGiven := parseLength(r.Get("Duration")); isGiven && end.IsZero() && !start.IsZero() {
		end = start.Add(length)
	}
	return start, end
}

// datePattern fits a date in any country's order, and neither 08:00 nor now+1days.
var datePattern = regexp.MustCompile(`^\d+[-/. ]`)

func parseDate(text string) time.Time {
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if date, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return date
		}
	}
	return time.Time{}
}

var lengthPattern = regexp.MustCompile(`^(?:(\d{1,5})-)?(\d{1,8}(?::\d{1,4}){0,2})$`)

// parseLength reads a Duration: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S.
func parseLength(text string) (time.Duration, bool) {
	if slices.Contains([]string{"-1", "infinite", "unlimited"}, strings.ToLower(text)) {
		text = "365-0" // as Slurm has it
	}
	match := lengthPattern.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	days, _ := strconv.Atoi(match[1])
	length, unit, parts := time.Duration(days)*24*time.Hour, time.Hour, strings.Split(match[2], ":")
	if match[1] == "" && len(parts) < 3 {
		unit = time.Minute
	}
	for _, part := range parts {
		count, _ := strconv.Atoi(part)
		length, unit = length+time.Duration(count)*unit, unit/60
	}
	return length, true
}

func commaList(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })
}

// checkReservations refuses what would fail only when the lab is up, or with no clear message. Slurm judges the rest.
func (c Config) checkReservations(site wholeSite) error {
	seen := map[string]bool{}
	return cmp.Or(checkCount(len(c.Reservations), maxReservations, "reservations that a lab can have"), checkEach(c.Reservations, func(r Reservation) error {
		spelling := map[string]string{}
		err := checkEntries(r, func(key, value string) error {
			full := fullKey(key)
			if other, twice := spelling[full]; twice {
				return fmt.Errorf("%s and %s are the same key", other, key)
			}
			spelling[full] = key
			return c.checkReservationValue(site, key, value)
		})
		has := func(keys ...string) bool {
			return slices.ContainsFunc(keys, func(key string) bool { return r.Get(key) != "" })
		}
		switch start, end := r.Dates(); {
		case err != nil:
			return err
		case !has("ReservationName"):
			return errors.New("give it a ReservationName")
		case seen[r.Name()]:
			return fmt.Errorf("the reservation %q is declared twice", r.Name())
		case !has("StartTime"):
			return errors.New("give it a StartTime, such as now or now+1days")
		case !has("Duration", "EndTime"):
			return errors.New("give it a Duration or an EndTime")
		case !end.IsZero() && !end.After(start):
			return errors.New("it would end before it has begun")
		case !has(accessKeys...):
			return errors.New("say who may use it, with Users, Groups or Accounts. To keep all jobs out, write Users: root")
		}
		seen[r.Name()] = true
		return nil
	}))
}

func (c Config) checkReservationValue(site wholeSite, key, value string) error {
	full := fullKey(key)
	switch err := checkOneLine(value); {
	case full == "":
		return unknownKey(key, reservationKeys)
	case err != nil:
		return err
	case strings.TrimSpace(value) == "":
		return errors.New("it has no value")
	}
	switch full {
	case "ReservationName":
		return naming.Reservation.Check(value)
	case "StartTime", "EndTime":
		if datePattern.MatchString(value) && parseDate(value).IsZero() {
			return fmt.Errorf("write the date %.60q in the form 2030-01-31T08:00, with no time zone", value)
		}
	case "Duration":
		if length, _ := parseLength(value); length <= 0 {
			return fmt.Errorf("%.60q is not a length of time: write minutes, hours:minutes:seconds or days-hours", value)
		}
	case "Users":
		for _, name := range commaList(value) {
			// Any other name is an ID, or one that Debian has. The user's own image may have more.
			name = strings.TrimPrefix(name, "-")
			if !site.users[name] && naming.User.Check(name) == nil && c.Image == "" && len(c.Build) == 0 {
				return fmt.Errorf("%q is not a user of the lab: add it to users", name)
			}
		}
	case "Nodes":
		names, err := slurm.ExpandHostList(value)
		own := slurm.ConfOf(c.Conf.Slurm)
		for _, name := range names {
			if _, known := site.nodes[name]; !known && !strings.EqualFold(name, "ALL") && own.Get("NodeName")+own.Get("NodeSet")+own.Get("Include") == "" {
				return fmt.Errorf("%.60q is not a node of the lab", name)
			}
		}
		return err
	}
	return nil
}

// inLab resolves a reservation, and cuts it to the nodes and users that the lab has. It is nil if none of its nodes is left.
func (r Reservation) inLab(site wholeSite) Reservation {
	cut := Reservation{}
	for key, value := range r {
		cut[fullKey(key)] = value
	}
	// scontrol would take a space for a part of a name.
	for _, key := range append([]string{"Flags", "Licenses"}, accessKeys...) {
		if cut[key] != "" {
			cut[key] = strings.Join(commaList(cut[key]), ",")
		}
	}
	all, _ := slurm.ExpandHostList(cut["Nodes"])
	kept := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return site.nodes[name] == omitted })
	if len(kept) < len(all) {
		if len(kept) == 0 {
			return nil
		}
		cut["Nodes"] = slurm.CompressHostList(kept)
		for _, key := range []string{"NodeCnt", "CoreCnt", "TRES"} {
			if cut[key] != "" {
				cut[key] = scaleCounts(cut[key], len(kept), len(all))
			}
		}
	}
	cut.KeepOnly("Users", func(name string) bool { return site.logins[name] || !site.users[name] })
	return cut
}

var countPattern = regexp.MustCompile(`(^|=)\d{1,9}\b`)

// scaleCounts takes a part of each count in "8" or "cpu=8,gres/gpu=2", rounded up.
func scaleCounts(value string, part, whole int) string {
	return countPattern.ReplaceAllStringFunc(value, func(text string) string {
		digits := strings.TrimPrefix(text, "=")
		count, _ := strconv.Atoi(digits)
		return strings.TrimSuffix(text, digits) + strconv.Itoa((count*part+whole-1)/whole)
	})
}

// KeepOnly cuts one of a resolved reservation's lists of who may use it, and lets in nobody whom the whole list kept out.
func (r Reservation) KeepOnly(key string, stays func(name string) bool) {
	all := commaList(r[key])
	kept := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !stays(strings.TrimPrefix(name, "-")) })
	switch {
	case len(kept) == len(all):
	case len(kept) > 0:
		r[key] = strings.Join(kept, ",")
	case all[0][0] != '-':
		maps.DeleteFunc(r, func(other, _ string) bool { return slices.Contains(accessKeys, other) })
		r["Users"] = "root"
	default:
		// Slurm wants some list, and root may use any reservation.
		if delete(r, key); !slices.ContainsFunc(accessKeys, func(other string) bool { return r[other] != "" }) {
			r["Users"] = "-root"
		}
	}
}
