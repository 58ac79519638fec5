package site

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

// testdata/reserve.sh says how the outputs were captured.
func testdata(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(data)
}

// capturedSite has a dump as Slurm before 25.05 writes it, with no QOS.
func capturedSite(t *testing.T, outputs ...string) files {
	site := files{
		"slurm.conf": testdata(t, "slurm.conf"), "group": "hpc:x:9:ann\n",
		"dump": regexp.MustCompile(`(?m)^QOS.*\n`).ReplaceAllString(testdata(t, "accounts.dump"), ""),
	}
	for _, name := range outputs {
		site[name] = testdata(t, name)
	}
	return site
}

func byName(config lab.Config) map[string]lab.Reservation {
	all := map[string]lab.Reservation{}
	for _, r := range config.Reservations {
		all[r["ReservationName"]] = r
	}
	return all
}

func TestTakesReservationsFromScontrol(t *testing.T) {
	for _, output := range []string{"26.05.reservations", "26.05.oneliner", "24.11.reservations"} {
		site := capturedSite(t, output)
		// As if the file had been saved today, by pasting from a terminal.
		site[output] = "$ scontrol show res\r\n" + strings.NewReplacer("=2027-", "=2098-", "\n", "\r\n").Replace(site[output])
		config, report := site.imported(t, "26.05")
		got := byName(config)
		assert.Equal(t, lab.Reservation{
			"ReservationName": "maint", "StartTime": "2099-06-01T06:00:00", "EndTime": "2099-06-01T08:00:00", "Nodes": "ALL", "Users": "root", "Flags": "MAINT,IGNORE_JOBS",
		}, got["maint"], output)
		for name, want := range map[string]lab.Reservation{
			"course": {"StartTime": "now", "Nodes": "n[1-3]", "Users": "ann,zed", "Accounts": "chem"},
			"talk":   {"Users": "zed"},
			"daily":  {"StartTime": "2098-01-01T08:00:00", "Nodes": "n4", "Flags": "DAILY", "MaxStartDelay": "00:10:00"},
			"cores":  {"Nodes": "n[5-6]", "CoreCnt": "4", "Groups": "hpc", "Flags": "PURGE_COMP=00:30:00,MAGNETIC"},
			"lic":    {"Licenses": "matlab:3", "Users": "-bob"},
			"float":  {"StartTime": "now+1hours", "Duration": "60"},
			"gpu":    {"Nodes": "g1", "TRES": "gres/gpu=1"},
		} {
			assert.Subset(t, got[name], want, output)
		}
		assert.Regexp(t, `^2098-01-04T`, got["course"]["EndTime"])
		assert.NotContains(t, got["lic"], "Nodes")
		assert.Contains(t, report, "REPLACE_DOWN=yes: it keeps the nodes that it had at the site")
		assert.Subset(t, hostsOf(t, config, "main"), []string{"n1", "n4", "n5", "n7", "n8"}, "each reservation keeps a node, and so does none")
	}
}

func TestFitsReservationsToTheLab(t *testing.T) {
	site := capturedSite(t, "26.05.reservations")
	site["26.05.reservations"] = strings.ReplaceAll(site["26.05.reservations"], "=2027-", "=2020-")
	site["dump"] = strings.Replace(site["dump"], "User - zed\n", "", 1)
	site["slurm.conf"] = strings.Replace(site["slurm.conf"], "Licenses=", "#", 1) + "JobSubmitPlugins=lua\n"
	site["job_submit.lua"] = `if job.reservation == "course" or job.reservation == "gone" then end`
	delete(site, "group")
	config, report := site.imported(t, "22.05")
	got := byName(config)
	assert.Subset(t, got["course"], lab.Reservation{"StartTime": "now", "Duration": "4320", "Users": "ann"})
	assert.Subset(t, got["talk"], lab.Reservation{"Users": "root"})
	assert.Subset(t, got["part"], lab.Reservation{"Users": "root", "Nodes": "ALL", "PartitionName": "main"})
	assert.Equal(t, []string{"ann"}, config.UnixGroups["hpc"])
	assert.NotContains(t, got, "lic")
	assert.NotContains(t, got["gpu"], "TRES")
	assert.Contains(t, report, "names the reservation gone")
	assert.NotRegexp(t, "names the reservation course|zed", report)

	delete(site, "dump")
	config, _ = site.imported(t, "26.05")
	assert.Subset(t, byName(config)["course"], lab.Reservation{"Users": "bob", "Accounts": "chem"})
	assert.Contains(t, config.Accounts, "Parent - 'chem'\nUser - 'bob'")
}

