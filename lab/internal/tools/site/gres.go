package site

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const maxGPUs = 64

// A gres is one entry of a node's Gres, such as gpu:a100:4.
type gres struct {
	name, kind string
	count      uint64
	noConsume  bool
	text       string
}

var (
	socketsSuffix = regexp.MustCompile(`\(S:[^)]*\)`)
	gresCount     = regexp.MustCompile(`^(\d{1,18})(?i:([kmgtp])(?:i?b)?)?$`)
)

func parseGresCount(text string) (uint64, bool) {
	match := gresCount.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	count, _ := strconv.ParseUint(match[1], 10, 64)
	if match[2] != "" {
		count <<= 10 * (1 + strings.Index("kmgtp", strings.ToLower(match[2])))
	}
	return count, true
}

func (lay *layout) parseGres(s setting) (all []gres) {
	for _, entry := range splitList(socketsSuffix.ReplaceAllString(s.Value, "")) {
		name, rest, _ := strings.Cut(entry, ":")
		parts := strings.FieldsFunc(rest, func(r rune) bool { return r == ':' })
		g := gres{name: name, count: 1, noConsume: slices.Contains(parts, "no_consume"), text: entry}
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "no_consume" })
		if last := len(parts) - 1; last >= 0 {
			if count, isCount := parseGresCount(parts[last]); isCount {
				g.count, parts = count, parts[:last]
			}
		}
		if len(parts) > 0 {
			g.kind = parts[0]
		}
		if g.isGPU() && (strings.EqualFold(g.kind, "shard") || strings.EqualFold(g.kind, "shards")) {
			lay.refuse(s.At, "Gres: %.40q would be GPUs of the type shard: write shard:COUNT for shards", entry)
		}
		if len(parts) > 1 || g.isGPU() && naming.GPUType.CheckOptional(g.kind) != nil {
			lay.refuse(s.At, "Gres: %.40q is not of the form NAME:COUNT or NAME:TYPE:COUNT", entry)
		}
		all = append(all, g)
	}
	return all
}

func (g gres) isGPU() bool     { return strings.EqualFold(g.name, "gpu") }
func (g gres) sharesGPU() bool { return g.name == "shard" || g.name == "mps" }

// readGres makes GPUs fake ones, and returns the other resources, which need no device of their own.
func (lay *layout) readGres(s setting, group *lab.NodeGroup) []gres {
	all, gresTypes := lay.parseGres(s), splitList(lay.global.Value("GresTypes"))
	gpus, total := lab.GPUs{}, uint64(0)
	for _, g := range those(all, gres.isGPU) {
		if g.noConsume {
			lay.reportRepeated(g.text, s.At, "removed no_consume from "+g.text, "a job owns the fake GPUs that it is given")
		}
		if g.count > maxGPUs-total {
			g.count = maxGPUs - total
			lay.reportRepeated(g.text, s.At, fmt.Sprintf("cut %s to %d", g.text, g.count), "a lab node has at most 64 GPUs")
		}
		if total += g.count; g.count > 0 {
			gpus[g.kind] += int(g.count)
		}
	}
	if untyped := gpus[""]; untyped > 0 && len(gpus) > 1 {
		delete(gpus, "")
		gpus["other"] += untyped
		lay.reportRepeated(s.Key, s.At, `gave the type "other" to the untyped GPUs`, "a node cannot have both typed and untyped GPUs")
	}
	if len(gpus) > 0 {
		group.GPUs = gpus
		if !slices.Contains(gresTypes, "gpu") {
			lay.reportRepeated("GresTypes", s.At, "added gpu to GresTypes", "without it, Slurm ignores the GPUs of this line")
		}
	}
	others := slices.DeleteFunc(all, gres.isGPU)
	for _, name := range []string{"mps", "shard"} {
		others = lay.fitShares(others, name, gpus, s.At)
		if kind := unsharedType(others, name, gpus); kind != "" && lay.release >= slurm.V2411 && slices.Contains(gresTypes, name) {
			lay.refuse(s.At, "Gres: from 23.11 on, Slurm rejects a node whose %s has types and lacks one of its GPUs', here %s: "+
				"write %[1]s:COUNT with no type, and choose its GPUs with File in gres.conf", name, kind)
		}
	}
	if len(others) > 0 {
		group.Conf["Gres+"] = listValue(each(others, func(g gres) string { return g.text }))
	}
	return others
}

