package site

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
)

const (
	// These bound Includes that multiply without a loop.
	maxReadMiB = 64
	maxReads   = 20_000
)

// confFolders are where sites keep what the folder holds.
var confFolders = []string{"/etc/slurm", "/etc/slurm-llnl"}

// A folder is a copy of a site's /etc/slurm. Nothing outside it is ever read, even through a link.
type folder struct {
	path  string   // absolute, with links followed
	given string   // absolute, as the user wrote it
	names []string // every entry that is not a folder, sorted
	// used are the files that were read or copied, or that the report already explains.
	used         map[string]bool
	standsFor    map[string]string // the site's path for each ending that an Include was found by
	reads, bytes int
	clusterName  string // for %c in an Include
}

func openFolder(name string) (*folder, error) {
	given, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	f := &folder{given: given, used: map[string]bool{}, standsFor: map[string]string{}}
	if f.path, err = filepath.EvalSymlinks(given); err != nil {
		return nil, textfile.ReadError(name, err)
	}
	if info, err := os.Stat(f.path); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder: give the folder that holds slurm.conf", name)
	}
	if _, err := os.Lstat(filepath.Join(f.path, "slurm.conf")); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no slurm.conf: give a copy of the site's /etc/slurm", name)
	}
	err = fs.WalkDir(os.DirFS(f.path), ".", func(entryName string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && entryName == ".":
			return textfile.ReadError(name, err)
		case err != nil || entry.Name() == ".git" && entry.IsDir():
			f.names = append(f.names, entryName) // the report names it as a whole
			return fs.SkipDir
		case !entry.IsDir():
			f.names = append(f.names, entryName)
		}
		return nil
	})
	slices.Sort(f.names)
	return f, err
}

func (f *folder) has(name string) bool {
	_, found := slices.BinarySearch(f.names, name)
	return found
}

// follow returns where a name leads, unless that is outside the folder.
func (f *folder) follow(name string) (string, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(f.path, name))
	if err != nil {
		return "", textfile.ReadError(name, err)
	}
	if inside, err := filepath.Rel(f.path, target); err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("%s is a link to a file outside the folder: put a copy in its place", name)
	}
	return target, nil
}

// head returns the start of a regular file, to tell what it is, or nothing if it cannot be read.
func (f *folder) head(name string) []byte {
	target, err := f.follow(name)
	if err != nil {
		return nil
	}
	if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(target)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	return start
}

// read returns a file's bytes and run bit, and counts it as used.
func (f *folder) read(name string) ([]byte, bool, error) {
	f.used[name] = true
	target, err := f.follow(name)
	if err != nil {
		return nil, false, err
	}
	data, executable, err := textfile.ReadRegular(target, maxReadMiB)
	f.reads++
	if f.bytes += len(data); f.bytes > maxReadMiB<<20 || f.reads > maxReads {
		return nil, false, fmt.Errorf("with their Includes the files come to more than %d MiB or %d files", maxReadMiB, maxReads)
	}
	return data, executable, err
}

func (f *folder) readYAML(name string) (yamlfile.Node, error) {
	data, _, err := f.read(name)
	if err != nil {
		return yamlfile.Node{}, err
	}
	root, err := yamlfile.Parse(data)
	if err != nil {
		return yamlfile.Node{}, fmt.Errorf("%s: %w", name, err)
	}
	return root, nil
}

// inside turns a path on the site's machines into a name in the folder.
func (f *folder) inside(sitePath string) (string, bool) {
	sitePath = path.Clean(sitePath)
	for _, root := range append([]string{f.given, f.path}, confFolders...) {
		if name, found := strings.CutPrefix(sitePath, root+"/"); found {
			return name, true
		}
	}
	return sitePath, filepath.IsLocal(sitePath)
}

// glob matches as a shell does, where * passes over hidden files.
func (f *folder) glob(pattern string) []string {
	if f.has(pattern) {
		return []string{pattern}
	}
	var names []string
	for _, name := range f.names {
		hidden := strings.HasPrefix(path.Base(name), ".") && !strings.HasPrefix(path.Base(pattern), ".")
		if matches, _ := path.Match(pattern, name); matches && !hidden {
			names = append(names, name)
		}
	}
	return names
}

