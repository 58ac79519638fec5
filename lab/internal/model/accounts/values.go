package accounts

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A setting is one Key=Value of a line.
type setting struct {
	// field is zero for a key that this package does not know.
	field
	// key is as written, and sign is the + or - of += and -=.
	key, sign, value string
}

func parseSetting(kind, option string) setting {
	key, value, _ := strings.Cut(option, "=")
	s := setting{key: strings.TrimSpace(strings.TrimRight(key, "+-")), value: strings.TrimSpace(value)}
	s.sign = key[len(strings.TrimRight(key, "+-")):]
	s.field, _ = fieldOf(kind, s.key)
	return s
}

func (s setting) String() string { return s.key + s.sign + "=" + s.value }

func isCleared(value string) bool {
	return slices.Contains([]string{"", "-1", "infinite", "unlimited", "4294967295"}, strings.ToLower(value))
}

// setsNothing is true of a blank, which sacctmgr skips, and of a value that takes a limit away.
func (s setting) setsNothing() bool {
	switch s.form {
	case text, names:
		return s.value == "" || s.value == "-1" || s.value == "(null)"
	case resources:
		return len(s.amounts()) == 0
	default:
		return isCleared(s.value)
	}
}

func (s setting) words() []string { return wordsOf(s.value) }

func wordsOf(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
}

// plainText is a text as sacctmgr stores it.
var plainText = strings.NewReplacer(`'`, "`", `"`, "`", `\`, "")

// quantity is the value of a number or a time, in the unit of its form. It is NaN for anything else.
func (s setting) quantity() float64 {
	if s.name == "Fairshare" && strings.EqualFold(s.value, "parent") {
		return math.MaxInt32
	}
	if plain, err := strconv.ParseFloat(s.value, 64); err == nil {
		return plain
	}
	parts := strings.FieldsFunc(s.value, func(r rune) bool { return r == ':' || r == '-' })
	units := []float64{86400, 3600, 60, 1}
	if !strings.Contains(s.value, "-") {
		units = units[max(1, 4-max(len(parts), 2)):]
	}
	if s.form == number || len(parts) > len(units) {
		return math.NaN()
	}
	var total float64
	for i, part := range parts {
		count, err := strconv.ParseFloat(part, 64)
		if err != nil {
			return math.NaN()
		}
		total += count * units[i]
	}
	if s.form == minutes {
		return math.Ceil(total / 60)
	}
	return total
}

// An amount is so much of one resource, in the unit that the database uses. count is NaN if it cannot be read.
type amount struct {
	resource string
	count    float64
}

var resourceOfID = map[string]string{"1": "cpu", "2": "mem", "3": "energy", "4": "node", "5": "billing", "6": "fs/disk", "7": "vmem", "8": "pages"}

// amounts leaves out the resources whose limit is cleared.
func (s setting) amounts() []amount {
	var all []amount
	for _, word := range s.words() {
		name, count, _ := strings.Cut(word, "=")
		if s.resource != "" {
			name, count = s.resource, word
		}
		if name = cmp.Or(resourceOfID[name], name); !isCleared(count) {
			all = append(all, amount{name, countOf(name, count)})
		}
	}
	return all
}

func countOf(resource, written string) float64 {
	digits := strings.TrimRight(written, "kmgtpb")
	count, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return math.NaN()
	}
	if digits == written {
		return count
	}
	power := strings.IndexByte("bkmgtp", written[len(digits)])
	if resource == "mem" || resource == "gres/gpumem" || strings.HasPrefix(resource, "bb/") {
		power -= 2
	}
	return math.Round(count * math.Pow(1024, float64(power)))
}

// hasAmounts reports whether s has each amount of wanted.
func (s setting) hasAmounts(wanted setting) bool {
	stored := s.amounts()
	return !slices.ContainsFunc(wanted.amounts(), func(want amount) bool {
		return !slices.ContainsFunc(stored, func(got amount) bool {
			// sacctmgr shows some large sizes rounded, as in 1.00T.
			rounded := strings.Contains(s.value, ".") && math.Abs(got.count-want.count) <= got.count/200
			return got.resource == want.resource && (got.count == want.count || rounded)
		})
	})
}

// keywords are the words of a value, as the beginnings of those that sacctmgr shows, less those that stand for nothing.
func (s setting) keywords() []string {
	var words []string
	for _, word := range s.words() {
		switch {
		case slices.Contains([]string{"none", "off", "cluster", "partqos", "notset"}, word):
		case s.name == "AdminLevel" && strings.HasPrefix(word, "su"):
			words = append(words, "a")
		case s.name == "AdminLevel":
			words = append(words, word[:1])
		case word == "on":
			words = append(words, "suspend")
		default:
			words = append(words, strings.TrimLeft(word, "*+"))
		}
	}
	return words
}

// has reports whether a stored setting is the wanted one, however either is spelled.
func (s setting) has(wanted setting) bool {
	switch wanted.form {
	case text:
		return strings.EqualFold(plainText.Replace(s.value), plainText.Replace(wanted.value))
	case resources:
		return s.hasAmounts(wanted)
	case names:
		return !slices.ContainsFunc(wanted.words(), func(name string) bool {
			return name[0] != '-' && !slices.Contains(s.words(), strings.TrimPrefix(name, "+"))
		})
	case keyword:
		return !slices.ContainsFunc(wanted.keywords(), func(word string) bool {
			return !slices.ContainsFunc(s.keywords(), func(stored string) bool { return strings.HasPrefix(stored, word) })
		})
	default:
		return math.Abs(s.quantity()-wanted.quantity()) < 1e-6
	}
}
