package slurm

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOverlay(t *testing.T) {
	for want, settings := range map[string]map[string][]string{
		"Wait=5\nOptions=a,b=1\n":                               nil,
		"Wait=9\nOptions=a,b=1\n":                               {"WAIT": {"9"}},
		"Options=a,b=1\n":                                       {"wait": nil},
		"Wait=5\nOptions=a,B=2,c\n":                             {"options+": {"B=2", "c"}},
		"Wait=5\nOptions=x,y\n":                                 {"Options+": {"y"}, "Options": {"x"}},
		"Wait=1,2\nOptions=a,b=1\n":                             {"Wait": {"1", "2"}},
		`Wait="a b\#c\\d"` + "\nOptions=a,b=1\n":                {"Wait": {`a b#c\d`}},
		"Wait=5\nOptions=a,b=1\nNodeName=n CPUs=2\n":            {"NodeName+": {"n CPUs=2"}},
		"Wait=5\nOptions=a,b=1\nInclude /etc/slurm/more.conf\n": {"Include": {"/etc/slurm/more.conf"}},
	} {
		var conf Conf
		conf.Set("Wait", "5")
		conf.Set("Options", "a,b=1")
		conf.Overlay(settings)
		assert.Equal(t, want, conf.Lines())
	}
}
