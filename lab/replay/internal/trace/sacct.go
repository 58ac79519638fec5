package trace

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// decisive are the columns that a line must give beyond doubt.
var decisive = strings.Fields(`jobid jobidraw user uid account partition qos cluster state submit eligible start end elapsed elapsedraw timelimit timelimitraw
	reqcpus ncpus alloccpus reqnodes nnodes allocnodes reqtres alloctres reqmem reqgres constraints reservation exclusive licenses`)

// A row reads the cells of one line, and keeps its first error.
type row struct {
	*header
	cells []string
	err   error
}

// text is the first of these cells that is not empty, and its column.
func (r *row) text(keys ...string) (text, name string) {
	for _, key := range keys {
		if i, found := r.place[key]; found && strings.TrimSpace(r.cells[i]) != "" {
			return strings.TrimSpace(r.cells[i]), r.names[i]
		}
	}
	return "", ""
}

func (r *row) get(keys ...string) string {
	text, _ := r.text(keys...)
	return text
}

func (r *row) read(parse func(string) (int64, error), keys ...string) int64 {
	text, name := r.text(keys...)
	value, err := parse(text)
	r.fail(name, text, err)
	return value
}

func (r *row) fail(name, text string, err error) {
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%.80q in the column %s %w", text, name, err)
	}
}

// A latest row is the last one that had some job ID.
type latest struct {
	place     int
	submit    int64
	continues bool
}

func (c *collector) readSacct(h *header, in *lines) error {
	if !h.has("timelimit", "timelimitraw") {
		c.notes = append(c.notes, "the trace has no column Timelimit, so each job has its partition's default, and backfill plans with that")
	}
	seen, cluster := map[string]latest{}, ""
	for line, ok := in.next(); ok; line, ok = in.next() {
		if line == h.line || strings.Trim(line, h.delimiter+" ") == "" || strings.HasPrefix(line, "sacct: ") {
			continue
		}
		cells, err := h.cells(line, in)
		if err != nil {
			return err
		}
		r := &row{header: h, cells: cells}
		id := r.get("jobid", "jobidraw")
		match := jobID.FindStringSubmatch(id)
		if match == nil {
			return fmt.Errorf("%.80q is not a job's ID", id)
		} else if match[3] != "" {
			continue // a step
		}
		if name := r.get("cluster"); name != "" && cmp.Or(cluster, name) != name {
			return fmt.Errorf("the trace has jobs of the clusters %.60q and %.60q: choose one with sacct's -M", cluster, name)
		} else if name != "" {
			cluster = name
		}
		j := c.jobOf(r, id)
		if r.err != nil {
			return r.err
		}
		state := r.get("state")
		continues := slices.ContainsFunc([]string{"REQUEUE", "PREEMPTED", "NODE_FAIL", "RESIZING", "PENDING", "RUNNING"}, func(s string) bool { return strings.HasPrefix(state, s) })
		for _, j := range c.tasksOf(j, match[1], match[2], r) {
			if err := cmp.Or(r.err, c.addOrMerge(j, seen, continues || state == "")); err != nil {
				return err
			}
		}
	}
	return nil
}

// jobID matches 7, 7_3, 7_[4-9%2] and 7+1, each with or without a step. sacct cuts a long list of tasks short.
var jobID = regexp.MustCompile(`^(\d+)(?:_\d+|\+\d+|_\[([^\]]*)\]?)?(\.[^|]+)?$`)

// addOrMerge makes one job of the rows that --duplicates shows for a requeued one, or that two dumps share.
func (c *collector) addOrMerge(j Job, seen map[string]latest, continues bool) error {
	before, again := seen[j.ID]
	if !again || !before.continues && before.submit != j.Submit && c.jobs[before.place].Submit != j.Submit {
		if err := c.add(j); err != nil {
			return err
		}
		seen[c.jobs[len(c.jobs)-1].ID] = latest{len(c.jobs) - 1, j.Submit, continues}
		return nil
	}
	c.counts["further lines of a job, which is replayed once, from its first submission and with its last run"]++
	earlier := c.jobs[before.place]
	seen[earlier.ID] = latest{before.place, j.Submit, continues}
	if earlier.Submit > j.Submit {
		j, earlier = earlier, j
	}
	if earlier.Submit < j.Submit {
		j.Submit, j.Eligible = earlier.Submit, earlier.Eligible
	}
	c.jobs[before.place] = c.detached(j)
	return nil
}

