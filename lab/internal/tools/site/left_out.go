package site

import (
	"cmp"
	"crypto/pbkdf2"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/secret"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/confdir"
)

// leftOut has what the site sets and the lab does not, so that two sites which differ only in that do not make equal labs.
// It goes by what the lab has in the end, and not by the reasons for which something was dropped.
type leftOut struct {
	*layout
	values map[string][]string
	// ofNodes has the nodes of each key and value.
	ofNodes map[[2]string][]string
}

var (
	// whyNoPolicy are the reasons of the settings that only say where and how the daemons run.
	whyNoPolicy = []string{whyHosts, whyPaths, whyAuth, whyDatabase}
	saysNothing = regexp.MustCompile(`(?i)^((\w+/)?none|unknown|idle)$`)
)

func (lay *layout) recordLeftOut() {
	out := leftOut{lay, map[string][]string{}, map[[2]string][]string{}}
	mayRepeat := those(lay.global, func(s setting) bool { return s.Is(repeatedKeys...) })
	out.addSettings("slurm.conf.", append(lay.global.Over(nil), mayRepeat...), slurmOptions, lay.Config.Conf.Slurm)
	out.addSettings("cgroup.conf.", slices.Concat(lay.conf("cgroup.conf")...).Over(nil), cgroupOptions, lay.Config.Conf.Cgroup)
	for i, p := range lay.partitions {
		own := those(p.settings, func(s setting) bool { return !s.Is("Nodes", "Default") })
		out.addSettings("partitions."+p.name+".", own, partitionOptions, lay.Config.Partitions[i].Conf)
	}
	out.addNodes()
	out.addFiles()
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(out.values)) {
		fmt.Fprintf(&text, "%s=%s\n", key, strings.Join(slices.Compact(slices.Sorted(slices.Values(out.values[key]))), ","))
	}
	if text.Len() > 0 && !lay.Config.SiteTooLarge {
		files := map[string]lab.File{config.LeftOutFile: {Content: []byte(text.String())}}
		maps.Copy(files, lay.Config.WholeFiles)
		lay.Config.WholeFiles = files
	}
}

// lacking are the items of a setting's value that the lab's settings do not have.
func lacking(s setting, table options, kept lab.Settings) []string {
	if slices.Contains(whyNoPolicy, table[strings.ToLower(s.Key)].removal) || s.MayBeSecret() || s.Is("JobCompLoc") {
		return nil
	}
	key := table.spelling(s.Key)
	has := splitList(strings.ToLower(strings.Join(slices.Concat(kept[key], kept[key+"+"]), ",")))
	value, _ := secret.Hide(s.Value, true)
	return those(splitList(strings.ToLower(value)), func(item string) bool { return !slices.Contains(has, item) && !saysNothing.MatchString(item) })
}

func (out leftOut) addSettings(prefix string, all line, table options, kept lab.Settings) {
	for _, s := range all {
		if items, key := lacking(s, table, kept), prefix+table.spelling(strings.ToLower(s.Key)); len(items) > 0 {
			out.values[key] = append(out.values[key], items...)
		}
	}
}

func (out leftOut) addNodes() {
	add := func(names []string, s setting) {
		if items := lacking(s, nodeOptions, nil); len(items) > 0 {
			at := [2]string{nodeOptions.spelling(s.Key), strings.Join(items, ",")}
			out.ofNodes[at] = append(out.ofNodes[at], names...)
		}
	}
	for _, l := range out.lines["downnodes"] {
		add(out.expand(l[0]), setting{Key: "State", Value: cmp.Or(l.Value("State"), "DOWN")})
	}
	for _, alike := range fold.By(recorded(out.nodes), func(n *node) string { return fmt.Sprintf("%p %v", n.shape, n.gresConf) }) {
		names := each(alike, func(n *node) string { return n.name })
		for _, s := range alike[0].shape.leftOut {
			add(names, s)
		}
		if out.folder.Has("gres.conf") {
			for _, s := range alike[0].gresLeftOut() {
				add(names, setting{Key: "gres.conf." + strings.ToLower(s.Key), Value: s.Value})
			}
		} else if len(alike[0].shape.group.GPUs) > 0 {
			out.values["gres.conf"] = []string{"missing"}
		}
	}
	for at, names := range out.ofNodes {
		key := "nodes." + slurm.CompressHostList(fold.Names(names, func(name string) string { return name })) + "." + at[0]
		out.values[key] = append(out.values[key], at[1])
	}
}

