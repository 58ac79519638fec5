package doctor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

func TestEnginesThatMayNotDoGetARemedy(t *testing.T) {
	for _, each := range []struct {
		info    engine.Info
		verdict Verdict
		remedy  string
	}{
		{engine.Info{OS: "linux", Version: "20.10.24+dfsg1"}, OK, "^$"},
		{engine.Info{OS: "linux", Version: "dev"}, OK, "^$"},
		{engine.Info{OS: "linux", Version: "19.03.15"}, Note, "upgrade"},
		{engine.Info{OS: "linux", Version: "28.0.1", Rootless: true}, Note, "runs as root"},
		{engine.Info{OS: "linux", Version: "28.0.1", OrbStack: true}, Note, "networks apart"},
		{engine.Info{OS: "windows", Version: "28.0.1"}, Fault, "Linux containers"},
	} {
		finding := checkEngine(each.info)
		assert.Equal(t, each.verdict, finding.Verdict, "%+v", each.info)
		assert.Regexp(t, each.remedy, finding.Remedy, "%+v", each.info)
	}
}

func TestControllersThatAreNotDelegatedGetARemedy(t *testing.T) {
	for delegated, want := range map[string]Verdict{"memory pids": Fault, "cpu memory pids": Note, "cpuset cpu memory": OK} {
		finding := checkCgroups(engine.Info{Rootless: true, CgroupVersion: 2, Delegated: strings.Fields(delegated)})
		assert.Equal(t, want, finding.Verdict, delegated)
		assert.Equal(t, want != OK, strings.Contains(finding.Remedy, "Delegate=cpu cpuset"), delegated)
	}
}
