package probe

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	// waker names the group, partition, account and QOS of the job whose end runs the scheduler.
	waker     = "slurmlab-wake"
	wakerNode = waker + "1"
	// With this option Slurm allocates nodes that are powered down, and puts off for 18 hours the call that would power them up.
	neverPowerUp = "power_save_min_interval=65000"
	// firstJobID keeps a request with --dependency=afterok:1 from naming an earlier one.
	firstJobID = "61700001"
	// passLog tells the driver when the scheduler has run.
	passLog = config.SharedFolder + "/.slurmlab-passes.log"
)

// A Plan is a lab's Config, changed so that its jobs are scheduled at once and never run.
type Plan struct {
	cfg lab.Config
	// given is the Config with no such change.
	given config.Config
	// part says why the lab is not the whole of an imported site, if it is not.
	part error
}

// NewPlan checks cfg, and leaves it as it is.
func NewPlan(given lab.Config) (Plan, error) {
	twin, err := convert[config.Config](given)
	if err != nil {
		return Plan{}, err
	}
	whole, part := twin.Whole()
	if part != nil {
		whole = twin
	}
	cfg, err := whole.Resolve()
	if err != nil {
		return Plan{}, err
	}
	unchanged, err := convert[config.Config](cfg)
	if err != nil {
		return Plan{}, err
	}
	for i := range cfg.Nodes {
		// The nodes that an import leaves out are always up at the site.
		if part == nil && i < len(twin.Nodes) && twin.Nodes[i].Omitted != "" && twin.Nodes[i].Max <= twin.Nodes[i].Count {
			unchanged.Nodes[i].Count = unchanged.Nodes[i].Max
			cfg.Nodes[i].Count = cfg.Nodes[i].Max
		}
		keepPoweredDown(&cfg.Nodes[i])
	}
	// No job runs, so none starts a container, which not every engine allows.
	cfg.Conf.Slurm, cfg.Clock, cfg.Containers = prompt(cfg.Conf.Slurm), false, false
	addWaker(&cfg)
	changed, err := convert[lab.Config](cfg)
	changed.Progress = given.Progress
	return Plan{changed, unchanged, part}, err
}

func convert[To any](from any) (to To, err error) {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, &to)
	}
	return to, err
}

// HasUser reports whether a request can be made as that user.
func (p Plan) HasUser(name string) bool { return name == "root" || slices.Contains(p.cfg.Users, name) }

// mayAddOptions reports whether sbatch may have options that Debian's lacks, from a SPANK plugin or another build.
func (p Plan) mayAddOptions() bool {
	isPlugstack := func(name string) bool { return strings.Contains(strings.ToLower(name), "plugstack") }
	return p.cfg.Image != "" || p.cfg.Debs != "" || len(p.cfg.Packages)+len(p.cfg.Build) > 0 ||
		slices.ContainsFunc(slices.Concat(slices.Collect(maps.Keys(p.cfg.Files)), slices.Collect(maps.Keys(p.cfg.Conf.Slurm))), isPlugstack)
}

// keepPoweredDown makes every node one that starts on demand. A job that gets such a node stays CONFIGURING, and ends at once when cancelled.
func keepPoweredDown(group *config.NodeGroup) {
	if group.Count > 0 && !slices.Contains(group.Features, "static") {
		group.Features = append(group.Features, "static")
	}
	group.Count, group.PerContainer, group.Idle = 0, 0, time.Hour
}

var dropped = strings.Fields("Prolog EpilogSlurmctld PrologFlags LaunchParameters JobContainerType NamespaceType CompleteWait HealthCheckProgram MailProg MaxJobId")

// replaced reports whether the plan changes that key or its default, so that a controller's value says nothing of the user's.
func replaced(key string) bool {
	return strings.HasPrefix(key, "Suspend") || strings.HasPrefix(key, "Resume") ||
		slices.ContainsFunc(replacedKeys, func(each string) bool { return strings.EqualFold(each, key) })
}

var replacedKeys = slices.AppendSeq(slices.Clone(dropped), maps.Keys(prompt(nil)))

