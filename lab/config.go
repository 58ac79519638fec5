package lab

import (
	"io"
	"time"
)

// Config describes a lab. It holds the same data as lab.yaml, and every field is optional.
//
// The zero Config is Slurm from Debian testing with accounting, the users alice and bob,
// and node1 and node2, with 4 CPUs and 4 GiB each, in the partition main.
type Config struct {
	// Slurm is "22.05", "24.11", "26.05" or "testing". Empty means $SLURMLAB_SLURM, or else "testing".
	Slurm string `json:"slurm,omitempty"`
	// Image names a prebuilt lab image, in place of Slurm.
	Image string `json:"image,omitempty"`
	// Debs is a folder of Slurm packages to install in place of Debian's.
	// Slurm then only chooses the Debian release under them.
	Debs string `json:"debs,omitempty"`
	// Packages are further Debian packages, installed in a cached image layer.
	Packages []string `json:"packages,omitempty"`
	// MPI adds MPICH and the NetPIPE ping-pong benchmark to the image.
	MPI bool `json:"mpi,omitempty"`
	// Build are shell commands that root runs, after Packages are installed, in a cached image layer.
	Build []string `json:"build,omitempty"`
	// BuildFiles are put in the folder in which those commands run, /opt/build. A key is a path inside it.
	// In lab.yaml they are a list of paths, and the files that a command names need not be listed.
	BuildFiles map[string]File `json:"build_files,omitempty"`

	// Compact puts the whole lab in one container, which starts sooner. None of its hosts can be isolated.
	Compact bool `json:"compact,omitempty"`
	// NoAccounting leaves out slurmdbd and its container. In lab.yaml it is "accounting: false".
	NoAccounting bool `json:"no_accounting,omitempty"`
	// Accounts is the text of a "sacctmgr dump" file to load at start. In lab.yaml it is the file's path.
	Accounts string `json:"accounts,omitempty"`
	// Database is the path of an SQL dump of a site's accounting database, plain or ending in .gz, to start from.
	// The lab takes the name of its cluster, and gives none of Users an association.
	Database string `json:"database,omitempty"`
	// Users exist in every container and may use sudo. The first runs commands by default.
	Users []string `json:"users,omitempty"`
	// UnixGroups gives each Unix group its members, who are among Users or the users of Accounts. The groups exist on
	// every host, with the members who are among Users.
	UnixGroups map[string][]string `json:"unix_groups,omitempty"`
	// Shared are further folders that every container shares, beside /shared and /home.
	Shared []string `json:"shared,omitempty"`
	// Isolated leaves the lab no route out.
	Isolated bool `json:"isolated,omitempty"`
	// REST starts slurmrestd, with JWT authentication, on a loopback port.
	REST bool `json:"rest,omitempty"`
	// SSH starts sshd on login and the nodes, with login's on a loopback port. It adds OpenSSH and rsync to the image.
	SSH bool `json:"ssh,omitempty"`
	// Clock lets [Cluster.Advance] move the lab's time. It adds a small library to the image.
	Clock bool `json:"clock,omitempty"`
	// Containers lets jobs start containers: with --container, Charliecloud or rootless Podman, which it adds to the image.
	// It needs an engine that runs as root.
	Containers bool `json:"containers,omitempty"`
	// BackupController adds a second slurmctld, in the container "backup".
	BackupController bool `json:"backup_controller,omitempty"`
	// StockTimers keeps Slurm's own node-down, requeue and kill timers in place of the lab's short ones.
	StockTimers bool `json:"stock_timers,omitempty"`

	// Nodes are the groups of compute nodes.
	Nodes []NodeGroup `json:"nodes,omitempty"`
	// Partitions give partitions limits, or let them overlap.
	Partitions []PartitionConfig `json:"partitions,omitempty"`
	// Reservations are made when the lab starts.
	Reservations []Reservation `json:"reservations,omitempty"`
	// Conf is laid over the lab's own settings, key by key.
	Conf Conf `json:"conf,omitzero"`
	// Files are put in every container. A key is a name in /etc/slurm, or an absolute path.
	Files map[string]File `json:"files,omitempty"`
	// WholeFiles take the place of those of Files in [Config.Whole], as a topology.conf with every node does.
	WholeFiles map[string]File `json:"whole_files,omitempty"`
	// SiteTooLarge marks an import that could not record all of its site. [Config.Whole] then fails.
	SiteTooLarge bool `json:"site_too_large,omitempty"`

	// HostFolders are folders of this machine that every container sees at the same paths. The first user
	// then has the caller's user and group IDs, unless that is root. They need a local engine, and are not part of lab.yaml.
	HostFolders []string `json:"host_folders,omitempty"`
	// HostMounts are files and folders of this machine that every container may only read.
	// They too need a local engine, and are not part of lab.yaml.
	HostMounts []HostMount `json:"host_mounts,omitempty"`
	// Progress receives a line for each step of starting. When it is nil only warnings and an image build
	// are reported, on standard error. It is not part of lab.yaml.
	Progress io.Writer `json:"-"`
}

// A HostMount shows a file or folder of this machine in the lab, read-only.
type HostMount struct {
	// Source is its absolute path on this machine.
	Source string `json:"source"`
	// Target is its absolute path in the lab.
	Target string `json:"target"`
}

