package engine

// Podman speaks Docker's API. This file makes it behave as Docker does where a lab would notice.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs/pkg/errhttp"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// podmanHeader is in each of its answers.
const podmanHeader = "Libpod-Api-Version"

// With an owner of its own, an empty volume does not get its mount point's mode at a container's second start.
var podmanVolumeOptions = map[string]string{"o": "uid=0,gid=0"}

// mappingMu is held to make a container with a Caller. Podman can find no subordinate IDs when it looks for two at once.
var mappingMu sync.Mutex

// States that Docker does not have.
const (
	podmanStopping container.ContainerState = "stopping"
	podmanStopped  container.ContainerState = "stopped"
)

func checkPodmanMounts(mounts []platform.Mount) error {
	for _, m := range mounts {
		for _, path := range []string{m.HostFolder, m.Target} {
			if strings.Contains(path, ":") {
				return fmt.Errorf("the lab cannot mount %q on Podman, which takes no colon in a path", path)
			}
		}
		// Docker refuses a missing source. Podman would make a folder there.
		if _, err := os.Stat(m.HostFolder); m.HostFolder != "" && errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the lab cannot mount %q, which does not exist", m.HostFolder)
		}
	}
	return nil
}

func adaptToPodman(host *container.HostConfig) {
	// Docker gives these to every container. GPUs need the first, sshd the second and ping the third.
	host.CapAdd = slices.Concat(host.CapAdd, []string{"MKNOD", "AUDIT_WRITE", "NET_RAW"})
	host.PidsLimit = new(int64(-1)) // It allows 2,048 by itself.
	// It drops the options of Mounts, and splits their paths at commas.
	for _, m := range host.Mounts {
		options := "rbind,rw"
		if m.Type == mount.TypeVolume {
			options = "nocopy,suid"
		} else if m.ReadOnly {
			options = "rbind,ro"
		}
		host.Binds = append(host.Binds, m.Source+":"+m.Target+":"+options)
	}
	host.Mounts = nil
}

// awaitPodmanCleanup waits until a container that has just ended has given up its network. Until then,
// Podman does not list a network that it joins, and does not free its address in one that it leaves.
func (e *Engine) awaitPodmanCleanup(ctx context.Context, id string) error {
	if !e.Info.Podman {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(30*time.Second))
	defer cancel()
	options := client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("id", id)}
	if err := e.awaitUnlisted(ctx, options, func(c container.Summary) bool { return c.State == podmanStopped }); err != nil {
		return fmt.Errorf("wait for Podman to clean up after the container's end: %w", err)
	}
	return nil
}

// inspectPodmanExec does without the Docker client, which takes the answer's DetachKeys for base64 and fails.
func (e *Engine) inspectPodmanExec(ctx context.Context, id string) (state execState, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://engine/exec/"+id+"/json", nil)
	if err != nil {
		return state, err
	}
	transport := http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return e.api.Dialer()(ctx) },
		DisableKeepAlives: true,
	}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return state, err
	}
	defer func() { _ = answer.Body.Close() }()
	if answer.StatusCode != http.StatusOK {
		return state, fmt.Errorf("ask how the command ended: %s: %w", answer.Status, errhttp.ToNative(answer.StatusCode))
	}
	err = json.NewDecoder(answer.Body).Decode(&state)
	return state, err
}

var (
	podmanStep   = regexp.MustCompile(`^STEP (\d+/\d+): (.*)`)
	podmanRemark = regexp.MustCompile(`^--> (Using cache|[0-9a-f]{12,}$)`)
	podmanEnding = regexp.MustCompile(`^(COMMIT\b|Successfully (built|tagged) |[0-9a-f]{64}$)`)
)

// inDockersWords passes the lines of a Podman build on as Docker's builder would print them.
func inDockersWords(emit func(line string)) func(line string) {
	var runs bool // A RUN step has been announced, and has not shown yet whether it is cached.
	return func(line string) {
		step, remark := podmanStep.FindStringSubmatch(line), podmanRemark.FindStringSubmatch(line)
		if runs && (remark == nil || remark[1] != "Using cache") {
			emit(" ---> Running in a container")
		}
		runs = step != nil && strings.HasPrefix(step[2], "RUN ")
		switch {
		case step != nil:
			emit("Step " + step[1] + " : " + step[2])
		case remark != nil:
			emit(" ---> " + remark[1])
		case !podmanEnding.MatchString(line):
			emit(line)
		}
	}
}
