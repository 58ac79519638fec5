package config

import (
	"maps"
	"slices"
	"strings"
)

// hardwareKeys are the keys of a NodeName line that describe the machine. Others, such as Weight, are the scheduler's.
var hardwareKeys = strings.Fields(`boards corespersocket corespeccount cpus cpuspeclist gres
	memspeclimit procs realmemory sockets socketsperboard threadspercore tmpdisk`)

// pick returns the settings that are, or are not, about hardware.
func (s Settings) pick(hardware bool) Settings {
	picked := maps.Clone(s)
	maps.DeleteFunc(picked, func(key string, _ []string) bool {
		return slices.Contains(hardwareKeys, strings.ToLower(strings.TrimSuffix(key, "+"))) != hardware
	})
	if len(picked) == 0 {
		return nil
	}
	return picked
}

// Hardware is the part of a launch spec that Slurm knows.
func (g NodeGroup) Hardware() NodeGroup {
	return NodeGroup{CPUs: g.CPUs, Memory: g.Memory, GPUs: g.GPUs, Shards: g.Shards, Type: g.Type, Gres: g.Gres, Conf: g.Conf.pick(true)}
}

// WithHardware is the group with the hardware of h.
func (g NodeGroup) WithHardware(h NodeGroup) NodeGroup {
	g.CPUs, g.Memory, g.GPUs, g.Shards, g.Type, g.Gres = h.CPUs, h.Memory, h.GPUs, h.Shards, h.Type, h.Gres
	conf := Settings{}
	maps.Copy(conf, g.Conf.pick(false))
	maps.Copy(conf, h.Conf)
	g.Conf = conf
	return g
}

// LaunchSpec is the part of a group that a node keeps until it is launched again.
func (g NodeGroup) LaunchSpec() NodeGroup {
	spec := g.Hardware()
	spec.PreStart, spec.PostStart, spec.Data = g.PreStart, g.PostStart, g.Data
	spec.Scratch, spec.ReadOnly, spec.ReadWrite = g.Scratch, g.ReadOnly, g.ReadWrite
	return spec
}

// HasHooks reports whether the group's nodes run a command of the user's at launch.
func (g NodeGroup) HasHooks() bool { return len(g.PreStart)+len(g.PostStart) > 0 }
