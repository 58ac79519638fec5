package requests

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWordsStayText(t *testing.T) {
	all, err := Parse("f", "# caf\xe9, it's a comment\n\n\talice\t-J 'a  b' --comment=\"it's \\\"$(x)\\\"\" -C a&b|c#d  # why\nbob\n")
	require.NoError(t, err)
	assert.Equal(t, []Request{
		{"alice", []string{"-J", "a  b", `--comment=it's "$(x)"`, "-C", "a&b|c#d"}, "f", 3},
		{"bob", []string{}, "f", 4},
	}, all)

	again, err := Parse("f", "\n\n"+all[0].String())
	require.NoError(t, err)
	assert.Equal(t, all[:1], again, "a printed request can be read")
}

func read(line string, furtherOptions bool) error {
	all, err := Parse("f", "alice\n"+line)
	if err != nil {
		return err
	}
	if err := all[1].Check(func(user string) bool { return user == "alice" }, furtherOptions); err != nil {
		return all[1].Fault(err)
	}
	return nil
}

func TestBadLinesAreRefusedWithTheirNumber(t *testing.T) {
	for line, cause := range map[string]string{
		"alice -J 'two":                      "a quote is not closed",
		"alice -J “two words”":               "only straight quotes",
		"alice\u00a0-t1":                     "does not show",
		"alice -J caf\xe9":                   "is not UTF-8",
		"alice -t1 \\":                       "backslash",
		"alice " + strings.Repeat("-H", 3e3): "longer than 4096",
		"alice -J 'a\x00'":                   "NUL",
		"--time=1":                           "the user is missing",
		"sbatch --time=1":                    "the user is missing",
		"alice sbatch -t1":                   "leave out the word sbatch",
		"alcie -t1":                          `neither lab has the user "alcie"`,
		"alice --hold job.sh":                `"job.sh" is not an option`,
		"alice -t1 ; reboot":                 `";" is not an option`,
		"alice -t1 :":                        `":" is not an option`,
		"alice –time=1":                      `"\u2013time=1" is not an option`,
		"alice --array=a-b":                  "not an array",
		"alice -a 1..5":                      "not an array",
		"alice --tyme=1":                     `no option "--tyme"`,
		"alice --cpus=2":                     "could be any of --cpus-per-gpu, --cpus-per-task",
		"alice -z":                           `no option "-z"`,
		"alice -p":                           "-p needs a value",
		"alice --qos --time=1":               "--qos needs a value",
		"alice --wait":                       "--wait cannot be compared",
		"alice --test":                       "--test-only cannot be compared",
		"alice -HQ":                          "-Q cannot be compared",
	} {
		err := read(line, false)
		if assert.ErrorContains(t, err, cause, "%.40q", line) {
			assert.True(t, strings.HasPrefix(err.Error(), "f:2: "), err)
		}
	}
	_, err := Parse("f", "# nothing\n")
	assert.ErrorContains(t, err, "f has no requests")
}

func TestSbatchsSpellingsAreRead(t *testing.T) {
	good := []string{"-pmain", "-p main", "-Hp main", "--part main", "--time 5", "--exclusive", "--exclusive=user", "--nice=-5", "-koff", "-n1 : -n2", "-J -W", "--mem 1G"}
	for options := range slices.Values(good) {
		assert.NoError(t, read("alice "+options, false))
	}
	assert.NoError(t, read("alice --from-spank=1", true))
}
