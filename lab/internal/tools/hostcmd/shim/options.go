package shim

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm/joboptions"
)

// A spot is where a value stands in a command line: in a word, from an offset.
type spot struct{ word, offset int }

func (s spot) in(argv []string) string { return argv[s.word][s.offset:] }

// An option has its name as it was typed, with no dashes. One with no value has the zero spot.
type option struct {
	name  string
	value spot
}

// is reports whether the option has that letter, or that name or a start of it.
func (o option) is(letter, name string) bool {
	return o.name == letter || len(o.name) > 1 && strings.HasPrefix(name, o.name)
}

// A line is the command line of a client that takes options as getopt does.
type line struct {
	options []option
	// operand is the first word after the options, or else the number of words.
	operand int
}

func (l line) has(name string) bool {
	return slices.ContainsFunc(l.options, func(o option) bool { return len(o.name) > 2 && o.is("", name) })
}

// withValue names the options of a client that take the next word, if they have no value in their own.
func withValue(client string) []string {
	const ofJobs = joboptions.WithValue + " M cluster clusters"
	return strings.Fields(map[string]string{
		"sbatch": ofJobs,
		"salloc": ofJobs,
		"srun": ofJobs + ` T W r accel-bind bcast-exclude cpu-bind cpu_bind epilog het-group ignore-signals jobid max-launch-concurrency
			mpi msg-timeout prolog relative slurmd-debug task-epilog task-prolog threads wait`,
		"sbcast":   "F j s t exclude fanout jobid nodelist size timeout treewidth w",
		"scrontab": "u",
		"sh5util":  "N d i j l o p s u data input jobs level node output profiledir series user",
	}[client])
}

func parse(argv []string) line {
	valued := withValue(argv[0])
	var l line
	for l.operand = 1; l.operand < len(argv); l.operand++ {
		word := argv[l.operand]
		// value is the rest of the word from an offset, or else the next word.
		value := func(offset int) spot {
			if offset < len(word) {
				return spot{l.operand, offset}
			}
			if l.operand+1 == len(argv) {
				return spot{}
			}
			l.operand++
			return spot{l.operand, 0}
		}
		switch {
		case word == "--":
			l.operand++
			return l
		case word == ":": // between the components of a heterogeneous job
		case !strings.HasPrefix(word, "-") || word == "-":
			return l
		case strings.HasPrefix(word, "--"):
			o := option{}
			var attached bool
			if o.name, _, attached = strings.Cut(word[2:], "="); attached {
				o.value = spot{l.operand, len(o.name) + 3}
			} else if longTakesValue(o.name, valued) {
				o.value = value(len(word))
			}
			l.options = append(l.options, o)
		default:
			for i := 1; i < len(word); i++ {
				o := option{name: word[i : i+1]}
				if slices.Contains(valued, o.name) {
					o.value = value(i + 1)
				}
				// After these three, the rest of the word is an optional value.
				if l.options = append(l.options, o); o.value != (spot{}) || strings.Contains("IKk", o.name) {
					break
				}
			}
		}
	}
	return l
}

func longTakesValue(name string, valued []string) bool {
	// These two are whole names, and also the starts of others.
	if name == "wait" || name == "bcast" {
		return slices.Contains(valued, name)
	}
	return slices.ContainsFunc(valued, func(full string) bool { return len(full) > 1 && strings.HasPrefix(full, name) })
}

func hasWord(argv []string, words ...string) bool {
	return slices.ContainsFunc(argv[1:], func(word string) bool { return slices.Contains(words, word) })
}

// readsInput tells which clients may read their input, for one that cannot be given back.
func readsInput(argv []string) bool {
	// With no command, scontrol and sacctmgr read commands.
	hasCommand := len(plainWords(argv)) > 0
	switch argv[0] {
	case "srun", "salloc", "sattach", "scrun", "mpiexec.slurm":
		return true
	case "sbatch":
		l := parse(argv)
		return !l.has("wrap") && (l.operand == len(argv) || argv[l.operand] == "/dev/stdin")
	case "qsub":
		return !hasCommand || hasWord(argv, "-I")
	case "scrontab":
		return !hasWord(argv, "-l", "-r")
	case "scancel":
		return hasWord(argv, "-i", "--interactive")
	case "scontrol", "sreport":
		return !hasCommand
	case "sacctmgr":
		return !hasCommand || !hasWord(argv, "-i", "--immediate", "show", "list")
	}
	return false
}

// takesKeys tells which clients may want each key as it is pressed, or run a program that does.
func takesKeys(argv []string) bool {
	switch argv[0] {
	case "srun":
		return parse(argv).has("pty")
	case "sattach":
		return hasWord(argv, "--pty")
	case "sbatch", "scancel":
		return false
	}
	return readsInput(argv)
}
