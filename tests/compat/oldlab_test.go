//go:build compat

package compat

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An oldLab was started by the released program, and is used through today's.
type oldLab struct {
	t                 *testing.T
	released, current program
	engine            *client.Client
	name, folder      string
	image             string
}

// startOldLab takes the files of a folder, among them its lab.yaml.
func startOldLab(t *testing.T, files map[string]string) *oldLab {
	t.Helper()
	l := &oldLab{t: t, name: "compat-" + strings.ToLower(rand.Text()[:10]), folder: t.TempDir()}
	l.released, l.current = programs(t)
	var err error
	l.engine, err = client.New(client.FromEnv)
	require.NoError(t, err)
	for name, text := range files {
		l.write(name, text)
	}
	t.Cleanup(func() {
		defer func() { _ = l.engine.Close() }()
		defer l.released.run(t, commandLimit, "down", "--name", l.name)
		if evidence := os.Getenv("SLURMLAB_EVIDENCE"); t.Failed() && evidence != "" {
			l.do("logs", "--out", filepath.Join(evidence, t.Name()))
		}
	})
	l.released.run(t, buildLimit, "up", "--name", l.name, "-f", filepath.Join(l.folder, "lab.yaml"))
	images := l.images()
	require.Len(t, images, 1)
	l.image = images[0]
	return l
}

// old runs one of the release's commands on the lab.
func (l *oldLab) old(command string, args ...string) string {
	l.t.Helper()
	return l.released.run(l.t, commandLimit, append([]string{command, "--name", l.name}, args...)...)
}

// oldStatus is the release's own answer, which it cannot give once the lab has been migrated.
func (l *oldLab) oldStatus() (s status, text []byte) {
	l.t.Helper()
	text = []byte(l.old("status", "--json"))
	require.NoError(l.t, json.Unmarshal(text, &s))
	return s, text
}

// migrate checks what today's program does before `up`, and then runs that.
func (l *oldLab) migrate() {
	l.t.Helper()
	for _, command := range []string{"status", "reset"} {
		assert.Contains(l.t, l.refusal(command), "run `slurmlab up --name "+l.name+"`")
	}
	assert.Contains(l.t, l.current.run(l.t, commandLimit, "list"), l.name)
	evidence := l.t.TempDir()
	assert.FileExists(l.t, l.do("logs", "--out", evidence))
	assert.FileExists(l.t, filepath.Join(evidence, "logs/controller/slurmctld.log"))
	l.current.run(l.t, buildLimit, "up", "--name", l.name)
}

// killMigration kills an `up` once the first container has been sent today's scripts.
func (l *oldLab) killMigration() {
	l.t.Helper()
	containers, err := l.engine.ContainerList(l.t.Context(), client.ContainerListOptions{Filters: l.labelled().Add("label", "slurmlab.host=controller")})
	require.NoError(l.t, err)
	require.Len(l.t, containers.Items, 1)
	up := exec.CommandContext(l.t.Context(), string(l.current), "up", "--name", l.name)
	require.NoError(l.t, up.Start())
	eventually(l.t, "the scripts to arrive", func() bool {
		_, err := l.engine.ContainerStatPath(l.t.Context(), containers.Items[0].ID, client.ContainerStatPathOptions{Path: "/usr/lib/slurmlab-new"})
		return err == nil
	})
	require.NoError(l.t, up.Process.Kill())
	require.Error(l.t, up.Wait())
}

// write returns the file's path.
func (l *oldLab) write(name, text string) string {
	l.t.Helper()
	path := filepath.Join(l.folder, name)
	require.NoError(l.t, os.WriteFile(path, []byte(text), 0o755))
	return path
}

// do runs one of today's commands on the lab.
func (l *oldLab) do(args ...string) string {
	l.t.Helper()
	return l.current.run(l.t, commandLimit, append(args, "--name", l.name)...)
}

// refusal returns what one of today's commands says as it fails.
func (l *oldLab) refusal(args ...string) string {
	l.t.Helper()
	ctx, cancel := context.WithTimeout(l.t.Context(), stretched(commandLimit))
	defer cancel()
	said, err := exec.CommandContext(ctx, string(l.current), append(args, "--name", l.name)...).CombinedOutput()
	require.EqualError(l.t, err, "exit status 1", "%s", said)
	return string(said)
}

