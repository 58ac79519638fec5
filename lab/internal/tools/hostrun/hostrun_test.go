package hostrun

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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

func TestOnlyVariablesThatHoldInTheLabPass(t *testing.T) {
	p := place{Folders: []string{"/src", "/tmp/own"}}
	assert.Equal(t,
		[]string{"A=b=c", "LC_TIME=C", "LD_LIBRARY_PATH=/src/lib", "PATH=/src/venv/bin:/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin"},
		p.labEnvironment([]string{
			"A=b=c", "=x", "HOME=/src2", "LANG=de_DE.UTF-8", "LC_TIME=C", "LD_PRELOAD=/x.so", "LD_LIBRARY_PATH=/src/lib",
			"SLURM_CONF=/site/slurm.conf", "PATH=/tmp/own/bin:/src/venv/bin:/bin",
		}))
	assert.Equal(t, []string{"HOME=/src/home"}, p.labEnvironment([]string{"HOME=/src/home"}))
	assert.NotContains(t, p.hostEnvironment([]string{"SLURM_JOB_ID=7", "SLURM_NTASKS=9"}), "SLURM_NTASKS=9")
	assert.Contains(t, p.hostEnvironment([]string{"SLURM_NTASKS=9"}), "SLURM_NTASKS=9")
}

func TestInputGoesOnlyToCommandsThatReadIt(t *testing.T) {
	for line, reads := range map[string]bool{
		"srun cat": true, "sbatch -N2": true, "scontrol -o": true, "sacctmgr add user x": true, "sacctmgr -i": true,
		"sbatch --wrap=true": false, "squeue": false, "scontrol show job": false, "sacctmgr -i add user x": false, "scancel 1": false,
	} {
		assert.Equal(t, reads, readsInput(strings.Fields(line)), line)
	}
}
