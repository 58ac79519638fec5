package slurm

import (
	"path"
	"regexp"
	"strconv"
	"strings"
)

// A BatchJob holds what the names of a batch job's output files can refer to.
// A value that is not known yet is empty.
type BatchJob struct {
	// ID is the job's own number. Outside an array, ArrayID is the same and TaskID is noTask.
	// TaskID is empty for a range of pending tasks, which get their own numbers as they start.
	ID, ArrayID, TaskID string
	Name, User          string
	// Host is the node that runs the script.
	Host     string
	Restarts string
	WorkDir  string
	// SLUID is the unique ID of this run of the job.
	SLUID string
	// Version is that of the node's Slurm.
	Version Version
}

// The releases that changed how a pattern is read. None between 22.05 and 24.11 was compared, so the first two are estimates.
const (
	withDefaultName = V2302 // %x for a job with no name, whose script was sbatch's input
	withTaskDigit   = V2405 // %b
	withSLUID       = V2511 // %r and %S, and other rules for what is no symbol
)

// noTask is what %a gives for a job that is not in an array.
const noTask = "4294967294"

// maxPadding is the widest that Slurm pads a number.
const maxPadding = 10

var (
	filenameSymbol = regexp.MustCompile(`%%|%\d*[A-Za-z%]|%$`)
	// Before 25.11, a width that no symbol follows is a symbol of its own.
	olderFilenameSymbol = regexp.MustCompile(`%%|%\d*[AabJjNnstux]|%\d+`)
	olderEscape         = strings.NewReplacer(`\\`, `\`, `\`, "")
	sluidSymbol         = regexp.MustCompile(`%\d*S`)
)

// needsSLUID reports whether outputPath may need the job's SLUID for a pattern.
func (j BatchJob) needsSLUID(pattern string) bool {
	return j.Version >= withSLUID && sluidSymbol.MatchString(pattern)
}

// outputPath returns the file that an sbatch pattern such as "%x-%j.out" names.
// Symbols whose values are not known yet stay as they are.
func (j BatchJob) outputPath(pattern string) string {
	standard := "slurm-%j.out"
	if j.TaskID != noTask {
		standard = "slurm-%A_%a.out"
	}
	// For a job that named no file, older versions of squeue make up a path. A % in its folder
	// is no symbol, and the name that 22.05 gives is wrong for an array's task.
	// After an upgrade, the newer squeue has no name at all for such a job.
	if pattern == "(null)" || pattern == j.WorkDir+"/"+standard || pattern == j.WorkDir+"/slurm-"+j.ID+".out" {
		pattern = standard
	}
	var name string
	// Any backslash turns all symbols off.
	switch escaped := strings.Contains(pattern, `\`); {
	case escaped && j.Version >= withSLUID:
		name = strings.ReplaceAll(pattern, `\`, "")
	case escaped:
		name = olderEscape.Replace(pattern)
	case j.Version >= withSLUID:
		name = filenameSymbol.ReplaceAllStringFunc(pattern, j.expand)
	default:
		name = olderFilenameSymbol.ReplaceAllStringFunc(pattern, j.expandOlder)
	}
	if path.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(j.WorkDir, "/") + "/" + name
}

func (j BatchJob) expandOlder(symbol string) string {
	last := symbol[len(symbol)-1]
	switch {
	case '0' <= last && last <= '9':
		return string(last) // Of a width that no symbol follows, Slurm kept the last digit.
	case last == 'x' && j.Name == "sbatch" && j.Version < withDefaultName:
		return "(null)"
	case last == 'b' && j.Version < withTaskDigit:
		return symbol[len(symbol)-2:]
	}
	return j.expand(symbol)
}

func (j BatchJob) expand(symbol string) string {
	var text, number string
	switch symbol[len(symbol)-1] {
	case '%':
		if len(symbol) <= 2 {
			return symbol[1:] // A lone % at the end is dropped.
		}
	case 'N':
		text = j.Host
	case 'S':
		if j.TaskID != "" {
			text = j.SLUID
		}
	case 's':
		text = "batch"
	case 'u':
		text = j.User
	case 'x':
		text = j.Name
	case 'A':
		number = j.ArrayID
	case 'a':
		number = j.TaskID
	case 'b':
		number = j.TaskID[max(0, len(j.TaskID)-1):]
	case 'J', 'j':
		if j.TaskID != "" {
			number = j.ID
		}
	case 'n', 't':
		number = "0"
	case 'r':
		number = j.Restarts
	}
	switch {
	case text != "":
		return text
	case number != "":
		width, _ := strconv.Atoi(symbol[1 : len(symbol)-1]) // No width is 0.
		return strings.Repeat("0", max(0, min(width, maxPadding)-len(number))) + number
	}
	return symbol
}
