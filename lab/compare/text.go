package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// mostAlike is how many generated requests with one and the same difference are printed.
const mostAlike = 10

// String has a paragraph for each difference, and then the summary. It is empty if the labs are [Report.Same].
func (r Report) String() string {
	if r.Same() {
		return ""
	}
	var paragraphs []string
	seen, left := map[string]int{}, 0
	for _, row := range r.Differences() {
		text := row.outcomes()
		if seen[text]++; row.Request.File == "" && seen[text] > mostAlike {
			left++
		} else {
			paragraphs = append(paragraphs, row.String()+"\n")
		}
	}
	if left > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("%d more requests differ just as some above do.\n", left))
	}
	return strings.Join(append(paragraphs, r.Summary()), "\n")
}

// String gives the request, and a line for each lab with what differs.
func (r Row) String() string { return r.head() + r.outcomes() }

func (r Row) head() string {
	if r.Request.Line > 0 {
		return fmt.Sprintf("line %d: %s", r.Request.Line, r.Request)
	}
	return r.Request.String()
}

func (r Row) outcomes() string {
	if !r.differs() {
		return "\n  both: " + r.Old.against(Outcome{State: Refused})
	}
	old, next, both := r.Old, r.New, ""
	// What one job asks for is not to be compared with what the other got.
	if old.State != next.State && old.State != Refused && next.State != Refused {
		old.Resources, next.Resources = "", ""
	}
	if old.Resources != next.Resources && !strings.Contains(old.Resources+next.Resources, " : ") {
		old.Resources, next.Resources = apart(old.Resources, next.Resources, ",")
	}
	if old.Message != next.Message {
		old.Message, next.Message = apart(old.Message, next.Message, "\n")
		if shared, _ := apart(r.Old.Message, old.Message, "\n"); shared != "" {
			both = "\n  both: message=" + strconv.Quote(shared)
		}
	}
	return "\n  old: " + old.against(next) + "\n  new: " + next.against(old) + both
}

// apart takes from two lists what both have, unless that would leave them equal.
func apart(a, b, separator string) (string, string) {
	without := func(list, other string) string {
		others := strings.Split(other, separator)
		return strings.Join(slices.DeleteFunc(strings.Split(list, separator), func(item string) bool { return slices.Contains(others, item) }), separator)
	}
	if onlyA, onlyB := without(a, b), without(b, a); onlyA != onlyB {
		return onlyA, onlyB
	}
	return a, b
}

func (o Outcome) against(other Outcome) string {
	text, theirs := string(o.State), other.fields()
	for i, field := range o.fields() {
		if field != theirs[i] && (field.value != "" || o.State == other.State) {
			text += "  " + field.name + "=" + cmp.Or(field.value, "none")
		}
	}
	return strings.TrimSuffix(text+"  "+o.Other, "  ")
}

type field struct{ name, value string }

func (o Outcome) fields() []field {
	var tasks, message string
	if o.Tasks > 0 {
		tasks = strconv.Itoa(o.Tasks)
	}
	if o.Message != "" {
		message = strconv.Quote(o.Message)
	}
	return []field{
		{"tasks", tasks}, {"reason", o.Reason}, {"partition", o.Partition}, {"account", o.Account}, {"qos", o.QOS},
		{"time_limit", o.TimeLimit}, {"resources", o.Resources}, {"message", message},
	}
}

func quotedIfNeeded(value string) string {
	if value == "none" || strings.ContainsFunc(value, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return strconv.Quote(value)
	}
	return cmp.Or(value, "none")
}
