package lab

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/naming"
)

const (
	tebibyte = 1024 * GiB
	maxSize  = 1024 * tebibyte
)

var sizePattern = regexp.MustCompile(`(?i)^([0-9]{1,20}(?:\.[0-9]{1,20})?) ?(?:([kmgt])(?:i?b|i)?)?$`)

// ParseSize reads a size such as "4G", "4g", "4GiB", "1.5G" or "4096M". As in Slurm, every unit
// is a power of 1024 and a bare number is MiB. The size must be a whole number of MiB.
func ParseSize(text string) (Size, error) {
	match := sizePattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, fmt.Errorf("%q is not a size: write it as 512M, 4G or 1T", text)
	}
	unit := map[string]Size{"k": 1 << 10, "": MiB, "m": MiB, "g": GiB, "t": tebibyte}[strings.ToLower(match[2])]
	mebibytes, _ := new(big.Rat).SetString(match[1]) // the pattern admits only decimals
	mebibytes.Mul(mebibytes, big.NewRat(int64(unit), int64(MiB)))
	if mebibytes.Cmp(big.NewRat(int64(maxSize/MiB), 1)) > 0 {
		return 0, fmt.Errorf("%q is more than %s (a bare number is MiB)", text, maxSize)
	}
	if !mebibytes.IsInt() {
		return 0, fmt.Errorf("%q is not a whole number of MiB", text)
	}
	return Size(mebibytes.Num().Int64()) * MiB, nil
}

// String writes the size in the largest unit that divides it, such as "4G" or "1536M".
func (s Size) String() string {
	switch {
	case s == 0:
		return "0"
	case s%tebibyte == 0:
		return fmt.Sprintf("%dT", s/tebibyte)
	case s%GiB == 0:
		return fmt.Sprintf("%dG", s/GiB)
	case s%MiB == 0:
		return fmt.Sprintf("%dM", s/MiB)
	}
	return fmt.Sprintf("%d bytes", int64(s))
}

func (s Size) check() error {
	switch {
	case s < 0 || s > maxSize:
		return fmt.Errorf("%s is not between 1M and %s", s, maxSize)
	case s%MiB != 0:
		return fmt.Errorf("%s is not a whole number of MiB: multiply by lab.MiB or lab.GiB", s)
	}
	return nil
}

// ParseGPUs reads counts by type, such as "a100:2,t4:1". A bare count is of untyped GPUs.
func ParseGPUs(text string) (GPUs, error) {
	gpus := GPUs{}
	for entry := range strings.SplitSeq(text, ",") {
		entry = strings.TrimSpace(entry)
		gpuType, number, typed := strings.Cut(entry, ":")
		if !typed {
			gpuType, number = "", entry
		}
		count, err := strconv.Atoi(number)
		if err != nil || typed && gpuType == "" {
			return nil, fmt.Errorf("%q is not a GPU count: write it as 2, a100:2 or a100:2,t4:1", entry)
		}
		if _, twice := gpus[gpuType]; twice {
			return nil, fmt.Errorf("%q gives a GPU type twice", text)
		}
		gpus[gpuType] = count
	}
	if text == "0" {
		return nil, nil
	}
	if err := gpus.check(); err != nil {
		return nil, err
	}
	return gpus, nil
}

// String writes the counts as ParseGPUs reads them.
func (g GPUs) String() string {
	var entries []string
	for _, gpuType := range slices.Sorted(maps.Keys(g)) {
		entries = append(entries, strings.TrimPrefix(fmt.Sprintf("%s:%d", gpuType, g[gpuType]), ":"))
	}
	return strings.Join(entries, ",")
}

func (g GPUs) check() error {
	total := 0
	for _, gpuType := range slices.Sorted(maps.Keys(g)) {
		if gpuType == "" && len(g) > 1 {
			return errors.New("a node cannot have both typed and untyped GPUs")
		}
		if gpuType != "" {
			if err := naming.GPUType.Check(gpuType); err != nil {
				return err
			}
		}
		if count := g[gpuType]; count < 1 || count > maxGPUs {
			return fmt.Errorf("a GPU count is from 1 to %d, not %d", maxGPUs, count)
		}
		total += g[gpuType]
	}
	if total > maxGPUs {
		return fmt.Errorf("%d GPUs are more than the %d that a node can have", total, maxGPUs)
	}
	return nil
}
