package changes

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

// A place is one setting, in lower case, of one thing. With no field it is the thing itself.
type place struct {
	kind        Kind
	name, field string
}

type setting struct{ spelling, value string }

// settings have one form for what can be written in several: in any order, in groups or by node, and in included files.
type settings map[place]setting

// add keeps all values of a setting that is given twice.
func (s settings) add(kind Kind, name, field, value string) {
	at := place{kind, name, strings.ToLower(field)}
	if earlier, twice := s[at]; twice && field != "" {
		value = earlier.value + "; " + value
	}
	s[at] = setting{field, value}
}

// settingsOf also returns cfg less what it has taken, and less what changes only how a lab is laid out in containers.
func settingsOf(cfg config.Config) (settings, config.Config) {
	s := settings{}
	for _, user := range cfg.Users {
		s.add(Login, user, "", exists)
	}
	r := reader{settings: s, files: map[string]config.File{}, included: map[string]bool{}, defaults: map[Kind][]slurm.Field{}}
	for name, file := range cfg.Files {
		r.files[inEtc(name)] = file
	}
	for line := range strings.Lines(string(r.files[etc+config.LeftOutFile].Content)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		s.add(LeftOut, "", name, value)
	}
	delete(r.files, etc+config.LeftOutFile)
	// This is the order of slurm.conf, in which a line named DEFAULT holds for those after it.
	isInclude := func(key string) bool { return strings.EqualFold(key, "Include") }
	r.readLines(cfg.Conf.Slurm, isInclude)
	plain := maps.Clone(cfg.Conf.Slurm)
	maps.DeleteFunc(plain, func(key string, _ []string) bool { return slurm.StartsLine(strings.TrimSuffix(key, "+")) })
	s.addKeys(SlurmConf, "", plain)
	// The lab sets this one by the limits that it has, so the controllers must be asked even if neither file names it.
	if at := (place{SlurmConf, "", "accountingstorageenforce"}); s[at].value == "" {
		s[at] = setting{spelling: "AccountingStorageEnforce"}
	}
	hosts := map[string][]string{}
	for _, group := range cfg.Nodes {
		hosts[group.Name] = group.HostNames()
		r.addGroup(group)
	}
	for i, p := range cfg.Partitions {
		var line slurm.Conf
		var members []string
		for _, group := range p.Groups {
			members = append(members, hosts[group]...)
		}
		line.Set("Nodes", slurm.CompressHostList(fold.Names(members, func(name string) string { return name })))
		if i == 0 {
			line.Set("Default", "YES")
		}
		line.Overlay(p.Conf)
		r.addThing(Partition, p.Name, pairsOf(line.Line()))
	}

	r.readLines(cfg.Conf.Slurm, func(key string) bool { return !isInclude(key) })
	for name, file := range r.files {
		if !r.included[name] {
			kind := map[bool]string{true: "program", false: "file"}[file.Executable]
			s.add(File, strings.TrimPrefix(name, etc), "", fmt.Sprintf("%s %.6x", kind, sha256.Sum256([]byte(tidyFile(name, string(file.Content))))))
		}
	}
	for name, conf := range map[string]*config.Settings{"cgroup": &cfg.Conf.Cgroup, "gres": &cfg.Conf.Gres, "acct_gather": &cfg.Conf.AcctGather, "slurmdbd": &cfg.Conf.Slurmdbd} {
		s.addKeys(Other, name, *conf)
		*conf = nil
	}
	for _, reservation := range cfg.Reservations {
		s.add(Reservation, reservation.Name(), "", exists)
		for key, value := range reservation {
			s.add(Reservation, reservation.Name(), key, tidyValue(key, value))
		}
	}
	cfg.Reservations = nil
	cfg.Users, cfg.Nodes, cfg.Partitions, cfg.Conf.Slurm, cfg.Files, cfg.Accounts, cfg.Compact = nil, nil, nil, nil, nil, "", false
	return s, cfg
}

func (r reader) addThing(kind Kind, name string, pairs []slurm.Field) {
	r.add(kind, name, "", exists)
	for _, pair := range slices.Concat(r.defaults[kind], pairs) {
		r.add(kind, name, pair.Key, tidyValue(pair.Key, pair.Value))
	}
}

