package userfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A record has the sums of what slurmlab wrote, by name. A name has several only while it is being replaced.
type record map[string][]string

const heading = "# What slurmlab wrote. It replaces or deletes only what is listed here and has not changed."

func (r record) has(name, sum string) bool { return slices.Contains(r[name], sum) }

func readRecord(path string) (record, error) {
	r := record{}
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return r, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, refusal(path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(string(text), heading) {
		return nil, refusal(path)
	}
	for line := range strings.Lines(string(text)) {
		sum, quoted, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name, err := strconv.Unquote(quoted); err == nil {
			r[name] = append(r[name], sum)
		}
	}
	return r, nil
}

// save goes by way of draft, so that path is always whole.
func (r record) save(path, draft string) error {
	if len(r) == 0 {
		return os.RemoveAll(path)
	}
	text := []byte(heading + "\n")
	for _, name := range slices.Sorted(maps.Keys(r)) {
		for _, sum := range r[name] {
			text = fmt.Appendf(text, "%s %q\n", sum, name)
		}
	}
	if err := os.WriteFile(draft, text, 0o644); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
