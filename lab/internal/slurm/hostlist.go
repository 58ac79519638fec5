package slurm

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	// maxHosts and maxHostBytes bound what a short host list can make us allocate.
	maxHosts     = 1_000_000
	maxHostBytes = 64 << 20
	// maxRange is the most numbers that Slurm takes in one range.
	maxRange = 1 << 16
	// maxDigits keeps a number inside 64 bits.
	maxDigits = 18

	digits         = "0123456789"
	hostSeparators = ", \t\r\n"
)

var errTooManyHosts = errors.New("it stands for more than a million names")

// A numberRange is "007-012" between brackets. The first number sets the width.
type numberRange struct {
	low, high uint64
	width     int
}

// A hostPattern is one item of a host list: texts[0], groups[0], texts[1] and so on, ending in a text.
type hostPattern struct {
	texts  []string
	groups [][]numberRange
}

// ExpandHostList returns the names that a Slurm host list such as "login,r[01-04]n[1-3,7]"
// stands for, in order and with any repeats. It refuses a list of more than a million names.
func ExpandHostList(list string) ([]string, error) {
	patterns, count, err := parseHostList(list)
	if err != nil {
		return nil, fmt.Errorf("host list %.80q: %w", list, err)
	}
	if count == 0 {
		return nil, nil
	}
	names := make([]string, 0, count)
	for _, pattern := range patterns {
		names = pattern.expand(names)
	}
	return names, nil
}

func parseHostList(list string) (patterns []hostPattern, count uint64, err error) {
	var bytes uint64
	for {
		if list = strings.TrimLeft(list, hostSeparators); list == "" {
			return patterns, count, nil
		}
		var pattern hostPattern
		if pattern, list, err = cutHostPattern(list); err != nil {
			return nil, 0, err
		}
		names, longest := pattern.size()
		if count += names; count > maxHosts {
			return nil, 0, errTooManyHosts
		}
		if bytes += names * longest; bytes > maxHostBytes {
			return nil, 0, fmt.Errorf("its names take more than %d MiB", maxHostBytes>>20)
		}
		patterns = append(patterns, pattern)
	}
}

func cutHostPattern(list string) (pattern hostPattern, rest string, err error) {
	for {
		end := strings.IndexAny(list, "[]"+hostSeparators)
		if end < 0 {
			end = len(list)
		}
		pattern.texts, list = append(pattern.texts, list[:end]), list[end:]
		if strings.HasPrefix(list, "]") {
			return hostPattern{}, "", errors.New(`a "]" has no "[" before it`)
		}
		if !strings.HasPrefix(list, "[") {
			return pattern, list, nil
		}
		inside, after, closed := strings.Cut(list[1:], "]")
		if !closed {
			return hostPattern{}, "", errors.New(`a "[" is not closed`)
		}
		var group []numberRange
		for text := range strings.SplitSeq(inside, ",") {
			numbers, err := parseNumberRange(text)
			if err != nil {
				return hostPattern{}, "", err
			}
			group = append(group, numbers)
		}
		pattern.groups, list = append(pattern.groups, group), after
	}
}

func parseNumberRange(text string) (numberRange, error) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	low, lowErr := strconv.ParseUint(first, 10, 64)
	high, highErr := strconv.ParseUint(last, 10, 64)
	switch {
	case lowErr != nil || highErr != nil:
		return numberRange{}, fmt.Errorf("%.40q is not a number or a range such as 1-4", text)
	case low > high:
		return numberRange{}, fmt.Errorf("the range %.40s runs backwards", text)
	case high-low >= maxHosts:
		return numberRange{}, errTooManyHosts
	}
	return numberRange{low: low, high: high, width: len(first)}, nil
}

// size counts the names, stopping just above maxHosts, and bounds the length of one.
func (p hostPattern) size() (names, longest uint64) {
	names = 1
	for _, text := range p.texts {
		longest += uint64(len(text))
	}
	for _, group := range p.groups {
		var numbers uint64
		width := 0
		for _, r := range group {
			numbers += r.high - r.low + 1
			width = max(width, len(padNumber(r.high, r.width)))
		}
		names = min(names*min(numbers, maxHosts+1), maxHosts+1)
		longest += uint64(width)
	}
	return names, longest
}

// expand appends the pattern's names in Slurm's order: the last group turns fastest,
// then come the first, the second and so on.
func (p hostPattern) expand(names []string) []string {
	wheels := make([][]string, len(p.groups))
	for i, group := range p.groups {
		for _, r := range group {
			for offset := range r.high - r.low + 1 {
				wheels[i] = append(wheels[i], padNumber(r.low+offset, r.width))
			}
		}
	}
	at := make([]int, len(wheels))
	var name []byte
	for {
		name = append(name[:0], p.texts[0]...)
		for i, wheel := range wheels {
			name = append(append(name, wheel[at[i]]...), p.texts[i+1]...)
		}
		names = append(names, string(name))

		carry := true
		for turn := 0; carry && turn < len(wheels); turn++ {
			i := (turn + len(wheels) - 1) % len(wheels)
			at[i] = (at[i] + 1) % len(wheels[i])
			carry = at[i] == 0
		}
		if carry {
			return names
		}
	}
}

// CompressHostList writes names as a short host list that expands to the same names in the same order.
// It folds only the number at the end of a name, which is the form that every Slurm version reads.
// No name may be empty or hold a bracket, a comma or white space.
func CompressHostList(names []string) string {
	var items []string
	for len(names) > 0 {
		prefix, ranges, used := leadingRanges(names)
		if used < 2 {
			items, names = append(items, names[0]), names[1:]
			continue
		}
		texts := make([]string, len(ranges))
		for i, r := range ranges {
			if texts[i] = padNumber(r.low, r.width); r.high > r.low {
				texts[i] += "-" + padNumber(r.high, r.width)
			}
		}
		items, names = append(items, prefix+"["+strings.Join(texts, ",")+"]"), names[used:]
	}
	return strings.Join(items, ",")
}

// leadingRanges folds the first names, for as long as they are one prefix and a number.
func leadingRanges(names []string) (prefix string, ranges []numberRange, used int) {
	prefix = strings.TrimRight(names[0], digits)
	for _, name := range names {
		text, samePrefix := strings.CutPrefix(name, prefix)
		number, err := strconv.ParseUint(text, 10, 64)
		if !samePrefix || err != nil || len(text) > maxDigits {
			break
		}
		used++
		if len(ranges) > 0 {
			last := &ranges[len(ranges)-1]
			if number-last.low < maxRange && text == padNumber(last.high+1, last.width) {
				last.high++
				continue
			}
		}
		ranges = append(ranges, numberRange{low: number, high: number, width: len(text)})
	}
	return prefix, ranges, used
}

func padNumber(number uint64, width int) string {
	text := strconv.FormatUint(number, 10)
	return strings.Repeat("0", max(0, width-len(text))) + text
}
