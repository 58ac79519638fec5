package site

import (
	"slices"
	"strings"
)

// each converts a list.
func each[From, To any](list []From, convert func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

// those returns a new list of the items that pass.
func those[T any](list []T, passes func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !passes(item) })
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// splitList splits a comma-separated value.
func splitList(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })
}

// listValue is an entry of lab.Settings: one comma-separated value, or none.
func listValue(items []string) []string {
	if len(items) == 0 {
		return nil
	}
	return []string{strings.Join(items, ",")}
}
