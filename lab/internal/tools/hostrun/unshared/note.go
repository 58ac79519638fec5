// Package unshared finds the jobs that used folders of this machine which the lab does not see, and whose results are therefore lost.
package unshared

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
)

//go:embed note.sh
var noteScript string

// Noting wraps a command that submits a job, so that the job is known to have needed the folders. Slurm cannot tell that
// of a working folder that was replaced, or of one that only the script names.
func Noting(folders, argv []string) []string {
	if len(folders) == 0 {
		return argv
	}
	return slices.Concat([]string{"/bin/bash", "-pc", noteScript, "slurmlab"}, folders, []string{"--"}, argv)
}

var (
	absolutePath = regexp.MustCompile(`(?:^|[\s=<>])(/[^\s"'$;:&|<>()]+)|["'](/[^"'$\n]+)`)
	// Comments do nothing, Slurm itself tells of #SBATCH, and a search path may hold folders that are never used.
	idleLine = regexp.MustCompile(`(?m)^\s*(#|(export\s+)?\w*PATH=).*`)
)

// UsedByScript returns the folders that a batch script names, in the user's home or in its own folder, and that the lab
// does not have. Some tools have their jobs write there, past Slurm's --output.
func UsedByScript(script string, labConfig func() lab.Config) (folders []string) {
	const mostMiB, mostFolders = 4, 20
	script, _ = filepath.Abs(script)
	text, _, err := textfile.ReadRegular(script, mostMiB)
	if err != nil || filetree.Within(script, "/dev", "/proc") {
		return nil
	}
	home, _ := os.UserHomeDir()
	seen := sync.OnceValue(func() []string {
		cfg := labConfig()
		for _, m := range cfg.HostMounts {
			cfg.HostFolders = append(cfg.HostFolders, m.Target)
		}
		return cfg.HostFolders
	})
	for _, match := range absolutePath.FindAllStringSubmatch(idleLine.ReplaceAllString(string(text), ""), -1) {
		name := filepath.Clean(match[1] + match[2])
		if !filetree.Within(name, filepath.Dir(script)) && (home == "" || !filetree.Within(name, home)) {
			continue
		}
		folder := nearestFolder(name)
		if !filetree.Within(home, folder) && !slices.Contains(folders, folder) && len(folders) < mostFolders && !filetree.Within(folder, seen()...) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// readNotes returns the noted folders by session.
func readNotes(ctx context.Context, login *lab.Container) (map[string][]string, error) {
	out, err := login.Run(ctx, "find", "/dev/shm", "-maxdepth", "1", "-type", "l", "-name", "slurmlab-unshared.*", "-printf", `%f\0%l\0`)
	notes := map[string][]string{}
	for pair := range slices.Chunk(strings.Split(out, "\x00"), 2) {
		if len(pair) == 2 {
			session := strings.Split(pair[0], ".")[1]
			notes[session] = append(notes[session], pair[1])
		}
	}
	return notes, err
}
