package requests

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm/joboptions"
)

// An arity says whether an option takes a value.
type arity int

const (
	// attachedOnly has no value, or one that is in the same word.
	attachedOnly arity = iota
	needsValue
	// unusable would leave no job to look at, or hide it.
	unusable
)

// options are sbatch's own, in any supported version. Slurm itself judges their values.
var options = table(map[arity]string{
	needsValue: joboptions.WithValue,
	attachedOnly: `H O k s
		consolidate-segments contiguous exclusive external get-user-env hold ignore-pbs nice no-kill no-requeue oom-kill-step overcommit
		oversubscribe parsable propagate reboot requeue resv-ports spread-job spread-segments stepmgr use-min-nodes`,
	unusable: `M Q V W h v autocomplete cluster clusters help quiet test-only usage verbose version wait`,
})

func table(names map[arity]string) map[string]arity {
	all := map[string]arity{}
	for kind, list := range names {
		for name := range strings.FieldsSeq(list) {
			all[name] = kind
		}
	}
	return all
}

// Check finds the faults that show without a lab. Both labs would refuse such a request alike, and it would pass for no difference.
// If a lab may have further options, an unknown long one is left to sbatch.
func (r Request) Check(isUser func(string) bool, furtherOptions bool) error {
	switch {
	case strings.HasPrefix(r.User, "-") || r.User == "sbatch":
		return errors.New("the user is missing: " + formOfALine)
	case !isUser(r.User):
		return fmt.Errorf("neither lab has the user %.60q: %s", r.User, formOfALine)
	case slices.ContainsFunc(r.Options, func(word string) bool { return strings.ContainsRune(word, 0) }):
		return errors.New("an option holds a NUL")
	}
	for i := 0; i < len(r.Options); i++ {
		word, wantsNext, err := r.Options[i], false, error(nil)
		switch {
		case word == ":" && i > 0 && i < len(r.Options)-1: // between the components of a heterogeneous job
		case word == "sbatch":
			err = errors.New("leave out the word sbatch: " + formOfALine)
		case !strings.HasPrefix(word, "-") || word == "-" || word == "--":
			err = fmt.Errorf("%+.60q is not an option: a request has no script, and no shell reads it", word)
		case strings.HasPrefix(word, "--"):
			wantsNext, err = checkLong(word, furtherOptions)
		default:
			wantsNext, err = checkShort(word)
		}
		if err != nil {
			return err
		}
		if wantsNext {
			if i++; i == len(r.Options) || strings.HasPrefix(r.Options[i], "--") {
				return fmt.Errorf("%.60s needs a value", word)
			}
			word += "=" + r.Options[i]
		}
		if badArray.MatchString(word) {
			return fmt.Errorf("%.60q is not an array such as 1-10, 1,3,5 or 0-99:2%%4", word)
		}
	}
	return nil
}

// The controller answers these as it does an array that is too large, so they would pass for a matter of policy.
var badArray = regexp.MustCompile(`^(--arr[a-z]*=|-a).*[^\d,:%=\[\]-]`)

func checkLong(word string, furtherOptions bool) (wantsNext bool, err error) {
	name, _, attached := strings.Cut(word[2:], "=")
	fits := []string{name}
	if _, exact := options[name]; !exact || len(name) == 1 {
		// sbatch takes any start of a name that only one has.
		fits = slices.DeleteFunc(slices.Sorted(maps.Keys(options)), func(full string) bool { return len(full) == 1 || !strings.HasPrefix(full, name) })
	}
	switch {
	case len(fits) != 1 && furtherOptions:
		return false, nil
	case len(fits) == 0 || name == "":
		return false, fmt.Errorf("sbatch has no option %.60q", "--"+name)
	case len(fits) > 1:
		return false, fmt.Errorf("--%s could be any of --%s", name, strings.Join(fits, ", --"))
	case options[fits[0]] == unusable:
		return false, errUnusable("--" + fits[0])
	}
	return options[fits[0]] == needsValue && !attached, nil
}

func checkShort(word string) (wantsNext bool, err error) {
	for i, letter := range word[1:] {
		switch kind, known := options[string(letter)]; {
		case !known:
			return false, fmt.Errorf("sbatch has no option %+q", "-"+string(letter))
		case kind == unusable:
			return false, errUnusable("-" + string(letter))
		case kind == needsValue:
			return i+2 == len(word), nil
		case letter == 'k': // The rest of the word is its value.
			return false, nil
		}
	}
	return false, nil
}

func errUnusable(option string) error {
	return fmt.Errorf("%s cannot be compared, since it changes what sbatch does and not the job: leave it out", option)
}
