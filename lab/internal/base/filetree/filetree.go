// Package filetree holds files in memory, on their way into a container or a folder.
package filetree

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// A File is content and a run bit.
type File struct {
	Content    []byte
	Executable bool
}

// Mode is the file's permission bits.
func (f File) Mode() int64 {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// A Tree maps slash-separated paths to files.
type Tree map[string]File

// Text adds a plain file.
func (t Tree) Text(name, content string) { t[name] = File{Content: []byte(content)} }

// Graft adds every file of another tree under a folder.
func (t Tree) Graft(folder string, other Tree) {
	for name, file := range other {
		t[path.Join(folder, name)] = file
	}
}

// Paths lists the files in order.
func (t Tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

// Hash changes when any path, content or run bit does.
func (t Tree) Hash() string {
	sum := sha256.New()
	for _, name := range t.Paths() {
		_, _ = fmt.Fprintf(sum, "%q %o %d\n%s", name, t[name].Mode(), len(t[name].Content), t[name].Content)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// Tar packs the tree. It lists the folders too, so that no mode is left to the reader.
func (t Tree) Tar() ([]byte, error) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	listed := map[string]bool{}
	for _, name := range t.Paths() {
		for i, c := range name {
			if folder := name[:i+1]; c == '/' && !listed[folder] {
				listed[folder] = true
				_ = archive.WriteHeader(&tar.Header{Name: folder, Mode: 0o755}) // A bad name fails the file's header too.
			}
		}
		file := t[name]
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: file.Mode(), Size: int64(len(file.Content))}); err != nil {
			return nil, fmt.Errorf("pack %s: %w", name, err)
		}
		if _, err := archive.Write(file.Content); err != nil {
			return nil, fmt.Errorf("pack %s: %w", name, err)
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

// Within reports whether a clean path is one of the folders, or lies in one.
func Within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name+"/", strings.TrimSuffix(folder, "/")+"/") })
}

// Outermost returns, in order, the folders that lie in no other.
func Outermost(folders []string) []string {
	var kept []string
	for _, folder := range slices.Sorted(slices.Values(folders)) {
		if !Within(folder, kept...) {
			kept = append(kept, folder)
		}
	}
	return kept
}
