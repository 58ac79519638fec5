package image

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func contextOf(t *testing.T, spec platform.Image) BuildContext {
	t.Helper()
	c, err := Context(spec)
	require.NoError(t, err)
	return c
}

// debsFolder makes a folder of files that start as Debian packages do.
func debsFolder(t *testing.T, packages ...string) string {
	t.Helper()
	folder := t.TempDir()
	for _, name := range packages {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name+"_1.0-1_all.deb"), []byte(debMagic+name), 0o600))
	}
	return folder
}

var debianDaemons = []string{"slurmctld", "slurmd", "slurmdbd", "slurm-client"}

func TestTagFollowsTheContent(t *testing.T) {
	t.Setenv("SLURMLAB_MIRROR", "")
	debs := debsFolder(t, debianDaemons...)
	digests := map[string]string{}
	differs := func(change string, c BuildContext) {
		assert.Empty(t, digests[c.digest()], "%s changes nothing", change)
		digests[c.digest()] = change
	}
	for _, version := range platform.Versions() {
		differs(version, contextOf(t, platform.Image{Slurm: version}))
	}
	differs("MPI", contextOf(t, platform.Image{MPI: true}))
	differs("a package", contextOf(t, platform.Image{Packages: []string{"jq"}}))
	differs("debs", contextOf(t, platform.Image{Debs: debs}))
	require.NoError(t, os.WriteFile(filepath.Join(debs, "slurmd_1.0-1_all.deb"), []byte(debMagic+"SLURMD"), 0o600))
	differs("a patched deb", contextOf(t, platform.Image{Debs: debs}))

	edited := contextOf(t, platform.Image{})
	assert.Equal(t, "slurmlab:testing-"+edited.digest(), edited.Tag)
	edited.Files.Text("Dockerfile", "FROM scratch")
	differs("a file", edited)
	edited.Files["Dockerfile"] = filetree.File{Content: []byte("FROM scratch"), Executable: true}
	differs("a mode", edited)

	t.Setenv("SLURMLAB_MIRROR", "http://127.0.0.1/debian")
	differs("the mirror", contextOf(t, platform.Image{}))
}

func TestTagIgnoresSpelling(t *testing.T) {
	assert.Equal(t, contextOf(t, platform.Image{}).Tag, contextOf(t, platform.Image{Slurm: "testing"}).Tag)
	assert.Equal(t,
		contextOf(t, platform.Image{Packages: []string{"jq", "g++"}}).Tag,
		contextOf(t, platform.Image{Packages: []string{"g++", "jq", "jq"}}).Tag)
	assert.Equal(t,
		contextOf(t, platform.Image{Debs: debsFolder(t, debianDaemons...)}).Tag,
		contextOf(t, platform.Image{Debs: debsFolder(t, debianDaemons...)}).Tag)
}

func TestTestingAndItsVersionDifferOnlyInTheLastStep(t *testing.T) {
	anyOne, named := contextOf(t, platform.Image{}), contextOf(t, platform.Image{Slurm: "26.05"})
	assert.Equal(t, "26.05", named.Args["SLURM"])
	named.Args["SLURM"] = platform.AnyVersion
	assert.Equal(t, anyOne.Args, named.Args)

	_, last, _ := strings.Cut(string(anyOne.Files["Dockerfile"].Content), "\nARG SLURM=")
	assert.Equal(t, 1, strings.Count(last, "\nRUN "))
}

func TestDockerfileAgreesWithTheCode(t *testing.T) {
	c := contextOf(t, platform.Image{})
	text := string(c.Files["Dockerfile"].Content)
	assert.Regexp(t, `\nRUN .*/extras.sh .*/fit-packages\n$`, text, "withPackages takes the last line")
	assert.Contains(t, text, "\nLABEL "+Label+"="+strconv.Itoa(Layout)+"\n")
	assert.NotRegexp(t, `(?m)^(EXPOSE|VOLUME)`, text)
	for name := range c.Args {
		assert.Regexp(t, `(?m)^ARG (.* )?`+name+`=`, text)
	}
	assert.Contains(t, strings.Join(c.Files.Paths(), " "), "/.s6-svscan/", "folders that start with a dot are embedded")
}

