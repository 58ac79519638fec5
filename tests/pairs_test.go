//go:build full && linux

package tests

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

var allPairs = flag.Bool("all-pairs", false, "run every lab of TestFeaturesInPairs, and not only those for CI")

// TestFeaturesInPairs does each action to each lab, and then tries each of that lab's features.
func TestFeaturesInPairs(t *testing.T) {
	t.Parallel()
	mixes := mixesForCI
	if *allPairs {
		mixes = coveringMixes()
		t.Cleanup(func() {
			t.Logf("soak: %d labs for every pair of features and actions; passed: %t", len(mixes), !t.Failed())
		})
	}
	for _, m := range mixes {
		t.Run(m.String(), func(t *testing.T) {
			t.Parallel()
			l := startMixedLab(t, m)
			for _, action := range pairActions {
				done := false
				t.Run(action, func(t *testing.T) {
					mixedActions[action](l, t, limited(t))
					done = true
					for _, feature := range m.features() {
						t.Run(feature, func(t *testing.T) { mixedFeatures[feature](l, t, limited(t)) })
					}
					require.NoError(t, l.Health(limited(t)))
				})
				require.True(t, done, "the later actions were not tried")
			}
		})
	}
}

// A mixedLab acts as alice, whom the site's database knows too.
type mixedLab struct {
	*lab.Cluster
	mix         mix
	share, venv string
	// ahead is how far its clock has been moved since the last reset.
	ahead time.Duration
}

type mixedStep func(*mixedLab, *testing.T, context.Context)

var mixedActions = map[string]mixedStep{
	"job": (*mixedLab).job, "reset": (*mixedLab).reset, "apply": (*mixedLab).apply,
	"upgrade": (*mixedLab).upgrade, "repair": (*mixedLab).repair, "evidence": (*mixedLab).evidence,
}

var mixedFeatures = map[string]mixedStep{
	"separate": (*mixedLab).keepsLayout, "packed": (*mixedLab).keepsLayout, "compact": (*mixedLab).keepsLayout,
	"clock": (*mixedLab).movesClock, "ssh": (*mixedLab).servesSSH, "rest": (*mixedLab).servesREST, "elastic": (*mixedLab).scales,
	"share": (*mixedLab).runsVenv, "database": (*mixedLab).knowsSite, "isolated": (*mixedLab).hasNoRouteOut,
	"containers": (*mixedLab).startsContainer, "gpus": (*mixedLab).findsGPUs, "reservation": (*mixedLab).keepsReservation,
}

// startMixedLab goes by the command line, which alone brings a venv.
func startMixedLab(t *testing.T, m mix) *mixedLab {
	t.Helper()
	releases, hardware := []string{"24.11", "26.05"}, ""
	if m.has(refusedPairs["upgrade"]) {
		releases = []string{"testing"}
	}
	for _, release := range releases {
		_, err := lab.BuildImage(t.Context(), lab.Config{Slurm: release, Clock: m.has("clock"), SSH: m.has("ssh"), Containers: m.has("containers")})
		require.NoError(t, err)
	}
	if m.has("packed") {
		hardware += ", per_container: 2"
	}
	if m.has("gpus") {
		hardware += ", gpus: {t4: 1, a100_1g.5gb: 1}, shards: 4, gres: [AutoDetect=nvml]"
	}
	yaml := fmt.Sprintf("slurm: %q\nusers: [alice]\nnodes:\n  - {name: node, count: 1%s}\n", releases[0], hardware)
	if m.has("elastic") {
		yaml += fmt.Sprintf("  - {name: pool, max: 1, idle: 1s%s}\n", hardware)
	}
	for _, key := range []string{"compact", "clock", "ssh", "rest", "isolated", "containers"} {
		yaml += fmt.Sprintf("%s: %t\n", key, m.has(key))
	}
	if m.has("reservation") {
		// Slurm takes a job with no time limit to last a year.
		yaml += "reservations: [{ReservationName: course, StartTime: now+400days, Duration: 60, Nodes: node1, Users: alice}]\n"
	}
	if m.has("database") {
		dump, err := filepath.Abs("../lab/internal/slurm/sqldump/testdata/24.11.sql")
		require.NoError(t, err)
		yaml += fmt.Sprintf("database: %q\n", dump)
	}

	l := &mixedLab{mix: m, share: realTempDir(t), venv: realTempDir(t)}
	name, ctx := labName(t), limited(t)
	up := slurmlabCommand(t, ctx, "up", "--name", name, "-f", labYAML(t, yaml))
	if m.has("share") {
		makeVenv(t, l.venv, l.share)
		succeed(t, exec.CommandContext(ctx, "chmod", "-R", "a+rwX", l.venv, l.share))
		up.Args, up.Dir, up.Env = append(up.Args, "--share", l.share), l.share, append(os.Environ(), "VIRTUAL_ENV="+l.venv)
	}
	succeed(t, up)
	l.Cluster = attach(t, ctx, name).As("alice")
	return l
}

