// Package trace reads the jobs that a site once had, from sacct's output or the Standard Workload Format. It is pure.
package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
)

// The limits of a trace.
const (
	mostJobs    = 2_000_000
	longestLine = 4 << 20
	longestSpan = 20 * 366 * 24 * 3600
)

// None stands for a time that the trace does not give.
const None = -1

// unlimited is the Limit of a job that asked for no end.
const unlimited = -1

// A Job is what a user asked for, and what came of it. Its times are seconds since the trace's first submission.
type Job struct {
	ID, User, Account, Partition, QOS string

	// Eligible is when a hold, a dependency or a begin time let it go, or None if that never happened.
	Submit, Eligible int64
	// Start and End are as recorded. A job that never ran has no Start, and is cancelled at its End.
	Start, End int64
	// Run is how many seconds it ran, or None.
	Run int64

	// Limit is in minutes. 0 leaves it to the partition.
	Limit int64
	// Nodes is the least that it takes, and with ExactNodes also the most. It may be 0.
	CPUs, Nodes int64
	ExactNodes  bool
	// Memory is in MiB, for the whole job.
	Memory int64
	// Resources are further ones for the whole job, such as "gres/gpu:a100=2,license/ansys=1". A job with generic ones has ExactNodes.
	Resources string
	// Exclusive is "", or node, user, mcs or topo.
	Exclusive                          string
	Name, Features, Reservation, WCKey string
}

// A Trace has its jobs in the order of submission.
type Trace struct {
	Jobs []Job
	// Began is the first submission, by the site's wall clock, which is taken for UTC.
	Began time.Time
	// HasStarts is true if it tells when each job that ran began.
	HasStarts bool
	// Notes say where a replay can only imitate.
	Notes []string
}

// Read reads a trace in any of its forms. Errors begin with name, and the line if there is one.
func Read(name string, from io.Reader) (*Trace, error) {
	buffered := bufio.NewReader(from)
	from = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if from, err = gzip.NewReader(buffered); err != nil {
			return nil, textfile.ReadError(name, err)
		}
	}
	in := &lines{scanner: bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(encoding.Nop.NewDecoder())))}
	in.scanner.Buffer(nil, longestLine)
	in.scanner.Split(anyLineEnd)
	c := &collector{texts: map[string]string{}, counts: map[note]int{}}
	err := c.read(in)
	switch scanErr := in.scanner.Err(); {
	case errors.Is(scanErr, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: the line is longer than %d MiB", name, in.read+1, longestLine>>20)
	case scanErr != nil:
		return nil, textfile.ReadError(name, scanErr)
	case err != nil:
		return nil, fmt.Errorf("%s:%d: %w", name, max(in.number, 1), err)
	}
	t, err := c.trace()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

// read tells the format by the first lines. A prompt or a title may stand above them.
func (c *collector) read(in *lines) error {
	first := 0
	for text, ok := in.next(); ok && (in.number < first+20 || first == 0); text, ok = in.next() {
		first = cmp.Or(first, in.number)
		if strings.Contains(text, "\x00") {
			return textfile.ErrZeroBytes
		}
		if isSWF(text) {
			return c.readSWF(text, in)
		}
		if header, err := readHeader(text); err != nil {
			return err
		} else if header != nil {
			return c.readSacct(header, in)
		}
	}
	if in.number = first; first == 0 {
		return errors.New("the file is empty")
	}
	return errors.New("no line names the columns. Save the output of `sacct -P` without -n or --noheader, " +
		"or add a first line with the names that were given to --format, such as JobID|User|Submit|Elapsed|ReqCPUS")
}

func anyLineEnd(data []byte, atEnd bool) (int, []byte, error) {
	line := data
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		line = data[:end]
	}
	if i := bytes.IndexByte(line, '\r'); i >= 0 && i < len(line)-1 {
		return i + 1, line[:i], nil
	}
	return bufio.ScanLines(data, atEnd)
}

// lines gives those that are not blank.
type lines struct {
	scanner *bufio.Scanner
	// number is of the line that an error is about.
	number, read int
}

func (l *lines) next() (string, bool) {
	for l.scanner.Scan() {
		if l.read++; strings.TrimSpace(l.scanner.Text()) != "" {
			l.number = l.read
			return l.scanner.Text(), true
		}
	}
	return "", false
}

// A note follows a count of jobs.
type note string

// A collector takes jobs whose times are seconds since 1970.
type collector struct {
	jobs   []Job
	texts  map[string]string
	counts map[note]int
	notes  []string
}

func (c *collector) add(j Job) error {
	if len(c.jobs) == mostJobs {
		return fmt.Errorf("a trace may have %d jobs: replay a shorter time", mostJobs)
	}
	c.jobs = append(c.jobs, c.detached(j))
	return nil
}

// detached keeps a job from holding on to its whole line.
func (c *collector) detached(j Job) Job {
	j.ID = strings.Clone(j.ID)
	for _, text := range []*string{&j.User, &j.Account, &j.Partition, &j.QOS, &j.Resources, &j.Exclusive, &j.Name, &j.Features, &j.Reservation, &j.WCKey} {
		kept, known := c.texts[*text]
		if !known {
			kept = strings.Clone(*text)
			c.texts[kept] = kept
		}
		*text = kept
	}
	return j
}

func (c *collector) trace() (*Trace, error) {
	if len(c.jobs) == 0 {
		return nil, errors.New("it has no jobs. sacct shows those of all users with -a, and those before today with -S")
	}
	slices.SortStableFunc(c.jobs, func(a, b Job) int { return cmp.Compare(a.Submit, b.Submit) })
	first, last := c.jobs[0].Submit, int64(0)
	t := &Trace{Jobs: c.jobs, Began: time.Unix(first, 0).UTC(), Notes: c.notes}
	for _, j := range c.jobs {
		if last = max(last, j.Submit, j.End); last-first > longestSpan {
			return nil, fmt.Errorf("the jobs %s and %s are more than 20 years apart: mend or remove the one whose time is wrong", c.jobs[0].ID, j.ID)
		}
	}
	started, ran := 0, 0
	for i := range c.jobs {
		j := &c.jobs[i]
		c.settle(j, last)
		for _, at := range []*int64{&j.Submit, &j.Eligible, &j.Start, &j.End} {
			if *at != None {
				*at -= first
			}
		}
		if j.Run != None {
			ran++
		}
		if j.Start != None {
			started++
		}
	}
	t.HasStarts = started > 0 && started == ran
	var counted []string
	for what, count := range c.counts {
		counted = append(counted, fmt.Sprintf("%s: %d", what, count))
	}
	slices.Sort(counted)
	t.Notes = append(t.Notes, counted...)
	return t, nil
}

// settle puts a job's times in order, which a change of daylight saving time may have upset. last is the end of the trace.
func (c *collector) settle(j *Job, last int64) {
	if j.Start != None {
		j.Start = max(j.Start, j.Submit)
		j.Eligible = min(max(j.Eligible, j.Submit), j.Start)
		if j.Run == None {
			j.Run = max(last-j.Start, 0)
		}
		j.End = j.Start + j.Run
	}
	if j.Run == None {
		c.counts["jobs that never ran in the trace, and are cancelled when they were, or at its end"]++
		if j.End == None {
			j.End = last
		}
		j.End = max(j.End, j.Submit)
	}
	if j.Run != None || j.Eligible != None {
		j.Eligible = max(j.Eligible, j.Submit)
	}
	if j.Run == None && j.Eligible > j.End {
		j.Eligible = None
	}
	if j.Eligible != j.Submit {
		c.counts["jobs that are held until the time at which the trace has them eligible"]++
	}
}
