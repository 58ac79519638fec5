package mention

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func listed(script string, isLua bool) string {
	var found []string
	for _, m := range Find(script, isLua) {
		found = append(found, fmt.Sprintf("%d %s %s", m.Line, m.Kind, m.Name))
	}
	return strings.Join(found, "; ")
}

func TestFindsInLua(t *testing.T) {
	for script, want := range map[string]string{
		`package.path = package.path .. ";/opt/a/?.lua;/b/?/init.lua"`:  "1 Lua module path /opt/a/?.lua; 1 Lua module path /b/?/init.lua",
		"require 'a.b'\npcall(require, \"c\")\nrequire('d.' .. x)":      "1 Lua module a.b; 2 Lua module c; 3 Lua module ",
		`log_user("we require (at least) one")`:                         "",
		"--[[\nrequire 'a'\n]] -- /opt/x\ndofile('/opt/y.lua') -- /z/z": "4 path /opt/y.lua",
		`if job.account == "Ops" then job["qos"] = 'long' end`:          "1 account ops; 1 QOS long",
		`if "ops" ~= job.default_account or job.qos == nil then end`:    "1 account ops",
		"local who = 'ops'\nif job.account == who then end":             "2 account ops",
		"free_accounts = {\na = true, ['b'] = true, 'c'}":               "1 account a; 1 account b; 1 account c",
		"qos_of = {gpu = 'fast', ['cpu'] = 'slow'}":                     "1 QOS fast; 1 QOS slow",
		"job.qos = 'q_' .. job.partition":                               "1 QOS ",
		`job.reservation = "course"`:                                    "1 reservation course",
		`if string.find(qos, "a") or job.account:match("^b$") then`:     "1 QOS a; 1 account b",
		"caps = {ops = {most = 2}, ['a-b'] = 3}\nn = caps[job.account]": "2 account ops; 2 account a-b",
		`if loaded[job.account] then`:                                   "1 account ",
		`account_to_partition = {"gpu"}`:                                "",
		`accounting = "on"; x = a / b`:                                  "",
	} {
		assert.Equal(t, want, listed(script, true), script)
	}
}

func TestFindsInShell(t *testing.T) {
	for script, want := range map[string]string{
		"#!/opt/bin/bash\n# /opt/x\n. ${LIB:-/opt/lib.sh} >/dev/null": "1 path /opt/bin/bash; 3 path /opt/lib.sh; 3 path /dev/null",
		`mkdir /scratch/job_$ID "/work/$USER" $HOME/a/b`:              "1 path /scratch; 1 path /work",
		`sed 's/a/b/'; curl https://host/a/b; awk '/error/ {print}'`:  "",
		`[ "$SLURM_JOB_ACCOUNT" = ops ] && sbatch --qos=long x`:       "1 account ops; 1 QOS long",
		`case "$SLURM_JOB_QOS" in`:                                    "1 QOS ",
		`scontrol update job=$ID qos="$Q"`:                            "",
	} {
		assert.Equal(t, want, listed(script, false), script)
	}
}
