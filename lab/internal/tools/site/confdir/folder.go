// Package confdir reads a copy of a site's /etc/slurm as Slurm would: its files, their syntax and their Includes.
package confdir

import (
	"bytes"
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
)

const (
	// These bound Includes that multiply without a loop.
	maxReadMiB = 64
	maxReads   = 20_000
)

// confFolders are where sites keep what the folder holds.
var confFolders = []string{"/etc/slurm", "/etc/slurm-llnl"}

// A Folder is a copy of a site's /etc/slurm. Nothing outside it is ever read, even through a link.
type Folder struct {
	path  string   // absolute, with links followed
	given string   // absolute, as the user wrote it
	Names []string // every entry that is not a folder, sorted
	// Used are the files that were read or copied, or that the report already explains.
	Used         map[string]bool
	standsFor    map[string]string // the site's path for each ending that an Include was found by
	reads, bytes int
	ClusterName  string // for %c in an Include
}

// Open lists the folder, which must have a slurm.conf.
func Open(name string) (*Folder, error) {
	given, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	f := &Folder{given: given, Used: map[string]bool{}, standsFor: map[string]string{}}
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
			f.Names = append(f.Names, entryName) // the report names it as a whole
			return fs.SkipDir
		case !entry.IsDir():
			f.Names = append(f.Names, entryName)
		}
		return nil
	})
	slices.Sort(f.Names)
	return f, err
}

// Has reports whether that is one of Names.
func (f *Folder) Has(name string) bool {
	_, found := slices.BinarySearch(f.Names, name)
	return found
}

// follow returns where a name leads, unless that is outside the folder.
func (f *Folder) follow(name string) (string, error) {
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
func (f *Folder) head(name string) []byte {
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

// FirstRows are a file's first lines that are not comments.
func (f *Folder) FirstRows(name string, most int) (rows []string) {
	data := f.head(name)
	head, err := textfile.Decode(data)
	if err != nil {
		head = strings.ReplaceAll(string(data), "\x00", "") // Such output must be refused, and not passed over.
	}
	for _, text := range Rows(name, head) {
		rows = append(rows, text)
	}
	return rows[:min(most, len(rows))]
}

// Read returns a file's bytes and run bit, and counts it as used.
func (f *Folder) Read(name string) ([]byte, bool, error) {
	f.Used[name] = true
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

// inside turns a path on the site's machines into a name in the folder.
func (f *Folder) inside(sitePath string) (string, bool) {
	sitePath = path.Clean(sitePath)
	for _, root := range append([]string{f.given, f.path}, confFolders...) {
		if name, found := strings.CutPrefix(sitePath, root+"/"); found {
			return name, true
		}
	}
	return sitePath, filepath.IsLocal(sitePath)
}

// glob matches as a shell does, where * passes over hidden files.
func (f *Folder) glob(pattern string) []string {
	if f.Has(pattern) {
		return []string{pattern}
	}
	var names []string
	for _, name := range f.Names {
		hidden := strings.HasPrefix(path.Base(name), ".") && !strings.HasPrefix(path.Base(pattern), ".")
		if matches, _ := path.Match(pattern, name); matches && !hidden {
			names = append(names, name)
		}
	}
	return names
}

// Find returns the files that a path or glob on the site's machines stands for, and its form in the folder.
// A path outside /etc/slurm is looked for by ever shorter endings.
func (f *Folder) Find(sitePath string) (ending string, names []string) {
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

// OnlyEndingIn is Find for a file in some subfolder. It finds none if several fit.
func (f *Folder) OnlyEndingIn(ending string) (string, []string) {
	names := slices.DeleteFunc(slices.Clone(f.Names), func(name string) bool { return !strings.HasSuffix("/"+name, "/"+ending) })
	if len(names) != 1 {
		return "", nil
	}
	return names[0], names
}

// Rows gives the lines of a text that are neither empty nor comments, trimmed, each with its place.
func Rows(name, whole string) iter.Seq2[Place, string] {
	return func(yield func(Place, string) bool) {
		for i, text := range strings.Split(strings.ToValidUTF8(whole, "?"), "\n") {
			if text = strings.TrimSpace(text); text != "" && text[0] != '#' && !yield(Place{name, i + 1}, text) {
				return
			}
		}
	}
}

// ReadText is Read for a file that must be text.
func (f *Folder) ReadText(name string) (string, error) {
	data, _, err := f.Read(name)
	if err != nil {
		return "", err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", textfile.ReadError(name, err)
	}
	return text, nil
}

// IsScript goes by the name and the first line.
func (f *Folder) IsScript(name string) bool {
	if slices.Contains([]string{".lua", ".sh", ".bash", ".py", ".pl"}, path.Ext(name)) {
		return true
	}
	return bytes.HasPrefix(f.head(name), []byte("#!"))
}