// tasksOf gives a job for each task that a line such as 7_[4-9%2] stands for. None of them has run.
func (c *collector) tasksOf(j Job, array, list string, r *row) []Job {
	if strings.Contains(j.ID, "+") {
		c.counts["parts of heterogeneous jobs, which start one by one"]++
	}
	if !strings.Contains(j.ID, "[") {
		return []Job{j}
	}
	if whole, _, isCut := strings.Cut(list, "..."); isCut || !strings.HasSuffix(j.ID, "]") {
		list = whole[:max(strings.LastIndex(whole, ","), 0)]
		c.counts["arrays whose list of waiting tasks sacct cut short, as it does unless SLURM_BITSTR_LEN=0, and which lack the rest"]++
	}
	tasks, err := slurm.ExpandTasks(list)
	if err != nil || len(tasks) > mostJobs {
		r.err = fmt.Errorf("%.80q is not a list of up to %d array tasks, such as 7_[1,4-6]", j.ID, mostJobs)
		return []Job{j}
	}
	_, throttle, _ := strings.Cut(list, "%")
	atOnce, _ := strconv.Atoi(throttle)
	jobs := make([]Job, len(tasks))
	for i, task := range tasks {
		jobs[i] = j
		jobs[i].ID = array + "_" + strconv.Itoa(task)
		if atOnce > 0 && i >= atOnce {
			jobs[i].Eligible = None
		}
	}
	return jobs
}

func (c *collector) jobOf(r *row, id string) Job {
	j := Job{
		ID: id, User: r.get("user"), Account: r.get("account"), Partition: r.get("partition"), QOS: r.get("qos"),
		Name: r.get("jobname"), Features: r.get("constraints"), Reservation: r.get("reservation"), WCKey: strings.TrimPrefix(r.get("wckey"), "*"),
	}
	if uid := r.get("uid"); j.User == "" && uid != "" {
		j.User = "uid" + uid
	}
	if j.User == "" {
		r.err = fmt.Errorf("the job %s has no User", id)
	}
	c.readTimes(r, &j)
	c.readSize(r, &j)
	return j
}

func (c *collector) readTimes(r *row, j *Job) {
	j.Submit, j.Start, j.End = r.read(parseTime, "submit"), r.read(parseTime, "start"), r.read(parseTime, "end")
	if j.Submit == None {
		r.err = cmp.Or(r.err, fmt.Errorf("the job %s has no time in the column Submit", j.ID))
	}
	if j.Eligible = j.Submit; r.get("eligible") != "" {
		j.Eligible = r.read(parseTime, "eligible")
	}
	switch j.Run = r.read(parseLength, "elapsed"); {
	case r.get("elapsedraw") != "":
		j.Run = r.read(parseWhole, "elapsedraw")
	case j.Run == None && j.Start != None && j.End != None:
		j.Run = max(j.End-j.Start, 0)
	case j.Run == None && !r.has("start"):
		r.err = cmp.Or(r.err, fmt.Errorf("the job %s has nothing in the column Elapsed", j.ID))
	}
	// An older Slurm gives a job that was cancelled while it waited a Start, and a newer one gives a waiting job the Start that it expects.
	state, _, _ := strings.Cut(strings.TrimSuffix(r.get("state"), "+"), " ")
	if j.Run <= 0 && (r.has("start") && j.Start == None || strings.Contains(j.ID, "[") || slices.Contains([]string{"PENDING", "CANCELLED", "DEADLINE", "REVOKED"}, state)) {
		if j.Start, j.Run = None, None; state == "CANCELLED" && j.End == None {
			j.End, j.Eligible = j.Submit, None
		}
	} else if state == "RUNNING" || state == "SUSPENDED" || r.has("end") && j.End == None {
		c.counts["jobs that had not ended when the trace was saved, and run for as long as they had until then"]++
	}

	switch limit := r.get("timelimit", "timelimitraw"); {
	case limit == "UNLIMITED":
		j.Limit = unlimited
	case limit == "Partition_Limit":
	case r.get("timelimit") != "":
		j.Limit = (r.read(parseLength, "timelimit") + 59) / 60
	default:
		j.Limit = r.read(parseWhole, "timelimitraw")
	}
}

func count(text string) (int64, error) {
	number, err := parseAmount(text, '1')
	if number >= 1<<31 {
		return 0, errors.New("is too large")
	}
	return number, err
}

