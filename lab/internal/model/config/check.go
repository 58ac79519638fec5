package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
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
)

// checkGresLine refuses a GPU with no device file, which slurmd would drop with no more than a log line.
func checkGresLine(line string) error {
	if err := checkOneLine(line); err != nil {
		return err
	}
	code, _, _ := strings.Cut(line, "#")
	if gresGPUPattern.MatchString(code) && !gresFilePattern.MatchString(code) {
		return fmt.Errorf("the gres.conf line %q has no File=, and Slurm ignores a GPU with no device file: add File=/dev/tty0", line)
	}
	return nil
}

func (c Conf) check() error {
	return cmp.Or(
		inField("Slurm", checkSettings(c.Slurm, checkFileValue)),
		inField("Cgroup", checkSettings(c.Cgroup, checkFileValue)),
		inField("Gres", checkSettings(c.Gres, func(key, value string) error { return checkGresLine(key + "=" + value) })),
		inField("AcctGather", checkSettings(c.AcctGather, checkFileValue)),
		inField("Slurmdbd", checkSettings(c.Slurmdbd, checkFileValue)),
	)
}

var (
	// labOwnedFolders belong to the kernel or the lab: nothing of the user's goes in or over them.
	labOwnedFolders = []string{"/proc", "/sys", "/dev", "/run", "/var/run", "/var/lib/slurmlab", "/usr/lib/slurmlab", "/export"}
	// systemFolders stop a container from working when something hides them.
	systemFolders = []string{
		"/etc/slurm", "/etc/munge", "/etc/slurmlab", "/bin", "/sbin", "/lib", "/usr/bin", "/usr/sbin", "/usr/lib",
		"/var/lib/mysql", "/var/log/slurm", "/var/spool",
	}
	// generatedFiles gives, for each file that the lab writes, the key of conf that changes it.
	generatedFiles = map[string]string{
		"/etc/slurm/slurm.conf": "slurm", "/etc/slurm/cgroup.conf": "cgroup", "/etc/slurm/gres.conf": "gres",
		"/etc/slurm/acct_gather.conf": "acct_gather", "/etc/slurm/slurmdbd.conf": "slurmdbd",
	}
)

func checkCleanPath(name string) error {
	if err := checkOneLine(name); err != nil {
		return err
	}
	if !path.IsAbs(name) {
		return fmt.Errorf("%q is not an absolute path", name)
	}
	if clean := path.Clean(name); clean != name {
		return fmt.Errorf("%q is not a clean path: write %q", name, clean)
	}
	return nil
}

// checkPlace checks where in the containers a folder or file of the user's goes.
func checkPlace(name string) error {
	if err := checkCleanPath(name); err != nil {
		return err
	}
	for _, folder := range labOwnedFolders {
		if filetree.Within(name, folder) {
			return fmt.Errorf("%q is in %s, which belongs to the lab", name, folder)
		}
	}
	for _, folder := range slices.Concat(labOwnedFolders, systemFolders) {
		if filetree.Within(folder, name) {
			return fmt.Errorf("%q would hide %s, which the lab needs", name, folder)
		}
	}
	return nil
}

func checkSharedFolder(folder string) error {
	if folder == "/shared" || folder == "/home" {
		return fmt.Errorf("%s is always shared: leave it out", folder)
	}
	return checkPlace(folder)
}

func checkExportFolder(folder string) error {
	if err := checkCleanPath(folder); err != nil {
		return err
	}
	if !filetree.Within(folder, "/export") {
		return fmt.Errorf("%q is not at or under /export", folder)
	}
	return nil
}

func checkFiles(files map[string]File, shared []string) error {
	place := func(name string) string {
		if path.IsAbs(name) {
			return name
		}
		return "/etc/slurm/" + name
	}
	keyAt := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		keyAt[place(name)] = name
	}
	return checkEntries(files, func(name string, _ File) error {
		target := place(name)
		if err := checkPlace(target); err != nil {
			return err
		}
		if key, generated := generatedFiles[target]; generated {
			return fmt.Errorf("the lab writes %s itself: change its keys under conf: {%s: ...}", path.Base(target), key)
		}
		// Each container installs its own copy, which there would overwrite what jobs have written.
		for _, folder := range append([]string{SharedFolder, "/home"}, shared...) {
			if target != folder && filetree.Within(target, folder) {
				return fmt.Errorf("%s is in the shared folder %s: choose another place, or write it once the lab runs", target, folder)
			}
		}
		if slices.Contains([]string{"/shared", "/home", "/tmp"}, target) {
			return fmt.Errorf("%s is a folder: give the file's own path", target)
		}
		if keyAt[target] != name {
			return fmt.Errorf("%q and %q are the same file", name, keyAt[target])
		}
		for folder := path.Dir(target); folder != "/"; folder = path.Dir(folder) {
			if other, isFile := keyAt[folder]; isFile {
				return fmt.Errorf("%q lies under %q, which is a file", name, other)
			}
		}
		return nil
	})
}
