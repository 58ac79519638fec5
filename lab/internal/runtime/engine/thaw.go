package engine

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/client"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
)

// The stop keeps the job from doing more work, as it should not in a container that is killed.
const thawAll = `shopt -s globstar; for state in /sys/fs/cgroup/freezer/*/**/freezer.state; do
	[[ $(<"$state") == THAWED ]] || { kill -STOP $(<"${state%/*}/cgroup.procs"); echo THAWED >"$state"; }
done`

// thaw comes before a kill. Under cgroup v1 a suspended job is frozen, and dies only when it is thawed. The engine thaws just
// the container's top cgroup, and could then never remove it. A failure here shows as that of the kill.
func (e *Engine) thaw(ctx context.Context, id string) {
	if e.Info.CgroupVersion != 1 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
	defer cancel()
	found, err := e.api.ContainerInspect(ctx, id, client.ContainerInspectOptions{})
	makesCgroups := func(capability string) bool { return strings.HasSuffix(capability, "SYS_ADMIN") }
	if err != nil || !found.Container.State.Running || !slices.ContainsFunc(found.Container.HostConfig.CapAdd, makesCgroups) {
		return
	}
	if process, err := e.Exec(ctx, id, ExecSpec{Command: []string{"bash", "-c", thawAll}}); err == nil {
		defer process.Close()
		defer context.AfterFunc(ctx, process.Close)()
		_ = process.CopyOutput(io.Discard, io.Discard)
	}
}
