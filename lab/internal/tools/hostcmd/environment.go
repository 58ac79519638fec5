package hostcmd

import (
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/backstage"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// Variables are the NAME=value entries that a program which uses the commands needs, but for PATH.
func (s *Server) Variables() []string {
	return []string{"USER=" + s.user, "LOGNAME=" + s.user, "SLURMLAB_LAB=" + s.address.Lab, "SLURMLAB_HOST_ADDRESS=" + s.machine}
}

// Environment is own as such a program needs it. Of two entries with one name, the later holds.
func (s *Server) Environment(own []string) []string {
	path := strings.TrimSuffix(s.bin+":"+os.Getenv("PATH"), ":")
	return slices.Concat(withoutOuterJob(own), s.Variables(), []string{"PATH=" + path})
}

// InLab is what a command in the lab, and so a job, gets of its caller's environment.
func (s *Server) InLab(own []string) []string { return s.address.InLab(own) }

// OuterJob names the variables of a real cluster's job that this process is in. srun would look for that job in the lab.
func OuterJob(environment []string) []string {
	var names []string
	for _, entry := range environment {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "SLURM_") {
			names = append(names, name)
		}
	}
	if !slices.Contains(names, "SLURM_JOB_ID") {
		return nil
	}
	return names
}

func withoutOuterJob(environment []string) []string {
	names := OuterJob(environment)
	return slices.DeleteFunc(slices.Clone(environment), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// MachineAddress is where a lab's jobs reach this machine. It is empty if they cannot.
func MachineAddress(c *lab.Cluster) string {
	parts := backstage.Of(c)
	if parts.Hosts.Plan().Config.Isolated {
		return ""
	}
	var own []netip.Addr
	addresses, _ := net.InterfaceAddrs() // With none, there is no address to give.
	for _, each := range addresses {
		if prefix, err := netip.ParsePrefix(each.String()); err == nil {
			own = append(own, prefix.Addr())
		}
	}
	return chooseAddress(own, parts.Subnet, parts.Hosts.Engine())
}

func chooseAddress(own []netip.Addr, labs netip.Prefix, on platform.Engine) string {
	if i := slices.IndexFunc(own, labs.Contains); i >= 0 {
		return own[i].String()
	}
	switch {
	case on.InVM && on.Podman, on.Rootless && on.Podman && !on.Remote():
		return "host.containers.internal"
	case on.InVM:
		return "host.docker.internal"
	}
	// The lab's network is elsewhere, so its jobs come as any other machine would.
	if i := slices.IndexFunc(own, func(each netip.Addr) bool { return each.Is4() && each.IsGlobalUnicast() }); i >= 0 {
		return own[i].String()
	}
	return ""
}
