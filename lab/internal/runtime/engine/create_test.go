package engine

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// inOwnProcess runs the test again in a new process, and returns true there.
// testcontainers-go reads its settings and finds its engine once for a whole process.
func inOwnProcess(t *testing.T) bool {
	const child = "SLURMLAB_TESTS_PART"
	if os.Getenv(child) != "" {
		return true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
	cmd.Env = []string{child + "=alone", "HOME=" + t.TempDir()}
	out, err := cmd.CombinedOutput()
	assert.NoError(t, err, "%s", out)
	return false
}

// A standIn plays an engine that has every image, each with an EXPOSE, and on which Ryuk runs.
type standIn struct {
	ryukPort                int
	ryukOpened, ryukOpenNow atomic.Int32

	mu      sync.Mutex
	created []container.CreateRequest
	started int
}

func connectToStandIn(t *testing.T) (*Engine, *standIn) {
	ryuk, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = ryuk.Close() })
	s := &standIn{ryukPort: ryuk.Addr().(*net.TCPAddr).Port}
	go s.serveRyuk(ryuk)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_HOST", "tcp://"+server.Listener.Addr().String())
	e, err := Connect(t.Context())
	require.NoError(t, err)
	return e, s
}

func (s *standIn) serveRyuk(listener net.Listener) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		s.ryukOpenNow.Add(1)
		s.ryukOpened.Add(1)
		go func() {
			_, _ = io.WriteString(connection, "ACK\n")
			_, _ = io.Copy(io.Discard, connection)
			_ = connection.Close()
			s.ryukOpenNow.Add(-1)
		}()
	}
}

var apiVersion = regexp.MustCompile(`^/v[0-9.]+`)

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Api-Version", "1.44")
	w.Header().Set("Content-Type", "application/json")
	answer := "{}"
	switch path := apiVersion.ReplaceAllString(r.URL.Path, ""); {
	case path == "/info":
		answer = `{"ID": "stand-in", "ServerVersion": "25.0.0"}`
	case path == "/networks":
		answer = "[]"
	case strings.HasPrefix(path, "/images/"):
		answer = `{"Config": {"ExposedPorts": {"22/tcp": {}, "53/udp": {}}}}`
	case path == "/containers/json":
		answer = `[{"Id": "the-running-ryuk", "Image": "` + ryukImage + `", "State": "running"}]`
	case path == "/containers/the-running-ryuk/json":
		answer = fmt.Sprintf(`{"State": {"Running": true, "Status": "running"}, "Config": {"Tty": true, "ExposedPorts": {"8080/tcp": {}}}, "HostConfig": {},
			"NetworkSettings": {"Ports": {"8080/tcp": [{"HostIp": "127.0.0.1", "HostPort": "%d"}]}}}`, s.ryukPort)
	case path == "/containers/the-running-ryuk/logs":
		answer = "Started\n"
	case path == "/containers/create":
		var request container.CreateRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		s.created = append(s.created, request)
		answer = `{"Id": "a-container-of-a-lab"}`
	case path == "/containers/a-container-of-a-lab/start":
		s.started++
	}
	_, _ = io.WriteString(w, answer)
}

func TestAnImagesExposeIsNotPublished(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	DisableRyuk()
	e, s := connectToStandIn(t)
	require.NoError(t, e.Run(t.Context(), platform.Container{Image: "mine", Network: "lab"}))
	require.NoError(t, e.Run(t.Context(), platform.Container{Image: "mine", Network: "lab", Ports: []platform.Port{{Inside: 6820}}}))

	s.mu.Lock()
	defer s.mu.Unlock()
	var published []string
	for _, each := range s.created {
		assert.False(t, each.HostConfig.PublishAllPorts)
		for port, bindings := range each.HostConfig.PortBindings {
			for _, binding := range bindings {
				published = append(published, fmt.Sprint(port, " on ", binding.HostIP))
			}
		}
	}
	assert.Equal(t, []string{"6820/tcp on 127.0.0.1"}, published)
}

func TestContainersShareOneConnectionToRyuk(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	e, s := connectToStandIn(t)
	const containers = 10
	var all sync.WaitGroup
	for range containers {
		all.Go(func() { assert.NoError(t, e.Run(t.Context(), platform.Container{Image: "mine", Network: "lab"})) })
	}
	all.Wait()

	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.GreaterOrEqual(t, int(s.ryukOpened.Load()), containers, "Ryuk was not on")
		assert.Equal(t, 1, int(s.ryukOpenNow.Load()))
	}, 20*time.Second, 10*time.Millisecond)
	s.mu.Lock()
	defer s.mu.Unlock()
	assert.Equal(t, containers, s.started)
}
