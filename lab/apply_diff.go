package lab

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/shell"
)

// diffConfigs lists the values in which two resolved Configs differ, by key.
func diffConfigs(old, next Config) []Change {
	before, after := flatten(old), flatten(next)
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(keys)
	var changes []Change
	for _, key := range slices.Compact(keys) {
		if before[key] != after[key] && !ofRemovedEntry(key, after) {
			changes = append(changes, Change{key, before[key], after[key]})
		}
	}
	return changes
}

// ofRemovedEntry reports whether a key is of a group or partition that is gone, which the list of names says already.
func ofRemovedEntry(key string, after flatConfig) bool {
	list, rest, nested := strings.Cut(key, ".")
	if !nested || list != "nodes" && list != "partitions" {
		return false
	}
	return !slices.ContainsFunc(strings.Fields(after[list]), func(name string) bool { return strings.HasPrefix(rest, name+".") })
}

// A flatConfig has the text of each value that is set, by its place in lab.yaml.
type flatConfig map[string]string

// flatten goes by reflection, so that no field that Config gains can be changed unnoticed.
func flatten(cfg Config) flatConfig {
	flat := flatConfig{"accounting": fmt.Sprint(!cfg.NoAccounting)}
	if cfg.Accounts != "" {
		flat["accounts"] = describeContent([]byte(cfg.Accounts))
	}
	cfg.NoAccounting, cfg.Accounts = false, ""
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
	case File:
		f[key] = describeContent(typed.Content)
		if typed.Executable {
			f[key] += ", executable"
		}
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
