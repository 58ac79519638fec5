package transfer

import (
	"archive/tar"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// A member is one entry of an archive, with the file of this machine that has its content.
type member struct {
	header *tar.Header
	file   string
}

func notCopyable(name string) error {
	return fmt.Errorf("%s is not a file, a folder or a link, and cannot be copied", name)
}

// list follows source itself if that is a link, but no link in it.
func list(source string) ([]member, error) {
	if _, err := os.Stat(source); err != nil {
		return nil, err
	}
	top, err := filepath.EvalSymlinks(source)
	if err != nil {
		return nil, notCopyable(source) // such as a pipe behind /dev/stdin
	}
	var members []member
	err = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		header, err := describe(name, entry)
		if err != nil {
			return err
		}
		below, err := filepath.Rel(top, name)
		header.Name = path.Join(item, below)
		members = append(members, member{header, name})
		return err
	})
	return members, err
}

func describe(name string, entry fs.DirEntry) (*tar.Header, error) {
	info, err := entry.Info()
	if err != nil {
		return nil, err
	}
	var link string
	switch entry.Type() {
	case 0, fs.ModeDir:
	case fs.ModeSymlink:
		if link, err = os.Readlink(name); err != nil {
			return nil, err
		}
	default:
		return nil, notCopyable(name)
	}
	return tar.FileInfoHeader(info, link)
}

func writeArchive(to io.Writer, members []member) error {
	archive := tar.NewWriter(to)
	for _, each := range members {
		if err := each.write(archive); err != nil {
			return err
		}
	}
	// tar takes an archive that ends between two members for a whole one.
	if err := archive.WriteHeader(&tar.Header{Name: "whole", Mode: 0o600}); err != nil {
		return err
	}
	return archive.Close()
}

func (m member) write(archive *tar.Writer) error {
	if err := archive.WriteHeader(m.header); err != nil || m.header.Typeflag != tar.TypeReg {
		return err
	}
	file, err := os.Open(m.file)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := io.CopyN(archive, file, m.header.Size); err != nil {
		return fmt.Errorf("copy %s: %w", m.file, err)
	}
	return nil
}
