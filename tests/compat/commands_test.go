//go:build compat

package compat

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	commandList = regexp.MustCompile(`(?m)^.*Commands:\n((?:  \S.*\n)+)`)
	// In a help text, one space stands before the name of a flag's value, and several before its description.
	flagLine = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`)
)

// usages lists a command with each of its flags, and the same for all the commands under it.
func (p program) usages(t *testing.T, command ...string) []string {
	t.Helper()
	help := p.run(t, commandLimit, append([]string{"help"}, command...)...) + "\n"
	// What comes before may hold examples that look like flags.
	_, help, _ = strings.Cut(help, "Usage:\n")
	name := strings.Join(append([]string{"slurmlab"}, command...), " ")
	found := []string{name}
	for _, flag := range flagLine.FindAllStringSubmatch(help, -1) {
		value := ""
		if flag[3] != "" {
			value = " VALUE"
		}
		found = append(found, name+" "+flag[2]+value)
		if flag[1] != "" {
			found = append(found, name+" "+flag[1]+" for "+flag[2])
		}
	}
	for _, list := range commandList.FindAllStringSubmatch(help, -1) {
		for line := range strings.Lines(list[1]) {
			found = append(found, p.usages(t, append(slices.Clone(command), strings.Fields(line)[0])...)...)
		}
	}
	return found
}

// missing returns what only the release has.
func missing(released, current []string) []string {
	return slices.DeleteFunc(slices.Clone(released), func(each string) bool { return slices.Contains(current, each) })
}

func TestEveryCommandAndFlagIsStillThere(t *testing.T) {
	released, current := programs(t)
	promised := released.usages(t)
	require.Subset(t, promised, []string{"slurmlab node add --cpus VALUE", "slurmlab up -f for --file", "slurmlab down --all"}, "the help was misread")
	assert.Empty(t, missing(promised, current.usages(t)))
}

func TestReleasedScriptsPass(t *testing.T) {
	t.Parallel()
	_, current := programs(t)
	var scripts []string
	for _, folder := range []string{"examples", "tests/testdata"} {
		found, err := filepath.Glob(filepath.Join(*releaseFolder, folder, "*.txtar"))
		require.NoError(t, err)
		require.NotEmpty(t, found, folder)
		scripts = append(scripts, found...)
	}
	current.run(t, commandLimit, append([]string{"test", "--check"}, scripts...)...)

	scripts = slices.DeleteFunc(scripts, func(path string) bool { return strings.HasPrefix(filepath.Base(path), "broken-") })
	report := current.run(t, buildLimit, append([]string{"test"}, scripts...)...)
	assert.Contains(t, report, fmt.Sprintf("%d passed, 0 failed, 0 skipped", len(scripts)))
}
