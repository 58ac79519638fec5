package shim

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyVariablesThatHoldInTheLabPass(t *testing.T) {
	p := Place{Work: "/src", Shared: []string{"/src"}}
	assert.Equal(t,
		[]string{"A=b=c", "LC_TIME=C", "LD_LIBRARY_PATH=/src/lib", "PATH=/src/venv/bin:/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin"},
		p.InLab([]string{
			"A=b=c", "=x", "HOME=/src2", "LANG=de_DE.UTF-8", "LC_TIME=C", "LD_PRELOAD=/x.so", "LD_LIBRARY_PATH=/src/lib",
			"SLURM_CONF=/site/slurm.conf", "PATH=/src/venv/bin:/bin",
		}))
	assert.Equal(t, []string{"HOME=/src/home"}, p.InLab([]string{"HOME=/src/home"}))
}

func TestATerminalIsReadOnlyForClientsThatReadIt(t *testing.T) {
	for line, reads := range map[string]bool{
		"srun cat": true, "sbatch -N2": true, "sbatch -J job.sh": true, "scontrol -o": true, "sacctmgr add user x": true, "sacctmgr -i": true,
		"sbatch --wrap=true": false, "sbatch -J name job.sh": false, "squeue": false, "scontrol show job": false, "sacctmgr -i add user x": false,
	} {
		assert.Equal(t, reads, readsInput(strings.Fields(line)), line)
	}
}

func TestTheFilesThatAClientOpens(t *testing.T) {
	// < is read, > is written, and ! is the script.
	for line, files := range map[string]string{
		"sbatch -J a.sh":                              "",
		"sbatch --job a.sh -HN 2 b.sh c.sh":           "!b.sh",
		"sbatch --wait a.sh -F x":                     "!a.sh",
		"sbatch --plugin image a.sh b.sh":             "!a.sh",
		"sbatch --wrap a.sh -o out":                   "",
		"sbatch -n1 : -Fn -w n1 -x ./x --bbf=b -- a":  "<n <./x <b !a",
		"sbatch --nodes 2 --export ALL --bb x a.sh":   "!a.sh",
		"srun -lo out-%j --err=%2t -i in cat -o more": ">out-%j <in",
		"srun -o none -i 0 -e 100%%t -W 3 a.sh":       ">100%%t",
		"srun -I5 --multi-prog conf":                  "<conf",
		"srun --bcast a.sh":                           "<a.sh",
		"sbcast -fj 7 from to":                        "<from",
		"scontrol write batch_script 7":               "",
		"scontrol -M lab WR batch 7 out":              ">out",
		"scontrol write config out":                   ">out",
		"scontrol update job 7 StdOut=out":            "",
		"sacctmgr -i load clean File=in":              "<in",
		"sacctmgr dump lab out":                       ">out",
		"sacctmgr dump lab":                           "",
		"sacctmgr archive load file=in":               "",
		"sh5util -E -i in --output out":               "<in >out",
		"srun -o":                                     "",
	} {
		argv := strings.Fields(line)
		var found []string
		for _, file := range namedFiles(argv, func(name string) bool { return strings.HasSuffix(name, ".sh") }) {
			found = append(found, map[role]string{read: "<", written: ">", batchScript: "!"}[file.role]+file.in(argv))
		}
		assert.Equal(t, files, strings.Join(found, " "), line)
	}
}

func TestTheLabWritesOnlyWhatTheCommandNames(t *testing.T) {
	c := carrier{targets: []string{"/a/out", "/b/log-%j"}, folders: []string{"/c"}}
	for path, may := range map[string]bool{
		"/a/out": true, "/b/log-7": true, "/c/lab.cfg": true,
		"/a/other": false, "/b/other": false, "/b/log-7/x": false, "/c/.profile": false, "/c/d/x": false, "/a/../c/x": false,
	} {
		assert.Equal(t, may, c.mayWrite(path), path)
	}
}

func TestAZoneThatAFileSetsGetsItsNameOrRule(t *testing.T) {
	folder, rule := t.TempDir(), "CET-1CEST,M3.5.0,M10.5.0/3"
	zone := filepath.Join(folder, "zoneinfo/Europe/Berlin")
	require.NoError(t, os.MkdirAll(filepath.Dir(zone), 0o700))
	for _, file := range []string{zone, folder + "/copy"} {
		require.NoError(t, os.WriteFile(file, []byte("TZif2\x00\n\x00\n"+rule+"\n"), 0o600))
	}
	require.NoError(t, os.Symlink(zone, folder+"/link"))
	for file, name := range map[string]string{"link": "Europe/Berlin", "copy": rule} {
		env, found := withZone(nil, []string{"TZ=:" + filepath.Join(folder, file)})
		assert.Equal(t, []string{"TZ=" + name}, env)
		assert.Equal(t, rule, found)
	}
}