// prompt takes from slurm.conf what only delays a decision, or acts on a job that runs, or remembers an earlier job.
func prompt(users config.Settings) config.Settings {
	settings := config.Settings{}
	maps.Copy(settings, users)
	drop := func(key string) {
		maps.DeleteFunc(settings, func(written string, _ []string) bool { return strings.EqualFold(strings.TrimSuffix(written, "+"), key) })
	}
	set := func(key string, values ...string) {
		drop(key)
		settings[key] = values
	}
	var conf slurm.Conf
	conf.Overlay(users)
	edit := func(key, unwanted string, wanted ...string) {
		options := slices.DeleteFunc(strings.Split(conf.Get(key), ","), func(option string) bool {
			name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(option)), "=")
			return name == "" || slices.Contains(strings.Fields(unwanted), name)
		})
		set(key, append(wanted, options...)...)
	}
	// Slurm reads the first of two options with one name.
	edit("SchedulerParameters", "defer defer_batch sched_min_interval sched_max_job_start max_rpc_cnt max_rpc_count jobs_per_user_per_hour partition_job_depth"+
		" batch_sched_delay sched_interval bf_interval default_queue_depth", "batch_sched_delay=0", "sched_interval=1", "bf_interval=1", "default_queue_depth=100000")
	edit("SlurmctldParameters", "power_save_min_interval rl_enable enable_rpc_queue enable_stepmgr", neverPowerUp)
	for _, key := range dropped {
		drop(key)
	}
	set("ResumeProgram") // neverPowerUp does not put off Slurm's first look at the nodes, a second after its start.
	set("PrologSlurmctld")
	set("Epilog", "/bin/true") // Only the end of an epilog runs the scheduler without delay.
	set("FirstJobId", firstJobID)
	set("MinJobAge", "10")             // Ended jobs count towards MaxJobCount.
	set("PriorityCalcPeriod", "10000") // Or a job's priority would depend on when it is asked for.
	set("SlurmSchedLogFile", passLog)
	set("SlurmSchedLogLevel", "1")
	return settings
}

// freshLua lets the waker pass, and gives the site's script no memory: it is loaded anew for each request,
// without the globals and modules of the last one, and sees none of the ended jobs that Slurm still lists.
const freshLua = `local site = "/etc/slurm/job_submit.site.lua"
local stock = {[_G] = {slurm_job_submit = true, slurm_job_modify = true}, [package.loaded] = {}}
for scope, names in pairs(stock) do
  for name in pairs(scope) do names[name] = true end
end
local function submit(job, partitions, uid)
  if uid == 0 and job.partition == "` + waker + `" then return slurm.SUCCESS end
  for scope, names in pairs(stock) do
    for name in pairs(scope) do
      if not names[name] then scope[name] = nil end
    end
  end
  slurm.jobs = {}
  dofile(site)
  local own = slurm_job_submit
  slurm_job_submit = submit
  return own(job, partitions, uid)
end
local loaded = dofile(site)
if slurm_job_submit then slurm_job_submit = submit end
return loaded
`

var hasSwitches = regexp.MustCompile(`(?im)^\s*SwitchName=`)

// addWaker adds the lab's only running node, in a partition that no user sees and in no reservation.
func addWaker(cfg *config.Config) {
	var hosts []string
	for _, group := range cfg.Nodes {
		hosts = append(hosts, group.HostNames()...)
	}
	for _, r := range cfg.Reservations {
		if strings.EqualFold(r["Nodes"], "ALL") && r.Get("PartitionName") == "" {
			r["Nodes"] = slurm.CompressHostList(hosts)
		}
	}
	cfg.Nodes = append(cfg.Nodes, config.NodeGroup{Name: waker, Count: 1, Partition: waker})
	cfg.Partitions = append(cfg.Partitions, config.PartitionConfig{Name: waker, Conf: config.Settings{"Default": {"NO"}, "Hidden": {"YES"}, "RootOnly": {"YES"}}})
	for _, folder := range []string{"", "/etc/slurm/"} {
		if site, found := cfg.Files[folder+"job_submit.lua"]; found {
			cfg.Files["job_submit.site.lua"], cfg.Files[folder+"job_submit.lua"] = site, config.File{Content: []byte(freshLua)}
		}
		if tree := cfg.Files[folder+"topology.conf"]; hasSwitches.Match(tree.Content) {
			tree.Content = append(tree.Content, "\nSwitchName="+waker+" Nodes="+wakerNode+"\n"...)
			cfg.Files[folder+"topology.conf"] = tree
		}
	}
}
