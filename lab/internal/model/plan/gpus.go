package plan

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// gpuTypes has the type of each of a node's devices.
func gpuTypes(group config.NodeGroup) (types []string) {
	for _, kind := range slices.Sorted(maps.Keys(group.GPUs)) {
		types = append(types, slices.Repeat([]string{kind}, group.GPUs[kind])...)
	}
	return types
}

var (
	includeLine   = regexp.MustCompile(`(?i)^\s*Include\s+([^\s#]+)\s*(#|$)`)
	continuedLine = regexp.MustCompile(`(?m)^([^#\n]*)\\[ \t]*\n`)
)

// inlined has, for each Include of one of the lab's files, that file's lines, so that the lab reads what Slurm will.
func (p *Lab) inlined(lines []string, within ...string) []string {
	all := lines[:0:0]
	for _, line := range lines {
		name := ""
		if match := includeLine.FindStringSubmatch(line); match != nil {
			name = strings.TrimPrefix(path.Clean(match[1]), "/etc/slurm/")
		}
		file, isOurs := p.Config.Files[name]
		if !isOurs {
			file, isOurs = p.Config.Files["/etc/slurm/"+name]
		}
		if !isOurs || slices.Contains(within, name) {
			all = append(all, line)
			continue
		}
		text := continuedLine.ReplaceAllString(string(file.Content), "$1")
		all = append(all, p.inlined(strings.Split(text, "\n"), append(within, name)...)...)
	}
	return all
}

// commonGres is the start of every host's gres.conf.
func (p *Lab) commonGres() string {
	return strings.Join(p.inlined(strings.Split(slurm.ConfOf(p.Config.Conf.Gres).Lines(), "\n")), "\n")
}

// gresConf is a host's gres.conf. The lab lists no GPU that AutoDetect is to find.
func (p *Lab) gresConf(h Host) string {
	lines := p.inlined(h.Group.Gres)
	switch {
	case lines != nil || h.Role != RoleNode:
	case p.gresWishes(h.Name, h.Group).looksForNVIDIA():
		lines = shardLines(h.Group, nvidiaDevice)
	default:
		lines = ownGresLines(h.Group)
	}
	return withoutGPUs(p.commonGres()+strings.Join(append(lines, ""), "\n"), p.TakenGPUs[h.Name])
}

// ownGresLines describe a group's GPUs and shards.
func ownGresLines(group config.NodeGroup) (lines []string) {
	first := 0
	for _, kind := range slices.Sorted(maps.Keys(group.GPUs)) {
		devices := make([]string, group.GPUs[kind])
		for i := range devices {
			devices[i] = fmt.Sprint(ttyDevice, first+i)
		}
		first += len(devices)
		lines = append(lines, gpuLine(kind, slurm.CompressHostList(devices)))
	}
	return append(lines, shardLines(group, ttyDevice)...)
}

func gpuLine(kind, files string) string {
	if kind != "" {
		kind = " Type=" + kind
	}
	return "Name=gpu" + kind + " File=" + files
}

// foretoldGres has the lines by which the controller knows of an on-demand node what its slurmd will report.
func (p *Lab) foretoldGres(name string, group config.NodeGroup) (lines []string) {
	if !p.gresWishes(name, group).looksForNVIDIA() {
		if group.Gres == nil {
			return ownGresLines(group)
		}
		return p.inlined(group.Gres)
	}
	for i, kind := range gpuTypes(group) {
		lines = append(lines, gpuLine(kind, fmt.Sprint(nvidiaDevice, i)))
	}
	if group.Gres == nil {
		return append(lines, shardLines(group, nvidiaDevice)...)
	}
	return append(lines, slices.DeleteFunc(p.inlined(group.Gres), func(line string) bool { return strings.EqualFold(gresKeys(line)["name"], "gpu") })...)
}

// addGPUFiles describes a node's GPUs to the image's gpus.sh and nvidia-smi.
func (p *Lab) addGPUFiles(h Host, tree filetree.Tree, variables *shell.Variables) {
	detected := p.detectedGPUs(h)
	if detected != "" {
		tree.Text("fake_gpus.conf", detected)
	}
	if strings.Contains(detected+p.gresConf(h), nvidiaDevice) {
		variables.Set("NVIDIA_NAMES", "true")
	}
	var taken []string
	for _, index := range p.TakenGPUs[h.Name] {
		taken = append(taken, strconv.Itoa(index))
	}
	variables.SetList("GPU_TYPES", gpuTypes(h.Group))
	variables.SetList("TAKEN_GPUS", taken)
}

// withoutGPUs takes devices out of a gres.conf, as AutoDetect would: slurmd refuses to start if a File is missing.
func withoutGPUs(gresConf string, indexes []int) string {
	var gone []string
	for _, index := range indexes {
		gone = append(gone, fmt.Sprint(ttyDevice, index), fmt.Sprint(nvidiaDevice, index))
	}
	var text strings.Builder
	for line := range strings.Lines(gresConf) {
		text.WriteString(withoutDevices(line, gone))
	}
	return text.String()
}

var (
	sharesLine  = regexp.MustCompile(`(?i)\bName="?(shard|mps)\b`)
	sharesEntry = regexp.MustCompile(`(^|,)(shard|mps)\b`)
)

// SharesGPUs reports whether a node has shards or MPS shares. Its slurmd does not start without a GPU.
func (h Host) SharesGPUs() bool { return sharesEntry.MatchString(nodeShape(h.Group).Get("Gres")) }

func withoutDevices(line string, gone []string) string {
	hasKey := func(key string) func(string) bool {
		return func(word string) bool { return strings.HasPrefix(strings.ToLower(word), key+"=") }
	}
	words := strings.Fields(line)
	file := slices.IndexFunc(words, hasKey("file"))
	if file < 0 {
		return line
	}
	devices, _ := slurm.ExpandHostList(strings.Trim(words[file][len("file="):], `"`))
	left := Without(devices, gone)
	switch {
	case len(left) == len(devices):
		return line
	case sharesLine.MatchString(line):
		// slurmd discards the shares of a file that is no GPU. Without their line it would refuse to start.
		nowhere := slices.Repeat([]string{"/dev/null"}, len(devices)-len(left))
		words[file] = "File=" + strings.Join(append(left, nowhere...), ",")
		return strings.Join(words, " ") + "\n"
	case len(left) == 0:
		return ""
	}
	words[file] = "File=" + slurm.CompressHostList(left)
	// Slurm counts the files.
	return strings.Join(slices.DeleteFunc(words, hasKey("count")), " ") + "\n"
}

// SetGPUTaken takes one GPU from a node, or gives it back.
func (p *Lab) SetGPUTaken(node string, index int, taken bool) {
	if p.TakenGPUs == nil {
		p.TakenGPUs = map[string][]int{}
	}
	p.TakenGPUs[node] = slices.DeleteFunc(p.TakenGPUs[node], func(each int) bool { return each == index })
	if taken {
		p.TakenGPUs[node] = append(p.TakenGPUs[node], index)
	}
	if len(p.TakenGPUs[node]) == 0 {
		delete(p.TakenGPUs, node)
	}
}
