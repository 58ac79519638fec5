// Package unshared finds the jobs that used folders of this machine which the lab does not see, and whose results are therefore lost.
package unshared

import (
	"bytes"
	"context"
	_ "embed"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/textfile"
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

// UsedByScript returns a batch script's folder if the script names a path in it, and else "".
// Tools that write their scripts to a folder of their own have jobs leave their results there, past Slurm's --output.
func UsedByScript(script string) string {
	const mostMiB = 4
	script, _ = filepath.Abs(script)
	text, _, err := textfile.ReadRegular(script, mostMiB)
	if folder := filepath.Dir(script); err == nil && !inside(folder, "/dev", "/proc") && bytes.Contains(text, []byte(folder+"/")) {
		return folder
	}
	return ""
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

func inside(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") })
}
