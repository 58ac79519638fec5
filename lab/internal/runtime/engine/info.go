package engine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/moby/moby/api/types/system"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// imageArchitectures has an image's name for each of the kernel's that differs. Docker answers with the kernel's.
var imageArchitectures = map[string]string{"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm", "i686": "386", "loongarch64": "loong64"}

// describe reads an engine's own answer.
func describe(answer system.Info, host string, podman bool) platform.Engine {
	info := platform.Engine{
		ID:            answer.ID,
		Host:          host,
		Version:       answer.ServerVersion,
		OS:            answer.OSType,
		Architecture:  cmp.Or(imageArchitectures[answer.Architecture], answer.Architecture),
		CgroupVersion: 1,
		CPUs:          answer.NCPU,
		Memory:        answer.MemTotal,
		Podman:        podman,
		Rootless:      slices.Contains(answer.SecurityOptions, "name=rootless"),
		SELinux:       slices.Contains(answer.SecurityOptions, "name=selinux"),
		OrbStack:      answer.OperatingSystem == "OrbStack",
		StorageDriver: answer.Driver,
	}
	if answer.CgroupVersion == "2" {
		info.CgroupVersion = 2
	}
	if podman { // which makes up a new ID for every request
		info.ID = fmt.Sprintf("podman-%.8x", sha256.Sum256([]byte(host+"\n"+answer.DockerRootDir)))
	}
	info.InVM = answer.OperatingSystem == "Docker Desktop" ||
		!info.Remote() && (runtime.GOOS != "linux" || strings.Contains(host, "colima/"))
	return info
}

// askKernel adds what only an engine on this machine's own kernel lets us see.
func askKernel(i *platform.Engine) {
	if i.InVM || i.Remote() {
		return
	}
	limit, _ := os.ReadFile("/proc/sys/kernel/pid_max")
	i.MaxThreads, _ = strconv.Atoi(strings.TrimSpace(string(limit)))
	socket, err := os.Stat(strings.TrimPrefix(i.Host, "unix://"))
	if err != nil || !i.Rootless {
		return
	}
	owner := socket.Sys().(*syscall.Stat_t).Uid
	if list, err := os.ReadFile(fmt.Sprintf("/sys/fs/cgroup/user.slice/user-%d.slice/user@%[1]d.service/cgroup.controllers", owner)); err == nil {
		i.Delegated = append([]string{}, strings.Fields(string(list))...)
	}
}
