package scripttest

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func load(t *testing.T, text string) (*Script, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("a.txtar", []byte(text), 0o600))
	script, err := Load("a.txtar")
	if err == nil {
		t.Cleanup(func() { assert.NoError(t, script.Close()) })
	}
	return script, err
}

func TestLoadNamesTheFaultAndItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":                             "a.txtar has no commands",
		"sinfo\nsbach job.sh":                     `a.txtar:2: unknown command "sbach"`,
		"'exec' true":                             "unknown command",
		"env A=exec\n$A true":                     "unknown command",
		"ttyin /etc/passwd":                       "unknown command",
		"sinfo\nfaults f\n-- f --\n":              "a.txtar:2: \"faults FILE\" must be the script's first command",
		"# why\nfaults f\nsinfo":                  `names the faults "f", and embeds no such file`,
		"faults f\nsinfo\n-- f --\n\nlost at x":   `a.txtar:5: "lost" is no kind of fault`,
		"!sbatch":                                 `"! sbatch"`,
		"! wait-job FAILED":                       "! cannot go before wait-job",
		"wait-node node1":                         "usage: wait-node NODE STATE",
		`! stdout "error"`:                        "only straight single quotes",
		"! stdout ‘error’":                        "only straight single quotes",
		"! stdout no\u00a0such":                   "does not show",
		"stdout 'open":                            "a quote is not closed",
		"sinfo | wc":                              "no shell reads the line",
		"srun hostname >out":                      "no shell reads the line",
		"[net] sinfo":                             "[net] is no condition",
		"[slurm>=24.11] !":                        "a command must follow",
		"sinfo\n-- ../out --\n":                   "a.txtar:2: the file \"../out\" is outside",
		"sinfo\n-- /etc/motd --\n":                "is outside",
		"sinfo\n-- a --\nx\n-- a/b --\n":          `a.txtar:4: the file "a/b" clashes`,
		"sinfo\n-- a.lua --\n-- The rules --":     "indent the line",
		"sinfo\n-- lab.yml --\n":                  "call it lab.yaml",
		"sinfo\n-- lab.yaml --\n\nnods: []":       `a.txtar:4: unknown key "nods"`,
		"sinfo\n-- lab.yaml --\nfiles: {a: b}":    "cannot read the embedded file b",
		"sinfo\n-- lab.yaml --\nfiles: {a: ../b}": `a.txtar:2: lab.yaml names "../b", which is not in the script`,
		"sinfo\n-- lab.yaml --\ndebs: ./debs":     `names "./debs"`,
	} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestLoadKeepsCommandsOffThisMachine(t *testing.T) {
	script, err := load(t, "  rm  'a # b' # rm\n[!slurm>=24.11] ! exec sh -c 'a | \"b\"'\nstdout 'it''s'\n")
	require.NoError(t, err)
	assert.Equal(t, "in-lab:rm  'a # b' # rm\n[!slurm>=24.11] ! in-lab:exec sh -c 'a | \"b\"'\nstdout 'it''s'\n\n", script.text)
}

func TestLoadReadsWhatWindowsSaves(t *testing.T) {
	const text = "sbatch job.sh\n-- job.sh -- \n#!/bin/sh\n-- lab.yaml --\t\nfiles: {prolog: job.sh}\n"
	script, err := load(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	require.NoError(t, err)
	assert.Equal(t, "commands: 1; files: job.sh, lab.yaml", script.Describe())
	assert.Equal(t, "#!/bin/sh\n", string(script.Config.Files["prolog"].Content))
	assert.True(t, script.Config.Files["prolog"].Executable)
}

func TestLoadReadsLabYAMLAsTyped(t *testing.T) {
	_, err := load(t, "exec true\n-- lab.yaml --\nconf: {slurm: {PrivateData: jobs,usage}}\n")
	require.ErrorContains(t, err, ":3: within {...} or [...] a comma ends the value")

	home := t.TempDir()
	t.Setenv("HOME", home)
	script, err := load(t, "exec true\n-- lab.yaml --\ndebs: ~/\n")
	require.NoError(t, err)
	require.Equal(t, home, script.Config.Debs)
}

func TestLoadRefusesAVariableThatNothingSets(t *testing.T) {
	for _, text := range []string{"stdout $JOBID", "! exists $HOME/out", "stdout ${A@R}\nenv A=1", "env A=$A", "exec env A=1\nstdout 'a'$A"} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, "no env line before this one sets $", text)
	}
	_, err := load(t, "[slurm>=24.11] env A=1 'B=a b'\nexec echo $A ${B@R} $JOB $WORK $$ '$C' ^a$|^b$ # $D")
	assert.NoError(t, err)
}

func TestJobIsNeverAnEarlierOne(t *testing.T) {
	for _, each := range []struct{ argv, printed, want string }{
		{"sh,-c,sbatch --parsable a.sh", "2\n", "2"},
		{"sudo,/usr/bin/sbatch,--parsable,a.sh", "2;lab\n", "2"},
		{"./submit.sh", "Submitted batch job 2\n", "2"},
		{"sbatch,a.sh", "2\n", "2"},
		{"sbatch,--quiet,a.sh", "", ""},
		{"sh,-c,sbatch a.sh >id", "", ""},
		{"./submit.sh", "2\n", ""},
		{"bash,submit.sh", "2\n", ""},
		{"sh,-c,squeue | wc -l", "2\n", "1"},
		{"grep,-c,sbatch,log", "2\n", "1"},
	} {
		result := new(outcome)
		result.stdout.text.WriteString(each.printed)
		assert.Equal(t, each.want, result.job(strings.Split(each.argv, ","), "1"), each.argv)
	}
}
