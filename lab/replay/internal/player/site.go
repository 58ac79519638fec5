// Package player plays a trace on a lab's slurmctld, whose nodes are external ones: they need no slurmd, and nothing is launched.
// The program in driver/ does so from inside the lab.
package player

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/replay/internal/trace"
)

//go:embed driver
var driverSource embed.FS

// driverFolder is among the image's build files.
const driverFolder = "slurmlab-replay"

// A Site is a lab, made ready to play one trace.
type Site struct {
	trace *trace.Trace
	cfg   config.Config
	names aliases
	// declared is what any lab of the replay has in its accounts dump. No lab is given that for the trace's sake.
	declared records
	// closed are the nodes that the site has taken out of service.
	closed []string
	// Notes say where this lab differs from the site.
	Notes []string
}

// Prepare checks the labs, and starts nothing. An error comes with the place of its lab.
func Prepare(t *trace.Trace, given []lab.Config) (sites []*Site, place int, err error) {
	declared := records{}
	for place, each := range given {
		s := &Site{trace: t, declared: declared}
		if err := s.prepare(each); err != nil {
			return nil, place, err
		}
		maps.Copy(declared, recordsOfDump(s.cfg.Accounts))
		sites = append(sites, s)
	}
	return sites, 0, nil
}

func (s *Site) prepare(given lab.Config) error {
	cfg, err := convert[config.Config](given)
	if err == nil {
		cfg, err = cfg.Whole()
	}
	if err == nil {
		s.cfg, err = cfg.Resolve()
	}
	switch {
	case err != nil:
		return err
	case s.cfg.Image != "":
		return errors.New("a replay adds its driver to the lab's image, which it cannot do to a prebuilt one: set slurm or debs in place of image")
	case s.cfg.Debs == "" && slices.Contains([]string{"22.05", "24.11"}, s.cfg.Slurm):
		return tooOld(s.cfg.Slurm)
	case s.cfg.Debs != "" && !image.HasHeaders(s.cfg.Debs):
		return fmt.Errorf("a replay compiles its driver against Slurm's headers: add the package that has them to %s", s.cfg.Debs)
	}
	s.addDriver()
	s.makeExternal()
	s.addAnswerer()
	s.keepToScheduling()
	s.addUsers()
	if _, err := s.reservationsFrom(s.trace.Began); err != nil {
		return err
	}
	_, err = s.cfg.Resolve()
	return err
}

func tooOld(version string) error {
	return fmt.Errorf("a replay needs the external nodes of Slurm 25.05 or later, and this lab has Slurm %s: set slurm to 26.05", version)
}

func convert[To any](from any) (to To, err error) {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, &to)
	}
	return to, err
}

func (s *Site) addDriver() {
	for _, name := range []string{"gcc", "libc6-dev", image.Headers} {
		if !slices.Contains(s.cfg.Packages, name) {
			s.cfg.Packages = append(s.cfg.Packages, name)
		}
	}
	files := map[string]config.File{}
	entries, _ := driverSource.ReadDir("driver") // It is embedded.
	for _, entry := range entries {
		content, _ := fs.ReadFile(driverSource, "driver/"+entry.Name())
		files[driverFolder+"/"+entry.Name()] = config.File{Content: content, Executable: entry.Name() == "build"}
	}
	maps.Copy(files, s.cfg.BuildFiles)
	s.cfg.BuildFiles, s.cfg.Build = files, append(s.cfg.Build, driverFolder+"/build")
}

// makeExternal leaves of each node what the controller knows of it.
func (s *Site) makeExternal() {
	s.cfg.Compact, s.cfg.Clock, s.cfg.StockTimers = true, true, true
	s.cfg.BackupController, s.cfg.REST, s.cfg.SSH, s.cfg.Containers = false, false, false, false
	for i, g := range s.cfg.Nodes {
		if state := strings.ToUpper(slurm.ConfOf(g.Conf).Get("State")); !slices.Contains([]string{"", "UNKNOWN", "IDLE", "CLOUD", "EXTERNAL"}, state) {
			s.closed = append(s.closed, g.HostNames()...)
		}
		s.cfg.Nodes[i] = config.NodeGroup{
			Name: g.Name, Names: g.Names, Max: g.Max, CPUs: g.CPUs, Memory: g.Memory, GPUs: g.GPUs, Shards: g.Shards,
			Type: g.Type, Features: g.Features, Partition: g.Partition, Gres: g.Gres, Conf: with(g.Conf, "State", "EXTERNAL"),
		}
	}
}

