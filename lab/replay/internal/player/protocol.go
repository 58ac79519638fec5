package player

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/replay/internal/trace"
)

// The driver reads a line for each job, with the fields of driver.h, and then "end". It prints
//
//	site CPUS UNUSABLE-NODES
//	EVENT INDEX TIME STATE DETAIL     start, suspend, resume, requeue or end; and time, for its progress
//	done STOPS MEMORY-KIB MILLISECONDS SLURMCTLD-MILLISECONDS LATE-SECONDS
//
// Tabs part the fields. Times are seconds since the first submission, and negative for none.

var oneField = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ", "\x00", " ")

func (s *Site) hasReservation(name string) bool {
	return slices.ContainsFunc(s.cfg.Reservations, func(r config.Reservation) bool { return r.Name() == name })
}

func (s *Site) writeJobs(to io.Writer) error {
	out := bufio.NewWriter(to)
	for index, j := range s.trace.Jobs {
		cancel, mostNodes, perNode, perCPU := int64(trace.None), int64(0), int64(0), int64(0)
		if j.Run == trace.None {
			cancel = j.End
		}
		if j.ExactNodes {
			mostNodes, perNode = j.Nodes, j.Memory/j.Nodes
		} else {
			perCPU = j.Memory / j.CPUs
		}
		if !s.hasReservation(j.Reservation) {
			j.Reservation = ""
		}
		licenses, onEachNode := resourcesOf(j)
		_, _ = fmt.Fprintf(out, "%d\t%d\t%d\t%d\t%d\t%s\t%d\t%d\t%d\t%d\t%d\t%d\t%s", index, j.Submit, j.Eligible, j.Run, cancel, userInLab(j.User),
			j.Limit, j.CPUs, j.Nodes, mostNodes, perNode, perCPU, j.Exclusive)
		for _, text := range []string{j.Name, s.recordInLab("account", j.Account), j.Partition, s.recordInLab("qos", j.QOS), j.Features, j.Reservation, j.WCKey, licenses, onEachNode} {
			_, _ = out.WriteString("\t" + oneField.Replace(text))
		}
		if err := out.WriteByte('\n'); err != nil { // A bufio.Writer keeps its first error.
			return err
		}
	}
	_, _ = out.WriteString("end\n")
	return out.Flush()
}

// resourcesOf asks for an equal part on each node, as --gres does. On external nodes, jobs with --gpus can wait for ever.
func resourcesOf(j trace.Job) (licenses, onEachNode string) {
	for item := range strings.FieldsFuncSeq(j.Resources, func(r rune) bool { return r == ',' }) {
		name, text, _ := strings.Cut(item, "=")
		amount, _ := strconv.ParseInt(text, 10, 64)
		if license, isLicense := strings.CutPrefix(name, "license/"); isLicense {
			licenses += "," + license + ":" + text
		} else {
			onEachNode += fmt.Sprintf(",%s:%d", name, (amount+j.Nodes-1)/j.Nodes)
		}
	}
	return strings.TrimPrefix(licenses, ","), strings.TrimPrefix(onEachNode, ",")
}

var errorMark = regexp.MustCompile(`(^|\v)(driver: )?error: `)

// A listener builds a Run from the driver's output.
type listener struct {
	*Run
	names aliases
	// since has the start of each running job's present span.
	since map[int]int64
	texts map[string]string
}

func (l *listener) kept(text string) string {
	if _, known := l.texts[text]; !known {
		text = strings.Clone(text)
		l.texts[text] = text
	}
	return l.texts[text]
}

func (l *listener) hear(line string) error {
	var err error
	switch word, rest, _ := strings.Cut(line, "\t"); word {
	case "site":
		var unusable int
		if _, err = fmt.Sscan(rest, &l.CPUs, &unusable); unusable > 0 {
			l.Notes = append(l.Notes, fmt.Sprintf("nodes that take no jobs, since they are out of service or in none of the lab's groups: %d", unusable))
		}
	case "done":
		var late int
		_, err = fmt.Sscan(rest, &l.Cost.Stops, &l.Cost.DriverKiB, &l.Cost.Milliseconds, &l.Cost.ControllerMilliseconds, &late)
		if l.Whole = err == nil; late >= len(l.Outcomes) {
			l.Notes = append(l.Notes, fmt.Sprintf("Slurm's work took so long on this machine that jobs were submitted %d s late on average, which counts as waiting", late/len(l.Outcomes)))
		}
	default:
		fields := strings.SplitN(rest, "\t", 4)
		if len(fields) < 4 {
			return fmt.Errorf("the driver said %.200q", line)
		}
		index, _ := strconv.Atoi(fields[0])
		at, _ := strconv.ParseInt(fields[1], 10, 64)
		l.event(word, index, at, fields[2], fields[3])
	}
	return err
}

func (l *listener) event(kind string, index int, at int64, state, detail string) {
	if kind == "time" {
		l.Reached = at
		return
	}
	o := &l.Outcomes[index]
	l.closeSpan(index, at)
	o.State = l.kept(state)
	switch kind {
	case "start":
		place := append(strings.Split(detail, "\t"), "", "", "")
		o.CPUs, _ = strconv.ParseInt(place[0], 10, 64)
		o.Start, o.Account, o.Partition, o.QOS = at, l.kept(l.names.inTrace(place[1])), l.kept(place[2]), l.kept(l.names.inTrace(place[3]))
		l.since[index] = at
	case "resume":
		l.since[index] = at
	case "requeue":
		o.Start, o.Requeues = trace.None, o.Requeues+1
	case "end":
		if o.Reason = l.kept(strings.ReplaceAll(errorMark.ReplaceAllString(detail, "$1"), "\v", "; ")); state != Pending {
			o.End = at
		}
	}
}

func (l *listener) closeSpan(index int, at int64) {
	if from, runs := l.since[index]; runs {
		l.Use = append(l.Use, Span{from, at, l.Outcomes[index].CPUs})
		delete(l.since, index)
	}
}
