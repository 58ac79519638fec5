package faults

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	mostFaults = 1000
	longest    = time.Hour
)

// A File is a list of faults. Users store these, so every later release must read what this one does.
type File struct {
	Faults []Fault
	// Clean is nil in a file that does not say.
	Clean *Clean
}

// Clean is how the command fared with no fault. Harm and hangs are judged against it.
type Clean struct {
	Took time.Duration
	// Repeated counts the jobs whose work an earlier one had, and Left those that had not ended when the command did.
	Repeated, Left int
	// Jobs counts them all. It is 0 if the file does not say, or if clean runs differ.
	Jobs int
}

// With returns what allows for both of two clean runs.
func (c Clean) With(other Clean) Clean {
	if c.Jobs != other.Jobs {
		c.Jobs = 0
	}
	return Clean{Took: max(c.Took, other.Took), Repeated: max(c.Repeated, other.Repeated), Left: max(c.Left, other.Left), Jobs: c.Jobs}
}

func (c Clean) String() string {
	text := fmt.Sprintf("# clean run: %s, %d repeated, %d left", duration.Format(duration.WholeSeconds(c.Took)), c.Repeated, c.Left)
	if c.Jobs > 0 {
		text += fmt.Sprintf(", %d in all", c.Jobs)
	}
	return text
}

func (f File) String() string {
	text := Join(f.Faults, "\n") + "\n"
	if f.Clean != nil {
		text = f.Clean.String() + "\n" + text
	}
	return text
}

// Read reads a fault file.
func Read(name string) (File, error) {
	data, err := textfile.Read(name, 1)
	if err != nil {
		return File{}, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return File{}, textfile.ReadError(name, err)
	}
	return Parse(name, text)
}

// Parse reads the text of a fault file. An error gives the name and the line.
func Parse(name, text string) (file File, err error) {
	for i, line := range strings.Split(text, "\n") {
		if err := file.add(strings.Join(strings.Fields(strings.ToLower(line)), " ")); err != nil {
			return File{}, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
	}
	if len(file.Faults) == 0 {
		return File{}, fmt.Errorf("%s has no fault: a line reads like %q", name, "lost-reply at sbatch 1")
	}
	return file, nil
}

var (
	aboutClean = regexp.MustCompile(`^# ?clean run ?:`)
	cleanLine  = regexp.MustCompile(`^# ?clean run ?: ?(\w+) ?, ?(\d{1,9}) repeated ?, ?(\d{1,9}) left(?: ?, ?(\d{1,9}) in all)? ?(#.*)?$`)
	faultLine  = regexp.MustCompile(`^\S+ at (?:job (\S+) (start|end)|(\S+) (\S+)(?: after (\S+) (\S+))?)(?: for (\S+))?$`)
)

func (f *File) add(line string) error {
	if aboutClean.MatchString(line) {
		return f.addClean(line)
	}
	line, _, _ = strings.Cut(line, "#")
	if line = strings.TrimSpace(line); line == "" {
		return nil
	}
	fault, err := parseFault(line)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(f.Faults, fault.Clashes); i >= 0 {
		return fmt.Errorf("an earlier line has %q, and the two cannot share a moment", f.Faults[i])
	}
	if f.Faults = append(f.Faults, fault); len(f.Faults) > mostFaults {
		return fmt.Errorf("a file holds at most %d faults", mostFaults)
	}
	return nil
}

func (f *File) addClean(line string) (err error) {
	if f.Clean != nil {
		return errors.New("an earlier line describes the clean run")
	}
	parts := cleanLine.FindStringSubmatch(line)
	if parts == nil {
		return fmt.Errorf("this comment is read, and must be like %q", Clean{Took: 5 * time.Second})
	}
	f.Clean = new(Clean)
	f.Clean.Repeated, _ = strconv.Atoi(parts[2])
	f.Clean.Left, _ = strconv.Atoi(parts[3])
	f.Clean.Jobs, _ = strconv.Atoi(parts[4])
	f.Clean.Took, err = duration.Parse(parts[1])
	return err
}

func parseFault(line string) (f Fault, err error) {
	kind, _, _ := strings.Cut(line, " ")
	if f.Kind, err = ParseKind(kind); err != nil {
		return f, err
	}
	parts := faultLine.FindStringSubmatch(line)
	if parts == nil || parts[3] == "job" {
		return f, fmt.Errorf(`%.80q is not like "KIND at COMMAND N [after COMMAND N] [for 20s]" or "KIND at job N start", or "end"`, line)
	}
	if f.At.Event = Event(parts[2]); f.At.Event != "" {
		f.At.Job, err = parseCount(parts[1])
	} else if f.At.Call, err = parseCall(parts[3], parts[4]); err == nil && parts[5] != "" {
		f.At.After, err = parseCall(parts[5], parts[6])
	}
	switch rule := rules[f.Kind]; {
	case err != nil:
		return f, err
	case !rule.fits(f.At):
		return f, fmt.Errorf("%s cannot come at %s: it needs %s", f.Kind, f.At, rule.where)
	case parts[7] == "":
		return f, nil
	case !rule.timed:
		return f, fmt.Errorf(`%s takes no "for"`, f.Kind)
	}
	if f.For, err = time.ParseDuration(parts[7]); err != nil || f.For < time.Second || f.For > longest || f.For%time.Second != 0 {
		return f, fmt.Errorf("%.40q is not a time in whole seconds from 1s to 1h, such as 20s or 2m", parts[7])
	}
	return f, nil
}

func parseCall(command, count string) (Call, error) {
	if !slices.Contains(slurm.Clients(), command) {
		return Call{}, fmt.Errorf("%.40q is none of Slurm's commands", command)
	}
	n, err := parseCount(count)
	return Call{command, n}, err
}

func parseCount(word string) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%.40q is not a count: the first is 1", word)
	}
	return n, nil
}
