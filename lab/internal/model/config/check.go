package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A configError is a fault in one field of a Config. Load turns the field into a line of lab.yaml.
type configError struct {
	field string // as Go spells it: Nodes[0].Memory
	cause error
}

func (e *configError) Error() string { return e.field + ": " + e.cause.Error() }
func (e *configError) Unwrap() error { return e.cause }

// inField places a fault in a field. A fault that already has a place becomes a part of that field.
func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	var inner *configError
	if errors.As(err, &inner) {
		return &configError{joinField(field, inner.field), inner.cause}
	}
	return &configError{field, err}
}

func fieldErrorf(field, format string, args ...any) error {
	return &configError{field, fmt.Errorf(format, args...)}
}

func joinField(outer, inner string) string {
	if outer == "" || strings.HasPrefix(inner, "[") {
		return outer + inner
	}
	return outer + "." + inner
}

func indexField(i int) string    { return fmt.Sprintf("[%d]", i) }
func keyField(key string) string { return fmt.Sprintf("[%q]", key) }

// checkEach returns the first fault in a list.
func checkEach[T any](items []T, check func(T) error) error {
	for i, item := range items {
		if err := check(item); err != nil {
			return inField(indexField(i), err)
		}
	}
	return nil
}

// checkDistinct is checkEach for a list in which nothing may repeat.
func checkDistinct(items []string, check func(string) error) error {
	seen := map[string]bool{}
	return checkEach(items, func(item string) error {
		if seen[item] {
			return fmt.Errorf("%q is listed twice", item)
		}
		seen[item] = true
		return check(item)
	})
}

// checkEntries returns the first fault in a map, in the order of its keys.
func checkEntries[V any](entries map[string]V, check func(string, V) error) error {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err := check(key, entries[key]); err != nil {
			return inField(keyField(key), err)
		}
	}
	return nil
}

// checkText admits text of several lines. It must be UTF-8 to survive being stored as JSON.
func checkText(text string) error {
	switch {
	case !utf8.ValidString(text):
		return errors.New("the text is not UTF-8")
	case strings.ContainsRune(text, 0):
		return errors.New("the text holds a NUL")
	}
	return nil
}

// checkOneLine admits text that cannot end its line of a file, or swallow the next.
func checkOneLine(text string) error {
	if err := checkText(text); err != nil {
		return err
	}
	switch {
	case strings.ContainsAny(text, "\r\n"):
		return fmt.Errorf("%q holds a newline", text)
	case strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }):
		return fmt.Errorf("%q holds a control character", text)
	case strings.HasSuffix(strings.TrimRight(text, " \t"), `\`):
		return fmt.Errorf("%q ends in a backslash, which would join the next line to it", text)
	}
	return nil
}

// checkSettings checks the keys and values of one file or line. Keys in owned are the lab's to set.
func checkSettings(settings Settings, checkValue func(key, value string) error, owned ...string) error {
	spelling := map[string]string{}
	return checkEntries(settings, func(key string, values []string) error {
		if err := naming.SettingKey.Check(key); err != nil {
			return err
		}
		bare, extends := strings.CutSuffix(key, "+")
		if other, twice := spelling[strings.ToLower(bare)]; twice {
			return fmt.Errorf("%s and %s are the same key", other, key)
		}
		spelling[strings.ToLower(bare)] = key
		if slices.ContainsFunc(owned, func(o string) bool { return strings.EqualFold(o, bare) }) {
			return fmt.Errorf("the lab sets %s itself", bare)
		}
		if extends && len(values) == 0 {
			return fmt.Errorf("%s needs a value to add; to remove the key, leave out the +", key)
		}
		return checkEach(values, func(value string) error { return checkValue(bare, value) })
	})
}

func checkFileValue(_, value string) error { return checkOneLine(value) }

// checkLineValue checks a value that shares its line with other keys.
func checkLineValue(_, value string) error {
	if strings.Contains(value, `"`) {
		return fmt.Errorf("%q holds a double quote, which Slurm cannot read in a value", value)
	}
	return checkOneLine(value)
}

var (
	gresGPUPattern  = regexp.MustCompile(`(?i)(^|\s)Name\s*=\s*"?gpu"?(\s|$)`)
	gresFilePattern = regexp.MustCompile(`(?i)(^|\s)(File|Files|MultipleFiles)\s*=\s*"?/`)
	gresFindPattern = regexp.MustCompile(`(?im)^[^#\n]*\bAutoDetect\s*=\s*"?(nvidia|nvml|full)`)
)

// checkGresLine refuses a GPU with no device file, which slurmd would drop with no more than a log line, unless gresConf has it look for one.
func checkGresLine(line, gresConf string) error {
	if err := checkOneLine(line); err != nil {
		return err
	}
	code, _, _ := strings.Cut(line, "#")
	if gresGPUPattern.MatchString(code) && !gresFilePattern.MatchString(code) && !gresFindPattern.MatchString(gresConf) {
		return fmt.Errorf("the gres.conf line %q has no File=, and Slurm ignores a GPU with no device file: add File=/dev/tty0", line)
	}
	return nil
}

func (c Conf) check() error {
	return cmp.Or(
		inField("Slurm", checkSettings(c.Slurm, checkFileValue)),
		inField("Cgroup", checkSettings(c.Cgroup, checkFileValue)),
		inField("Gres", checkSettings(c.Gres, func(key, value string) error {
			return checkGresLine(key+"="+value, slurm.ConfOf(c.Gres).Lines())
		})),
		inField("AcctGather", checkSettings(c.AcctGather, checkFileValue)),
		inField("Slurmdbd", checkSettings(c.Slurmdbd, checkFileValue)),
	)
}

// maxUnixGroups is as many as one map of lab.yaml may have.
const maxUnixGroups = 2000

func checkUnixGroups(groups map[string][]string, isUser map[string]bool) error {
	return cmp.Or(
		checkCount(len(groups), maxUnixGroups, "Unix groups that a lab can have"),
		checkEntries(groups, func(name string, members []string) error {
			return cmp.Or(naming.CheckUnixGroup(name), checkDistinct(members, func(member string) error {
				if !isUser[member] {
					return fmt.Errorf("%.60q is not a user of the lab: add it to users", member)
				}
				return nil
			}))
		}),
	)
}

// UnixGroupNames are sorted.
func (c Config) UnixGroupNames() []string { return slices.Sorted(maps.Keys(c.UnixGroups)) }