// onNode returns the output of a batch job on the node that is always up.
func (l *mixedLab) onNode(t *testing.T, ctx context.Context, script string) string {
	t.Helper()
	return strings.TrimSpace(outputOf(t, ctx, submit(t, ctx, l.Cluster, script, "-w", "node1")))
}

func (l *mixedLab) job(t *testing.T, ctx context.Context) {
	requireRecordedJob(t, ctx, l.Cluster, "-w", "node1")
}

func (l *mixedLab) reset(t *testing.T, ctx context.Context) {
	submit(t, ctx, l.Cluster, "true", "--hold")
	run(t, ctx, l.Login(), "touch", "/shared/before")
	require.NoError(t, l.Reset(ctx, l.Config()))
	l.ahead = 0
	assert.Empty(t, run(t, ctx, l.Login(), "sh", "-c", "squeue -h; ls /shared"))
}

func (l *mixedLab) apply(t *testing.T, ctx context.Context) {
	_, err := l.Apply(ctx, edited(l.Cluster, func(cfg *lab.Config) {
		cfg.Conf.Slurm = lab.Settings{"MaxJobCount": {"4321"}}
		cfg.Nodes[0].Count, cfg.Nodes[0].Max = 2, 2
	}))
	require.NoError(t, err)
	assert.Regexp(t, `MaxJobCount += 4321`, run(t, ctx, l.Login(), "scontrol", "show", "config"))
	requireRecordedJob(t, ctx, l.Cluster, "-w", "node2")
}

func (l *mixedLab) upgrade(t *testing.T, ctx context.Context) {
	held := submit(t, ctx, l.Cluster, "sinfo -V", "--hold", "-w", "node1")
	before := footprint(t, ctx, l.As("root"))
	err := l.Upgrade(ctx, lab.Upgrade{Slurm: "26.05", Progress: t.Output()})
	if obstacle := refusedPairs["upgrade"]; l.mix.has(obstacle) {
		require.ErrorIs(t, err, lab.ErrNotLive)
		assert.ErrorContains(t, err, obstacle)
		assert.Equal(t, before, footprint(t, ctx, l.As("root")))
		assert.Equal(t, lab.Pending, jobInfoOf(t, ctx, held).State)
		require.NoError(t, held.Cancel(ctx))
		return
	}
	require.NoError(t, err)
	assert.Equal(t, "26.05 26.05 26.05 26.05", releasesOn(t, ctx, l.Cluster, "accounting", "controller", "login", "node1"))
	run(t, ctx, l.Login(), "scontrol", "release", held.ID)
	assert.Contains(t, outputOf(t, ctx, held), "26.05")
}

func (l *mixedLab) repair(t *testing.T, ctx context.Context) {
	done := requireRecordedJob(t, ctx, l.Cluster, "-w", "node1")
	running, _ := beginGatedJob(t, ctx, l.Cluster, "-w", "node1", "--no-requeue")
	behindTheLabsBack(t, ctx, l.Cluster, "node1", "restart")
	slurmlab(t, ctx, "up", "--name", l.Name())
	assertLost(t, ctx, running)
	require.NoError(t, running.WaitState(ctx, lab.NodeFail))

	run(t, ctx, l.Login(), "sh", "-c", "echo kept >/shared/file")
	awaitSaved(t, ctx, l.Cluster)
	pruneLab(t, ctx, l.Name())
	slurmlab(t, ctx, "up", "--name", l.Name())
	assert.Equal(t, "kept", l.onNode(t, ctx, "cat /shared/file"))
	assert.Equal(t, lab.Completed, recordNow(t, ctx, l.Cluster, done).State)
}

func (l *mixedLab) evidence(t *testing.T, ctx context.Context) {
	private := []string{"PRIVATE KEY", "größe"} // The second is a job in the site's history.
	if l.mix.has("rest") {
		private = append(private, newRESTClient(t, ctx, l.Cluster, "alice").token)
	}
	bundle := saveBundle(t, ctx, l.Cluster)
	for _, name := range []string{"report.html", "logs/controller/slurmctld.log", "logs/accounting/slurmdbd.log", "logs/node1/slurmd.log"} {
		assert.NotEmpty(t, bundle[name], name)
	}
	assert.Contains(t, bundle["report.html"], "node2")
	for name, content := range bundle {
		for _, text := range private {
			assert.False(t, strings.Contains(content, text), "%s holds %.20s", name, text)
		}
	}
}

func (l *mixedLab) keepsLayout(t *testing.T, ctx context.Context) {
	hosts, err := l.Containers(ctx)
	require.NoError(t, err)
	for _, h := range hosts {
		assert.Equal(t, l.mix.has("compact") || l.mix.has("packed") && h.Role == lab.RoleNode, h.Packed, h.Name)
	}
	assert.Equal(t, "node1", l.onNode(t, ctx, "srun hostname"))
}

