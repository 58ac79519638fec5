package doctor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestEnginesThatMayNotDoGetARemedy(t *testing.T) {
	for _, each := range []struct {
		info    platform.Engine
		verdict Verdict
		remedy  string
	}{
		{platform.Engine{OS: "linux", Version: "20.10.24+dfsg1"}, OK, "^$"},
		{platform.Engine{OS: "linux", Version: "dev"}, OK, "^$"},
		{platform.Engine{OS: "linux", Version: "19.03.15"}, Note, "upgrade"},
		{platform.Engine{OS: "linux", Version: "28.0.1", Rootless: true}, Note, "runs as root"},
		{platform.Engine{OS: "linux", Version: "28.0.1", OrbStack: true}, Note, "networks apart"},
		{platform.Engine{OS: "windows", Version: "28.0.1"}, Fault, "Linux containers"},
	} {
		finding := checkEngine(each.info)
		assert.Equal(t, each.verdict, finding.Verdict, "%+v", each.info)
		assert.Regexp(t, each.remedy, finding.Remedy, "%+v", each.info)
	}
}

func TestControllersThatAreNotDelegatedGetARemedy(t *testing.T) {
	for delegated, want := range map[string]Verdict{"memory pids": Fault, "cpu memory pids": Note, "cpuset cpu memory": OK} {
		finding := checkCgroups(platform.Engine{Rootless: true, CgroupVersion: 2, Delegated: strings.Fields(delegated)})
		assert.Equal(t, want, finding.Verdict, delegated)
		assert.Equal(t, want != OK, strings.Contains(finding.Remedy, "Delegate=cpu cpuset"), delegated)
	}
}
