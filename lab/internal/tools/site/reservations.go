package site

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/mention"
)

// reservations turns the output of "scontrol show reservation" into what makes them again.
type reservations struct {
	*draft
	layout     *layout
	accounting *accounting
	all        []shownReservation
}

// A shownReservation has the keys that have a value. The first is its name.
type shownReservation struct {
	line
	nodes []*node
}

var (
	reservationStart = regexp.MustCompile(`^ReservationName=.* StartTime=.* EndTime=.* Duration=|^No reservations in the system`)

	reservationFlags = options{}.keep(`ANY_NODES DAILY FLEX HOURLY IGNORE_JOBS LICENSE_ONLY MAGNETIC MAINT NO_HOLD_JOBS_AFTER_END OVERLAP PART_NODES
		PURGE_COMP STATIC TIME_FLOAT WEEKDAY WEEKEND WEEKLY`).
		since(slurm.V2411, `USER_DELETE`).
		drop("it keeps the nodes that it had at the site", `REPLACE REPLACE_DOWN`)
	// derivedFlags are Slurm's own notes, which scontrol does not take.
	derivedFlags = []string{"ALL_NODES", "SPEC_NODES", "SCHED_FAILED", "FORCE_START", "GRES_REQ"}

	reservationOptions = options{}.keep(`Accounts Groups Licenses MaxStartDelay PartitionName Users`).
				since(slurm.V2605, `AllowedPartitions QOS`).
				drop(whyHardware, `BurstBuffer Watts`)
	// reservationFacts are read by write itself, or follow from the nodes.
	reservationFacts = strings.Fields(`ReservationName StartTime EndTime Duration State Flags Nodes NodeCnt CoreCnt Features TRES NodeName CoreIDs`)
)

// read also tells the layout which nodes are reserved, and accounting what it must have.
func (res *reservations) read() {
	file := res.findOutput("scontrol show reservation", reservationStart.MatchString)
	if file == "" {
		return
	}
	for i, l := range res.parse(file) {
		r := shownReservation{line: l, nodes: res.layout.findNodes(l.Get("Nodes"), nil)}
		for _, n := range r.nodes {
			n.reservations += strconv.Itoa(i) + ","
		}
		res.all = append(res.all, r)
		for key, kind := range map[string]mention.Kind{"Accounts": mention.Account, "QOS": mention.QOS, "Groups": mention.UnixGroup} {
			for _, name := range namesIn(l.Value(key)) {
				res.accounting.named[kind] = append(res.accounting.named[kind], named{name: name, at: l[0].At})
			}
		}
	}
}

// namesIn lists those whom a list lets in or, with a minus, keeps out.
func namesIn(list string) []string {
	return each(splitList(list), func(name string) string { return strings.TrimPrefix(name, "-") })
}

// parse reads scontrol's lines, with or without --oneliner.
func (res *reservations) parse(file string) (all []line) {
	isOpen := false
	for at, text := range res.rows(file) {
		if strings.HasPrefix(text, "ReservationName=") {
			all, isOpen = append(all, nil), true
		}
		for word := range strings.FieldsSeq(text) {
			key, value, isPair := strings.Cut(word, "=")
			// A comment comes last, and is free text, which may name people or look like a key.
			if isOpen = isOpen && key != "Comment"; isOpen && isPair && (!slurm.IsUnset(value) || key == "ReservationName") {
				all[len(all)-1] = append(all[len(all)-1], setting{Key: key, Value: value, At: at})
			}
		}
	}
	for _, l := range all {
		if start, end := datesOf(l); !l.Get("State").Given() {
			res.refuse(l[0].At, "the reservation %.60q has no State, so the file is cut short: save the output of scontrol show reservation again", l[0].Value)
		} else if start.IsZero() || end.IsZero() {
			res.refuse(l[0].At, "expected times such as 2030-01-31T08:00:00: save the output again, with SLURM_TIME_FORMAT unset")
		}
	}
	return all
}

func datesOf(l line) (start, end time.Time) {
	return config.Reservation{"StartTime": l.Value("StartTime"), "EndTime": l.Value("EndTime")}.Dates()
}

func (res *reservations) write() {
	for _, shown := range res.all {
		name, at := shown.line[0].Value, shown.line[0].At
		if naming.Reservation.Check(name) != nil {
			res.report(at, "left out the reservation "+shorten(name), "the lab cannot make one of that name")
			continue
		}
		r := config.Reservation{"ReservationName": name}
		for _, s := range shown.line {
			if !s.Is(reservationFacts...) && res.admit(s, reservationOptions) {
				r[reservationOptions.spelling(s.Key)] = s.Value
			}
		}
		flags := splitList(shown.Value("Flags"))
		res.setFlags(r, flags, at)
		res.setTimes(r, shown.line, flags)
		res.setAccess(r, shown.line)
		if res.setResources(r, shown, flags) {
			res.Config.Reservations = append(res.Config.Reservations, lab.Reservation(r))
		}
	}
	for _, n := range res.accounting.named[mention.Reservation] {
		if !slices.ContainsFunc(res.Config.Reservations, func(r lab.Reservation) bool { return strings.EqualFold(r["ReservationName"], n.name) }) {
			res.report(n.at, "names the reservation "+n.name+", which the lab lacks", "put the output of scontrol show reservation in the folder, or add it to lab.yaml")
		}
	}
}

func (res *reservations) setFlags(r config.Reservation, flags []string, at Place) {
	kept := those(flags, func(flag string) bool {
		name, _, _ := strings.Cut(flag, "=")
		return !slices.Contains(derivedFlags, name) && res.admit(setting{Key: name, Value: "yes", At: at}, reservationFlags)
	})
	if len(kept) > 0 {
		r["Flags"] = strings.Join(kept, ",")
	}
}

