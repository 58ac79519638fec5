package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func loadWith(t *testing.T, text string, others map[string]string) (Config, error) {
	dir := t.TempDir()
	for name, content := range others {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return decodeConfig([]byte(text), filepath.Join(dir, "lab.yaml"))
}

func TestALabRunsAPartOfTheWholeSite(t *testing.T) {
	given, err := loadWith(t, `
accounts: dump
users: [ann]
unix_groups: {hpc: [ann, zed]}
nodes:
  - {name: n, names: 'n[01-02]', omitted: 'n[03-64]'}
  - {name: fat, omitted: 'fat[1-4]', cpus: 64}
  - {name: spare, omitted: spare1}
partitions:
  - {name: p, groups: [n, fat], conf: {MinNodes: 32}}
  - {name: slurmlab-unused, groups: [spare]}
reservations:
  - {ReservationName: half, StartTime: now, Duration: 9, Nodes: 'n[02-05]', CoreCnt: 6, TRES: 'gres/gpu:a100=8', Users: [ann, zed]}
  - {ReservationName: away, StartTime: now, Duration: 9, Nodes: fat1, Users: ann}
  - {ReservationName: theirs, StartTime: now, Duration: 9, Nodes: ALL, Users: zed, Accounts: chem}
  - {ReservationName: others, StartTime: now, Duration: 9, NodeCnt: 1, Users: -zed}
files: {topology.conf: few}
whole_files: {topology.conf: all}
`, map[string]string{"dump": "User - ann\nUser - zed\nUser - Odd@Name\n", "few": "few", "all": "all"})
	require.NoError(t, err)
	before, _ := json.Marshal(given)

	part, err := given.Resolve()
	require.NoError(t, err)
	assert.Len(t, part.Nodes, 1)
	assert.Equal(t, []PartitionConfig{{Name: "p", Groups: []string{"n"}, Conf: Settings{"MinNodes": {"2"}}}}, part.Partitions)
	assert.Equal(t, []Reservation{
		{"ReservationName": "half", "StartTime": "now", "Duration": "9", "Nodes": "n02", "CoreCnt": "2", "TRES": "gres/gpu:a100=2", "Users": "ann"},
		{"ReservationName": "theirs", "StartTime": "now", "Duration": "9", "Nodes": "ALL", "Users": "root"},
		{"ReservationName": "others", "StartTime": "now", "Duration": "9", "NodeCnt": "1", "Users": "-root"},
	}, part.Reservations)
	again, err := part.Resolve()
	require.NoError(t, err)
	assert.Equal(t, part, again)
	part.Accounts = ""
	stored, _ := json.Marshal(part)
	assert.NotRegexp(t, "zed|fat|omitted|whole", string(stored))

	whole, err := given.Whole()
	require.NoError(t, err)
	whole, err = whole.Resolve()
	require.NoError(t, err)
	assert.Equal(t, []string{"ann", "zed"}, whole.Users)
	assert.Equal(t, []string{"ann", "zed"}, whole.UnixGroups["hpc"])
	for i, want := range []NodeGroup{{Names: "n[01-64]", Count: 2, Max: 64}, {Names: "fat[1-4]", Max: 4}, {Names: "spare1", Max: 1}} {
		assert.Equal(t, want, NodeGroup{Names: whole.Nodes[i].Names, Count: whole.Nodes[i].Count, Max: whole.Nodes[i].Max})
	}
	assert.Equal(t, PartitionConfig{Name: "p", Groups: []string{"n", "fat"}, Conf: Settings{"MinNodes": {"32"}}}, whole.Partitions[0])
	assert.Equal(t, given.Reservations, whole.Reservations)
	assert.Equal(t, map[string]File{"topology.conf": {Content: []byte("all")}, "topology.conf.shrunk": {Content: []byte("few")}}, whole.Files)

	after, _ := json.Marshal(given)
	assert.JSONEq(t, string(before), string(after))

	given.SiteTooLarge = true
	_, err = given.Whole()
	assert.ErrorContains(t, err, "could not record the whole site")
	_, err = Config{Nodes: []NodeGroup{{Names: "a1", Omitted: "a[1-2]"}}}.Whole()
	assert.ErrorContains(t, err, "the node a1 is already in")
	_, err = Config{Nodes: []NodeGroup{{Omitted: "a1"}}}.Resolve()
	assert.ErrorContains(t, err, "every node is omitted")
}

func TestReservationsAreReadAsScontrolReadsThem(t *testing.T) {
	given, err := loadWith(t, "reservations:\n- {reservation: a, start: '2030-01-02T08:00', duration: 1-12, user: 'alice, slurm', account: lab, nodecount: 1, flags: [MAINT, DAILY]}", nil)
	require.NoError(t, err)
	cfg, err := given.Resolve()
	require.NoError(t, err)
	assert.Equal(t, []Reservation{{
		"ReservationName": "a", "StartTime": "2030-01-02T08:00", "Duration": "1-12", "Users": "alice,slurm", "Accounts": "lab", "NodeCnt": "1", "Flags": "MAINT,DAILY",
	}}, cfg.Reservations)
	for duration, want := range map[string]string{"90": "1h30m0s", "1:30": "1m30s", "1:30:05": "1h30m5s", "1-2": "26h0m0s", "1-0:05": "24h5m0s", "UNLIMITED": "8760h0m0s"} {
		start, end := Reservation{"StartTime": "2030-01-02", "Duration": duration}.Dates()
		assert.Equal(t, want, end.Sub(start).String(), duration)
	}
}

func TestBadReservationsAreRefusedWithTheirLine(t *testing.T) {
	const good = "ReservationName: a, StartTime: now, Duration: 5, Users: root"
	for text, want := range map[string]string{
		"StartTime: now, Duration: 5, Users: root":                       "reservations[1]: give it a ReservationName",
		"ReservationName: a, Duration: 5, Users: root":                   "give it a StartTime",
		"ReservationName: a, StartTime: now, Users: root":                "give it a Duration",
		"ReservationName: a, StartTime: now, Duration: 5":                "say who may use it",
		"ReservationName: first, StartTime: now":                         `"first" is declared twice`,
		"ReservationName: ../a":                                          "not a valid reservation name",
		"StartTime: 01/02/2030":                                          "in the form 2030-01-31T08:00",
		"Duration: 2h":                                                   `Duration: "2h" is not a length of time`,
		good + ", Flgas: MAINT":                                          `did you mean "Flags"?`,
		good + ", user: bob":                                             "Users and user are the same key",
		good + ", Nodes: node3":                                          `"node3" is not a node of the lab`,
		good + ", Nodes: ":                                               "Nodes: it has no value",
		good + ", Flags: MAINT,DAILY":                                    "quote",
		good + `, Comment: "a\nb"`:                                       "holds a newline",
		"Users: [alice, eve]":                                            `"eve" is not a user of the lab`,
		"ReservationName: a, StartTime: 2030-01-02, EndTime: 2030-01-01": "it would end before it has begun",
	} {
		_, err := loadWith(t, "reservations:\n- {ReservationName: first, StartTime: now, Duration: 5, Users: root}\n- {"+text+"}", nil)
		assert.ErrorContains(t, err, "lab.yaml:3: ", text)
		assert.ErrorContains(t, err, want, text)
	}
}