func (l *mixedLab) movesClock(t *testing.T, ctx context.Context) {
	require.NoError(t, l.Advance(ctx, time.Hour))
	l.ahead += time.Hour
	assert.WithinDuration(t, time.Now().Add(l.ahead), printedTime(t, l.onNode(t, ctx, "date +%s")), 10*time.Minute)
}

func (l *mixedLab) servesSSH(t *testing.T, ctx context.Context) {
	access, err := l.SSH(ctx)
	require.NoError(t, err)
	out, err := overSSH(t, access, "hostname; ssh node1 hostname")
	require.NoError(t, err)
	assert.Equal(t, "login\nnode1", out)
}

func (l *mixedLab) servesREST(t *testing.T, ctx context.Context) {
	id := newRESTClient(t, ctx, l.Cluster, "alice").submit("by-rest")
	assert.Equal(t, "alice\n", outputOf(t, ctx, l.Job(id)))
}

func (l *mixedLab) scales(t *testing.T, ctx context.Context) {
	assert.Equal(t, "pool1\n", outputOf(t, ctx, submit(t, ctx, l.Cluster, "hostname", "-w", "pool1")))
	_, err := l.WaitScaledDown(ctx)
	require.NoError(t, err)
	assert.NotContains(t, containerIDs(t, ctx, l.Cluster), "pool1")
}

func (l *mixedLab) runsVenv(t *testing.T, ctx context.Context) {
	result := filepath.Join(l.share, strings.ReplaceAll(t.Name(), "/", "."))
	assert.Empty(t, l.onNode(t, ctx, fmt.Sprintf("%[1]s/bin/python -Bc 'import editable' && %[1]s/bin/tool >%[2]s", l.venv, result)))
	written, err := os.ReadFile(result)
	require.NoError(t, err)
	assert.Equal(t, "ran\n", string(written))
}

func (l *mixedLab) knowsSite(t *testing.T, ctx context.Context) {
	assert.Equal(t, "aurora|größe|physics", run(t, ctx, l.Login(), "sacct", "-aXnP", "--jobs=4100", "--format=cluster,jobname,account"))
	assert.Contains(t, run(t, ctx, l.Login(), "sacctmgr", "-nP", "show", "account"), "physics")
}

func (l *mixedLab) startsContainer(t *testing.T, ctx context.Context) {
	run(t, ctx, l.Login(), "sh", "-c", "rm -rf bundle\n"+jobImageScript(t))
	assert.Equal(t, "in the image\nin the image\nin the image", l.onNode(t, ctx, `srun --container=/shared/bundle cat /etc/motto
		ch-run /shared/bundle/rootfs -- cat /etc/motto
		export PODMAN_IGNORE_CGROUPSV1_WARNING=1
		podman import --quiet /shared/image.tar small >/dev/null && podman run --rm small cat /etc/motto`))
}

func (l *mixedLab) findsGPUs(t *testing.T, ctx context.Context) {
	const script = `echo $CUDA_VISIBLE_DEVICES; nvidia-smi -L`
	slice, listed, _ := strings.Cut(outputOf(t, ctx, submit(t, ctx, l.Cluster, script, "-w", "node1", "--gres=gpu:a100_1g.5gb:1")), "\n")
	assert.Regexp(t, `^MIG-\S+$`, slice)
	assert.Contains(t, listed, "(UUID: "+slice+")")
	assert.NotContains(t, listed, "t4")
	assert.Equal(t, "2\n", outputOf(t, ctx, submit(t, ctx, l.Cluster, "echo $SLURM_SHARDS_ON_NODE", "-w", "node1", "--gres=shard:2")))
}

func (l *mixedLab) keepsReservation(t *testing.T, ctx context.Context) {
	assert.Regexp(t, `^ReservationName=course .* Nodes=node1 .* Users=alice .* State=INACTIVE .*$`, run(t, ctx, l.Login(), "scontrol", "--oneliner", "show", "reservation"))
}

// hasNoRouteOut asks the engine, and so sends nothing anywhere.
func (l *mixedLab) hasNoRouteOut(t *testing.T, ctx context.Context) {
	for host, id := range containerIDs(t, ctx, l.Cluster) {
		networks := succeed(t, exec.CommandContext(ctx, "docker", "inspect", "--format={{range .NetworkSettings.Networks}}{{.NetworkID}} {{end}}", id))
		require.Len(t, strings.Fields(networks), 1, host)
		assert.Equal(t, "true", succeed(t, exec.CommandContext(ctx, "docker", "network", "inspect", "--format={{.Internal}}", strings.TrimSpace(networks))), host)
	}
}
