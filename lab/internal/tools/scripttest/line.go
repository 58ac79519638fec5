package scripttest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// inLab goes before the name of each command that testscript must leave to this package.
const inLab = "in-lab:"

var (
	// As testscript has it, only single quotes group, and a bare # begins a comment.
	wordPattern = regexp.MustCompile(`(?:'[^']*'|[^ \t'#])+|#.*|'`)
	quoted      = regexp.MustCompile(`'[^']*'`)
	shellWord   = regexp.MustCompile(`^(\||\|\||&|&&|;|\\|<.*|[12&]?>.*)$`)

	versionCondition = regexp.MustCompile(`^slurm>=(\d\d)\.(\d\d)$`)
)

// prepareLine checks a line of a script, and returns it as testscript is to read it.
func prepareLine(line string, set variables) (prepared string, isCommand bool, err error) {
	var words []string
	var starts []int
	for _, at := range wordPattern.FindAllStringIndex(line, -1) {
		word := line[at[0]:at[1]]
		if word[0] == '#' {
			break
		}
		if err := cmp.Or(checkWord(word), set.check(word)); err != nil {
			return "", false, err
		}
		words, starts = append(words, word), append(starts, at[0])
	}
	if len(words) == 0 {
		return line, false, nil
	}

	first := 0
	for ; first < len(words) && words[first][0] == '['; first++ {
		condition, closed := strings.CutSuffix(strings.TrimPrefix(words[first][1:], "!"), "]")
		if !closed || !versionCondition.MatchString(condition) {
			return "", false, fmt.Errorf("%.40s is no condition: write [slurm>=24.11] or [!slurm>=24.11]", words[first])
		}
	}
	negated := first < len(words) && words[first] == "!"
	if negated {
		first++
	}
	if first == len(words) {
		return "", false, errors.New("a command must follow")
	}
	if words[first] == "env" {
		set.add(words[first+1:])
	}
	found, err := findCommand(words[first], negated, words[first+1:])
	if err != nil || found.run == nil {
		return line, true, err
	}
	return line[:starts[first]] + inLab + line[starts[first]:], true, nil
}

// checkWord refuses what a shell would understand and testscript takes for plain text: `! stdout "error"` could never fail.
func checkWord(word string) error {
	bare := quoted.ReplaceAllString(word, "x")
	switch {
	case word == "'":
		return errors.New("a quote is not closed")
	case strings.ContainsAny(bare, `"“”‘’`):
		return fmt.Errorf("%.60s: only straight single quotes group words, as in 'two words'", word)
	case strings.ContainsFunc(bare, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fmt.Errorf("%+.60q holds a character that does not show: type it again", word)
	case shellWord.MatchString(bare):
		return fmt.Errorf("no shell reads the line, so %.40s means nothing: quote it, or use exec sh -c '...'", word)
	}
	return nil
}

// variables are those that a script has set so far.
type variables map[string]bool

func (set variables) add(entries []string) {
	for _, entry := range entries {
		name, _, _ := strings.Cut(strings.ReplaceAll(entry, "'", ""), "=")
		set[name] = true
	}
}

// check refuses any other, which would be empty: `stdout $JOBID` could never fail.
func (set variables) check(word string) (err error) {
	os.Expand(quoted.ReplaceAllString(word, " "), func(name string) string {
		if name = strings.TrimSuffix(name, "@R"); !set[name] {
			err = fmt.Errorf("no env line before this one sets $%.40s: the last job is $JOB, and the lab's own variables need exec sh -c '...'", name)
		}
		return ""
	})
	return err
}

func findCommand(name string, negated bool, args []string) (command, error) {
	found, known := commands[name]
	switch {
	case !known && name[0] == '!':
		return found, fmt.Errorf("put a space after the !, as in \"! %.40s\"", name[1:])
	case !known && name == "faults":
		return found, errors.New(`"faults FILE" must be the script's first command, with no condition`)
	case !known && name == "sleep":
		return found, errors.New("there is no sleep: wait with wait-job, wait-node or wait-for")
	case !known:
		return found, fmt.Errorf("unknown command %.40q: a program that is not Slurm's needs \"exec\" before it; see `slurmlab test --help`", name)
	case negated && !found.negatable:
		return found, fmt.Errorf("! cannot go before %s", name)
	case len(args) < found.least || len(args) > found.most:
		return found, fmt.Errorf("usage: %s %s", name, found.usage)
	}
	return found, nil
}

func (s *session) condition(text string) (bool, error) {
	// prepareLine has checked it.
	parts := versionCondition.FindStringSubmatch(text)
	major, _ := strconv.Atoi(parts[1])
	minor, _ := strconv.Atoi(parts[2])
	return s.cluster.Version().AtLeast(major, minor), nil
}