// unsharedType returns a type of GPU that a node's typed shards or MPS shares leave out, or "".
func unsharedType(all []gres, name string, gpus lab.GPUs) string {
	if !slices.ContainsFunc(all, func(g gres) bool { return g.name == name && g.kind != "" && g.count > 0 }) {
		return ""
	}
	for _, kind := range slices.Sorted(maps.Keys(gpus)) {
		if !slices.ContainsFunc(all, func(g gres) bool { return g.name == name && g.kind == kind && g.count > 0 }) {
			return kind
		}
	}
	return ""
}

// fitShares changes the shards or MPS shares that would stop slurmd, because they fit none of the node's GPUs.
func (lay *layout) fitShares(all []gres, name string, gpus lab.GPUs, at Place) []gres {
	isShare := func(g gres) bool { return g.name == name }
	shares := those(all, isShare)
	merged, kinds := gres{name: name}, map[string]bool{}
	fit := len(gpus) > 0
	for _, g := range shares {
		fit = fit && !kinds[g.kind] && (gpus[g.kind] > 0 || g.kind == "" && len(shares) == 1)
		kinds[g.kind] = true
		merged.count += g.count
	}
	switch {
	case fit || len(shares) == 0:
		return all
	case len(gpus) == 0:
		lay.reportRepeated(name, at, "removed "+name+" from Gres", "the node has no GPU to share")
		return slices.DeleteFunc(all, isShare)
	}
	merged.text = fmt.Sprintf("%s:%d", name, merged.count)
	lay.reportRepeated(merged.text, at, "changed the node's "+name+" to "+merged.text, "its types are not those of the node's GPUs")
	return append(slices.DeleteFunc(all, isShare), merged)
}

// readGresConf gives each recorded node the lines of the site's gres.conf that apply to it.
func (lay *layout) readGresConf() {
	for _, l := range lay.conf("gres.conf") {
		for _, n := range lay.nodesOf(l) {
			n.gresConf = append(n.gresConf, l)
		}
	}
	for _, n := range recorded(lay.nodes) {
		n.autoDetect = n.keptAutoDetect(lay.release)
	}
	for _, l := range lay.conf("gres.conf") {
		nodes := lay.nodesOf(l)
		keeps := func(n *node) bool { return n.autoDetect != "" && n.autoDetect == l.Value("AutoDetect") }
		loses := func(n *node) bool { return !keeps(n) && len(n.shape.group.GPUs) > 0 }
		if l.Value("Name") == "" && slices.ContainsFunc(nodes, keeps) && !slices.ContainsFunc(nodes, loses) {
			continue
		}
		lay.reportRepeated(l.Value("Name")+l.Value("Type")+l.Value("Flags"), l[0].At, "replaced "+shorten(strings.Join(each(l, shown), " ")),
			"the lab takes each node's GRES from slurm.conf, with fake devices for GPUs, and no Cores or Links")
	}
}

// keptAutoDetect is the site's AutoDetect for a node, or "" if that would not find all of its fake GPUs.
func (n *node) keptAutoDetect(release slurm.Version) string {
	var global, local string
	for _, l := range n.gresConf {
		if l.Get("NodeName").Given() {
			local = cmp.Or(l.Value("AutoDetect"), local)
		} else if l.Value("Name") == "" {
			global = cmp.Or(l.Value("AutoDetect"), global)
		}
	}
	value, kinds := cmp.Or(local, global), slices.Collect(maps.Keys(n.shape.group.GPUs))
	if len(kinds) == 0 || !slurm.DetectsNVIDIA(value, release) || strings.EqualFold(value, "nvidia") && slices.ContainsFunc(kinds, slurm.IsMIGSlice) {
		return ""
	}
	return value
}

// nodesOf returns the recorded nodes that a line of gres.conf or job_container.conf is for.
func (lay *layout) nodesOf(l line) []*node {
	list := l.Get("NodeName")
	if !list.Given() {
		return recorded(lay.nodes)
	}
	listed := each(lay.expand(list), func(name string) *node { return lay.nodeByName[name] })
	return those(listed, func(n *node) bool { return n != nil && n.labName != "" })
}

