package tests

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// pairFactors are what a lab can have. It takes one value of each, and "" is a feature left out.
var pairFactors = [][]string{
	{"separate", "packed", "compact"},
	{"clock", ""}, {"ssh", ""}, {"rest", ""}, {"elastic", ""}, {"share", ""}, {"database", ""}, {"isolated", ""},
	{"containers", ""}, {"gpus", ""}, {"reservation", ""},
}

// pairActions are each done to every lab, in this order.
var pairActions = []string{"job", "reset", "apply", "upgrade", "repair", "evidence"}

// refusedPairs gives the feature for whose sake an action is refused. Every other pair must work.
var refusedPairs = map[string]string{"upgrade": "compact"}

// A mix is one lab: a value of each factor.
type mix []string

// mixesForCI need no image layer that other tests do not build.
var mixesForCI = []mix{
	{"packed", "", "", "rest", "", "share", "database", "isolated", "", "gpus", ""},
	{"compact", "clock", "", "", "elastic", "share", "", "", "", "", "reservation"},
}

func (m mix) has(feature string) bool { return slices.Contains(m, feature) }

func (m mix) features() []string {
	return slices.DeleteFunc(slices.Clone(m), func(value string) bool { return value == "" })
}

func (m mix) String() string { return strings.Join(m.features(), "+") }

// A meeting is two factors, each at one value.
type meeting struct {
	i, j int
	a, b string
}

func (m mix) meetings() (all []meeting) {
	for i := range m {
		for j := range i {
			all = append(all, meeting{i, j, m[i], m[j]})
		}
	}
	return all
}

// coveringMixes begins with mixesForCI, and adds the mix with the most new meetings until none has any.
func coveringMixes() []mix {
	candidates := []mix{nil}
	for _, values := range pairFactors {
		var longer []mix
		for _, m := range candidates {
			for _, value := range values {
				longer = append(longer, append(slices.Clone(m), value))
			}
		}
		candidates = longer
	}
	chosen := slices.Clone(mixesForCI)
	for {
		met := map[meeting]bool{}
		for _, m := range chosen {
			for _, each := range m.meetings() {
				met[each] = true
			}
		}
		gain := func(m mix) int {
			return len(slices.DeleteFunc(m.meetings(), func(each meeting) bool { return met[each] }))
		}
		best := slices.MaxFunc(candidates, func(a, b mix) int { return gain(a) - gain(b) })
		if gain(best) == 0 {
			return chosen
		}
		chosen = append(chosen, best)
	}
}

func TestFewLabsCoverEveryPair(t *testing.T) {
	t.Parallel()
	mixes := coveringMixes()
	t.Log(mixes)
	assert.LessOrEqual(t, len(mixes), 10)
	some := func(condition func(mix) bool) bool { return slices.ContainsFunc(mixes, condition) }
	for i, values := range pairFactors {
		for _, a := range values {
			for j, others := range pairFactors[:i] {
				for _, b := range others {
					assert.True(t, some(func(m mix) bool { return m[i] == a && m[j] == b }), "%q of %q with %q of %q", a, values, b, others)
				}
			}
			// An action that is refused for another feature's sake shows nothing of this one.
			for _, action := range pairActions {
				obstacle, refused := refusedPairs[action]
				assert.True(t, some(func(m mix) bool { return m[i] == a && (!refused || a == obstacle || !m.has(obstacle)) }), "%s with %s", a, action)
			}
		}
	}
}
