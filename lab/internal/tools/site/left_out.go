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
		for _, l := range alike[0].gresConf {
			for _, s := range those(l, func(s setting) bool { return s.Is("AutoDetect", "Cores", "Links") }) {
				add(names, setting{Key: "gres.conf." + strings.ToLower(s.Key), Value: s.Value})
			}
		}
	}
	for at, names := range out.ofNodes {
		key := "nodes." + slurm.CompressHostList(fold.Names(names, func(name string) string { return name })) + "." + at[0]
		out.values[key] = append(out.values[key], at[1])
	}
}

// addFiles records the files that the site uses and the lab lacks: Slurm's own, and those that a script or a setting names.
func (out leftOut) addFiles() {
	named := map[string]bool{}
	for _, s := range out.global {
		named[path.Base(s.Value)] = true
	}
	var names []string
	contents := sha256.New()
	for _, name := range out.folder.Names {
		isUsed := slices.Contains(out.withheld, name) || !out.folder.Used[name] &&
			(named[path.Base(name)] || slurmsOwnFile(name) && name != slurmdbdFile || strings.HasPrefix(name, "plugstack.conf.d/"))
		if !isUsed || secret.IsKeyFile(name) || secret.IsNamedAsSecret(name) {
			continue
		}
		data, _, _ := out.folder.Read(name) // One that cannot be read counts as empty.
		if slurmsOwnFile(name) {
			data = []byte(confdir.Tidy(string(data)))
		}
		names = append(names, strings.NewReplacer("\n", " ", "=", " ").Replace(name))
		_, _ = fmt.Fprintf(contents, "%d %s", len(data), data)
	}
	if names != nil {
		// A file may hold a password, so this is as slow to guess from as a password's hash, and too short to confirm more than a weak one.
		digest, _ := pbkdf2.Key(sha256.New, string(contents.Sum(nil)), []byte("slurmlab "+out.folder.ClusterName), 600_000, 4)
		out.values["files."+strings.Join(names, ",")] = []string{fmt.Sprintf("digest %x", digest)}
	}
}