// gresLines returns a node's gres.conf, or nil if the one that the lab makes from its GPUs will do.
func (n *node) gresLines() []string {
	gpus := n.shape.group.GPUs
	var lines, deviceKinds []string
	add := func(name, kind, rest string) {
		if kind != "" {
			rest = "Type=" + kind + " " + rest
		}
		lines = append(lines, "Name="+name+" "+rest+n.gresFlags(name))
	}
	for _, kind := range slices.Sorted(maps.Keys(gpus)) {
		var devices []string
		for range gpus[kind] {
			devices, deviceKinds = append(devices, n.device(len(deviceKinds))), append(deviceKinds, kind)
		}
		add("gpu", kind, "File="+slurm.CompressHostList(devices))
	}
	plain := len(lines)
	for _, g := range n.shape.otherGres {
		switch {
		case g.sharesGPU():
			for i, count := range n.sharesByDevice(g, deviceKinds) {
				if count > 0 {
					add(g.name, g.kind, fmt.Sprintf("File=%s Count=%d", n.device(i), count))
				}
			}
		case n.gresFlags(g.name) != "":
			add(g.name, g.kind, fmt.Sprintf("Count=%d", g.count))
		}
	}
	if len(lines) == plain && (plain == 0 || n.gresFlags("gpu") == "") {
		lines = nil
	}
	if n.autoDetect != "" {
		return slices.Insert(lines, 0, "AutoDetect="+n.autoDetect)
	}
	return lines
}

func (n *node) device(index int) string {
	if n.autoDetect != "" {
		return "/dev/nvidia" + strconv.Itoa(index)
	}
	return "/dev/tty" + strconv.Itoa(index)
}

// gresFlags returns the site's first Flags for a resource, as the end of a line.
func (n *node) gresFlags(name string) string {
	for _, l := range n.gresConf {
		if l.Value("Name") == name && flagsOf(l) != "" {
			return flagsOf(l)
		}
	}
	return ""
}

// flagsOf leaves out CountOnly: only GPUs have devices in a lab.
func flagsOf(l line) string {
	flags := slices.DeleteFunc(splitList(l.Value("Flags")), func(flag string) bool { return strings.EqualFold(flag, "CountOnly") })
	if len(flags) == 0 {
		return ""
	}
	return " Flags=" + strings.Join(flags, ",")
}

// devicesOf is empty for a list that cannot be read.
func devicesOf(l line) []string {
	names, _ := slurm.ExpandHostList(cmp.Or(l.Value("File"), l.Value("Files")))
	return names
}

// sharesByDevice deals out shards or MPS shares as the site's gres.conf does or, if that does not say, evenly.
func (n *node) sharesByDevice(g gres, deviceKinds []string) []uint64 {
	counts, atSite := make([]uint64, len(deviceKinds)), n.siteShares(g.name, deviceKinds)
	var devices []int
	var total uint64
	for i, kind := range deviceKinds {
		if g.kind == "" || g.kind == kind {
			devices, counts[i] = append(devices, i), atSite[i]
			total += atSite[i]
		}
	}
	if total == g.count {
		return counts
	}
	for done, i := range devices {
		counts[i] = g.count / uint64(len(devices)-done)
		g.count -= counts[i]
	}
	return counts
}

// siteShares returns the shares that gres.conf gives to the GPU for which each of the lab's devices stands.
func (n *node) siteShares(name string, deviceKinds []string) map[int]uint64 {
	indexOf, taken := map[string]int{}, map[int]bool{}
	for _, l := range n.gresConf {
		if l.Value("Name") != "gpu" {
			continue
		}
		for _, file := range devicesOf(l) {
			for i, kind := range deviceKinds {
				if !taken[i] && (kind == "" || kind == l.Value("Type")) {
					indexOf[file], taken[i] = i, true
					break
				}
			}
		}
	}
	shares := map[int]uint64{}
	for _, l := range n.gresConf {
		count, _ := parseGresCount(l.Value("Count"))
		names := devicesOf(l)
		for _, file := range names {
			if i, isGPU := indexOf[file]; isGPU && l.Value("Name") == name {
				shares[i] += count / uint64(len(names))
			}
		}
	}
	return shares
}
