package change

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

var (
	oldImage = plan.Image{ImageID: "old", SlurmVersion: "24.11.5"}
	newImage = plan.Image{ImageID: "new", SlurmVersion: "26.05.5"}
)

func configOf(nodes int, killWait string) config.Config {
	return config.Config{
		Slurm: "24.11", Nodes: []config.NodeGroup{{Name: "n", Count: nodes, GPUs: config.GPUs{"": 2}}},
		Conf: config.Conf{Slurm: config.Settings{"KillWait": {killWait}}},
	}
}

func resolved(cfg config.Config) config.Config {
	cfg, err := cfg.Resolve()
	if err != nil {
		panic(err)
	}
	return cfg
}

func emptyWorld() *world { return &world{hosts: map[string]*host{}, hasPlan: map[string]bool{}} }

func startWorld(ctx context.Context, w *world) error {
	return Start(ctx, w.lab(), NewPlan("lab", "id", resolved(configOf(2, "1")), oldImage, fakeHosts{}.Engine()), progress.Steps{})
}

func addExtra(ctx context.Context, l Lab) error {
	node, err := config.NodeGroup{Name: "extra"}.ResolveSingle()
	return cmp.Or(err, AddNode(ctx, l, node))
}

func applying(cfg config.Config) func(context.Context, Lab) error {
	return func(ctx context.Context, l Lab) error {
		_, err := Apply(ctx, l, cfg, progress.Steps{})
		return err
	}
}

func resetting(cfg config.Config) func(context.Context, Lab) error {
	return func(ctx context.Context, l Lab) error {
		return Reset(ctx, l, resolved(cfg), func(old *plan.Lab) (plan.Image, error) { return old.Image, nil }, progress.Steps{})
	}
}

var upgrading = partOrWhole.On

var partOrWhole = Upgrade{
	To:    plan.Source{Slurm: "26.05"},
	Image: func(context.Context, config.Config) (plan.Image, error) { return newImage, nil },
	OpenTrial: func(*plan.Lab) (Lab, func() error, error) {
		return emptyWorld().lab(), func() error { return nil }, nil
	},
}

// asReleased makes it a lab of an earlier release, with all but login upgraded.
func asReleased(ctx context.Context, l Lab) error {
	part := partOrWhole
	part.Only = []plan.Role{plan.RoleAccounting, plan.RoleController, plan.RoleNode}
	err := part.On(ctx, l)
	l.Hosts.(fakeHosts).w.plan.Format = 2
	return err
}

func repairing(ctx context.Context, l Lab) error {
	_, err := Repair(ctx, l)
	return err
}

// A procedure is one that can be cut short.
type procedure struct {
	prepare, run func(context.Context, Lab) error
	// partWay is set if the lab may be left in order between where it was and where it was to go.
	partWay bool
	// undoes is set if a failure leaves the lab as it was, with no further command.
	undoes bool
	// refuses is the world's. The procedure then fails in any case.
	refuses string
}

var procedures = map[string]procedure{
	"apply, to more nodes":  {run: applying(configOf(3, "2")), undoes: true},
	"apply, to fewer nodes": {run: applying(configOf(1, "2")), undoes: true},
	"add a node":            {run: addExtra, undoes: true},
	"remove a node":         {prepare: addExtra, run: func(ctx context.Context, l Lab) error { return RemoveNode(ctx, l, "extra") }},
	"take a GPU":            {run: func(ctx context.Context, l Lab) error { return SetGPUTaken(ctx, l, "n1", 0, true) }},
	"reset":                 {prepare: addExtra, run: resetting(configOf(3, "2"))},
	"upgrade":               {run: upgrading, partWay: true},
	"migrate":               {prepare: asReleased, run: repairing},
	"refused upgrade":       {run: upgrading, refuses: newImage.ImageID, undoes: true},
	"enforce limits": {undoes: true, run: func(ctx context.Context, l Lab) error {
		return enforce(ctx, l, accounts.Enforcement{Associations: true}, accounts.Database{})
	}},
}

func (p procedure) world(t *testing.T) *world {
	w := emptyWorld()
	require.NoError(t, startWorld(t.Context(), w))
	if p.prepare != nil {
		require.NoError(t, p.prepare(t.Context(), w.lab()))
	}
	w.calls, w.refuses = 0, p.refuses
	return w
}

