package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/secret"
)

// A Change is one difference from the site, with its reason.
type Change struct {
	At        Place
	What, Why string
	// More counts further lines on which the same change was made.
	More int
}

func (c Change) String() string {
	more := ""
	if c.More > 0 {
		more = fmt.Sprintf(" (on %d lines)", c.More+1)
	}
	return fmt.Sprintf("%s: %s%s: %s", c.At, c.What, more, c.Why)
}

// A repeat finds a change again when a later line needs the same one.
type repeat struct {
	index int
	seen  map[Place]bool
}

func (d *draft) report(at Place, what, why string) {
	d.Changes = append(d.Changes, Change{At: at, What: what, Why: why})
}

// reportRepeated reports a change once, however many lines need it. Subject tells changes apart.
func (d *draft) reportRepeated(subject string, at Place, what, why string) {
	key := [2]string{strings.ToLower(subject), why}
	switch earlier := d.repeats[key]; {
	case earlier == nil:
		d.repeats[key] = &repeat{len(d.Changes), map[Place]bool{at: true}}
		d.report(at, what, why)
	case !earlier.seen[at]:
		earlier.seen[at] = true
		d.Changes[earlier.index].More++
	}
}

// remove reports that the lab lacks a setting, if the site has it.
func (d *draft) remove(s setting, why string) {
	if s.Given() {
		d.reportRepeated(s.Key, s.At, "removed "+shown(s), why)
	}
}

func (d *draft) rewrite(s setting, value, why string) {
	d.reportRepeated(s.Key+"="+value, s.At, fmt.Sprintf("changed %s to %s", shown(s), shorten(value)), why)
}

// sortChanges puts slurm.conf first, and each file's changes in the order of its lines.
func (d *draft) sortChanges() {
	file := func(c Change) string { return strings.TrimPrefix(c.At.File, "slurm.conf") }
	slices.SortStableFunc(d.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(file(a), file(b)), cmp.Compare(a.At.Line, b.At.Line))
	})
}

// shown words a setting for the report, without a value that may be secret.
func shown(s setting) string {
	if s.MayBeSecret() {
		return s.Key
	}
	value, _ := secret.Hide(s.Value, true)
	return s.Key + "=" + shorten(value)
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > 100 {
		return string(runes[:97]) + "..."
	}
	return text
}

// refuse notes a mistake at a place. Only the first one counts.
func (d *draft) refuse(at Place, format string, args ...any) { d.check(at.Errorf(format, args...)) }

// check is refuse for an error that names its place, or for nil.
func (d *draft) check(err error) { d.refusal = cmp.Or(d.refusal, err) }

func (d *draft) reportUnusedFiles() {
	for _, name := range d.folder.Names {
		why := "nothing that the lab keeps uses it"
		switch {
		case d.folder.Used[name]:
			continue
		case name == slurmdbdFile:
			why = whyNoDatabase
		case secret.IsKeyFile(name) || secret.IsNamedAsSecret(name):
			why = whySecret
		case strings.HasPrefix(name, "plugstack.conf"):
			why = whyPlugins
		}
		d.report(Place{File: name}, "not copied", why)
	}
}