// amounts reads a list such as cpu=4,mem=8G,gres/gpu=1.
func (r *row) amounts(key string) map[string]int64 {
	text, name := r.text(key)
	all := map[string]int64{}
	for item := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' }) {
		resource, amount, isPair := strings.Cut(item, "=")
		plain := byte('1')
		if resource == "mem" {
			plain = 'M'
		}
		var err error
		if all[resource], err = parseAmount(amount, plain); err != nil || !isPair {
			r.fail(name, text, errors.New("is not a list such as cpu=4,mem=8G"))
		}
	}
	return all
}

func (c *collector) readSize(r *row, j *Job) {
	asked, held := r.amounts("reqtres"), r.amounts("alloctres")
	heldCPUs := cmp.Or(held["cpu"], r.read(count, "alloccpus", "ncpus"))
	heldNodes := cmp.Or(held["node"], r.read(count, "allocnodes", "nnodes"))
	j.CPUs = cmp.Or(asked["cpu"], r.read(count, "reqcpus"), heldCPUs, 1)
	j.Nodes = cmp.Or(asked["node"], r.read(count, "reqnodes"), heldNodes)
	// Slurm records a least number of nodes even for a job that names none.
	j.ExactNodes = j.Nodes > 0 && j.Nodes == heldNodes && j.Run != None
	j.Memory = cmp.Or(asked["mem"], r.memory(j), held["mem"])

	switch exclusive := strings.ToLower(r.get("exclusive")); {
	case slices.Contains([]string{"node", "user", "mcs", "topo"}, exclusive):
		j.Exclusive = exclusive
	case exclusive == "" && heldCPUs > j.CPUs && j.Run != None:
		c.counts["jobs that held more CPUs than they asked for, as with --exclusive, and ask for as many as they held"]++
		j.CPUs, j.Nodes, j.ExactNodes = heldCPUs, cmp.Or(heldNodes, j.Nodes), heldNodes > 0
	}
	j.CPUs = max(j.CPUs, j.Nodes)

	if len(asked) == 0 {
		asked = held
	}
	r.addPerNode(asked, "reqgres", "gres/", max(j.Nodes, 1))
	r.addPerNode(asked, "licenses", "license/", 1)
	// An older Slurm lists a job's GPUs only among what it held.
	if j.Exclusive == "" && !hasKind(asked, "gres/") {
		for name, amount := range held {
			if strings.HasPrefix(name, "gres/") {
				asked[name] = amount
			}
		}
	}
	if j.Resources = further(asked); strings.Contains(j.Resources, "gres/") {
		j.Nodes, j.ExactNodes = max(j.Nodes, heldNodes, 1), true
		j.CPUs = max(j.CPUs, j.Nodes)
	}
}

// memory reads ReqMem, which before Slurm 21.08 was for each CPU or node, as in 4Gc.
func (r *row) memory(j *Job) int64 {
	return r.read(func(text string) (int64, error) {
		times := int64(1)
		if strings.HasSuffix(text, "c") {
			times = j.CPUs
		} else if strings.HasSuffix(text, "n") {
			times = max(j.Nodes, 1)
		}
		each, err := parseAmount(strings.TrimRight(text, "cn?"), 'M')
		return each * times, err
	}, "reqmem")
}

func hasKind(amounts map[string]int64, kind string) bool {
	for name := range amounts {
		if strings.HasPrefix(name, kind) {
			return true
		}
	}
	return false
}

// addPerNode adds a list such as gpu:a100:2,bb, unless the resources of that kind are known.
func (r *row) addPerNode(to map[string]int64, key, kind string, nodes int64) {
	if hasKind(to, kind) {
		return
	}
	for item := range strings.FieldsFuncSeq(r.get(key), func(c rune) bool { return c == ',' }) {
		name, amount := strings.TrimPrefix(strings.TrimPrefix(item, "PER_NODE:"), "gres:"), int64(1)
		if i := strings.LastIndex(name, ":"); i >= 0 {
			if number, err := count(name[i+1:]); err == nil {
				name, amount = name[:i], number
			}
		}
		to[kind+name] = amount * nodes
	}
}

// further lists generic resources and licenses. Slurm counts a typed GPU under gres/gpu too.
func further(all map[string]int64) string {
	for name, amount := range all {
		if kind, _, isTyped := strings.Cut(name, ":"); isTyped && all[kind] > 0 {
			all[kind] -= amount
		}
	}
	var items []string
	for name, amount := range all {
		isUsage := name == "gres/gpumem" || name == "gres/gpuutil"
		if amount > 0 && !isUsage && (strings.HasPrefix(name, "gres/") || strings.HasPrefix(name, "license/")) {
			items = append(items, name+"="+strconv.FormatInt(amount, 10))
		}
	}
	slices.Sort(items)
	return strings.Join(items, ",")
}