func TestArchiveRestoresModes(t *testing.T) {
	packed, err := readFiles(fstest.MapFS{"a/b/run": {Data: []byte("#!/bin/sh\n")}, "a/conf": {Data: []byte("# text")}}).Tar()
	require.NoError(t, err)

	modes := map[string]int64{}
	for reader := tar.NewReader(bytes.NewReader(packed)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		modes[header.Name] = header.Mode
	}
	assert.Equal(t, map[string]int64{"a/": 0o755, "a/b/": 0o755, "a/b/run": 0o755, "a/conf": 0o644}, modes)
}

func TestBadSpecs(t *testing.T) {
	_, err := Context(platform.Image{Slurm: "23.02"})
	require.EqualError(t, err, `no image has Slurm "23.02": choose one of 22.05, 24.11, 26.05, testing`)
	_, err = Context(platform.Image{Prebuilt: "mine", MPI: true})
	require.ErrorContains(t, err, "used as it is")
	_, err = Context(platform.Image{Prebuilt: "mine"})
	require.ErrorContains(t, err, "nothing to build")

	for _, name := range []string{"", "a", "-y", "sudo-", "jq vim", "jq\n", "jq;id", "$(id)", "lib*", "Vim", "./x.deb", "?essential"} {
		_, err := Context(platform.Image{Packages: []string{name}})
		assert.ErrorContains(t, err, "is not a Debian package name", "%q", name)
	}
}

func TestMirror(t *testing.T) {
	for mirror, settings := range map[string]string{
		"http://127.0.0.1:3142/debian/":                     "",
		"https://[::1]/debian":                              "",
		"http://localhost/archive/debian/20260101T000000Z/": `Acquire::Check-Valid-Until "false";`,
	} {
		t.Setenv("SLURMLAB_MIRROR", mirror)
		c := contextOf(t, platform.Image{})
		assert.Equal(t, strings.TrimSuffix(mirror, "/"), c.Args["MIRROR"])
		assert.Equal(t, settings, c.Args["APT_SETTINGS"], mirror)
	}
	for _, mirror := range []string{"localhost/debian", "http://localhost/a b", "http://localhost/\ndeb x", "http://me:secret@localhost/"} {
		t.Setenv("SLURMLAB_MIRROR", mirror)
		_, err := Context(platform.Image{})
		require.ErrorContains(t, err, "SLURMLAB_MIRROR", mirror)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestHostSettingsTurnOffOnlyWhatTheHostDoes(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	assert.Empty(t, hostSettings(t.Context()), "a machine with no apt")

	script := "#!/bin/sh\ncase $3 in *Valid-Until/b) echo \"$2='false'\";; *) echo \"$2='true'\";; esac\n"
	require.NoError(t, os.WriteFile(filepath.Join(folder, "apt-config"), []byte(script), 0o700))
	assert.Equal(t, []string{`Acquire::Check-Valid-Until "false";`}, hostSettings(t.Context()))
	assert.ErrorContains(t, checkBootstrap(t.Context()), "needs apt-get")
}

func TestDebsTakesSchedMDsNamesAndLeavesTheRest(t *testing.T) {
	folder := debsFolder(t, "slurm-smd", "slurm-smd-client", "slurm-smd-slurmctld", "slurm-smd-slurmd", "slurm-smd-slurmdbd",
		"slurm-smd-dbgsym", "slurm-smd-dev", "slurm-smd-doc", "slurm-smd-sview", "slurm-wlm-emulator", "._slurm-smd")
	require.NoError(t, os.WriteFile(filepath.Join(folder, "slurm-smd.changes"), nil, 0o600))
	files, _, err := readDebs(folder, nil)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"slurm-smd.deb", "slurm-smd-client.deb", "slurm-smd-slurmctld.deb", "slurm-smd-slurmd.deb", "slurm-smd-slurmdbd.deb"}, files.Paths())

	assert.Equal(t, platform.AnyVersion, contextOf(t, platform.Image{Slurm: "24.11", Debs: folder}).Args["SLURM"], "the packages set the version")
}

