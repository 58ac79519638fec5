package update

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

func baseConfig() config.Config {
	return config.Config{Slurm: "testing", Nodes: []config.NodeGroup{{Name: "a", Count: 2}, {Name: "p", Count: 1, Max: 3, Partition: "pool"}}}
}

// healthy is the base lab with every host and daemon up.
func healthy(t *testing.T) Found { return healthyLab(t, baseConfig()) }

func healthyLab(t *testing.T, cfg config.Config) Found {
	cfg, err := cfg.Resolve()
	require.NoError(t, err)
	p := plan.New(cfg, plan.Choices{Image: plan.Image{SlurmVersion: "26.05.5"}, TimeScale: 1})
	require.NoError(t, p.Place(netip.MustParsePrefix("10.208.0.0/22")))
	found := Found{
		Lab:   observed.Lab{Stored: observed.Stored{Plan: p}, Hosts: map[string]observed.Host{}, Nodes: map[string]slurm.Node{}},
		Specs: map[string]config.NodeGroup{}, Daemons: map[Service]observed.State{},
	}
	for _, name := range p.DeclaredNodes() {
		found.Nodes[name] = slurm.Node{Name: name}
	}
	for _, h := range p.Hosts() {
		found.Hosts[h.Name], found.Specs[h.Name] = observed.Host{Name: h.Name, Role: h.Role, State: observed.Running}, h.Group
		for _, daemon := range p.DaemonsOf(h.Role) {
			found.Daemons[Service{daemon, h.Name}] = observed.Running
		}
	}
	return found
}

func decide(t *testing.T, found Found, edit func(*config.Config)) (*Update, error) {
	cfg := baseConfig()
	edit(&cfg)
	next := found.Plan.Clone()
	var err error
	next.Config, err = cfg.Resolve()
	require.NoError(t, err)
	return Decide(found, next)
}

func killWait(c *config.Config) { c.Conf.Slurm = config.Settings{"KillWait": {"9"}} }

func TestDecide(t *testing.T) {
	slurmDaemons := map[string][]string{"slurmctld": {"controller"}, "slurmd": {"a1", "a2", "p1"}}
	type outcome struct {
		Restart                                map[string][]string
		Launch, Removed, Reshaped, Kept, Drain []string
	}
	for name, test := range map[string]struct {
		edit  func(*config.Config)
		found func(*Found)
		want  outcome
	}{
		"a setting": {edit: killWait, want: outcome{Restart: slurmDaemons}},
		"a stopped daemon stays so": {
			edit: killWait, found: func(f *Found) { f.Daemons[Service{"slurmd", "a2"}] = observed.Stopped },
			want: outcome{Restart: map[string][]string{"slurmctld": {"controller"}, "slurmd": {"a1", "p1"}}},
		},
		"slurmdbd.conf": {
			edit: func(c *config.Config) { c.Conf.Slurmdbd = config.Settings{"DebugLevel": {"debug"}} },
			want: outcome{Restart: map[string][]string{"slurmdbd": {"accounting"}}},
		},
		"a hook": {
			edit: func(c *config.Config) { c.Nodes[0].PreStart = []string{"true"} },
			want: outcome{Restart: map[string][]string{}, Kept: []string{"a1", "a2"}},
		},
		"more nodes": {edit: func(c *config.Config) { c.Nodes[0].Count = 3 }, want: outcome{Restart: slurmDaemons, Launch: []string{"a3"}}},
		"fewer nodes": {
			edit: func(c *config.Config) { c.Nodes[0].Count = 1 },
			want: outcome{Restart: slurmDaemons, Removed: []string{"a2"}, Drain: []string{"a2"}},
		},
		"other hardware": {
			edit: func(c *config.Config) { c.Nodes[1].CPUs = 2 },
			want: outcome{Restart: slurmDaemons, Reshaped: []string{"p2", "p3"}, Kept: []string{"p1"}, Drain: []string{"p2", "p3"}},
		},
		"a lost node is launched, unless it is a pool's": {
			edit:  func(c *config.Config) { c.Users = []string{"alice"} },
			found: func(f *Found) { delete(f.Hosts, "a1"); delete(f.Hosts, "p1") },
			want:  outcome{Restart: map[string][]string{}, Launch: []string{"a1"}, Drain: []string{"a1"}},
		},
	} {
		found := healthy(t)
		if test.found != nil {
			test.found(&found)
		}
		u, err := decide(t, found, test.edit)
		require.NoError(t, err, name)
		assert.Equal(t, fmt.Sprint(test.want), fmt.Sprint(outcome{u.Restart, plan.Names(u.Launch), u.Removed, u.Reshaped, u.Kept, u.Drain}), name)
	}
}