// answerer names the group and the partition of the only node that may have a slurmd. It takes no jobs.
const answerer = "slurmlab-answerer"

// addAnswerer is for a site that suspends jobs. Slurm tells their nodes so, even external ones, and gives up a node that does not answer.
func (s *Site) addAnswerer() {
	if strings.Contains(strings.ToUpper(slurm.ConfOf(s.cfg.Conf.Slurm).Get("PreemptMode")), "GANG") {
		s.cfg.Nodes = append(s.cfg.Nodes, config.NodeGroup{Name: answerer, Count: 1, CPUs: 1, Partition: answerer})
		s.cfg.Partitions = append(s.cfg.Partitions, config.PartitionConfig{Name: answerer, Conf: config.Settings{"Default": {"NO"}, "Hidden": {"YES"}, "State": {"INACTIVE"}}})
		s.cfg.Conf.Slurm = with(with(with(s.cfg.Conf.Slurm, "TreeWidth"), "HealthCheckProgram"), "SlurmdTimeout", "0")
	}
}

// with returns settings in which a key has these values, however it was spelled or extended. With none it has the lab's.
func with(given config.Settings, key string, values ...string) config.Settings {
	settings := config.Settings{}
	for written, value := range given {
		if !strings.EqualFold(strings.TrimSuffix(written, "+"), key) {
			settings[written] = value
		}
	}
	if strings.Join(values, "") != "" {
		settings[key] = values
	}
	return settings
}

// keepToScheduling takes out what acts on a job that really runs, or only records. Whatever decides when a job starts stays.
func (s *Site) keepToScheduling() {
	own, settings := slurm.ConfOf(s.cfg.Conf.Slurm), s.cfg.Conf.Slurm
	// An ordinary lab has short periods where the site sets none. Here those are Slurm's own.
	if settings = with(settings, "SchedulerParameters", own.Get("SchedulerParameters")); own.Get("SchedulerParameters") == "" {
		settings["SchedulerParameters"] = nil
	}
	// Every pass takes longer with room for more nodes.
	if settings = with(settings, "MaxNodeCount"); strings.HasSuffix(cmp.Or(own.Get("SelectType"), "cons_tres"), "cons_tres") {
		settings["MaxNodeCount"] = nil
	}
	for key := range strings.FieldsSeq("PrologSlurmctld EpilogSlurmctld LaunchParameters JobCompType DebugFlags SlurmSchedLogFile SlurmSchedLogLevel MaxJobId") {
		settings = with(settings, key)
	}
	// The driver reads this log, and submits an array's tasks one by one.
	settings = with(with(settings, "SlurmctldDebug", "info"), "SlurmctldLogFile", "/var/log/slurm/slurmctld.log")
	// This folder is in memory. slurmctld writes ten files at a stop, and none is read again.
	settings = with(settings, "StateSaveLocation", "/run/slurmctld/state")
	options := slices.DeleteFunc(strings.Split(own.Get("SlurmctldParameters"), ","), func(option string) bool { return strings.EqualFold(option, "rl_enable") })
	settings = with(settings, "SlurmctldParameters", strings.Join(options, ","))
	settings = with(settings, "MinJobAge", cmp.Or(strings.TrimLeft(own.Get("MinJobAge"), "0"), "300"))
	if !s.cfg.NoAccounting {
		// slurmctld counts usage itself, so the database needs no record of a job.
		const enforce = "AccountingStorageEnforce"
		key := enforce + "+" // The lab adds what the site's limits need, unless the site has chosen.
		if slices.ContainsFunc(slices.Collect(maps.Keys(settings)), func(written string) bool { return strings.EqualFold(written, enforce) }) {
			key = enforce
		}
		settings = with(settings, enforce)
		settings[key] = []string{strings.TrimPrefix(own.Get(enforce)+",nojobs", ",")}
	}
	s.cfg.Conf.Slurm, s.cfg.Conf.Slurmdbd = settings, with(s.cfg.Conf.Slurmdbd, "CommitDelay")
}