func TestAPackageThatTheDebsHaveIsNotTakenFromDebian(t *testing.T) {
	for _, headers := range []string{"libslurm-dev", "slurm-smd-dev"} {
		folder := debsFolder(t, slices.Concat(debianDaemons, []string{headers, "slurmrestd", "libpmi0-dev"})...)
		c := contextOf(t, platform.Image{Debs: folder, Packages: []string{"gcc", "libslurm-dev", "slurmrestd"}})
		assert.Equal(t, "gcc", c.Args["PACKAGES"])
		assert.Contains(t, c.Files, "debs/"+headers+".deb")
		assert.NotContains(t, c.Files, "debs/libpmi0-dev.deb", "nobody asked for it")
		assert.True(t, HasHeaders(folder))
	}
	assert.False(t, HasHeaders(debsFolder(t, debianDaemons...)))
}

func TestSchedMDsPackagesStandForDebians(t *testing.T) {
	// What SchedMD's build of 25.11 leaves.
	built := []string{"slurm-smd"}
	for name := range strings.FieldsSeq("client dev doc libnss-slurm libpam-slurm-adopt libpmi0 libpmi2-0 libslurm-perl openlava sackd slurmctld slurmd slurmdbd slurmrestd sview torque") {
		built = append(built, "slurm-smd-"+name)
	}
	asked := strings.Fields(`libpam-slurm-adopt libpmi0t64 libpmi2-0 libpmi2-0-dev libpmix-dev libslurm-perl libslurmdb-perl mpich
		sackd slurm slurm-client slurm-wlm slurm-wlm-basic-plugins slurm-wlm-influxdb-plugin slurm-wlm-torque slurmrestd sview`)
	files, fromDebian, err := readDebs(debsFolder(t, built...), asked)
	require.NoError(t, err)
	assert.Equal(t, []string{"libpmix-dev", "mpich", "slurm"}, fromDebian)
	assert.Subset(t, files.Paths(), []string{"slurm-smd-dev.deb", "slurm-smd-sview.deb"})

	folder := debsFolder(t, slices.DeleteFunc(built, func(name string) bool { return strings.HasSuffix(name, "adopt") })...)
	_, _, err = readDebs(folder, asked)
	require.EqualError(t, err, "debs: "+folder+" lacks libpam-slurm-adopt (libpam-slurm-adopt_*.deb or slurm-smd-libpam-slurm-adopt_*.deb)")

	_, fromDebian, err = readDebs(debsFolder(t, debianDaemons...), []string{"libpam-slurm-adopt"})
	require.NoError(t, err)
	assert.Equal(t, []string{"libpam-slurm-adopt"}, fromDebian, "beside Debian's names, apt judges")
}

func TestBadDebs(t *testing.T) {
	_, _, err := readDebs(filepath.Join(t.TempDir(), "absent"), nil)
	require.ErrorIs(t, err, os.ErrNotExist)

	folder := debsFolder(t, "slurmctld", "slurmdbd", "slurm-client", "slurmd-dbgsym")
	_, _, err = readDebs(folder, nil)
	require.EqualError(t, err, "debs: "+folder+" lacks slurmd (slurmd_*.deb or slurm-smd-slurmd_*.deb)")

	for name, want := range map[string]string{
		"slurmd_2.0-1_all.deb": "has slurmd twice",
		"page_1_all.deb":       "page_1_all.deb is not a Debian package",
		"my slurm.deb":         "is not named like a package",
	} {
		folder := debsFolder(t, debianDaemons...)
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte("<html>"), 0o600))
		_, _, err := readDebs(folder, nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestReadLayout(t *testing.T) {
	for want := 1; want <= Layout; want++ {
		layout, err := readLayout("mine", strconv.Itoa(want))
		require.NoError(t, err)
		assert.Equal(t, want, layout)
	}
	for label, cause := range map[string]string{"": "mine is not a lab image", baseLayout: "mine is not a lab image", "99": "layout 99"} {
		_, err := readLayout("mine", label)
		require.ErrorContains(t, err, cause)
	}
}
