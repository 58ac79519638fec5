package compare

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

// An Effect is one way in which requests fare differently, and whose they are.
type Effect struct {
	// How is such as "A job that starts would wait (QOSMaxCpuPerJobLimit)".
	How string `json:"how"`
	// Requests counts the rows.
	Requests int `json:"requests"`
	// Users has those of Row.Alike too.
	Users      []string `json:"users"`
	Accounts   []string `json:"accounts"`
	Partitions []string `json:"partitions"`
}

// Touched sums up the rows that differ, Aimed too. The effect on the most users comes first.
func (r Report) Touched() (effects []Effect) {
	rows := slices.DeleteFunc(slices.Concat(r.Rows, r.Aimed), func(row Row) bool { return !row.differs() })
	for _, alike := range fold.By(rows, Row.how) {
		var users, accounts, partitions []string
		for _, row := range alike {
			users = append(append(users, row.Request.User), row.Alike...)
			accounts = append(accounts, row.Old.Account, row.New.Account)
			partitions = append(partitions, row.Old.Partition, row.New.Partition)
		}
		effects = append(effects, Effect{alike[0].how(), len(alike), namesIn(users), namesIn(accounts), namesIn(partitions)})
	}
	slices.SortStableFunc(effects, func(a, b Effect) int { return len(b.Users) - len(a.Users) })
	return effects
}

// namesIn also splits the values of a job that has several.
func namesIn(values []string) []string {
	names := strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return strings.ContainsRune(", :", r) })
	return fold.Names(names, func(name string) string { return name })
}

var verbs = map[State][2]string{
	Starts: {"starts", "start"}, Waits: {"waits", "wait"}, Refused: {"is refused", "be refused"}, Ends: {"ends before it starts", "end before it starts"},
}

func (r Row) how() string {
	if r.Old.State != r.New.State || r.Old.cause() != r.New.cause() {
		return "A job that " + r.Old.does(0) + " would " + r.New.does(1)
	}
	var names []string
	theirs := r.New.fields()
	for i, f := range r.Old.fields() {
		if f != theirs[i] {
			names = append(names, strings.ReplaceAll(f.name, "_", " "))
		}
	}
	for _, f := range r.Fields {
		if f.Name == "Priority" && f.Old != "" && f.New != "" && isNumber.MatchString(f.Old+f.New) {
			f.Name += map[bool]string{true: " (lower)", false: " (higher)"}[cmp.Or(len(f.Old)-len(f.New), strings.Compare(f.Old, f.New)) > 0]
		}
		names = append(names, f.Name)
	}
	return "A job that " + r.Old.does(0) + " would differ in " + strings.Join(names, ", ")
}

var isNumber = regexp.MustCompile(`^\d+$`)

func (o Outcome) cause() string {
	if o.State == Refused {
		first, _, _ := strings.Cut(o.Message, "\n")
		return first
	}
	return o.Reason
}

func (o Outcome) does(form int) string {
	verb := verbs[o.State][form]
	if o.cause() == "" {
		return verb
	}
	if o.State == Starts {
		verb += " in part"
	}
	return verb + " (" + o.cause() + ")"
}

// Summary says who is touched and how, and what became of each change. It is empty for labs that differ in nothing.
func (r Report) Summary() string {
	var sections []string
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			sections = append(sections, heading+"\n  "+strings.Join(lines, "\n  ")+"\n")
		}
	}
	var touched, shown, untried, harmless []string
	for _, e := range r.Touched() {
		touched = append(touched, e.How+":")
		for i, names := range [][]string{e.Users, e.Accounts, e.Partitions} {
			if len(names) > 0 {
				touched = append(touched, "  "+counted(len(names), []string{"user", "account", "partition"}[i])+": "+strings.Join(message.FirstFew(names, 20), ", "))
			}
		}
	}
	for _, c := range r.with(Shown) {
		shown = append(shown, c.String())
		if c.By != nil {
			shown = append(shown, "  "+c.By.head())
			if c.By.Request.Line == 0 && len(r.Aimed) > 0 { // It is not among the rows above.
				shown = append(shown, strings.Split(strings.ReplaceAll(c.By.outcomes(), "\n", "\n  "), "\n")[1:]...)
			}
		}
	}
	for _, alike := range fold.By(r.with(NotTried), func(c Change) string { return c.Why }) {
		untried = append(untried, alike[0].Why)
		for _, c := range alike {
			untried = append(untried, "  "+c.String())
		}
	}
	for _, c := range r.with(NoDifference) {
		harmless = append(harmless, c.String())
	}
	section("Who is touched", touched)
	section("Changes that a request shows", shown)
	section("Changes that were tried, and make no difference", harmless)
	section("Changes that were not tried", untried)
	section("Errors", r.LuaErrors)
	return strings.Join(sections, "\n")
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (r Report) with(verdict Verdict) []Change {
	return slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return c.Verdict != verdict })
}

// String is the change on one line, as in "partitions.gpu.MaxTime: 60 -> 30". Of two lists it has the items that differ.
func (c Change) String() string {
	switch {
	case c.Old == "" && c.New == "":
		return c.Key
	case c.Old == c.New || strings.HasPrefix(c.Key, "files.") && c.Old != "" && c.New != "":
		return c.Key + ": changed"
	case strings.HasPrefix(c.Key, "files.") || c.Old+c.New == "exists":
		return c.Key + map[bool]string{true: ": added", false: ": removed"}[c.Old == ""]
	}
	if old, next := apart(c.Old, c.New, ","); c.Old != "" && c.New != "" && (old != c.Old || next != c.New) && !strings.Contains(c.Old+c.New, "[") {
		shared, _ := apart(c.Old, old, ",")
		return fmt.Sprintf("%s: %s -> %s, beside %s", c.Key, cmp.Or(old, "nothing"), cmp.Or(next, "nothing"), shared)
	}
	return c.Key + ": " + cmp.Or(c.Old, "(not set)") + " -> " + cmp.Or(c.New, "(not set)")
}

// beyondTheRows is for a caller who reads only Differences and Warnings.
func (r Report) beyondTheRows() (warnings []string) {
	warn := func(text string, changes []Change) {
		var keys []string
		for _, c := range changes {
			keys = append(keys, c.Key)
		}
		if keys != nil {
			warnings = append(warnings, text+strings.Join(message.FirstFew(keys, 10), ", "))
		}
	}
	warn("these changes were not tried: ", r.with(NotTried))
	if len(r.Differences()) == 0 {
		warn("the given requests miss these changes, which others show: ", r.with(Shown))
	}
	return warnings
}