func (l *oldLab) exec(command ...string) string {
	l.t.Helper()
	return l.current.run(l.t, commandLimit, append([]string{"exec", "--name", l.name, "--"}, command...)...)
}

func (l *oldLab) execAs(user string, command ...string) string {
	l.t.Helper()
	return l.current.run(l.t, commandLimit, append([]string{"exec", "--name", l.name, "--user", user, "--"}, command...)...)
}

type status struct {
	Slurm      string
	Containers []container
	Autoscaler struct {
		Running bool
		PID     int
	}
	Problems []string
}

type container struct{ Name, Role, State string }

func (l *oldLab) status() (s status) {
	l.t.Helper()
	require.NoError(l.t, json.Unmarshal([]byte(l.do("status", "--json")), &s))
	return s
}

func (l *oldLab) has(name string) bool {
	l.t.Helper()
	return slices.ContainsFunc(l.status().Containers, func(each container) bool { return each.Name == name })
}

// assertWhole checks that nothing has died, and that each container has the release's image or one that is built on it.
func (l *oldLab) assertWhole() {
	l.t.Helper()
	assert.Empty(l.t, l.status().Problems)
	released := l.layers(l.image)
	for _, image := range l.images() {
		assert.Subset(l.t, l.layers(image), released)
	}
}

// assertRefusesContainers is for a node that ran through the migration, where a release ran the job with no container.
func (l *oldLab) assertRefusesContainers() {
	l.t.Helper()
	assert.Contains(l.t, l.exec("sh", "-c", "! srun --container=/shared true 2>&1"), "needs a lab with containers: true")
}

func (l *oldLab) layers(image string) []string {
	l.t.Helper()
	found, err := l.engine.ImageInspect(l.t.Context(), image)
	require.NoError(l.t, err)
	return found.RootFS.Layers
}

// assertKeepsJSON checks that today's answer has every key of the release's, with the same type.
func (l *oldLab) assertKeepsJSON(args ...string) {
	l.t.Helper()
	assertKeepsKeys(l.t, args[0], []byte(l.released.run(l.t, commandLimit, args...)), []byte(l.current.run(l.t, commandLimit, args...)))
}

// assertKeepsKeys names a break as in `slurmlab status --json .containers[].name`.
func assertKeepsKeys(t *testing.T, command string, released, current []byte) {
	t.Helper()
	keysOf := func(text []byte) []string {
		var value any
		require.NoError(t, json.Unmarshal(text, &value))
		return jsonKeys("", value)
	}
	promised := keysOf(released)
	require.NotEmpty(t, promised)
	var names []string
	for _, key := range missing(promised, keysOf(current)) {
		key, _, _ = strings.Cut(key, ": ")
		names = append(names, "slurmlab "+command+" --json "+key)
	}
	assertAllowed(t, names...)
}

func jsonKeys(path string, value any) (keys []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, each := range value {
			keys = append(keys, jsonKeys(path+"."+key, each)...)
		}
	case []any:
		for _, each := range value {
			keys = append(keys, jsonKeys(path+"[]", each)...)
		}
	case string:
		keys = []string{path + ": string"}
	case float64:
		keys = []string{path + ": number"}
	case bool:
		keys = []string{path + ": boolean"}
	}
	return keys
}

func (l *oldLab) labelled() client.Filters {
	return client.Filters{}.Add("label", "slurmlab.lab="+l.name)
}

// images are those of the lab's containers, each named once.
func (l *oldLab) images() (ids []string) {
	l.t.Helper()
	containers, err := l.engine.ContainerList(l.t.Context(), client.ContainerListOptions{All: true, Filters: l.labelled()})
	require.NoError(l.t, err)
	for _, each := range containers.Items {
		ids = append(ids, each.ImageID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (l *oldLab) remove() {
	l.t.Helper()
	l.do("down")
	assert.Empty(l.t, l.images(), "containers are left")
	networks, err := l.engine.NetworkList(l.t.Context(), client.NetworkListOptions{Filters: l.labelled()})
	require.NoError(l.t, err)
	assert.Empty(l.t, networks.Items)
	volumes, err := l.engine.VolumeList(l.t.Context(), client.VolumeListOptions{Filters: l.labelled()})
	require.NoError(l.t, err)
	assert.Empty(l.t, volumes.Items)
}
