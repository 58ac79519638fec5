package slurm

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOutputPath(t *testing.T) {
	task := BatchJob{ID: "21", ArrayID: "20", TaskID: "13", Name: "50%j", User: "alice", WorkDir: "/w"}
	for pattern, want := range map[string]string{
		"%b-%3a-%4A-%j": "/w/3-013-0020-21",
		"/%u/%x":        "/alice/50%j",
		"%%j":           "/w/%j",
		"%N.out":        "/w/%N.out",
		`a\%j-%j`:       "/w/a%j-%j",
	} {
		assert.Equal(t, want, task.OutputPath(pattern), pattern)
	}
}

func FuzzOutputPath(f *testing.F) {
	f.Add("%x-%5j-%%-%b.out", "name", "13")
	f.Fuzz(func(t *testing.T, pattern, name, task string) {
		job := BatchJob{ID: "1", TaskID: task, Name: name, WorkDir: "/w"}
		assert.True(t, path.IsAbs(job.OutputPath(pattern)))
		if !strings.Contains(pattern, `\`) {
			assert.Equal(t, "/"+pattern, job.OutputPath("/"+strings.ReplaceAll(pattern, "%", "%%")))
		}
	})
}
