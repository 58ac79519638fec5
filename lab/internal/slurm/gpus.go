package slurm

import (
	"regexp"
	"strings"
)

// The image's nvidia-smi has the same pattern.
var migProfile = regexp.MustCompile(`(?i)(^|[_-])(\dc\.)?[1-7]g\.\d+gb([+-][a-z.]+)?$`)

// IsMIGSlice reports whether a type of GPU ends in the name of one of NVIDIA's MIG profiles, as a100_1g.5gb does.
func IsMIGSlice(gpuType string) bool { return migProfile.MatchString(gpuType) }

// DetectsNVIDIA reports whether that value of gres.conf's AutoDetect finds NVIDIA's GPUs in that version.
func DetectsNVIDIA(autoDetect string, version Version) bool {
	since, known := map[string]Version{"nvml": 0, "nvidia": V2411, "full": V2605}[strings.ToLower(autoDetect)]
	return known && version >= since
}