// state fails unless the lab is in order, and describes it.
func (w *world) state(t *testing.T, when string) string {
	t.Helper()
	require.Zero(t, w.note, when)
	require.Nil(t, w.next, when)
	require.ElementsMatch(t, plan.Names(w.plan.Hosts()), slices.Collect(maps.Keys(w.hosts)), when)
	read := func(p *plan.Lab) string { return p.SlurmSettings().Lines() + fmt.Sprint(p.DeclaredNodes()) }
	settings, images := read(w.plan), ""
	for _, h := range w.list() {
		for _, daemon := range w.plan.DaemonsOf(h.Role) {
			require.NoError(t, w.fault(h.Name, daemon), when)
			if began := w.hosts[h.Name].started[daemon]; daemon == plan.Slurmctld || daemon == plan.Slurmd {
				require.Equal(t, settings, read(began), "%s: %s on %s", when, daemon, h.Name)
				require.Equal(t, fmt.Sprint(w.plan.TakenGPUs[h.Name]), fmt.Sprint(began.TakenGPUs[h.Name]), when)
			}
		}
		images += " " + h.Name + ":" + h.ImageID
		if w.plan.Former != "" {
			require.True(t, w.hosts[h.Name].migrated, "%s: %s", when, h.Name)
			require.True(t, w.plan.ImageOf(h.Role).Is(h.ImageID), "%s: %s", when, h.Name)
		}
	}
	return fmt.Sprintln(w.plan.Format, settings, images, w.plan.TakenGPUs, w.data)
}

// cut runs work with one call failing, or with the process killed at that call.
func (w *world) cut(at int, killed bool, work func() error) error {
	w.calls, w.failAt, w.killed = 0, at, killed
	defer func() { w.failAt, w.killed = 0, false }()
	return work()
}

func TestEveryProcedureSurvivesACutAtEveryStep(t *testing.T) {
	t.Setenv("SLURMLAB_CACHE", t.TempDir())
	for name, p := range procedures {
		t.Run(name, func(t *testing.T) {
			ctx, w := t.Context(), p.world(t)
			before := w.state(t, "before")
			err := p.run(ctx, w.lab())
			steps, after := w.calls, w.state(t, "after")
			require.Equal(t, p.refuses != "", err != nil, err)
			require.Equal(t, p.refuses != "", before == after)

			for at := 1; at <= steps; at++ {
				for _, killed := range []bool{false, true} {
					when := fmt.Sprintf("call %d of %d, killed: %t", at, steps, killed)
					w = p.world(t)
					err := w.cut(at, killed, func() error { return p.run(ctx, w.lab()) })
					switch {
					case err == nil:
						require.Equal(t, after, w.state(t, when), "%s: it claimed success", when)
					case !killed && p.undoes && w.note.Kind == "" && !strings.Contains(err.Error(), "the new configuration is in force"):
						require.Equal(t, before, w.state(t, when), "%s: %v", when, err)
					}

					// The repair is itself killed, at a step that moves on with each turn.
					repair := func() error { return repairing(ctx, w.lab()) }
					_ = w.cut(1+at*7%23, true, repair)
					require.NoError(t, repair(), when)
					if now := w.state(t, when); now != after {
						if !p.partWay {
							require.Equal(t, before, now, when)
						}
						require.NoError(t, p.run(ctx, w.lab()), when)
						require.Equal(t, after, w.state(t, when+", and again"))
					}
				}
			}
		})
	}
}

func TestAStartThatIsCutShortFails(t *testing.T) {
	w := emptyWorld()
	require.NoError(t, startWorld(t.Context(), w))
	for at := w.calls; at > 0; at-- {
		w := emptyWorld()
		assert.ErrorIs(t, w.cut(at, false, func() error { return startWorld(t.Context(), w) }), errCut, "call %d", at)
	}
}

func TestResetFollowsAnotherProcesssUpgrade(t *testing.T) {
	t.Setenv("SLURMLAB_CACHE", t.TempDir())
	w := procedure{}.world(t)
	early := w.lab()
	require.NoError(t, upgrading(t.Context(), w.lab()))
	require.NoError(t, resetting(w.plan.Config)(t.Context(), early))
	assert.Equal(t, newImage, w.plan.Image)
}

func TestOnlyRepairChangesAReleasedLab(t *testing.T) {
	t.Setenv("SLURMLAB_CACHE", t.TempDir())
	ctx, w := t.Context(), procedure{prepare: asReleased}.world(t)
	require.ErrorIs(t, addExtra(ctx, w.lab()), plan.ErrOutdated)
	require.ErrorIs(t, resetting(w.plan.Config)(ctx, w.lab()), plan.ErrOutdated)

	w.note = observed.Change{Kind: observed.Apply}
	require.ErrorContains(t, repairing(ctx, w.lab()), "with `up` of that release")
	assert.False(t, w.hosts[plan.Login].migrated)

	w.note = observed.Change{}
	require.NoError(t, repairing(ctx, w.lab()))
	node := w.hosts["n1"]
	require.NoError(t, upgrading(ctx, w.lab()))
	assert.Nil(t, w.plan.Upgrade)
	assert.Same(t, node, w.hosts["n1"], "a node that had been upgraded was replaced again")
}
