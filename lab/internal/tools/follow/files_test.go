package follow

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPick(t *testing.T) {
	listing := strings.Join([]string{
		"dead/node1.slurmd", "dead/.node1.munged", "logs/node1.10/slurmd.log", "logs/node1.9/slurmd.log", "logs/node1/slurmd.log", "logs/node1/slurmd.stderr",
		"logs/node1/core.7", "logs/node1/munged.stderr", "logs/node1/syslog", "logs/node10/slurmd.stderr", "",
	}, "\x001 1.0\x00")
	picked := func(c Choice) (paths []string) {
		for _, f := range c.pick(listing) {
			paths = append(paths, f.path)
		}
		return paths
	}
	assert.Equal(t, []string{"logs/node1/slurmd.log", "logs/node1.9/slurmd.log", "logs/node1.10/slurmd.log", "dead/node1.slurmd"}, picked(Choice{Host: "node1", Daemon: "slurmd"}))
	assert.Equal(t, []string{"logs/node10/slurmd.stderr"}, picked(Choice{Host: "node10"}))
	assert.Len(t, picked(Choice{}), 7)
}

func TestEachLineIsPrintedOnce(t *testing.T) {
	var at position
	printed := func(log string, last bool) (all string) {
		for more := true; more; {
			start := min(at.start(), len(log))
			var lines string
			lines, more = at.advance(log[start:min(start+partSize, len(log))], last)
			all += lines
		}
		return all
	}
	assert.Equal(t, "one\n", printed("one\ntw", false))
	assert.Equal(t, "two\n", printed("one\ntwo\n", false))
	assert.Equal(t, "a new and longer log\n", printed("a new and longer log\n", false))
	assert.Equal(t, "short\n", printed("short\n", false))
	long := strings.Repeat("a line\n", partSize/3) + strings.Repeat("x", 2*partSize) + "\nunfinished"
	assert.Equal(t, len(long), len(printed("short\n"+long, true)))
}