// A NodeGroup is a set of nodes of one shape. Declared sizes may exceed the host's.
type NodeGroup struct {
	// Name is the start of each host name: "gpu" gives gpu1, gpu2 and so on. The default is "node".
	Name string `json:"name,omitempty"`
	// Names gives the exact host names instead, as a host list such as "r01n[001-004]".
	Names string `json:"names,omitempty"`
	// Omitted is a host list of further such nodes, which the site has and the lab goes without. See [Config.Whole].
	// With no Names, Count or Max, the lab has no node of the group.
	Omitted string `json:"omitted,omitempty"`
	// Count is how many nodes are always up. When Count and Max are both 0 it is 1, or all of Names.
	Count int `json:"count,omitempty"`
	// Max above Count makes the group elastic: further nodes start when jobs need them.
	Max int `json:"max,omitempty"`
	// PerContainer packs that many nodes in each container, so that a lab can have thousands. None of them can be isolated.
	PerContainer int `json:"per_container,omitempty"`
	// Idle is how long such a node stays without a job, in whole seconds. The default is 5 s.
	Idle time.Duration `json:"idle,omitempty"`

	// CPUs is each node's CPU count. The default is 4.
	CPUs int `json:"cpus,omitempty"`
	// Memory is each node's memory. The default is 4 GiB.
	Memory Size `json:"memory,omitempty"`
	// GPUs are each node's fake GPUs.
	GPUs GPUs `json:"gpus,omitempty"`
	// Shards is how many shares each node's GPUs offer together, to jobs that ask for --gres=shard:N.
	Shards int `json:"shards,omitempty"`
	// Type names the machine type. The nodes carry it as a feature.
	Type string `json:"type,omitempty"`
	// Features are further node features.
	Features []string `json:"features,omitempty"`
	// Partition is the partition that the nodes join. The first one named is the default partition.
	// When it is empty, a group that no entry of Config.Partitions lists joins "main".
	Partition string `json:"partition,omitempty"`
	// Conf sets further keys of the nodes' NodeName lines, such as Weight or ThreadsPerCore.
	Conf Settings `json:"conf,omitempty"`
	// Gres are the lines of each node's gres.conf, in place of those made from GPUs and Shards.
	Gres []string `json:"gres,omitempty"`

	// PreStart is a command, with its arguments, that root runs on a new node before slurmd starts.
	PreStart []string `json:"pre_start,omitempty"`
	// PostStart runs once the node is set up, just before it joins the cluster. If either fails, the launch fails.
	PostStart []string `json:"post_start,omitempty"`
	// Data is written to each node, as /etc/slurmlab/data/KEY.
	Data map[string]string `json:"data,omitempty"`
	// Scratch is the size of a volume at /scratch that each node has to itself.
	Scratch Size `json:"scratch,omitempty"`
	// ReadOnly are the folders at or under /export that the nodes may read. The login host has all of /export.
	ReadOnly []string `json:"read_only,omitempty"`
	// ReadWrite are the folders at or under /export that the nodes may read and write.
	ReadWrite []string `json:"read_write,omitempty"`
}

// GPUs counts fake GPUs by type; the empty type, or "gpu", means untyped.
// The key "shard" is no type: it sets the group's Shards.
// Behind them are /dev/tty0, /dev/tty1 and so on, in the alphabetical order of the types.
// A type that ends in a MIG profile, such as a100_1g.5gb, is a slice of a card.
type GPUs map[string]int

// A PartitionConfig declares a partition over node groups.
type PartitionConfig struct {
	// Name is the partition's name.
	Name string `json:"name"`
	// Groups names the node groups in it, beside those whose Partition names it.
	Groups []string `json:"groups,omitempty"`
	// Conf sets further keys of its PartitionName line, such as MaxTime.
	Conf Settings `json:"conf,omitempty"`
}

// A Reservation has the keys and values of "scontrol create reservation". Keys match in any letter case.
//
//	Reservation{"ReservationName": "maint", "StartTime": "now+1days", "Duration": "120", "Nodes": "ALL", "Users": "root", "Flags": "MAINT"}
type Reservation map[string]string

// Conf holds settings for each of Slurm's configuration files.
type Conf struct {
	Slurm      Settings `json:"slurm,omitempty"`       // slurm.conf
	Cgroup     Settings `json:"cgroup,omitempty"`      // cgroup.conf
	Gres       Settings `json:"gres,omitempty"`        // gres.conf
	AcctGather Settings `json:"acct_gather,omitempty"` // acct_gather.conf
	Slurmdbd   Settings `json:"slurmdbd,omitempty"`    // slurmdbd.conf
}

// Settings changes the keys of one configuration file. Keys match in any letter case.
//
//	Settings{
//		"EnforcePartLimits":    {"ALL"},    // sets a key; several values are joined by commas, or repeat a key such as Prolog
//		"SchedulerParameters+": {"defer"},  // extends the lab's comma-separated value
//		"KillWait":             nil,        // removes the lab's value
//	}
type Settings map[string][]string

// A File is the content of one entry of Config.Files or Config.BuildFiles.
type File struct {
	// Content is what the file holds.
	Content []byte `json:"content"`
	// Executable sets the file's run bit.
	Executable bool `json:"executable,omitempty"`
}

// A Size is a number of bytes, written as 4 * lab.GiB.
type Size int64

// Units of Size.
const (
	MiB Size = 1 << 20
	GiB Size = 1 << 30
)