func TestDecideRefuses(t *testing.T) {
	running := func(f *Found) {
		f.Jobs = []Job{{ID: "7", User: "bob", Started: true, Nodes: []string{"a2"}, Asked: []string{"p3"}, Partitions: []string{"pool"}}}
	}
	for want, test := range map[string]struct {
		edit  func(*config.Config)
		found func(*Found)
	}{
		"nodes: a2 would go: that would kill job 7":        {func(c *config.Config) { c.Nodes[0].Count = 1 }, running},
		"nodes: p3 would go: that would kill job 7":        {func(c *config.Config) { c.Nodes[1].Max = 2 }, running},
		"users: bob would go: that would kill job 7":       {func(c *config.Config) { c.Users = []string{"alice"} }, running},
		"partitions: pool would go: that would kill job 7": {func(c *config.Config) { c.Nodes[1].Partition = "" }, running},
		"that would break job 7":                           {func(c *config.Config) { c.Conf.Slurm = config.Settings{"TaskPlugin": nil} }, running},
		"ClusterName: lab -> x: that needs a reset":        {func(c *config.Config) { c.Conf.Slurm = config.Settings{"ClusterName": {"x"}} }, running},
		"rest: (not set) -> true: that needs a new lab":    {func(c *config.Config) { c.REST = true }, running},
		"a1 is paused":           {killWait, func(f *Found) { f.Hosts["a1"] = observed.Host{State: observed.Paused} }},
		"a1 is cut off":          {killWait, func(f *Found) { f.Hosts["a1"] = observed.Host{State: observed.Running, Isolated: true} }},
		"slurmd on a1 is paused": {killWait, func(f *Found) { f.Daemons[Service{"slurmd", "a1"}] = observed.Paused }},
		"slurmdbd is down":       {killWait, func(f *Found) { f.Daemons[Service{"slurmdbd", "accounting"}] = observed.Stopped }},
		"the added node a3": {
			func(c *config.Config) { c.Nodes[0].Count = 3 },
			func(f *Found) { require.NoError(t, f.Plan.AddNode(config.NodeGroup{Name: "a3"})) },
		},
	} {
		found := healthy(t)
		test.found(&found)
		_, err := decide(t, found, test.edit)
		require.ErrorIs(t, err, ErrNotLive, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestBackKeepsTheIDsThatNewUsersHad(t *testing.T) {
	u, err := decide(t, healthy(t), func(c *config.Config) { c.Users = []string{"alice", "carol"} })
	require.NoError(t, err)
	back := u.Back()
	assert.Equal(t, u.Old.Users, back.Users)
	assert.Equal(t, []plan.User{u.Next.Users[1]}, back.FormerUsers)
}

func TestADumpRestartsOnlyTheController(t *testing.T) {
	const dump = "Parent - lab\nUser - alice:MaxJobs=1\n"
	db, err := accounts.Read(slurm.V2605, "Cluster - lab\nAccount - lab\nParent - lab\nUser - alice\nUser - bob\n", "")
	require.NoError(t, err)
	found := healthy(t)
	withDump := func(c *config.Config) { c.Accounts = dump }
	found.Accounts, found.Hosts["a1"] = &db, observed.Host{Role: plan.RoleNode, State: observed.Paused}
	// The lab's first limit changes slurm.conf, which every host must take.
	_, err = decide(t, found, withDump)
	require.ErrorContains(t, err, "a1 is paused")
	found.Plan.Accounted.Enforced = accounts.Enforcement{Associations: true, Limits: true}
	u, err := decide(t, found, withDump)
	require.NoError(t, err)
	assert.Equal(t, map[string][]string{"slurmctld": {"controller"}}, u.Restart)
	assert.Equal(t, []Change{
		{"accounts", "", "a dump"}, {"accounts.account.lab.user.alice.MaxJobs", "", "1"}, {"accounts.account.lab.user.bob", "exists", ""},
	}, u.Settings)

	_, err = decide(t, found, func(c *config.Config) { c.Accounts = dump + "alice,2\n" })
	require.ErrorContains(t, err, "accounts: line 3: it does not start with QOS")
	found.Jobs = []Job{{ID: "7", User: "bob", Account: "lab", Partitions: []string{"main"}}}
	_, err = decide(t, found, withDump)
	require.ErrorContains(t, err, "the user bob in the account lab would go: that would kill job 7")
	found.Accounts, found.Daemons[Service{"slurmdbd", "accounting"}] = nil, observed.Stopped
	_, err = decide(t, found, withDump)
	require.ErrorContains(t, err, "slurmdbd is down")
}

func TestAPackedNodeCanGo(t *testing.T) {
	cfg := baseConfig()
	cfg.Nodes[0].PerContainer = 2
	u, err := decide(t, healthyLab(t, cfg), func(c *config.Config) { c.Nodes[0].PerContainer, c.Nodes[0].Count = 2, 1 })
	require.NoError(t, err)
	assert.Equal(t, []string{"a2"}, u.Removed)
}
