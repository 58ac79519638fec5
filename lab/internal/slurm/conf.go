package slurm

import (
	"maps"
	"slices"
	"strings"
)

// A Conf is one of Slurm's configuration files, or the keys of one line, in order.
type Conf struct {
	entries []entry
}

type entry struct {
	key    string
	values []string
}

func (c *Conf) index(key string) int {
	return slices.IndexFunc(c.entries, func(e entry) bool { return strings.EqualFold(e.key, key) })
}

// Set gives a key its values, a line for each. With none, it removes the key.
func (c *Conf) Set(key string, values ...string) {
	switch i := c.index(key); {
	case i < 0 && len(values) > 0:
		c.entries = append(c.entries, entry{key, values})
	case i >= 0 && len(values) > 0:
		c.entries[i].values = values
	case i >= 0:
		c.entries = slices.Delete(c.entries, i, i+1)
	}
}

// Values returns a key's values.
func (c *Conf) Values(key string) []string {
	if i := c.index(key); i >= 0 {
		return c.entries[i].values
	}
	return nil
}

// Get returns a key's first value, or "".
func (c *Conf) Get(key string) string {
	if values := c.Values(key); len(values) > 0 {
		return values[0]
	}
	return ""
}

// Extend adds options to a key's comma-separated value, or lines to a key that starts a line.
// An option replaces one of the same name, because Slurm would read only the first.
func (c *Conf) Extend(key string, values ...string) {
	if startsLine(key) {
		c.Set(key, slices.Concat(c.Values(key), values)...)
		return
	}
	isComma := func(r rune) bool { return r == ',' }
	added := strings.FieldsFunc(strings.Join(values, ","), isComma)
	options := slices.DeleteFunc(strings.FieldsFunc(c.Get(key), isComma), func(old string) bool {
		return slices.ContainsFunc(added, func(option string) bool { return strings.EqualFold(optionName(option), optionName(old)) })
	})
	if options = append(options, added...); len(options) > 0 {
		c.Set(key, strings.Join(options, ","))
	}
}

func optionName(option string) string {
	name, _, _ := strings.Cut(option, "=")
	return name
}

// Overlay sets, removes (no values) or extends ("Key+") each key of settings.
func (c *Conf) Overlay(settings map[string][]string) {
	keys := slices.Sorted(maps.Keys(settings))
	for _, key := range keys {
		if !strings.HasSuffix(key, "+") {
			c.Set(key, settings[key]...)
		}
	}
	for _, key := range keys {
		if name, extends := strings.CutSuffix(key, "+"); extends {
			c.Extend(name, settings[key]...)
		}
	}
}

// startsLine reports whether a key's value goes on with further keys, as in "NodeName=a CPUs=2".
func startsLine(key string) bool {
	return slices.Contains([]string{"nodename", "nodeset", "partitionname", "downnodes", "name", "include"}, strings.ToLower(key))
}

// Lines renders a file: a line for each value.
func (c *Conf) Lines() string {
	if len(c.entries) == 0 {
		return ""
	}
	return strings.Join(c.pairs(), "\n") + "\n"
}

// Line renders all the keys on one line.
func (c *Conf) Line() string { return strings.Join(c.pairs(), " ") }

// A bare # would start a comment, and Slurm drops a single backslash.
var escapes = strings.NewReplacer(`\`, `\\`, "#", `\#`)

func (c *Conf) pairs() []string {
	var pairs []string
	for _, e := range c.entries {
		for _, value := range e.values {
			value = escapes.Replace(value)
			switch {
			case strings.EqualFold(e.key, "Include"):
				pairs = append(pairs, e.key+" "+value)
			case !startsLine(e.key) && needsQuotes(value):
				pairs = append(pairs, e.key+`="`+value+`"`)
			default:
				pairs = append(pairs, e.key+"="+value)
			}
		}
	}
	return pairs
}

func needsQuotes(value string) bool {
	quoted := len(value) >= 2 && strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`)
	return value == "" || !quoted && strings.ContainsAny(value, " \t")
}
