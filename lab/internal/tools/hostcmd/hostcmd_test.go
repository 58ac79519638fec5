package hostcmd

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestTheCallerKeepsTheirNameWhereTheLabAllows(t *testing.T) {
	for _, each := range []struct{ given, caller, users, name string }{
		{"", "carol", "carol alice bob", "carol"},
		{"", "bob", "bob alice", "bob"},
		{"", `CORP\Carol`, "alice bob", "alice"},
		{"", "root", "", "root"},
		{"dave erin", "carol", "dave erin", "dave"},
	} {
		users, name := usersFor(strings.Fields(each.given), each.caller)
		assert.Equal(t, each.users, strings.Join(users, " "), each)
		assert.Equal(t, each.name, name, each)
	}
}

func TestAnOuterJobsVariablesAreDropped(t *testing.T) {
	assert.Equal(t, []string{"A=b"}, withoutOuterJob([]string{"SLURM_JOB_ID=7", "A=b", "SLURM_NTASKS=9"}))
	assert.Equal(t, []string{"SLURM_NTASKS=9"}, withoutOuterJob([]string{"SLURM_NTASKS=9"}))
}

func TestThisMachinesAddressIsTheNearestToTheLab(t *testing.T) {
	own := []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("2001:db8::1"), netip.MustParseAddr("192.0.2.7"), netip.MustParseAddr("10.208.4.1")}
	here, elsewhere := netip.MustParsePrefix("10.208.4.0/22"), netip.MustParsePrefix("10.208.8.0/22")
	assert.Equal(t, "10.208.4.1", chooseAddress(own, here, platform.Engine{}))
	assert.Equal(t, "192.0.2.7", chooseAddress(own, elsewhere, platform.Engine{Rootless: true}))
	assert.Equal(t, "host.docker.internal", chooseAddress(own, elsewhere, platform.Engine{InVM: true}))
	assert.Empty(t, chooseAddress(own[:1], elsewhere, platform.Engine{}))
}
