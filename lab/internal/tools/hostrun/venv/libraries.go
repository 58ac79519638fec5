package venv

import (
	"cmp"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// libraries are those that an interpreter may load. The maps lead from the name that the loader looks for to a real path.
type libraries struct {
	// loader is empty for a static program.
	loader string
	// loaded are the ones that it was seen to load, wherever it found them, and installed all of this machine's.
	loaded, installed map[string]string
	// listing is what `ldconfig -p` prints.
	listing string
}

func findLibraries(python interpreter) (libraries, error) {
	loader, err := loaderOf(python.Program)
	if err != nil || loader == "" {
		return libraries{}, err
	}
	found := libraries{loader: loader, loaded: map[string]string{}, installed: map[string]string{}}
	for _, name := range python.Mapped {
		if soname := sonameOf(name); soname != "" {
			found.loaded[soname] = name
		}
	}
	// A system without ldconfig, such as NixOS, has paths in its programs instead.
	listing, _ := exec.Command("/sbin/ldconfig", "-p").Output()
	found.listing = string(listing)
	for _, entry := range sameKindAs(found.loaded["libc.so.6"], readCache(found.listing)) {
		if behind, err := filepath.EvalSymlinks(entry.path); err == nil && found.installed[entry.name] == "" {
			found.installed[entry.name] = behind
		}
	}
	return found, nil
}

func loaderOf(program string) (string, error) {
	file, err := elf.Open(program)
	if err != nil {
		return "", fmt.Errorf("%s is not a Linux program: %w", program, err)
	}
	defer func() { _ = file.Close() }()
	for _, part := range file.Progs {
		if part.Type == elf.PT_INTERP {
			name, err := io.ReadAll(part.Open())
			if err != nil {
				return "", err
			}
			return filepath.EvalSymlinks(strings.TrimRight(string(name), "\x00"))
		}
	}
	return "", nil
}

// sonameOf is empty for a file that is no library.
func sonameOf(name string) string {
	file, err := elf.Open(name)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	if names, _ := file.DynString(elf.DT_SONAME); len(names) == 1 {
		return filepath.Base(names[0])
	}
	return ""
}

// A cacheEntry is a line of `ldconfig -p`. Its kind tells architectures apart: "libc6,x86-64".
type cacheEntry struct{ name, kind, path string }

var cacheLine = regexp.MustCompile(`(?m)^\t(\S+) \((\S+?)(?:, .*)?\) => (/.+)$`)

func readCache(listing string) (entries []cacheEntry) {
	for _, match := range cacheLine.FindAllStringSubmatch(listing, -1) {
		entries = append(entries, cacheEntry{match[1], match[2], match[3]})
	}
	return entries
}

// sameKindAs returns the entries for the architecture of one library.
func sameKindAs(library string, entries []cacheEntry) []cacheEntry {
	for _, entry := range entries {
		if behind, _ := filepath.EvalSymlinks(entry.path); behind == library && behind != "" {
			return slices.DeleteFunc(entries, func(other cacheEntry) bool { return other.kind != entry.kind })
		}
	}
	return nil
}

func (l libraries) folders() (folders []string) {
	for _, name := range slices.Concat([]string{l.loader}, slices.Collect(maps.Values(l.loaded)), slices.Collect(maps.Values(l.installed))) {
		if name != "" {
			folders = append(folders, filepath.Dir(name))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// links is what the launcher points the loader to.
func (l libraries) links() tree {
	// A process is named after the file that was run, and ps should show Python.
	links := tree{"python": {link: hostRoot + l.loader}, "listing": {content: l.listing, mode: 0o644}}
	if crypto := cmp.Or(l.loaded["libcrypto.so.3"], l.installed["libcrypto.so.3"]); crypto != "" {
		links["ossl-modules"] = entry{link: hostRoot + filepath.Dir(crypto) + "/ossl-modules"}
	}
	for name, behind := range l.loaded {
		links["first/"+name] = entry{link: hostRoot + behind}
	}
	for name, behind := range l.installed {
		links["rest/"+name] = entry{link: hostRoot + behind}
	}
	return links
}
