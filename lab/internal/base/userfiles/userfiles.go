// Package userfiles makes every write outside slurmlab's cache and temporary folders, under one rule:
// it never replaces or deletes a file that slurmlab did not write, or that has changed since.
//
// What slurmlab wrote is known by its checksum. A [Folder] keeps the sums in a file of its own, so that it can be moved
// or committed. Those of a [Copy] are in the cache, and [WriteXML] puts the sum in the file. A refusal changes nothing.
package userfiles

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
)

// An Item is a file, link or empty folder that waits at Staged to be renamed. It comes after the folder that holds it.
type Item struct{ Staged, Name string }

const folderSum = "folder"

// sumOf changes with a file's content, kind or run bit. It is empty if nothing is there, and follows no link.
func sumOf(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case info.IsDir():
		return folderSum, nil
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		return fmt.Sprintf("link-%.16x", sha256.Sum256([]byte(target))), err
	case !info.Mode().IsRegular():
		return "special", nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Sprintf("unread-%d-%d", info.Size(), info.ModTime().UnixNano()), nil
	} else if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	kind, hash := "file", sha256.New()
	if info.Mode()&0o100 != 0 {
		kind = "program"
	}
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%s-%.16x", kind, hash.Sum(nil)), err
}

// A move is an item that the rule allows.
type move struct {
	Item
	// found is the sum of what is in its place.
	found, sum string
}

// allow applies the rule to items whose names start at base.
func allow(base string, items []Item, written record) ([]move, error) {
	var moves []move
	var inTheWay []string
	blocked := map[string]bool{}
	for _, item := range items {
		if blocked[item.Name] = blocked[filepath.Dir(item.Name)]; blocked[item.Name] {
			continue
		}
		place := filepath.Join(base, item.Name)
		sum, stagedErr := sumOf(item.Staged)
		found, err := sumOf(place)
		if err := errors.Join(stagedErr, err); err != nil {
			return nil, err
		}
		switch {
		case found == sum && written[item.Name] == nil:
			// It needs no writing, and stays the user's.
		case found == "", found == sum, written.has(item.Name, found) && found != folderSum && sum != folderSum:
			moves = append(moves, move{item, found, sum})
		default:
			blocked[item.Name], inTheWay = true, append(inTheWay, place)
		}
	}
	return moves, refusal(inTheWay...)
}

func refusal(paths ...string) error {
	switch {
	case len(paths) == 0:
		return nil
	case len(paths) == 1:
		return fmt.Errorf("%s is in the way, and is not known to be as slurmlab wrote it. Nothing was written: move it away, or name another place", paths[0])
	}
	return fmt.Errorf("these are in the way, and are not known to be as slurmlab wrote them. Nothing was written: move them away, or name another place\n  %s",
		strings.Join(message.FirstFew(paths, 10), "\n  "))
}

// carryOut first saves the new sums beside the old, so that the next run knows its files wherever this one is killed.
// It leaves only the new ones in written, for the caller to save.
func carryOut(base string, moves []move, written record, save func() error) error {
	for _, m := range moves {
		written[m.Name] = append(written[m.Name], m.sum)
	}
	if err := save(); err != nil {
		return err
	}
	// A new folder is filled in the stage, so that it appears whole or not at all.
	newFolders := map[string]string{}
	var last []move
	for _, m := range moves {
		at := m.Staged
		if parent, isNew := newFolders[filepath.Dir(m.Name)]; isNew {
			at = filepath.Join(parent, filepath.Base(m.Name))
			if _, err := os.Lstat(at); err == nil {
				return fmt.Errorf("the file system takes %s for another name, which differs in case", m.Name)
			}
			if err := os.Rename(m.Staged, at); err != nil {
				return err
			}
		} else if m.found != folderSum {
			last = append(last, m)
		}
		if m.sum == folderSum && m.found == "" {
			newFolders[m.Name] = at
		}
		written[m.Name] = []string{m.sum}
	}
	for _, m := range last {
		if err := os.Rename(m.Staged, filepath.Join(base, m.Name)); err != nil {
			return err
		}
	}
	return nil
}
