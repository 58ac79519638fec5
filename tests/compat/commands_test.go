//go:build compat

package compat

import (
	"regexp"
	"slices"
	"strings"
	"testing"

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
	gone := missing(promised, current.usages(t))
	var names []string
	for _, usage := range gone {
		// A command that is gone takes its flags with it, and a flag its letter.
		command, _, isFlag := strings.Cut(usage, " -")
		name, long, isLetter := strings.Cut(strings.TrimSuffix(usage, " VALUE"), " for ")
		if isFlag && slices.Contains(gone, command) {
			name = command
		} else if isLetter && (slices.Contains(gone, command+" "+long) || slices.Contains(gone, command+" "+long+" VALUE")) {
			name = command + " " + long
		}
		names = append(names, name)
	}
	assertAllowed(t, slices.Compact(names)...)
}
