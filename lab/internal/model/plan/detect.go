package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A GPU's device is one of these with its index. The second is a link to the first, on a node that needs NVIDIA's names.
const (
	ttyDevice    = "/dev/tty"
	nvidiaDevice = "/dev/nvidia"
)

var gresSetting = regexp.MustCompile(`(\w+)\s*=\s*"?([^\s"]*)`)

// gresKeys reads a line of gres.conf. The keys are in lower case.
func gresKeys(line string) map[string]string {
	code, _, _ := strings.Cut(line, "#")
	keys := map[string]string{}
	for _, match := range gresSetting.FindAllStringSubmatch(code, -1) {
		keys[strings.ToLower(match[1])] = match[2]
	}
	return keys
}

// gresWishes is what the user's lines of gres.conf say of one node.
type gresWishes struct {
	autoDetect string   // in lower case
	placed     []string // the devices that have Cores or Links
}

func (p *Lab) gresWishes(name string, group config.NodeGroup) (wishes gresWishes) {
	var global, local string
	for _, line := range slices.Concat(strings.Split(p.commonGres(), "\n"), p.inlined(group.Gres)) {
		keys := gresKeys(line)
		if list, isLocal := keys["nodename"]; isLocal {
			if names, _ := slurm.ExpandHostList(list); !slices.Contains(names, name) {
				continue
			}
			local = cmp.Or(keys["autodetect"], local)
		} else if keys["name"] == "" { // Slurm ignores AutoDetect on any other line.
			global = cmp.Or(keys["autodetect"], global)
		}
		if keys["cores"]+keys["cpus"]+keys["link"]+keys["links"] != "" {
			files, _ := slurm.ExpandHostList(cmp.Or(keys["file"], keys["files"]))
			wishes.placed = append(wishes.placed, files...)
		}
	}
	wishes.autoDetect = strings.ToLower(cmp.Or(local, global))
	return wishes
}

func (w gresWishes) looksForNVIDIA() bool { return slurm.DetectsNVIDIA(w.autoDetect, slurm.V2605) }

// detectedGPUs is a node's fake_gpus.conf, which Slurm reads in place of asking NVIDIA's driver, or "" if the node needs none.
// Only through that file or NVML can Slurm learn the UUID of a MIG slice.
func (p *Lab) detectedGPUs(h Host) string {
	wishes, types, device := p.gresWishes(h.Name, h.Group), gpuTypes(h.Group), nvidiaDevice
	version := p.ImageOf(RoleNode).Version()
	if wishes.autoDetect == "" && slices.ContainsFunc(types, slurm.IsMIGSlice) {
		device = ttyDevice
	} else if len(types) == 0 || !slurm.DetectsNVIDIA(wishes.autoDetect, version) {
		return ""
	}
	text := "# type|CPUs|cores|links|device|UUID|flags\n"
	for i, kind := range types {
		file, isSlice := fmt.Sprint(device, i), slurm.IsMIGSlice(kind)
		// Slurm drops a GPU whose Cores differ from those found, and takes one that was not found as it is written.
		if slices.Contains(p.TakenGPUs[h.Name], i) || slices.Contains(wishes.placed, file) || isSlice && wishes.autoDetect == "nvidia" {
			continue
		}
		id, flags := "(null)", "nvidia_gpu_env"
		if isSlice {
			id, flags = "MIG-"+uuidOf(fmt.Sprintf("%s %d MIG\n", h.Name, i)), flags+",env_uuid"
		} else if version >= slurm.V2605 { // An earlier Slurm would put any UUID in the job's variables.
			id = "GPU-" + uuidOf(fmt.Sprintf("%s %d\n", h.Name, i))
		}
		// With 0 CPUs a GPU is near to every task. With more, and no cores, it would be near to none.
		text += fmt.Sprintf("%s|0|(null)|(null)|%s|%s|%s\n", cmp.Or(kind, "gpu"), file, id, flags)
	}
	return text
}

// uuidOf agrees with the image's nvidia-smi.
func uuidOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}
