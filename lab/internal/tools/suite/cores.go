package suite

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
)

// Master's suite fails a module whose daemon crashed, but knows a core only by the name *.core*.
// The name is kernel.core_pattern, which is the host's to set. 24.11's suite does not look at all,
// and 24.11's slurmdbd often crashes as it shuts down, so there a core is no verdict.

// addMissedCores reports the cores of daemons that the suite did not see, and warns of a host that takes cores elsewhere.
func (s Source) addMissedCores(ctx context.Context, root *lab.Container, result *Result) error {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(time.Minute))
	defer cancel()
	pattern, err := root.Run(ctx, "cat", "/proc/sys/kernel/core_pattern")
	if err != nil {
		return err
	}
	result.Warning = coreWarning(pattern)
	files, err := root.Run(ctx, "find", outputDir, "-type", "f")
	s.judgeCores(strings.Split(files, "\n"), result)
	return err
}

func (s Source) judgeCores(files []string, result *Result) {
	var cores []string
	for _, file := range files {
		name := path.Base(file)
		if known := strings.Contains(name, ".core"); known && !s.findsCores || !known && strings.HasPrefix(name, "core") {
			cores = append(cores, file)
		}
	}
	if len(cores) == 0 {
		return
	}
	crash := "a program crashed in the daemons' folder, and left " + strings.Join(cores, ", ")
	if s.findsCores {
		result.Tests = append(result.Tests, moduleFailure(crash, ""))
	} else {
		result.Crash = crash
	}
}

func coreWarning(pattern string) string {
	inPlace := !strings.ContainsAny(pattern, "|@/")
	if inPlace && (strings.HasPrefix(pattern, "core") || strings.Contains(pattern, ".core")) {
		return ""
	}
	return fmt.Sprintf("a daemon's crash fails only the tests that notice it, since the host's kernel.core_pattern is %.80q. The suite expects %%e.core.%%p", pattern)
}
