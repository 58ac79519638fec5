package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"
)

const ryukSwitch = "TESTCONTAINERS_RYUK_DISABLED"

var ryukImage = testcontainers.ReaperDefaultImage //nolint:staticcheck // The only public name of that image.

var (
	// environmentMu guards providers, and the variables that are set for testcontainers-go while one is made.
	environmentMu sync.Mutex
	providers     = map[*Engine]*provider{}
)

// A provider is testcontainers-go, made to use an engine's client.
type provider struct {
	docker *testcontainers.DockerProvider
	// holdsRyuk is set by the first container. Its connection stays, or Ryuk would end and be started again and again.
	holdsRyuk atomic.Bool
}

var errLetGoOfRyuk = errors.New("the container needs no connection to Ryuk")

// create makes a container. If Ryuk is on, testcontainers-go opens a connection to it for each one, and closes that
// only in its own slow removal, or when a hook fails. So a hook fails, which leaves the container as it is.
func (p *provider) create(ctx context.Context, request testcontainers.ContainerRequest) (testcontainers.Container, error) {
	letGo := func(context.Context, testcontainers.Container) error {
		if p.holdsRyuk.Swap(true) {
			return errLetGoOfRyuk
		}
		return nil
	}
	request.LifecycleHooks = []testcontainers.ContainerLifecycleHooks{{PostCreates: []testcontainers.ContainerHook{letGo}}}
	created, err := p.docker.CreateContainer(ctx, request)
	if errors.Is(err, errLetGoOfRyuk) && created != nil {
		return created, nil
	}
	return created, err
}

func (e *Engine) provider(ctx context.Context) (*provider, error) {
	environmentMu.Lock()
	defer environmentMu.Unlock()
	if p := providers[e]; p != nil {
		return p, nil
	}
	// testcontainers-go reads both of these from the environment, once for the whole process.
	if e.ryukWouldBePulled(ctx) {
		defer setenv(ryukSwitch, "true")()
	}
	if os.Getenv("DOCKER_HOST") == "" && e.endpoint.source != defaultSource {
		// A program that is started meanwhile inherits these, so the host is never there without its TLS.
		if e.endpoint.verifyTLS {
			defer setenv("DOCKER_TLS_VERIFY", "1")()
		}
		if e.endpoint.certDir != "" {
			defer setenv("DOCKER_CERT_PATH", e.endpoint.certDir)()
		}
		defer setenv("DOCKER_HOST", e.endpoint.host)()
	}
	// It announces its first connection on the process-wide logger, whichever logger the provider has.
	defer log.SetDefault(log.Default())
	log.SetDefault(log.NewNoopLogger())
	p, err := testcontainers.NewDockerProvider(
		testcontainers.WithLogger(log.NewNoopLogger()),
		testcontainers.WithDefaultBridgeNetwork(testcontainers.Bridge),
		// On an engine with no bridge it would make a network of its own, and join every container to that too.
		testcontainers.DefaultNetwork(testcontainers.Bridge), //nolint:staticcheck // It has no successor.
	)
	if err != nil {
		return nil, fmt.Errorf("set up testcontainers-go: %w", err)
	}
	_ = p.Close()
	p.SetClient(imageView{e.api})
	providers[e] = &provider{docker: p}
	return providers[e], nil
}

// imageView corrects what testcontainers-go learns of an image.
type imageView struct{ client.APIClient }

func (c imageView) ImageInspect(ctx context.Context, image string, options ...client.ImageInspectOption) (client.ImageInspectResult, error) {
	// It puts hub.image.name.prefix before an image ID too, and would then try to pull that.
	if _, digest, prefixed := strings.Cut(image, "/sha256:"); prefixed {
		image = "sha256:" + digest
	}
	result, err := c.APIClient.ImageInspect(ctx, image, options...)
	// It would publish each port of an EXPOSE, on all addresses.
	if result.Config != nil {
		result.Config.ExposedPorts = nil
	}
	return result, err
}

// DisableRyuk turns testcontainers-go's reaper off, for a process that starts nothing but labs.
func DisableRyuk() { setenv(ryukSwitch, "true") }

var ryukProperty = regexp.MustCompile(`(?m)^\s*ryuk\.disabled\b`)

// ryukWouldBePulled is true when the user has made no choice and the engine lacks Ryuk's image.
// With no registry, that pull fails the caller's operation after up to 15 minutes.
func (e *Engine) ryukWouldBePulled(ctx context.Context) bool {
	if os.Getenv(ryukSwitch) != "" {
		return false
	}
	if home, err := os.UserHomeDir(); err == nil {
		properties, _ := os.ReadFile(filepath.Join(home, ".testcontainers.properties"))
		if ryukProperty.Match(properties) {
			return false
		}
	}
	_, err := e.api.ImageInspect(ctx, ryukImage)
	return err != nil
}

func setenv(key, value string) (restore func()) {
	old, wasSet := os.LookupEnv(key)
	_ = os.Setenv(key, value)
	return func() {
		if wasSet {
			_ = os.Setenv(key, old)
		} else {
			_ = os.Unsetenv(key)
		}
	}
}
