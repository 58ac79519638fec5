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
	// ID is the job's own number. Outside an array, ArrayID is the same and TaskID is NoTask.
	// TaskID is empty for a range of pending tasks, which get their own numbers as they start.
	ID, ArrayID, TaskID string
	Name, User          string
	// Host is the node that runs the script.
	Host     string
	Restarts string
	WorkDir  string
}

// NoTask is what %a gives for a job that is not in an array.
const NoTask = "4294967294"

// maxPadding is the widest that Slurm pads a number.
const maxPadding = 10

var filenameSymbol = regexp.MustCompile(`%%|%\d*[A-Za-z]|%$`)

// OutputPath returns the file that an sbatch pattern such as "%x-%j.out" names.
// Symbols whose values are not known stay as they are. Where versions differ it follows 26.05:
// 22.05 has no %b or %r, and keeps a last lone % and one of two backslashes.
func (j BatchJob) OutputPath(pattern string) string {
	standard := "slurm-%j.out"
	if j.TaskID != NoTask {
		standard = "slurm-%A_%a.out"
	}
	// For a job that named no file, older versions of squeue make up a path. A % in its folder
	// is no symbol, and the name that 22.05 gives is wrong for an array's task.
	if pattern == j.WorkDir+"/"+standard || pattern == j.WorkDir+"/slurm-"+j.ID+".out" {
		pattern = standard
	}
	var name string
	if strings.Contains(pattern, `\`) {
		// Any backslash turns all symbols off.
		name = strings.ReplaceAll(pattern, `\`, "")
	} else {
		name = filenameSymbol.ReplaceAllStringFunc(pattern, j.expand)
	}
	if path.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(j.WorkDir, "/") + "/" + name
}

func (j BatchJob) expand(symbol string) string {
	var text, number string
	switch symbol[len(symbol)-1] {
	case '%':
		return symbol[1:] // A lone % at the end is dropped.
	case 'N':
		text = j.Host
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
