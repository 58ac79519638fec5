package journal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLastingOutages(t *testing.T) {
	events := func(journal string) (events []Entry) {
		for entry := range strings.SplitSeq(journal, ", ") {
			if words := strings.SplitN(entry+" ", " ", 3); entry != "" {
				events = append(events, Entry{Host: words[0], Kind: words[1], Detail: strings.TrimSpace(words[2])})
			}
		}
		return events
	}
	for journal, lasting := range map[string]string{
		"n1 paused, n2 paused, n1 resumed":                     "n2 paused",
		"n1 died slurmd exited with code 1, n1 started slurmd": "",
		"n1 killed munged, n1 started slurmd":                  "n1 killed munged",
		"n1 paused slurmd, n1 killed slurmd":                   "n1 killed slurmd",
		"n1 stopped slurmd, n1 paused, n1 stopped, n1 started": "",
		"n1 isolated, n1 stopped, n1 started":                  "n1 isolated",
		"n1 isolated, n1 killed, n1 removed":                   "",
	} {
		assert.ElementsMatch(t, events(lasting), LastingOutages(events(journal)), journal)
	}
}
