package trace

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A header is the first line of sacct's output.
type header struct {
	line, delimiter string
	// names are as the file has them. With -p the last is empty.
	names   []string
	columns []column
	place   map[string]int
}

// A column has a shape, by which the cells of a line are told apart when some hold the delimiter.
type column struct {
	key string
	// free columns hold text that a user wrote, or a list.
	free  bool
	shape *regexp.Regexp
}

var (
	wholeNumber = regexp.MustCompile(`^(\d+(\.\d+)?[KM]?)?$`)
	moment      = regexp.MustCompile(`^(|Unknown|None|N/A|.*\d:\d\d.*|\d{9,})$`)
	length      = regexp.MustCompile(`^([\d:.-]*|UNLIMITED|Partition_Limit|INVALID)$`)
	resources   = regexp.MustCompile(`^([\w/:.+-]+=[\w.:-]+(,|$))*$`)
	word        = regexp.MustCompile(`^[^\s|]*$`)
	anyLine     = regexp.MustCompile(`^.*$`)
)

var shapes = keyed(map[string]*regexp.Regexp{
	"ncpus alloccpus nnodes allocnodes": regexp.MustCompile(`^\d+(\.\d+)?[KM]?$`),
	"reqcpus reqnodes uid gid priority elapsedraw cputimeraw consumedenergy dbindex associd wckeyid": wholeNumber,
	"submit eligible start end": moment,
	"elapsed timelimit timelimitraw cputime suspended planned reserved totalcpu": length,
	"reqtres alloctres":             resources,
	"account qos group":             anyLine,
	"user cluster partition reqmem": word,
	"jobid jobidraw":                regexp.MustCompile(`^\d[^\s|]*$`),
	"exitcode derivedexitcode":      regexp.MustCompile(`^(\d+:\d+)?$`),
	"state":                         regexp.MustCompile(`^[A-Z_]*\+?( by -?\d+)?$`),
})

var (
	usersText = strings.Fields("jobname comment admincomment systemcomment constraints container extra submitline workdir stdin stdout stderr wckey")
	lists     = strings.Fields("jobid partition nodelist flags licenses qosreq reqreservation reqtres alloctres reqgres allocgres")
	// otherNames are those that --format takes, or that an older sacct prints.
	otherNames = map[string]string{"name": "jobname", "job_id": "jobid", "job_id_raw": "jobidraw", "submit_time": "submit", "start_time": "start", "end_time": "end"}
)

func keyed(byWords map[string]*regexp.Regexp) map[string]*regexp.Regexp {
	all := map[string]*regexp.Regexp{}
	for words, shape := range byWords {
		for key := range strings.FieldsSeq(words) {
			all[key] = shape
		}
	}
	return all
}

var firstName = regexp.MustCompile(`^"?[A-Za-z_]+(?:%-?\d+)?"?([^A-Za-z"]+)"?[A-Za-z]`)

// readHeader returns nil for a line that is no header.
func readHeader(line string) (*header, error) {
	line = strings.TrimLeft(line, " #")
	match := firstName.FindStringSubmatch(line)
	if match == nil {
		return nil, nil
	}
	h := &header{line: line, delimiter: strings.Trim(match[1], " "), place: map[string]int{}}
	if h.names = strings.Fields(line); h.delimiter != "" {
		h.names = strings.Split(line, h.delimiter)
	}
	known := 0
	for i, name := range h.names {
		h.names[i], _, _ = strings.Cut(strings.Trim(name, `" `), "%")
		key := strings.ToLower(h.names[i])
		if other := otherNames[key]; other != "" {
			key = other
		}
		isList := slices.Contains(lists, key) || strings.HasPrefix(key, "tresusage")
		c := column{key, slices.Contains(usersText, key) || isList && h.delimiter == ",", shapes[key]}
		if c.shape != nil || c.free {
			known++
		}
		if c.shape == nil && !c.free {
			c.shape = anyLine
		}
		h.columns, h.place[key] = append(h.columns, c), i
	}
	switch {
	case known < 2 || known < len(h.names)/8 || h.delimiter == "" && known*2 <= len(h.names):
		return nil, nil
	case h.delimiter == "":
		return nil, errors.New("this is sacct's table for people, which cuts values short: run sacct again with -P")
	}
	return h, h.checkNeeded()
}

func (h *header) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { _, found := h.place[key]; return found })
}

func (h *header) checkNeeded() error {
	var missing []string
	need := func(name string, found bool) {
		if !found {
			missing = append(missing, name)
		}
	}
	need("JobID", h.has("jobid", "jobidraw"))
	need("User", h.has("user", "uid"))
	need("Submit", h.has("submit"))
	need("Elapsed (or Start and End)", h.has("elapsed", "elapsedraw") || h.has("start") && h.has("end"))
	need("ReqCPUS (or ReqTRES, NCPUS, AllocCPUS or AllocTRES)", h.has("reqcpus", "reqtres", "ncpus", "alloccpus", "alloctres"))
	if len(missing) > 0 {
		return fmt.Errorf("there is no column %s: add that to sacct's --format", strings.Join(missing, ", and no column "))
	}
	return nil
}