// setTimes keeps the site's dates where it can, so that two imports of one file agree.
func (res *reservations) setTimes(r config.Reservation, l line, flags []string) {
	start, end := datesOf(l)
	minutes := strconv.Itoa(max(1, int(end.Sub(start).Minutes())))
	repeats := slices.ContainsFunc(flags, func(flag string) bool { return flag == "HOURLY" || flag == "DAILY" || strings.HasPrefix(flag, "WEEK") })
	isActive, isOver := l.Value("State") == "ACTIVE" && !repeats, end.Before(time.Now()) && !repeats
	switch at := l[0].At; {
	case slices.Contains(flags, "TIME_FLOAT"):
		r["StartTime"], r["Duration"] = "now+1hours", minutes
		res.report(at, "let the reservation "+r.Name()+" float an hour ahead", "scontrol does not show how far ahead it floats: set its StartTime in lab.yaml")
	case isActive && isOver:
		r["StartTime"], r["Duration"] = "now", minutes
		res.report(at, "started the reservation "+r.Name()+" anew", "it was active when the file was saved, and has ended since")
	case isActive: // The site's time zone may put its start in the lab's future.
		r["StartTime"], r["EndTime"] = "now", l.Value("EndTime")
	default:
		r["StartTime"], r["EndTime"] = l.Value("StartTime"), l.Value("EndTime")
		if isOver {
			res.report(at, "kept the reservation "+r.Name()+" only in lab.yaml", "it has ended: give it later times there")
		}
	}
}

// setAccess keeps those of a reservation's users, groups, accounts and QOS that the lab can have.
func (res *reservations) setAccess(r config.Reservation, l line) {
	acc, at := res.accounting, l[0].At
	if users := r["Users"]; acc.dump == "" && slices.ContainsFunc(namesIn(users), func(name string) bool { return name != "root" }) {
		if r["Users"] = "bob"; users[0] == '-' {
			r["Users"] = "-bob"
		}
		res.report(at, "let bob stand for the users of the reservation "+r.Name(), "the folder has no sacctmgr dump, so the lab has none of the site's users")
	}
	if r["Users"]+r["Groups"]+r["Accounts"]+r["QOS"]+r["AllowedPartitions"] == "" {
		r["Users"] = "root"
	}
	isMade := func(name string) bool { return naming.Account.Check(name) == nil }
	for _, list := range []struct {
		key   string
		stays func(string) bool
	}{
		{"Users", func(name string) bool { return name == "root" || acc.mayLogIn[name] || acc.dump == "" }},
		{"Groups", func(name string) bool {
			return len(res.Config.UnixGroups[name]) > 0 || slices.Contains(res.Config.Users, name)
		}},
		{"Accounts", isMade},
		{"QOS", func(name string) bool { return isMade(name) && !res.Config.NoAccounting }},
	} {
		if lost := len(slices.DeleteFunc(namesIn(r[list.key]), list.stays)); lost > 0 {
			res.report(at, fmt.Sprintf("removed %d from the %s of the reservation %s", lost, list.key, r.Name()), "the lab does not have them; if none is left, only root may use it")
			r.KeepOnly(list.key, list.stays)
		}
	}
	if !strings.HasPrefix(r["Users"], "-") {
		acc.admitOneOf(namesIn(r["Users"]), "user of the reservation "+r.Name(), at)
	}
}

// setResources reports whether anything is left to reserve.
func (res *reservations) setResources(r config.Reservation, shown shownReservation, flags []string) bool {
	at, nodes := shown.line[0].At, recorded(shown.nodes)
	if !slices.ContainsFunc(res.layout.partitions, func(p *partition) bool { return p.name == r["PartitionName"] }) {
		delete(r, "PartitionName")
	}
	// Others are kept in the site's database, and no dump has them.
	own := each(splitList(res.global.Value("Licenses")), licenceName)
	licences := those(splitList(r["Licenses"]), func(licence string) bool { return slices.Contains(own, licenceName(licence)) })
	if len(licences) < len(splitList(r["Licenses"])) {
		res.report(at, "removed licences from the reservation "+r.Name(), "slurm.conf does not declare them")
	}
	if delete(r, "Licenses"); len(licences) > 0 {
		r["Licenses"] = strings.Join(licences, ",")
	}
	switch {
	case slices.Contains(flags, "ALL_NODES"), slices.Contains(flags, "PART_NODES") && r["PartitionName"] != "":
		r["Nodes"] = "ALL"
		return true
	case len(nodes) == 0 && (len(licences) == 0 || shown.Get("Nodes").Given()):
		res.report(at, "left out the reservation "+r.Name(), "the lab has nothing that it reserves")
		return false
	case len(nodes) == 0:
		return true
	case len(inLab(nodes)) == 0:
		res.report(at, "kept the reservation "+r.Name()+" only for the whole site", "the lab runs none of its nodes (--keep raises their number)")
	}
	r["Nodes"] = slurm.CompressHostList(labNames(nodes))
	delete(r, "PartitionName") // It served to choose them.
	if shown.Get("CoreIDs").Given() {
		r["CoreCnt"] = shown.Value("CoreCnt")
	}
	if gres := those(splitList(shown.Value("TRES")), func(item string) bool { return strings.HasPrefix(item, "gres/") }); len(gres) > 0 {
		if s := (setting{Key: "TRES", Value: strings.Join(gres, ","), At: at}); res.admit(s, options{}.since(slurm.V2411, "TRES")) {
			r["TRES"] = s.Value
		}
	}
	return true
}

func licenceName(licence string) string {
	name, _, _ := strings.Cut(licence, ":")
	return name
}
