package config

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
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