func TestTakesQOSFromSacctmgr(t *testing.T) {
	for _, output := range []string{"26.05.qos", "24.11.qos"} {
		site := capturedSite(t, output)
		config, report := site.imported(t, "26.05")
		var lost []string
		for _, d := range accounts.Diff(accounts.Wanted(testdata(t, "accounts.dump"), "lab", nil), accounts.Wanted(config.Accounts, "lab", nil)) {
			lost = append(lost, d.Key)
		}
		assert.Equal(t, []string{"qos.high.MaxJobsAccruePU"}, lost, "only what has no column")
		assert.Contains(t, report, "took only the limits that the table has columns for")

		site["dump"] = "QOS - 'low':Priority=7\n" + site["dump"]
		config, _ = site.imported(t, "22.05")
		assert.Equal(t, 1, strings.Count(config.Accounts, "QOS - 'low'"), "the dump's own line holds")
		assert.NotContains(t, config.Accounts, "MaxTRESRunMins")

		config, _ = files{"slurm.conf": oneNode, "q": strings.ToLower(site[output]), "README": "Name a QOS for its priority"}.imported(t, "26.05")
		assert.Regexp(t, `(?s)QOS - 'high':Priority='100'.*Cluster - 'lab':QOS='normal,low,high'`, config.Accounts)
		assert.Equal(t, []string{"gres/gpu"}, config.Conf.Slurm["AccountingStorageTRES"])
	}
}

func TestRefusesOutputThatItCannotTrust(t *testing.T) {
	shown := testdata(t, "26.05.reservations")
	for want, site := range map[string]files{
		"r:1: the reservation \"maint\" has no State":  {"r": shown[:strings.Index(shown, "Users=")]},
		"r:1: expected times such as":                  {"r": strings.Replace(shown, "2099-06-01T06:00:00", "Tomorr 06:00", 1)},
		"several outputs of scontrol show reservation": {"r": shown, "r.old": shown},
		"q:1: the columns of this table are not":       {"q": "      Name   Priority  GraceTime\n---------- ---------- ----------\n"},
		"q:2: the line has 1 columns, and the header":  {"q": "Name|Priority\nlow\n"},
		`q:1: the column "Colour" is not one of a QOS`: {"q": "Priority|Name|Colour\n"},
		`q:2: "a'b" is not a valid name`:               {"q": "Name|Priority|\na'b|1|\n"},
	} {
		site["slurm.conf"] = oneNode
		_, err := Import(site.write(t), Options{Slurm: "26.05"})
		assert.ErrorContains(t, err, want)
	}
}

func TestTakesThePolicyOfSlurmdbdAndNoSecret(t *testing.T) {
	const policy = "privatedata=jobs,users\nPurgeJobAfter=1month\nPurgeJobAfter=12months\nDisableCoordDBD=yes\n"
	for secret, want := range map[string]lab.Settings{
		"StoragePass=a s3cret=s3cret\"\nStorageUser=s3cret\nStorageParameters=SSL_KEY=s3cret\nInclude db.inc": {"PrivateData": {"jobs,users"}, "PurgeJobAfter": {"12months"}},
		"StoragePass=\ns3cret": nil,
	} {
		site := files{"slurm.conf": oneNode + withDatabase, "slurmdbd.conf": policy + secret, "db.inc": "StorageHost=s3cret"}
		result, err := Import(site.write(t), Options{Slurm: "22.05", KeepSecrets: true})
		require.NoError(t, err)
		assert.Equal(t, want, result.Config.Conf.Slurmdbd)
		assert.Equal(t, want == nil, strings.Contains(result.Report(), "slurmdbd.conf: took none of its settings"))
		written, err := result.tree()
		require.NoError(t, err)
		for name, file := range written {
			assert.NotContains(t, string(file.Content), "s3cret", name)
		}
	}
}