// find returns the files that a path or glob on the site's machines stands for, and its form in the folder.
// A path outside /etc/slurm is looked for by ever shorter endings.
func (f *folder) find(sitePath string) (ending string, names []string) {
	ending, isInside := f.inside(sitePath)
	names = f.glob(ending)
	for !isInside && len(names) == 0 && strings.Contains(ending, "/") {
		_, ending, _ = strings.Cut(ending, "/")
		if !strings.ContainsAny(ending[:min(1, len(ending))], "*?[") { // a bare glob would take the whole folder
			names = f.glob(ending)
		}
	}
	return ending, names
}

// onlyEndingIn is find for a file in some subfolder. It finds none if several fit.
func (f *folder) onlyEndingIn(ending string) (string, []string) {
	names := slices.DeleteFunc(slices.Clone(f.names), func(name string) bool { return !strings.HasSuffix("/"+name, "/"+ending) })
	if len(names) != 1 {
		return "", nil
	}
	return names[0], names
}

// readConf reads one of Slurm's Key=Value files with all that it includes. Within are the files that led to it.
func (im *importer) readConf(name string, within ...string) ([]line, error) {
	whole, err := im.folder.readText(name)
	if err != nil {
		return nil, err
	}
	var lines []line
	for _, s := range splitStatements(name, whole) {
		if target, isInclude := s.include(); isInclude {
			included, err := im.readInclude(target, s.at, append(within, name))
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
		im.dropInnerQuotes(settings)
		if cluster, found := settings.get("ClusterName"); found {
			im.folder.clusterName = strings.ToLower(cluster.value)
		}
		lines = append(lines, settings)
	}
	return lines, nil
}

// readOptionalConf is readConf for a file that a site need not have.
func (im *importer) readOptionalConf(name string) ([]line, error) {
	if !im.folder.has(name) {
		return nil, nil
	}
	return im.readConf(name)
}

// An includeError already names the innermost Include line.
type includeError struct{ error }

func (im *importer) readInclude(target string, at Place, within []string) ([]line, error) {
	fail := func(format string, args ...any) ([]line, error) {
		return nil, includeError{at.errorf("Include %s: %w", target, fmt.Errorf(format, args...))}
	}
	wanted := strings.ReplaceAll(target, "%c", im.folder.clusterName)
	pattern, isInside := im.folder.inside(wanted)
	// The manual takes a relative name from slurm.conf's folder, and Slurm's code from the including file's.
	if beside := path.Join(path.Dir(at.File), wanted); !path.IsAbs(wanted) && filepath.IsLocal(beside) &&
		(!isInside || len(im.folder.glob(beside)) > 0) {
		pattern, isInside = beside, true
	}
	if ending, names := im.folder.find(wanted); !isInside && path.IsAbs(wanted) && len(names) > 0 {
		if other, taken := im.folder.standsFor[ending]; taken && other != pattern {
			return fail("the folder's %s cannot stand for both this and %s: put each in a folder named as at the site", ending, other)
		}
		im.folder.standsFor[ending] = pattern
		im.report(at, "read "+ending+" for Include "+target, "the folder has the end of that path")
		pattern, isInside = ending, true
	}
	if !isInside {
		return fail("the file is outside the folder: copy it in, and give its name relative to slurm.conf")
	}
	names := []string{pattern}
	if strings.ContainsAny(pattern, "*?[") {
		if names = im.folder.glob(pattern); len(names) == 0 {
			im.report(at, "skipped Include "+target, "no file in the folder matches")
		}
	}
	var lines []line
	for _, name := range names {
		if slices.Contains(within, name) {
			return fail("the files include each other in a loop: %s, %s", strings.Join(within, ", "), name)
		}
		included, err := im.readConf(name, within...)
		if errors.As(err, &includeError{}) {
			return nil, err
		} else if err != nil {
			return fail("%w", err)
		}
		lines = append(lines, included...)
	}
	return lines, nil
}

// readText is read for a file that must be text.
func (f *folder) readText(name string) (string, error) {
	data, _, err := f.read(name)
	if err != nil {
		return "", err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", textfile.ReadError(name, err)
	}
	return text, nil
}