func (s settings) addKeys(kind Kind, name string, conf config.Settings) {
	for _, written := range slices.Sorted(maps.Keys(conf)) {
		key, extends := strings.CutSuffix(written, "+")
		switch value := tidyValue(key, conf[written]...); {
		case len(conf[written]) == 0:
			s.add(kind, name, key, "(removed)")
		case extends:
			s.add(kind, name, key, "+"+value)
		default:
			s.add(kind, name, key, cmp.Or(value, `""`))
		}
	}
}

func (r reader) addGroup(group config.NodeGroup) {
	var line slurm.Conf
	line.Set("CPUs", strconv.Itoa(group.CPUs))
	line.Set("RealMemory", strconv.Itoa(int(group.Memory/config.MiB)))
	line.Extend("Features", append(slices.Clone(group.Features), group.Type, group.Name)...)
	line.Overlay(group.Conf)
	pairs := pairsOf(line.Line())

	var rest map[string]json.RawMessage
	encoded, _ := json.Marshal(group) // It has only plain data.
	_ = json.Unmarshal(encoded, &rest)
	for key := range strings.FieldsSeq("name names count max per_container idle cpus memory features type partition conf") {
		delete(rest, key)
	}
	for i, name := range group.HostNames() {
		r.addThing(Node, name, pairs)
		for key, value := range rest {
			r.add(Node, name, key, string(value))
		}
		if i >= group.Count {
			r.add(Node, name, "idle", "on demand, "+group.Idle.String())
		}
	}
}

const etc = "/etc/slurm/"

func inEtc(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Clean(etc + name)
}

// A reader reads slurm.conf and the files that it includes.
type reader struct {
	settings
	files    map[string]config.File
	included map[string]bool
	// defaults are those of the lines named DEFAULT.
	defaults map[Kind][]slurm.Field
}

// readLines reads the chosen keys of those whose values are whole lines.
func (r reader) readLines(conf config.Settings, chosen func(key string) bool) {
	for _, written := range slices.Sorted(maps.Keys(conf)) {
		if key := strings.TrimSuffix(written, "+"); slurm.StartsLine(key) && chosen(key) {
			for _, value := range conf[written] {
				r.readLine(key + "=" + value)
			}
		}
	}
}

var include = regexp.MustCompile(`(?i)^include[= ](.*)`)

func (r reader) readLine(line string) {
	if named := include.FindStringSubmatch(line); named != nil {
		r.include(named[1])
		return
	}
	pairs := pairsOf(line)
	kind := map[string]Kind{"nodename": Node, "partitionname": Partition}[strings.ToLower(pairs[0].Key)]
	names, err := slurm.ExpandHostList(pairs[0].Value)
	switch {
	case kind != Other && strings.EqualFold(pairs[0].Value, "DEFAULT"):
		r.defaults[kind] = append(r.defaults[kind], pairs[1:]...)
	case kind != Other && err == nil:
		for _, name := range names {
			r.addThing(kind, name, pairs[1:])
		}
	case slurm.StartsLine(pairs[0].Key):
		r.add(SlurmConf, "", pairs[0].Key, line[len(pairs[0].Key)+1:])
	default:
		for _, pair := range pairs {
			r.add(SlurmConf, "", pair.Key, cmp.Or(tidyValue(pair.Key, pair.Value), `""`))
		}
	}
}

// include leaves a name that is no file's, such as a pattern, as a setting. The files that it fits are then compared as text.
func (r reader) include(written string) {
	name := inEtc(strings.TrimSpace(written))
	file, found := r.files[name]
	if !found || r.included[name] {
		r.add(SlurmConf, "", "Include", written)
		return
	}
	r.included[name] = true
	for _, line := range confLines(string(file.Content)) {
		r.readLine(line)
	}
}

var pair = regexp.MustCompile(`([^\s=]+)\s*=\s*("[^"]*"|\S*)|\S+`)

// pairsOf gives at least one. A word that is no pair is the value of the key "text".
func pairsOf(line string) (pairs []slurm.Field) {
	for _, match := range pair.FindAllStringSubmatch(line, -1) {
		if match[1] == "" {
			match[1], match[2] = "text", match[0]
		}
		pairs = append(pairs, slurm.Field{Key: match[1], Value: match[2]})
	}
	if pairs == nil {
		return []slurm.Field{{Key: "text"}}
	}
	return pairs
}
