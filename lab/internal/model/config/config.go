// Package config reads, checks and completes a lab's configuration.
//
// Its types are twins of those in package lab, which documents each field. A running lab stores these,
// so their JSON names are part of the stored format.
package config

import "time"

// Config is the twin of lab.Config.
type Config struct {
	Slurm    string   `json:"slurm,omitempty"`
	Image    string   `json:"image,omitempty"`
	Debs     string   `json:"debs,omitempty"`
	Packages []string `json:"packages,omitempty"`
	MPI      bool     `json:"mpi,omitempty"`

	Build      []string        `json:"build,omitempty"`
	BuildFiles map[string]File `json:"build_files,omitempty"`

	Compact          bool                `json:"compact,omitempty"`
	NoAccounting     bool                `json:"no_accounting,omitempty"`
	Accounts         string              `json:"accounts,omitempty"`
	Database         string              `json:"database,omitempty"`
	Users            []string            `json:"users,omitempty"`
	UnixGroups       map[string][]string `json:"unix_groups,omitempty"`
	Shared           []string            `json:"shared,omitempty"`
	Isolated         bool                `json:"isolated,omitempty"`
	REST             bool                `json:"rest,omitempty"`
	SSH              bool                `json:"ssh,omitempty"`
	Clock            bool                `json:"clock,omitempty"`
	Containers       bool                `json:"containers,omitempty"`
	BackupController bool                `json:"backup_controller,omitempty"`
	StockTimers      bool                `json:"stock_timers,omitempty"`

	Nodes        []NodeGroup       `json:"nodes,omitempty"`
	Partitions   []PartitionConfig `json:"partitions,omitempty"`
	Reservations []Reservation     `json:"reservations,omitempty"`
	Conf         Conf              `json:"conf,omitzero"`
	Files        map[string]File   `json:"files,omitempty"`

	WholeFiles   map[string]File `json:"whole_files,omitempty"`
	SiteTooLarge bool            `json:"site_too_large,omitempty"`

	HostFolders []string    `json:"host_folders,omitempty"`
	HostMounts  []HostMount `json:"host_mounts,omitempty"`
}

// HostMount is the twin of lab.HostMount.
type HostMount struct {
	Source string `json:"source"`
	Target string `json:"target"`
}

// NodeGroup is the twin of lab.NodeGroup.
type NodeGroup struct {
	Name         string        `json:"name,omitempty"`
	Names        string        `json:"names,omitempty"`
	Omitted      string        `json:"omitted,omitempty"`
	Count        int           `json:"count,omitempty"`
	Max          int           `json:"max,omitempty"`
	PerContainer int           `json:"per_container,omitempty"`
	Idle         time.Duration `json:"idle,omitempty"`

	CPUs      int      `json:"cpus,omitempty"`
	Memory    Size     `json:"memory,omitempty"`
	GPUs      GPUs     `json:"gpus,omitempty"`
	Shards    int      `json:"shards,omitempty"`
	Type      string   `json:"type,omitempty"`
	Features  []string `json:"features,omitempty"`
	Partition string   `json:"partition,omitempty"`
	Conf      Settings `json:"conf,omitempty"`
	Gres      []string `json:"gres,omitempty"`

	PreStart  []string          `json:"pre_start,omitempty"`
	PostStart []string          `json:"post_start,omitempty"`
	Data      map[string]string `json:"data,omitempty"`
	Scratch   Size              `json:"scratch,omitempty"`
	ReadOnly  []string          `json:"read_only,omitempty"`
	ReadWrite []string          `json:"read_write,omitempty"`
}

// GPUs is the twin of lab.GPUs.
type GPUs map[string]int

// PartitionConfig is the twin of lab.PartitionConfig.
type PartitionConfig struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
	Conf   Settings `json:"conf,omitempty"`
}

// Conf is the twin of lab.Conf.
type Conf struct {
	Slurm      Settings `json:"slurm,omitempty"`
	Cgroup     Settings `json:"cgroup,omitempty"`
	Gres       Settings `json:"gres,omitempty"`
	AcctGather Settings `json:"acct_gather,omitempty"`
	Slurmdbd   Settings `json:"slurmdbd,omitempty"`
}

// Settings is the twin of lab.Settings.
type Settings map[string][]string

// File is the twin of lab.File.
type File struct {
	Content    []byte `json:"content"`
	Executable bool   `json:"executable,omitempty"`
}

// Size is the twin of lab.Size.
type Size int64

// SharedFolder is the working folder of commands, which every host has.
const SharedFolder = "/shared"

// Units of Size.
const (
	MiB Size = 1 << 20
	GiB Size = 1 << 30
)