// gresLeftOut is what a node's lines of gres.conf say beyond its Gres in slurm.conf, or against it.
func (n *node) gresLeftOut() (left line) {
	declared, listed := gresCounts{}, gresCounts{}
	for kind, count := range n.shape.group.GPUs {
		declared.add("gpu", kind, uint64(count))
	}
	for _, g := range n.shape.otherGres {
		declared.add(g.name, g.kind, g.count)
	}
	for _, l := range n.gresConf {
		name, files := l.Value("Name"), devicesOf(l)
		for _, s := range l {
			switch {
			case s.Is("NodeName", "Name", "Type", "Count", "File", "Files", "MultipleFiles"), s.Is("Flags") && flagsOf(l) == n.gresFlags(name):
			case s.Is("AutoDetect"):
				left = append(left, s)
			default:
				left = append(left, setting{Key: s.Key, Value: cmp.Or(slurm.CompressHostList(files), name) + ":" + s.Value})
			}
		}
		count, isGiven := parseGresCount(l.Value("Count"))
		if !isGiven {
			count = uint64(max(1, len(files)))
		}
		if _, isUntyped := declared[name][""]; isUntyped {
			listed.add(name, "", count)
		} else if declared[name] != nil { // Slurm ignores any other line.
			listed.add(name, l.Value("Type"), count)
		}
	}
	if declared["gpu"] != nil && listed["gpu"] == nil && n.autoDetect == "" { // Any other resource needs no line.
		listed.add("gpu", "", 0)
	}
	for name, counts := range listed {
		if maps.Equal(counts, declared[name]) {
			continue
		}
		for kind, count := range counts {
			left = append(left, setting{Key: "Count", Value: fmt.Sprintf("%s:%d", strings.TrimSuffix(name+":"+kind, ":"), count)})
		}
	}
	return left
}

// gresCounts has a count for each name and type.
type gresCounts map[string]map[string]uint64

func (c gresCounts) add(name, kind string, count uint64) {
	if c[name] == nil {
		c[name] = map[string]uint64{}
	}
	c[name][kind] += count
}

var includeLine = regexp.MustCompile(`(?im)^\s*include\s+"?([^\s"#]+)`)

// filesLeftOut are the files that the site uses and the lab lacks: Slurm's own, and those that a script, a setting or another of these names.
func (out leftOut) filesLeftOut() map[string]string {
	named, isConf, texts := map[string]bool{}, map[string]bool{}, map[string]string{}
	for _, s := range out.global {
		named[path.Base(s.Value)] = true
	}
	for before := -1; len(texts) > before; {
		before = len(texts)
		for _, name := range out.folder.Names {
			isOwn := isConf[name] || slurmsOwnFile(name) || strings.HasPrefix(name, "plugstack.conf.d/")
			isUsed := slices.Contains(out.withheld, name) ||
				!out.folder.Used[name] && (named[path.Base(name)] || isOwn && name != slurmdbdFile || slices.Contains(readIfThere, name))
			if _, has := texts[name]; has || !isUsed || secret.IsKeyFile(name) || secret.IsNamedAsSecret(name) {
				continue
			}
			data, _, _ := out.folder.Read(name) // One that cannot be read counts as empty.
			texts[name] = string(data)
			if isOwn {
				for _, match := range includeLine.FindAllStringSubmatch(texts[name], -1) {
					_, included := out.folder.Find(match[1])
					for _, other := range included {
						isConf[other] = true
					}
				}
				texts[name] = confdir.Tidy(texts[name])
			}
			for _, word := range wordPattern.FindAllString(texts[name], -1) {
				named[word] = true
			}
		}
	}
	return texts
}

// readIfThere are Slurm's further files that no setting switches on.
var readIfThere = []string{"resources.yaml", "rpc_queue.yaml", "scrun.lua"}

func (out leftOut) addFiles() {
	texts := out.filesLeftOut()
	var names []string
	contents := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		names = append(names, strings.NewReplacer("\n", " ", "=", " ").Replace(name))
		_, _ = fmt.Fprintf(contents, "%d %s", len(texts[name]), texts[name])
	}
	if names != nil {
		// A file may hold a password, so this is as slow to guess from as a password's hash, and too short to confirm more than a weak one.
		digest, _ := pbkdf2.Key(sha256.New, string(contents.Sum(nil)), []byte("slurmlab "+out.folder.ClusterName), 600_000, 4)
		out.values["files."+strings.Join(names, ",")] = []string{fmt.Sprintf("digest %x", digest)}
	}
}
