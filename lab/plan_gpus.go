package lab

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
func (b *blueprint) setGPUVariables(variables *shell.Variables, h host) {
	var types, taken []string
	for _, kind := range slices.Sorted(maps.Keys(h.group.GPUs)) {
		types = append(types, slices.Repeat([]string{kind}, h.group.GPUs[kind])...)
	}
	for _, index := range b.TakenGPUs[h.name] {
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
	left := without(devices, gone)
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
