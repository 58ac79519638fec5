package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/go-connections/tlsconfig"
	"github.com/moby/moby/client"
	"golang.org/x/sys/unix"
)

// An endpoint is where an engine listens. It is chosen here because testcontainers-go
// ignores Docker contexts, and falls through to the local socket when DOCKER_HOST is wrong.
type endpoint struct {
	host      string
	source    string
	certDir   string
	verifyTLS bool
}

const defaultSource = "the default socket"

var defaultEndpoint = endpoint{host: client.DefaultDockerHost, source: defaultSource}

// dockerFolder holds the docker command's settings.
func dockerFolder() string {
	folder := os.Getenv("DOCKER_CONFIG")
	if home, err := os.UserHomeDir(); folder == "" && err == nil {
		return filepath.Join(home, ".docker")
	}
	return folder
}

func findEndpoint() (endpoint, error) {
	environmentMu.Lock()
	defer environmentMu.Unlock()
	configDir := dockerFolder()
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		target := endpoint{host: host, source: "from DOCKER_HOST", certDir: os.Getenv("DOCKER_CERT_PATH")}
		if os.Getenv("DOCKER_TLS_VERIFY") != "" {
			target.verifyTLS, target.certDir = true, cmp.Or(target.certDir, configDir)
		}
		return target, nil
	}
	name := os.Getenv("DOCKER_CONTEXT")
	if name == "" {
		var config struct{ CurrentContext string }
		if err := readJSON(filepath.Join(configDir, "config.json"), &config); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return endpoint{}, err
		}
		name = config.CurrentContext
	}
	if name == "" {
		return firstUsable(usualSockets()), nil
	}
	if name == "default" {
		return defaultEndpoint, nil
	}
	return contextEndpoint(configDir, name)
}

// usualSockets are where engines listen unless they are told otherwise, with Docker as root first.
func usualSockets() []endpoint {
	runtimeDir := cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Getuid()))
	at := func(source string, path ...string) endpoint {
		return endpoint{host: "unix://" + filepath.Join(path...), source: source}
	}
	return []endpoint{
		defaultEndpoint,
		at("rootless Docker's socket", runtimeDir, "docker.sock"),
		at("rootless Podman's socket", runtimeDir, "podman/podman.sock"),
		at("Podman's socket", "/run/podman/podman.sock"),
	}
}

// firstUsable takes the first socket that this user may use. With none, the error will be about the first.
func firstUsable(sockets []endpoint) endpoint {
	for _, each := range sockets {
		if unix.Access(strings.TrimPrefix(each.host, "unix://"), unix.W_OK) == nil {
			return each
		}
	}
	return sockets[0]
}

func contextEndpoint(configDir, name string) (endpoint, error) {
	folder := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct {
		Endpoints struct {
			Docker struct {
				Host          string
				SkipTLSVerify bool
			}
		}
	}
	if err := readJSON(filepath.Join(configDir, "contexts", "meta", folder, "meta.json"), &meta); err != nil {
		return endpoint{}, fmt.Errorf("cannot read the Docker context %q (see `docker context ls`): %w", name, err)
	}
	target := endpoint{host: meta.Endpoints.Docker.Host, source: fmt.Sprintf("from the Docker context %q", name)}
	certDir := filepath.Join(configDir, "contexts", "tls", folder, "docker")
	if _, err := os.Stat(certDir); err == nil {
		target.certDir, target.verifyTLS = certDir, !meta.Endpoints.Docker.SkipTLSVerify
	}
	return target, nil
}

func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (t endpoint) clientOptions() ([]client.Opt, error) {
	if strings.HasPrefix(t.host, "ssh://") {
		return nil, errors.New("testcontainers-go cannot use ssh://; forward the engine's socket with `ssh -L` and name that")
	}
	if t.certDir == "" {
		return []client.Opt{client.WithHost(t.host)}, nil
	}
	ifPresent := func(name string) string {
		path := filepath.Join(t.certDir, name)
		if _, err := os.Stat(path); err != nil {
			return ""
		}
		return path
	}
	config, err := tlsconfig.Client(tlsconfig.Options{
		CAFile: ifPresent("ca.pem"), CertFile: ifPresent("cert.pem"), KeyFile: ifPresent("key.pem"),
		InsecureSkipVerify: !t.verifyTLS,
	})
	if err != nil {
		return nil, err
	}
	secure := &http.Client{Transport: &http.Transport{TLSClientConfig: config}, CheckRedirect: client.CheckRedirect}
	return []client.Opt{client.WithHTTPClient(secure), client.WithHost(t.host)}, nil
}

func (t endpoint) remedy() string {
	if t.source == defaultSource {
		return "Install and start Docker, and check that `docker info` works for this user.\n" +
			"For Podman, turn its socket on: `systemctl --user enable --now podman.socket`."
	}
	if strings.HasSuffix(t.source, "socket") {
		return "Start that engine, or name another in DOCKER_HOST."
	}
	return "Start that engine, or correct the setting; `docker info` must work with it."
}

// TLS is what another process needs, beside Info.Host, to reach an engine.
type TLS struct {
	Certificates string
	Verify       bool
}

// TLS is zero for an engine that is reached without it.
func (e *Engine) TLS() (TLS, error) {
	if e.endpoint.certDir == "" {
		return TLS{}, nil
	}
	folder, err := filepath.Abs(e.endpoint.certDir)
	return TLS{folder, e.endpoint.verifyTLS}, err
}

// Choose makes Connect reach that engine, whatever this process's environment said.
func Choose(host string, tls TLS) error {
	verify := ""
	if tls.Verify {
		verify = "1"
	}
	return errors.Join(os.Setenv("DOCKER_HOST", host), os.Setenv("DOCKER_CERT_PATH", tls.Certificates), os.Setenv("DOCKER_TLS_VERIFY", verify))
}
