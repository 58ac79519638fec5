package slurm

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOutputPath(t *testing.T) {
	task := BatchJob{ID: "21", ArrayID: "20", TaskID: "13", Name: "50%j", User: "alice", WorkDir: "/w", Version: V2605}
	for pattern, want := range map[string]string{
		"%b-%3a-%4A-%j": "/w/3-013-0020-21",
		"/%u/%x":        "/alice/50%j",
		"%%j":           "/w/%j",
		"%N.out":        "/w/%N.out",
		`a\%j-%j`:       "/w/a%j-%j",
	} {
		assert.Equal(t, want, task.outputPath(pattern), pattern)
	}
}

// The names are those of the files that each release wrote.
func TestOutputPathByRelease(t *testing.T) {
	for pattern, want := range map[string][2]string{
		"%S-%30S":       {"%S-0S", "s9M9-s9M9"},
		"%3q-%3r-%3-%3": {"3q-3r-3-3", "%3q-000-%3-%3"},
		"%3%j-%3x-e%":   {"35-wrap-e%", "%3%j-wrap-e"},
		`b\\c\d%j`:      {`b\cd%j`, "bcd%j"},
	} {
		for release, i := range map[Version]int{V2411: 0, V2505: 0, V2511: 1, V2605: 1} {
			job := BatchJob{ID: "5", TaskID: noTask, Name: "wrap", Restarts: "0", SLUID: "s9M9", Version: release}
			assert.Equal(t, "/"+want[i], job.outputPath(pattern), release)
		}
	}
}

func FuzzOutputPath(f *testing.F) {
	f.Add("%x-%5j-%%-%b.out", "name", "13")
	f.Fuzz(func(t *testing.T, pattern, name, task string) {
		job := BatchJob{ID: "1", TaskID: task, Name: name, WorkDir: "/w", Version: []Version{V2205, V2605}[len(name)%2]}
		assert.True(t, path.IsAbs(job.outputPath(pattern)))
		if !strings.Contains(pattern, `\`) {
			assert.Equal(t, "/"+pattern, job.outputPath("/"+strings.ReplaceAll(pattern, "%", "%%")))
		}
	})
}
