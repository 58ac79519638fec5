package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/shell"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// setGPUVariables describes a node's GPUs to the image's gpus.sh and nvidia-smi.
func (p *Lab) setGPUVariables(variables *shell.Variables, h Host) {
	var types, taken []string
	for _, kind := range slices.Sorted(maps.Keys(h.Group.GPUs)) {
		types = append(types, slices.Repeat([]string{kind}, h.Group.GPUs[kind])...)
	}
	for _, index := range p.TakenGPUs[h.Name] {
		taken = append(taken, strconv.Itoa(index))
	}
	variables.SetList("GPU_TYPES", types)
	variables.SetList("TAKEN_GPUS", taken)
}

// withoutGPUs takes devices out of a gres.conf, as AutoDetect would: slurmd refuses to start if a File is missing.
func withoutGPUs(gresConf string, indexes []int) string {
	var gone []string
	for _, index := range indexes {
		gone = append(gone, fmt.Sprintf("/dev/tty%d", index))
	}
	var text strings.Builder
	for line := range strings.Lines(gresConf) {
		text.WriteString(withoutDevices(line, gone))
	}
	return text.String()
}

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
	switch len(left) {
	case len(devices):
		return line
	case 0:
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
