package slurm

import (
	"maps"
	"slices"
	"strings"
)

// A Conf is one of Slurm's configuration files, or the keys of one line, in order.
type Conf struct {
	entries []entry        // a removed key stays, with no values
	places  map[string]int // in entries, by the key in lower case
}

type entry struct {
	key    string
	values []string
}

// ConfOf is an empty Conf with settings laid over it.
func ConfOf(settings map[string][]string) *Conf {
	conf := new(Conf)
	conf.Overlay(settings)
	return conf
}

// Set gives a key its values, a line for each. With none, it removes the key.
func (c *Conf) Set(key string, values ...string) {
	folded := strings.ToLower(key)
	switch i, found := c.places[folded]; {
	case found && len(values) > 0:
		c.entries[i].values = values
	case found:
		c.entries[i].values = nil
		delete(c.places, folded)
	case len(values) > 0:
		if c.places == nil {
			c.places = map[string]int{}
		}
		c.places[folded] = len(c.entries)
		c.entries = append(c.entries, entry{key, values})
	}
}

// Values returns a key's values.
func (c *Conf) Values(key string) []string {
	if i, found := c.places[strings.ToLower(key)]; found {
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

// Extend adds options to a key's comma-separated value, or lines to a key that repeats.
// An option replaces one of the same name, because Slurm would read only the first.
func (c *Conf) Extend(key string, values ...string) {
	if repeats(key) {
		c.Set(key, slices.Concat(c.Values(key), values)...)
		return
	}
	isComma := func(r rune) bool { return r == ',' }
	added := strings.FieldsFunc(strings.Join(values, ","), isComma)
	replaced := map[string]bool{}
	for _, option := range added {
		replaced[optionName(option)] = true
	}
	options := slices.DeleteFunc(strings.FieldsFunc(c.Get(key), isComma), func(old string) bool { return replaced[optionName(old)] })
	if options = append(options, added...); len(options) > 0 {
		c.Set(key, strings.Join(options, ","))
	}
}

func optionName(option string) string {
	name, _, _ := strings.Cut(option, "=")
	return strings.ToLower(name)
}

// Overlay sets, removes (no values) or extends ("Key+") each key of settings.
// It joins several values with commas, unless the key repeats: of any other, Slurm would keep only the last.
func (c *Conf) Overlay(settings map[string][]string) {
	keys := slices.Sorted(maps.Keys(settings))
	for _, key := range keys {
		switch values := settings[key]; {
		case strings.HasSuffix(key, "+"):
		case len(values) > 1 && !repeats(key):
			c.Set(key, strings.Join(values, ","))
		default:
			c.Set(key, values...)
		}
	}
	for _, key := range keys {
		if name, extends := strings.CutSuffix(key, "+"); extends {
			c.Extend(name, settings[key]...)
		}
	}
}

// IsYes reports whether Slurm reads a setting's value as true.
func IsYes(value string) bool {
	return slices.Contains([]string{"yes", "true", "up", "1"}, strings.ToLower(value))
}

// StartsLine reports whether a key's value goes on with further keys, as in "NodeName=a CPUs=2".
func StartsLine(key string) bool {
	return slices.Contains([]string{"nodename", "nodeset", "partitionname", "downnodes", "frontendname", "name", "include"}, strings.ToLower(key))
}

// repeats reports whether Slurm reads every line that has the key.
func repeats(key string) bool {
	return StartsLine(key) || slices.Contains([]string{"slurmctldhost", "prolog", "epilog", "prologslurmctld", "epilogslurmctld"}, strings.ToLower(key))
}

// Lines renders a file: a line for each value.
func (c *Conf) Lines() string {
	if len(c.places) == 0 {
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
			case !StartsLine(e.key) && needsQuotes(value):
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
