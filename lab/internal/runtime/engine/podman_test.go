package engine

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/system"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestPodmanKeepsOneID(t *testing.T) {
	id := func(host, answered string) string {
		return describe(system.Info{ID: answered, DockerRootDir: "/storage"}, host, true).ID
	}
	assert.Equal(t, id("unix:///a", "first"), id("unix:///a", "second"))
	assert.NotEqual(t, id("unix:///a", "first"), id("unix:///b", "first"))
	assert.Equal(t, "own", describe(system.Info{ID: "own"}, "unix:///a", false).ID)
}

func TestEnginesAreDescribedAlike(t *testing.T) {
	for answered, want := range map[string]string{"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "armv7l": "arm", "i686": "386"} {
		assert.Equal(t, want, describe(system.Info{Architecture: answered}, "tcp://a", false).Architecture)
	}
	info := describe(system.Info{SecurityOptions: []string{"name=seccomp,profile=default", "name=rootless", "name=selinux"}}, "tcp://a", true)
	assert.Equal(t, "rootless Podman", info.Kind())
	assert.True(t, info.SELinux)
	assert.True(t, describe(system.Info{}, "unix:///home/a/.colima/default/docker.sock", false).InVM)
}

func TestContainersAreAdaptedToTheEngine(t *testing.T) {
	spec := platform.Container{
		Privileges: platform.Privileges{SecurityOptions: []string{"apparmor=unconfined"}},
		Mounts:     []platform.Mount{{Volume: "v", Target: "/shared"}, {HostFolder: "/a,ro", Target: "/a,ro"}, {HostFolder: "/usr", Target: "/b", ReadOnly: true}},
	}
	on := func(info platform.Engine) (host container.HostConfig) {
		request(spec, info).HostConfigModifier(&host)
		return host
	}
	docker, podman := on(platform.Engine{}), on(platform.Engine{Podman: true, SELinux: true})
	assert.Equal(t, []string{"apparmor=unconfined"}, docker.SecurityOpt)
	assert.Empty(t, docker.CapAdd)
	assert.Equal(t, []string{"apparmor=unconfined", "label=disable"}, podman.SecurityOpt)
	assert.Contains(t, podman.CapAdd, "MKNOD")
	assert.Empty(t, podman.Mounts)
	assert.Equal(t, []string{"v:/shared:nocopy,suid", "/a,ro:/a,ro:rbind,rw", "/usr:/b:rbind,ro"}, podman.Binds)
	assert.NoError(t, checkPodmanMounts([]platform.Mount{spec.Mounts[0], spec.Mounts[2]}))
	assert.ErrorContains(t, checkPodmanMounts(spec.Mounts), `"/a,ro", which does not exist`)
	assert.ErrorContains(t, checkPodmanMounts([]platform.Mount{{HostFolder: "/a:U", Target: "/a"}}), `"/a:U"`)
}

func TestPodmansTakenNameIsAConflict(t *testing.T) {
	assert.True(t, IsConflict(errors.New(`the container name "a" is already in use by 1f. You have to remove that container to be able to reuse that name: that name is already in use`)))
	assert.False(t, IsConflict(nil))
}

func TestPodmansBuildReadsAsDockers(t *testing.T) {
	var lines []string
	emit := inDockersWords(func(line string) { lines = append(lines, line) })
	for line := range strings.SplitSeq(`STEP 1/3: FROM base
STEP 2/3: RUN slow
--> Using cache 0123456789abcdef
--> 0123456789ab
STEP 3/3: RUN version
26.05.5
COMMIT
--> ba9876543210
Successfully built ba9876543210`, "\n") {
		emit(line)
	}
	assert.Equal(t, []string{
		"Step 1/3 : FROM base", "Step 2/3 : RUN slow", " ---> Using cache", " ---> 0123456789ab",
		"Step 3/3 : RUN version", " ---> Running in a container", "26.05.5", " ---> ba9876543210",
	}, lines)
}

func TestTheFirstSocketThatExistsIsTaken(t *testing.T) {
	t.Chdir(t.TempDir()) // A socket's path must be short.
	t.Setenv("XDG_RUNTIME_DIR", ".")
	sockets := append([]endpoint{{host: "unix://none"}}, usualSockets()[1:3]...)
	assert.Equal(t, "unix://none", firstUsable(sockets).host)
	for _, name := range []string{"podman/podman.sock", "docker.sock"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		listener, err := net.Listen("unix", name)
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		assert.Equal(t, "unix://"+name, firstUsable(sockets).host)
	}
}
