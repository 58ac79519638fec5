package image

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// These tests need an engine. They build at most the default image; the rest are single steps on top of it.

func defaultImage(t *testing.T) (*engine.Engine, Image) {
	t.Helper()
	e, err := engine.Connect(t.Context())
	require.NoError(t, err)
	image, err := Ensure(t.Context(), e, platform.Image{}, t.Output())
	require.NoError(t, err)
	return e, image
}

// onTop is the context of an image of its own, which is removed when the test ends.
func onTop(t *testing.T, e *engine.Engine, under Image, steps ...string) BuildContext {
	t.Helper()
	c := contextOf(t, platform.Image{})
	c.Files = dockerfile(append([]string{"FROM " + under.ID}, steps...)...)
	c.Tag = "slurmlab:test-" + strings.ToLower(rand.Text())
	t.Cleanup(func() {
		if err := e.RemoveImage(context.Background(), c.Tag); !engine.IsNotFound(err) {
			assert.NoError(t, err)
		}
	})
	return c
}

func TestDefaultImage(t *testing.T) {
	e, image := defaultImage(t)
	assert.Regexp(t, `^\d\d\.\d\d\.\d+`, image.SlurmVersion)

	var progress bytes.Buffer
	again, err := Ensure(t.Context(), e, platform.Image{}, &progress)
	require.NoError(t, err)
	assert.Equal(t, image, again)
	assert.Empty(t, progress.String())

	prebuilt, err := Ensure(t.Context(), e, platform.Image{Prebuilt: image.Ref}, nil)
	require.NoError(t, err)
	assert.Equal(t, image, prebuilt)

	b := builder{engine: e, progress: io.Discard}
	_, err = b.buildLayers(t.Context(), onTop(t, e, image, "RUN set -ex; "+strings.Join([]string{
		`for p in slurmrestd sh5util qsub s6-svscan sudo ps setpriv unshare flock setsid mount hostname tar; do command -v $p; done`,
		`grep "^slurmctld[[:space:]]` + image.SlurmVersion + `" /usr/share/slurmlab/packages`,
		`test -s /usr/share/doc/slurmctld/copyright`,
		`test ! -e /usr/bin/systemctl`,
		`test -z "$(find /etc /var -name '*.key')"`,
		`test "$(du -sx --apparent-size --block-size=MB / | tr -dc 0-9)" -le 350`,
	}, "; ")))
	assert.NoError(t, err)
}

func TestFindNeverBuilds(t *testing.T) {
	e, image := defaultImage(t)
	found, ok, err := Find(t.Context(), e, platform.Image{})
	require.NoError(t, err)
	assert.True(t, ok)
	assert.Equal(t, image, found)

	for _, spec := range []platform.Image{{Packages: []string{"no-such-package"}}, {Prebuilt: "slurmlab:no-such-tag"}} {
		_, ok, err := Find(t.Context(), e, spec)
		require.NoError(t, err)
		assert.False(t, ok)
	}
}

func TestManyCallersBuildOnce(t *testing.T) {
	e, under := defaultImage(t)
	c := onTop(t, e, under)
	var (
		group    errgroup.Group
		images   [4]Image
		progress [len(images)]bytes.Buffer
	)
	for i := range images {
		group.Go(func() (err error) {
			images[i], err = (&builder{engine: e, progress: &progress[i]}).whole(t.Context(), c)
			return err
		})
	}
	require.NoError(t, group.Wait())

	builds := 0
	for i, image := range images {
		assert.Equal(t, Image{Ref: c.Tag, ID: images[0].ID, SlurmVersion: under.SlurmVersion}, image)
		builds += strings.Count(progress[i].String(), "building")
	}
	assert.Equal(t, 1, builds)
}

func TestRefreshRunsCachedStepsAgain(t *testing.T) {
	e, under := defaultImage(t)
	// The step reports a new version each time that it runs.
	c := onTop(t, e, under, "RUN date +1.2.%s%N | tee /usr/share/slurmlab/slurm-version")
	version := func(refresh bool) string {
		image, err := (&builder{engine: e, refresh: refresh, progress: io.Discard}).buildLayers(t.Context(), c)
		require.NoError(t, err)
		return image.SlurmVersion
	}
	old, refreshed := version(false), version(true)
	assert.NotEqual(t, old, refreshed)
	assert.Equal(t, refreshed, version(false), "later builds stand on the refreshed layers")
}

func TestWrongVersionFailsWithTheBuildsLastLines(t *testing.T) {
	e, under := defaultImage(t)
	c := onTop(t, e, under, "RUN SLURM=22.05 SUITE=testing /usr/lib/slurmlab-build/check-version.sh")
	_, err := (&builder{engine: e, progress: io.Discard}).buildLayers(t.Context(), c)
	require.ErrorContains(t, err, "Slurm 22.05 was asked for, but Debian testing has "+under.SlurmVersion)

	_, tagged, err := find(t.Context(), e, c.Tag)
	require.NoError(t, err)
	assert.False(t, tagged)
}

func TestPrebuiltImagesAreChecked(t *testing.T) {
	e, under := defaultImage(t)
	withLabel := func(name, value string) (Image, error) {
		c := onTop(t, e, under)
		_, err := (&builder{engine: e}).run(t.Context(), c.Files, engine.ImageBuild{Tag: c.Tag, Labels: map[string]string{name: value}})
		require.NoError(t, err)
		return Ensure(t.Context(), e, platform.Image{Prebuilt: c.Tag}, nil)
	}
	_, err := withLabel(Label, baseLayout)
	require.ErrorContains(t, err, "is not a lab image")

	byHand, err := withLabel(versionLabel, "")
	require.NoError(t, err)
	assert.Equal(t, under.SlurmVersion, byHand.SlurmVersion)
}

func TestPackagesAreOneStepOnTheStockImage(t *testing.T) {
	e, stock := defaultImage(t)
	var progress bytes.Buffer
	image, err := Ensure(t.Context(), e, platform.Image{Packages: []string{"bc"}}, &progress)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.RemoveImage(context.Background(), image.Ref)) })
	assert.Contains(t, progress.String(), "installing bc")

	found, _, err := Find(t.Context(), e, platform.Image{Packages: []string{"bc"}})
	require.NoError(t, err)
	assert.Equal(t, Image{Ref: image.Ref, ID: image.ID, SlurmVersion: stock.SlurmVersion}, found)
	all, err := e.Images(t.Context(), Label)
	require.NoError(t, err)
	listed := all[slices.IndexFunc(all, func(each engine.ListedImage) bool { return each.ID == image.ID })]
	listed.Tags = nil
	assert.Equal(t, []string{image.ID}, own([]engine.ListedImage{listed}), "it is pruned also once it has lost its name")
}
