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

// Under cgroup v1 a suspended job is frozen, and dies only when it is thawed. The engine thaws just the container's top cgroup,
// and could then never remove it.
const (
	freezerStates = "/sys/fs/cgroup/freezer/*/**/freezer.state"
	// The stop keeps the job from doing more work, as it should not in a container that is killed.
	thawAll = `for state in ` + freezerStates + `; do
		[[ $(<"$state") == THAWED ]] || { kill -STOP $(<"${state%/*}/cgroup.procs"); echo THAWED >"$state"; }
	done`
	// A paused container runs no command, but its files can be seen.
	frozenMark = "/etc/slurmlab/holds-frozen-job"
	markFrozen = `if grep -qsv THAWED ` + freezerStates + `; then : >` + frozenMark + `; else rm -f ` + frozenMark + `; fi`
)

// thaw comes before a kill. A failure here shows as that of the kill.
// A paused container is resumed only if it holds such a job, since it would answer the requests that wait for it.
func (e *Engine) thaw(ctx context.Context, id string) {
	e.runOnFreezers(ctx, id, thawAll, func(ctx context.Context) bool {
		_, err := e.api.ContainerStatPath(ctx, id, client.ContainerStatPathOptions{Path: frozenMark})
		return err == nil && e.Resume(ctx, id) == nil
	})
}

// noteFrozen comes before a pause.
func (e *Engine) noteFrozen(ctx context.Context, id string) {
	e.runOnFreezers(ctx, id, markFrozen, func(context.Context) bool { return false })
}

// runOnFreezers runs a script if the container can hold a frozen job, and is not paused or has been resumed for it.
func (e *Engine) runOnFreezers(ctx context.Context, id, script string, resumes func(context.Context) bool) {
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
	if found.Container.State.Paused && !resumes(ctx) {
		return
	}
	if process, err := e.Exec(ctx, id, ExecSpec{Command: []string{"bash", "-O", "globstar", "-c", script}}); err == nil {
		defer process.Close()
		defer context.AfterFunc(ctx, process.Close)()
		_ = process.CopyOutput(io.Discard, io.Discard)
	}
}
