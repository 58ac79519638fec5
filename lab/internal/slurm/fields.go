package slurm

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Fields are all that Slurm printed about one thing. Keys match in any letter case.
type Fields []Field

// Get returns the first value of key, or "" if Slurm printed none.
func (f Fields) Get(key string) string {
	for _, field := range f {
		if strings.EqualFold(field.Key, key) {
			return field.Value
		}
	}
	return ""
}

// All returns every value of key, in order. It returns nil if Slurm did not print the key.
func (f Fields) All(key string) []string {
	var values []string
	for _, field := range f {
		if strings.EqualFold(field.Key, key) {
			values = append(values, field.Value)
		}
	}
	return values
}

// String returns the fields as Key="value" pairs, in Slurm's order.
func (f Fields) String() string {
	pairs := make([]string, len(f))
	for i, field := range f {
		pairs[i] = field.Key + "=" + strconv.Quote(field.Value)
	}
	return strings.Join(pairs, " ")
}

// A fieldReader converts fields to Go's types, and keeps the first error.
type fieldReader struct {
	Fields
	err error
}

// decodeRows turns each row of a command's output into a T.
func decodeRows[T any](command string, rows [][]Field, decode func(*fieldReader) T) ([]T, error) {
	items := make([]T, len(rows))
	for i, row := range rows {
		r := fieldReader{Fields: row}
		if items[i] = decode(&r); r.err != nil {
			return nil, fmt.Errorf("read %s's output, entry %d: %w", command, i+1, r.err)
		}
	}
	return items, nil
}

func (r *fieldReader) note(key string, err error) {
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s: %w", key, err)
	}
}

// optional is Get with "" for an unset value. It is not for users' text, which may well be "None".
func (r *fieldReader) optional(key string) string {
	if value := r.Get(key); !IsUnset(value) {
		return value
	}
	return ""
}

func (r *fieldReader) commaList(key string) []string {
	if value := r.optional(key); value != "" {
		return strings.Split(value, ",")
	}
	return nil
}

func (r *fieldReader) number(key string) int {
	text := r.optional(key)
	if text == "" {
		return 0
	}
	number, err := strconv.Atoi(text)
	r.note(key, err)
	return number
}

func (r *fieldReader) time(key string) time.Time {
	moment, err := ParseTime(r.Get(key))
	r.note(key, err)
	return moment
}

func (r *fieldReader) duration(key string) time.Duration {
	duration, err := ParseDuration(r.Get(key))
	r.note(key, err)
	return duration
}

func (r *fieldReader) hosts(key string) []string {
	names, err := ExpandHostList(r.optional(key))
	r.note(key, err)
	return names
}

func (r *fieldReader) exit(key string) (code, signal int) {
	code, signal, err := parseExit(r.Get(key))
	r.note(key, err)
	return code, signal
}
