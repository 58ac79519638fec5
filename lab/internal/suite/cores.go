package suite

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// Master's suite fails a module whose daemon crashed, but knows a core only by the name *.core*.
// The name is kernel.core_pattern, which is the host's to set.

// addMissedCores fails a module in which a daemon left a core that the suite did not see, and warns of a host that takes cores elsewhere.
func (s Source) addMissedCores(ctx context.Context, root *lab.Container, result *Result) error {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(time.Minute))
	defer cancel()
	pattern, err := root.Run(ctx, "cat", "/proc/sys/kernel/core_pattern")
	if err != nil {
		return err
	}
	result.Warning = coreWarning(pattern)
	files, err := root.Run(ctx, "find", outputDir, "-type", "f")
	if cores := s.missedCores(strings.Split(files, "\n")); len(cores) > 0 {
		result.Tests = append(result.Tests, moduleFailure("a program crashed in the daemons' folder, and left "+strings.Join(cores, ", "), ""))
	}
	return err
}

func (s Source) missedCores(files []string) (cores []string) {
	for _, file := range files {
		name := path.Base(file)
		if known := strings.Contains(name, ".core"); known && !s.findsCores || !known && strings.HasPrefix(name, "core") {
			cores = append(cores, file)
		}
	}
	return cores
}

func coreWarning(pattern string) string {
	inPlace := !strings.ContainsAny(pattern, "|@/")
	if inPlace && (strings.HasPrefix(pattern, "core") || strings.Contains(pattern, ".core")) {
		return ""
	}
	return fmt.Sprintf("a daemon's crash fails only the tests that notice it, since the host's kernel.core_pattern is %.80q. The suite expects %%e.core.%%p", pattern)
}
