package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// The daemons' names, which are also those of their folders under the image's services/.
const (
	Munged     = "munged"
	MariaDB    = "mariadb"
	Slurmdbd   = "slurmdbd"
	Slurmctld  = "slurmctld"
	Slurmd     = "slurmd"
	Slurmrestd = "slurmrestd"
	Sshd       = "sshd"
)

// A Probe is what shows that a daemon does its job, once it listens.
type Probe int

// The probes.
const (
	Listens Probe = iota
	AnswersAsController
	AnswersFromDatabase
	HasRegistered
)

// A Reads is the configuration for whose change a daemon must be restarted.
type Reads int

// The configurations. SlurmFiles are slurm.conf, the files beside it and the user's own.
const (
	SlurmFiles Reads = iota + 1
	SlurmdbdConf
)

// A Daemon is one row of the table of daemons.
type Daemon struct {
	Name string
	// Roles run it. With none, every host does.
	Roles []Role
	// Needs are the daemons of its own host without which it would wait for ever.
	Needs []string
	Probe Probe
	Reads Reads
	// wanted, if set, says whether a lab has it.
	wanted func(*Lab) bool
	// port, if set, gives its TCP port.
	port func(*Lab) string
	// publishedOn names the host from which that port is published on the loopback address, if any.
	publishedOn string
}

// The ports of slurmrestd and sshd inside the lab.
const (
	RESTPort = 6820
	SSHPort  = 22
)

// Daemons is the table, in the order in which they start.
var Daemons = []Daemon{
	{Name: Munged},
	{
		Name: Sshd, Roles: []Role{RoleLogin, RoleNode}, publishedOn: Login,
		wanted: func(p *Lab) bool { return p.Config.SSH },
		port:   func(p *Lab) string { return strconv.Itoa(p.SSHPortOf(Login)) }, // A packed node has its own.
	},
	{Name: MariaDB, Roles: []Role{RoleAccounting}},
	{
		Name: Slurmdbd, Roles: []Role{RoleAccounting}, Needs: []string{Munged, MariaDB}, Probe: AnswersFromDatabase, Reads: SlurmdbdConf,
		port: func(p *Lab) string { return cmp.Or(p.SlurmdbdSettings().Get("DbdPort"), "6819") },
	},
	{
		Name: Slurmctld, Roles: []Role{RoleController}, Needs: []string{Munged}, Probe: AnswersAsController, Reads: SlurmFiles,
		port: func(p *Lab) string {
			first, _, _ := strings.Cut(p.SlurmSettings().Get("SlurmctldPort"), "-")
			return cmp.Or(first, "6817")
		},
	},
	{
		Name: Slurmd, Roles: []Role{RoleNode}, Needs: []string{Munged}, Probe: HasRegistered, Reads: SlurmFiles,
		port: func(p *Lab) string { return cmp.Or(p.SlurmSettings().Get("SlurmdPort"), "6818") },
	},
	{
		Name: Slurmrestd, Roles: []Role{RoleController}, Needs: []string{Munged}, Reads: SlurmFiles, publishedOn: Controller,
		wanted: func(p *Lab) bool { return p.Config.REST },
		port:   func(*Lab) string { return strconv.Itoa(RESTPort) },
	},
}

// DaemonNamed returns a row of the table, or the zero Daemon.
func DaemonNamed(name string) Daemon {
	if i := slices.IndexFunc(Daemons, func(d Daemon) bool { return d.Name == name }); i >= 0 {
		return Daemons[i]
	}
	return Daemon{}
}

func (p *Lab) wants(d Daemon) bool { return d.wanted == nil || d.wanted(p) }

// DaemonsOf names those of a role, in the order in which they start.
func (p *Lab) DaemonsOf(role Role) []string {
	var names []string
	for _, d := range Daemons {
		if p.wants(d) && (d.Roles == nil || slices.Contains(d.Roles, role)) {
			names = append(names, d.Name)
		}
	}
	return names
}

// PublishedPorts are the ports in the lab that a loopback port leads to, with the host of each.
// The engine can publish none from an isolated network.
func (p *Lab) PublishedPorts() map[int]string {
	ports := map[int]string{}
	for _, d := range Daemons {
		if d.publishedOn != "" && p.wants(d) && !p.Config.Isolated {
			port, _ := strconv.Atoi(d.port(p)) // These are the lab's own numbers.
			ports[port] = d.publishedOn
		}
	}
	return ports
}
