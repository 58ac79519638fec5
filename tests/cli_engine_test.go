//go:build full

package tests

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// engineAddress is where the docker command finds the engine of these tests.
func engineAddress(t *testing.T) *url.URL {
	t.Helper()
	host := os.Getenv("DOCKER_HOST")
	if host == "" {
		host = succeed(t, exec.CommandContext(limited(t), "docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}"))
	}
	address, err := url.Parse(host)
	require.NoError(t, err)
	return address
}

// engineProxy is a loopback door to the engine. It passes each request to make a container through onCreate.
func engineProxy(t *testing.T, onCreate func(body []byte) []byte) (host string) {
	t.Helper()
	if os.Getenv("DOCKER_TLS_VERIFY") != "" {
		t.Skip("needs an engine without TLS")
	}
	engine := engineAddress(t)
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine"
			if strings.HasSuffix(r.In.URL.Path, "/containers/create") {
				body, err := io.ReadAll(r.In.Body)
				assert.NoError(t, err)
				body = onCreate(body)
				r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			}
		},
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, engine.Scheme, cmp.Or(engine.Host, engine.Path))
		}},
		ErrorLog: log.New(io.Discard, "", 0),
	})
	t.Cleanup(server.Close)
	return "tcp://" + server.Listener.Addr().String()
}

// inDockerContext is the environment of a user whose current Docker context leads to host.
func inDockerContext(t *testing.T, host string) []string {
	t.Helper()
	env := append(os.Environ(), "DOCKER_CONFIG="+t.TempDir(), "DOCKER_HOST=", "DOCKER_CONTEXT=")
	for _, args := range [][]string{{"context", "create", "mine", "--docker", "host=" + host}, {"context", "use", "mine"}} {
		cmd := exec.CommandContext(limited(t), "docker", args...)
		cmd.Env = env
		succeed(t, cmd)
	}
	return env
}

func slurmlabIn(t *testing.T, env []string, args ...string) outcome {
	t.Helper()
	slurmlabBinary(t)
	cmd := slurmlabCommand(t, limited(t), args...)
	cmd.Env = env
	return finish(t, cmd)
}

func TestWrongEngineIsAnErrorAndNeverAnotherEngine(t *testing.T) {
	t.Parallel()
	notDocker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }))
	defer notDocker.Close()
	webServer, nothing := "tcp://"+notDocker.Listener.Addr().String(), "unix://"+filepath.Join(t.TempDir(), "none")
	name := labName(t)
	for want, env := range map[string][]string{
		nothing + " (from DOCKER_HOST)":               append(os.Environ(), "DOCKER_HOST="+nothing),
		"not a Docker engine":                         append(os.Environ(), "DOCKER_HOST="+webServer, "DOCKER_TLS_VERIFY=", "DOCKER_CERT_PATH="),
		"no address (from DOCKER_HOST)":               append(os.Environ(), "DOCKER_HOST=no address"),
		nothing + ` (from the Docker context "mine")`: inDockerContext(t, nothing),
		`cannot read the Docker context "gone"`:       append(inDockerContext(t, nothing), "DOCKER_CONTEXT=gone"),
	} {
		for _, args := range [][]string{{"up", "--name", name}, {"down", "--name", name}, {"doctor"}} {
			result := slurmlabIn(t, env, args...)
			assert.Equal(t, 1, result.code, "%s: %s", args[0], want)
			assert.Contains(t, result.stdout+result.stderr, want)
		}
	}
	assert.Empty(t, dockerObjects(t, limited(t), "slurmlab.lab="+name))
}

func TestARootlessEngineRefusesContainersBeforeAnyImage(t *testing.T) {
	t.Parallel()
	rootless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.NotRegexp(t, `/images/|/build$`, r.URL.Path)
		if strings.HasSuffix(r.URL.Path, "/containers/json") || strings.HasSuffix(r.URL.Path, "/networks") {
			_, _ = io.WriteString(w, "[]")
			return
		}
		_, _ = io.WriteString(w, `{"ID": "mine", "ServerVersion": "28.5.2", "OSType": "linux", "CgroupVersion": "2", "SecurityOptions": ["name=rootless"]}`)
	}))
	defer rootless.Close()
	env := append(os.Environ(), "DOCKER_HOST=tcp://"+rootless.Listener.Addr().String(), "DOCKER_TLS_VERIFY=", "DOCKER_CERT_PATH=")

	result := slurmlabIn(t, env, "up", "--name", labName(t), "-f", labYAML(t, "containers: true"))

	assert.Equal(t, 1, result.code)
	assert.Contains(t, result.stderr, "containers: rootless Docker cannot")
}

func needImage(t *testing.T) {
	t.Helper()
	_, err := lab.BuildImage(t.Context(), lab.Config{})
	require.NoError(t, err)
}

func TestDoctorPassesOnTheEngineOfTheDockerContext(t *testing.T) {
	t.Parallel()
	needImage(t)
	var created atomic.Int32
	proxy := engineProxy(t, func(body []byte) []byte {
		created.Add(1)
		return body
	})

	result := slurmlabIn(t, inDockerContext(t, proxy), "doctor")

	require.Zero(t, result.code, result.stdout+result.stderr)
	assert.Regexp(t, `ok +engine .* at `+proxy, result.stdout)
	assert.Regexp(t, `ok +capabilities`, result.stdout)
	cgroups := succeed(t, exec.CommandContext(limited(t), "docker", "info", "--format", "{{.CgroupVersion}}"))
	assert.Regexp(t, `cgroups +cgroup v`+cgroups, result.stdout)
	assert.EqualValues(t, 3, created.Load(), "the controller, login and node of the doctor's lab")
}

func TestDoctorFindsAWithheldCapability(t *testing.T) {
	t.Parallel()
	needImage(t)
	// Without this one jobs still run, so only a check that looks for it can fail.
	proxy := engineProxy(t, func(body []byte) []byte { return bytes.ReplaceAll(body, []byte("SYS_PTRACE"), []byte("CHOWN")) })

	result := slurmlabIn(t, inDockerContext(t, proxy), "doctor")

	assert.Equal(t, 1, result.code)
	assert.Regexp(t, `(?s)FAULT capabilities .*another user's process.*A node needs SYS_ADMIN, SYS_PTRACE`, result.stdout)
}

func TestDoctorFindsAJobThatLosesItsOutput(t *testing.T) {
	t.Parallel()
	needImage(t)
	// As under AppArmor's profile, the script's hostname succeeds and writes nothing.
	proxy := engineProxy(t, func(body []byte) []byte {
		var container map[string]any
		assert.NoError(t, json.Unmarshal(body, &container))
		variables, _ := container["Env"].([]any)
		container["Env"] = append(variables, "BASH_FUNC_hostname%%=() { :; }")
		body, _ = json.Marshal(container)
		return body
	})

	result := slurmlabIn(t, inDockerContext(t, proxy), "doctor")

	assert.Equal(t, 1, result.code)
	assert.Regexp(t, `(?s)FAULT capabilities .*lost what it wrote.*AppArmor`, result.stdout)
}

func TestDoctorBuildsNoImage(t *testing.T) {
	t.Parallel()
	result := slurmlabIn(t, nil, "doctor", "-f", labYAML(t, "packages: [no-such-package]"))
	assert.Zero(t, result.code)
	assert.Regexp(t, `(?s)note +image .*slurmlab image build.*note +capabilities +not tried`, result.stdout)
}
