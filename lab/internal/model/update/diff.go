package update

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

// A Change is the twin of lab.Change.
type Change struct{ Key, Old, New string }

// String is the change on one line, as in "nodes.gpu.max: 5 -> 10".
func (c Change) String() string {
	return c.Key + ": " + cmp.Or(c.Old, "(not set)") + " -> " + cmp.Or(c.New, "(not set)")
}

// Diff lists the values in which two resolved Configs differ, by key.
func Diff(old, next config.Config) []Change {
	before, after := flatten(old), flatten(next)
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(keys)
	listed := map[string]bool{}
	for _, list := range namedLists {
		for name := range strings.FieldsSeq(after[list]) {
			listed[list+"."+name] = true
		}
	}
	var changes []Change
	for _, key := range slices.Compact(keys) {
		if before[key] != after[key] && !ofRemovedEntry(key, listed) {
			changes = append(changes, Change{key, before[key], after[key]})
		}
	}
	changes = append(changes, accountChanges(old, next)...)
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Key, b.Key) })
	return changes
}

var namedLists = []string{"nodes", "partitions", "reservations"}

// ofRemovedEntry reports whether a key is of an entry that is gone, which the list of names says already.
func ofRemovedEntry(key string, listed map[string]bool) bool {
	list, _, nested := strings.Cut(key, ".")
	if !nested || !slices.Contains(namedLists, list) {
		return false
	}
	for i, letter := range key {
		if letter == '.' && listed[key[:i]] {
			return false
		}
	}
	return true
}

// A flatConfig has the text of each value that is set, by its place in lab.yaml.
type flatConfig map[string]string

// flatten goes by reflection, so that no field that Config gains can be changed unnoticed.
func flatten(cfg config.Config) flatConfig {
	flat := flatConfig{"accounting": fmt.Sprint(!cfg.NoAccounting)}
	if cfg.Accounts != "" {
		flat["accounts"] = "a dump" // accountChanges tells two apart.
	}
	for name, members := range cfg.UnixGroups {
		flat["unix_groups."+name] = cmp.Or(strings.Join(slices.Sorted(slices.Values(members)), " "), "(no members)")
	}
	cfg.NoAccounting, cfg.Accounts, cfg.UnixGroups = false, "", nil
	flat.addFields("", reflect.ValueOf(cfg))
	return flat
}

func (f flatConfig) addFields(prefix string, value reflect.Value) {
	for i := range value.NumField() {
		name, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("json"), ",")
		if name != "-" && name != "name" && !value.Field(i).IsZero() {
			f.add(prefix+name, value.Field(i))
		}
	}
}

func (f flatConfig) add(key string, value reflect.Value) {
	switch typed := value.Interface().(type) {
	case config.File:
		f[key] = describeContent(typed.Content)
		if typed.Executable {
			f[key] += ", executable"
		}
		return
	case []config.HostMount:
		for _, m := range typed {
			f[key+"."+m.Target] = shell.Join(m.Source)
		}
		return
	case []config.Reservation:
		var names []string
		for _, r := range typed {
			names = append(names, r.Name())
			f.add(key+"."+r.Name(), reflect.ValueOf(r))
			delete(f, key+"."+r.Name()+".ReservationName")
		}
		f[key] = strings.Join(names, " ")
		return
	case string:
		f[key] = shell.Join(typed)
		return
	case []string:
		f[key] = shell.Join(typed...)
		if len(typed) == 0 {
			f[key] = "(removed)"
		}
		return
	}
	switch value.Kind() {
	case reflect.Struct:
		f.addFields(key+".", value)
	case reflect.Map:
		for name, entry := range value.Seq2() {
			f.add(strings.TrimSuffix(key+"."+name.String(), "."), entry)
		}
	case reflect.Slice: // of groups or partitions, whose order matters too
		var names []string
		for _, entry := range value.Seq2() {
			name := entry.FieldByName("Name").String()
			names = append(names, name)
			f.add(key+"."+name, entry)
		}
		f[key] = strings.Join(names, " ")
	default:
		f[key] = fmt.Sprint(value.Interface())
	}
}

func describeContent(content []byte) string {
	return fmt.Sprintf("%d bytes, sha256 %.6x", len(content), sha256.Sum256(content))
}
