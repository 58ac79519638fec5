package confdir

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Note is told of an Include that could not be followed as it is written.
type Note func(at Place, what, why string)

// ReadConf reads one of Slurm's Key=Value files with all that it includes.
func (f *Folder) ReadConf(name string, note Note) ([]Line, error) { return f.readConf(name, note, nil) }

// readConf's within are the files that led to it.
func (f *Folder) readConf(name string, note Note, within []string) ([]Line, error) {
	whole, err := f.ReadText(name)
	if err != nil {
		return nil, err
	}
	var lines []Line
	for _, s := range splitStatements(name, whole) {
		if target, isInclude := s.include(); isInclude {
			included, err := f.readInclude(target, s.at, note, append(within, name))
			if err != nil {
				return nil, err
			}
			lines = append(lines, included...)
			continue
		}
		settings, err := s.settings()
		if err != nil {
			return nil, err
		}
		if cluster := settings.Get("ClusterName"); cluster.Given() {
			f.ClusterName = strings.ToLower(cluster.Value)
		}
		lines = append(lines, settings)
	}
	return lines, nil
}

// An includeError already names the innermost Include line.
type includeError struct{ error }

func (f *Folder) readInclude(target string, at Place, note Note, within []string) ([]Line, error) {
	fail := func(format string, args ...any) ([]Line, error) {
		return nil, includeError{at.Errorf("Include %s: %w", target, fmt.Errorf(format, args...))}
	}
	wanted := strings.ReplaceAll(target, "%c", f.ClusterName)
	pattern, isInside := f.inside(wanted)
	// The manual takes a relative name from slurm.conf's folder, and Slurm's code from the including file's.
	if beside := path.Join(path.Dir(at.File), wanted); !path.IsAbs(wanted) && filepath.IsLocal(beside) &&
		(!isInside || len(f.glob(beside)) > 0) {
		pattern, isInside = beside, true
	}
	if ending, names := f.Find(wanted); !isInside && path.IsAbs(wanted) && len(names) > 0 {
		if other, taken := f.standsFor[ending]; taken && other != pattern {
			return fail("the folder's %s cannot stand for both this and %s: put each in a folder named as at the site", ending, other)
		}
		f.standsFor[ending] = pattern
		note(at, "read "+ending+" for Include "+target, "the folder has the end of that path")
		pattern, isInside = ending, true
	}
	if !isInside {
		return fail("the file is outside the folder: copy it in, and give its name relative to slurm.conf")
	}
	names := []string{pattern}
	if strings.ContainsAny(pattern, "*?[") {
		if names = f.glob(pattern); len(names) == 0 {
			note(at, "skipped Include "+target, "no file in the folder matches")
		}
	}
	var lines []Line
	for _, name := range names {
		if slices.Contains(within, name) {
			return fail("the files include each other in a loop: %s, %s", strings.Join(within, ", "), name)
		}
		included, err := f.readConf(name, note, within)
		if errors.As(err, &includeError{}) {
			return nil, err
		} else if err != nil {
			return fail("%w", err)
		}
		lines = append(lines, included...)
	}
	return lines, nil
}
