package site

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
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

// outputs lists the files that may hold the output of one of Slurm's commands.
func (f *folder) outputs() []string {
	return slices.DeleteFunc(slices.Clone(f.names), func(name string) bool {
		return f.used[name] || name == slurmdbdFile || strings.HasSuffix(name, ".key") || f.isScript(name)
	})
}

// findOutput returns the file, whatever it is called, that has a line of a command's output among its first, or "".
func (d *draft) findOutput(command string, isOfCommand func(line string) bool) string {
	found := those(d.folder.outputs(), func(name string) bool { return slices.ContainsFunc(d.folder.firstRows(name, 5), isOfCommand) })
	if len(found) > 1 {
		d.check(fmt.Errorf("the folder has several outputs of %s, %s: leave only one in it", command, strings.Join(found, " and ")))
	}
	return cmp.Or(found...)
}

// firstRows are a file's first lines that are not comments.
func (f *folder) firstRows(name string, most int) (rows []string) {
	data := f.head(name)
	head, err := textfile.Decode(data)
	if err != nil {
		head = strings.ReplaceAll(string(data), "\x00", "") // Such output must be refused, and not passed over.
	}
	for _, text := range rowsOf(name, head) {
		rows = append(rows, text)
	}
	return rows[:min(most, len(rows))]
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

func (d *draft) readYAML(name string) yamlfile.Node {
	data, _, err := d.folder.read(name)
	d.check(err)
	root, err := yamlfile.Parse(data)
	if err != nil {
		d.refuse(Place{File: name}, "%w", err)
	}
	return root
}

// commaList gives a list of YAML, or one value, as a .conf file would have it.
func commaList(n yamlfile.Node) string {
	return cmp.Or(n.Text, strings.Join(each(n.Items, func(item yamlfile.Node) string { return item.Text }), ","))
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
func (d *draft) readConf(name string, within ...string) ([]line, error) {
	whole, err := d.folder.readText(name)
	if err != nil {
		return nil, err
	}
	var lines []line
	for _, s := range splitStatements(name, whole) {
		if target, isInclude := s.include(); isInclude {
			included, err := d.readInclude(target, s.at, append(within, name))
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
		d.dropInnerQuotes(settings)
		if cluster := settings.get("ClusterName"); cluster.given() {
			d.folder.clusterName = strings.ToLower(cluster.value)
		}
		lines = append(lines, settings)
	}
	return lines, nil
}

// conf is readConf for a file that the folder need not have.
func (d *draft) conf(name string) []line {
	if !d.folder.has(name) {
		return nil
	}
	lines, err := d.readConf(name)
	d.check(err)
	return lines
}

// An includeError already names the innermost Include line.
type includeError struct{ error }

func (d *draft) readInclude(target string, at Place, within []string) ([]line, error) {
	fail := func(format string, args ...any) ([]line, error) {
		return nil, includeError{at.errorf("Include %s: %w", target, fmt.Errorf(format, args...))}
	}
	wanted := strings.ReplaceAll(target, "%c", d.folder.clusterName)
	pattern, isInside := d.folder.inside(wanted)
	// The manual takes a relative name from slurm.conf's folder, and Slurm's code from the including file's.
	if beside := path.Join(path.Dir(at.File), wanted); !path.IsAbs(wanted) && filepath.IsLocal(beside) &&
		(!isInside || len(d.folder.glob(beside)) > 0) {
		pattern, isInside = beside, true
	}
	if ending, names := d.folder.find(wanted); !isInside && path.IsAbs(wanted) && len(names) > 0 {
		if other, taken := d.folder.standsFor[ending]; taken && other != pattern {
			return fail("the folder's %s cannot stand for both this and %s: put each in a folder named as at the site", ending, other)
		}
		d.folder.standsFor[ending] = pattern
		d.report(at, "read "+ending+" for Include "+target, "the folder has the end of that path")
		pattern, isInside = ending, true
	}
	if !isInside {
		return fail("the file is outside the folder: copy it in, and give its name relative to slurm.conf")
	}
	names := []string{pattern}
	if strings.ContainsAny(pattern, "*?[") {
		if names = d.folder.glob(pattern); len(names) == 0 {
			d.report(at, "skipped Include "+target, "no file in the folder matches")
		}
	}
	var lines []line
	for _, name := range names {
		if slices.Contains(within, name) {
			return fail("the files include each other in a loop: %s, %s", strings.Join(within, ", "), name)
		}
		included, err := d.readConf(name, within...)
		if errors.As(err, &includeError{}) {
			return nil, err
		} else if err != nil {
			return fail("%w", err)
		}
		lines = append(lines, included...)
	}
	return lines, nil
}

// rows gives the lines of a text file that are neither empty nor comments, trimmed, each with its place.
func (d *draft) rows(name string) iter.Seq2[Place, string] {
	whole, err := d.folder.readText(name)
	d.check(err)
	return rowsOf(name, whole)
}

func rowsOf(name, whole string) iter.Seq2[Place, string] {
	return func(yield func(Place, string) bool) {
		for i, text := range strings.Split(strings.ToValidUTF8(whole, "?"), "\n") {
			if text = strings.TrimSpace(text); text != "" && text[0] != '#' && !yield(Place{name, i + 1}, text) {
				return
			}
		}
	}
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
