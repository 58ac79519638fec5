// Package suite runs the Python tests of a checkout of Slurm, each module in a lab of its own.
package suite

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
)

const maxModuleMiB = 16

// A Source is the folder testsuite/python of a checkout.
type Source struct {
	Folder  string
	Modules []Module
	// findsCores is false for a suite, such as 24.11's, that never looks for a daemon's core.
	findsCores bool
}

// A Module is one file of tests.
type Module struct {
	// Name is the file's, less ".py".
	Name string
	// Slow is true if the whole module is marked so.
	Slow bool
}

var slowMark = regexp.MustCompile(`(?m)^pytestmark\s*=[^#\n]*\bpytest\.mark\.slow\b`)

// Open reads the suite of a checkout. It also takes the suite's own folder, or the one between.
func Open(checkout string) (Source, error) {
	if _, err := os.Stat(checkout); err != nil {
		return Source{}, fmt.Errorf("the first argument is a checkout of Slurm: %w", textfile.ReadError(checkout, err))
	}
	for _, below := range []string{"testsuite/python", "python", "."} {
		folder := filepath.Join(checkout, below)
		library := filepath.Join(folder, "lib", "atf.py")
		if _, err := os.Stat(library); err != nil {
			continue
		}
		text, _, err := textfile.ReadRegular(library, maxModuleMiB)
		if err != nil {
			return Source{}, err
		}
		modules, err := readModules(filepath.Join(folder, "tests"))
		return Source{folder, modules, bytes.Contains(text, []byte("def get_coredumps("))}, err
	}
	return Source{}, fmt.Errorf("%s holds no test suite of Slurm: it has no testsuite/python/lib/atf.py. "+
		"Name the top folder of a checkout, such as one of master or of 24.11", checkout)
}

func readModules(folder string) ([]Module, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, textfile.ReadError(folder, err)
	}
	var modules []Module
	for _, entry := range entries {
		name, isPython := strings.CutSuffix(entry.Name(), ".py")
		if !isPython || !strings.HasPrefix(name, "test_") {
			continue
		}
		text, _, err := textfile.ReadRegular(filepath.Join(folder, entry.Name()), maxModuleMiB)
		if err != nil {
			return nil, err
		}
		modules = append(modules, Module{name, slowMark.Match(text)})
	}
	if len(modules) == 0 {
		return nil, fmt.Errorf("%s holds no module such as test_105_1.py", folder)
	}
	slices.SortFunc(modules, func(a, b Module) int {
		return cmp.Or(slices.Compare(numbersIn(a.Name), numbersIn(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return modules, nil
}

func numbersIn(name string) (numbers []int) {
	for word := range strings.SplitSeq(name, "_") {
		if number, err := strconv.Atoi(word); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// Choose returns the named modules, each once. With no names it returns the quick ones, or with slow all.
func (s Source) Choose(names []string, slow bool) ([]Module, error) {
	wanted := map[string]bool{}
	for _, typed := range names {
		name := strings.TrimSuffix(filepath.Base(typed), ".py")
		if !slices.ContainsFunc(s.Modules, func(m Module) bool { return m.Name == name }) {
			return nil, fmt.Errorf("%s has no module %.80q: name a file of that folder, such as %s",
				filepath.Join(s.Folder, "tests"), typed, s.Modules[0].Name)
		}
		wanted[name] = true
	}
	chosen := slices.DeleteFunc(slices.Clone(s.Modules), func(m Module) bool {
		if len(names) > 0 {
			return !wanted[m.Name]
		}
		return m.Slow && !slow
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("every module of %s is slow: add --slow", s.Folder)
	}
	return chosen, nil
}
