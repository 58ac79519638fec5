package outcome

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Pair is one request's outcome in the old lab and in the new.
type Pair [2]Outcome

// A Field is a part of Rest in which a pair differs.
type Field struct{ Name, Old, New string }

// slack is how much later than "now" in a request its job may be submitted.
const slack = time.Minute

// Fields lists them by name. Between a job that starts and one that does not, most would differ for that reason alone, so there are none.
func (p Pair) Fields() (fields []Field) {
	if p[0].State != p[1].State {
		return nil
	}
	for name, old := range p[0].Rest {
		if old != p[1].Rest[name] {
			fields = append(fields, Field{name, old, p[1].Rest[name]})
		}
	}
	for name, next := range p[1].Rest {
		if _, both := p[0].Rest[name]; !both && next != "" {
			fields = append(fields, Field{name, "", next})
		}
	}
	fields = slices.DeleteFunc(fields, p.atOneDelay)
	for i, f := range fields {
		fields[i].Old, fields[i].New = p[0].asDelay(f.Old), p[1].asDelay(f.New)
		if strings.Contains(f.Name, "Mem") || strings.Contains(f.Name, "Disk") {
			fields[i].Old, fields[i].New = sizeInMiB(f.Old), sizeInMiB(f.New)
		} else if f.Name == "ReqTRES" {
			fields[i].Old, fields[i].New = InMiB(f.Old), InMiB(f.New)
		}
	}
	slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

// atOneDelay reports whether a field has two times that are equally far from submission.
func (p Pair) atOneDelay(f Field) bool {
	old, _ := slurm.ParseTime(f.Old)
	next, _ := slurm.ParseTime(f.New)
	return !old.IsZero() && !next.IsZero() && (old.Sub(p[0].submitted)-next.Sub(p[1].submitted)).Abs() < slack
}

// asDelay writes a time so that it reads the same for every request. Other text stays as it is.
func (o Outcome) asDelay(value string) string {
	moment, _ := slurm.ParseTime(value)
	if moment.IsZero() {
		return value
	}
	return fmt.Sprintf("now%+dminutes", moment.Sub(o.submitted).Round(time.Minute)/time.Minute)
}

// Differs reports whether the labs treated the request differently.
func (p Pair) Differs() bool {
	told := func(o Outcome) [9]any {
		return [...]any{o.State, o.Message, o.Partition, o.Account, o.QOS, o.TimeLimit, o.Resources, o.Reason, o.Tasks}
	}
	return told(p[0]) != told(p[1]) || len(p.Fields()) > 0
}

// DropUnshared is for two versions of Slurm. It takes out the fields that one of them never printed.
func DropUnshared(all []Pair) {
	printed := [2]map[string]bool{{}, {}}
	for _, p := range all {
		for side, o := range p {
			for name := range o.Rest {
				printed[side][name] = true
			}
		}
	}
	for _, p := range all {
		for side, o := range p {
			if exclusive, split := o.Rest["Exclusive"]; split && !printed[1-side]["Exclusive"] {
				o.Rest["OverSubscribe"] = sharing(o.Rest["OverSubscribe"], exclusive)
			}
			maps.DeleteFunc(o.Rest, func(name, _ string) bool { return !printed[1-side][name] })
		}
	}
}

// sharing is the OverSubscribe that Slurm printed before it had a field Exclusive.
func sharing(overSubscribe, exclusive string) string {
	switch {
	case exclusive == "NODE":
		return "NO"
	case exclusive != "NO":
		return exclusive
	case overSubscribe == "NO":
		return "OK"
	}
	return overSubscribe
}

var (
	size   = regexp.MustCompile(`(?i)(^|:)(\d+(?:\.\d+)?)([KMGTP]?)$`)
	memory = regexp.MustCompile(`(?i)\bv?mem=[\d.]+[KMGTP]?`)
)

// sizeInMiB writes a size, which Slurm prints in the largest unit that fits, in M. Other text stays as it is.
func sizeInMiB(text string) string {
	parts := size.FindStringSubmatchIndex(text)
	if parts == nil {
		return text
	}
	amount, _ := strconv.ParseFloat(text[parts[4]:parts[5]], 64)
	amount *= map[string]float64{"K": 1.0 / 1024, "": 1, "M": 1, "G": 1 << 10, "T": 1 << 20, "P": 1 << 30}[strings.ToUpper(text[parts[6]:])]
	return text[:parts[4]] + strconv.FormatFloat(amount, 'f', -1, 64) + "M"
}

// InMiB does that to the memory in a list of resources.
func InMiB(list string) string {
	return memory.ReplaceAllStringFunc(list, func(item string) string {
		name, amount, _ := strings.Cut(item, "=")
		return name + "=" + sizeInMiB(amount)
	})
}
