package image

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// mirrorURL allows nothing that means something in sources.list, and no password, which the image would keep.
	mirrorURL = regexp.MustCompile(`^https?://[\w.:\[\]-]+(/[\w./~%+-]*)?$`)
	// snapshotURL ends in a time, as a snapshot archive's does.
	snapshotURL = regexp.MustCompile(`/\d{8}(T\d{6}Z)?/?$`)
)

// pinnedMirror is SLURMLAB_MIRROR, which may be empty.
func pinnedMirror() (string, error) {
	mirror := os.Getenv("SLURMLAB_MIRROR")
	if mirror != "" && !mirrorURL.MatchString(mirror) {
		return "", errors.New("SLURMLAB_MIRROR must be the http:// or https:// address of a Debian archive, with no space, query or password")
	}
	return strings.TrimRight(mirror, "/"), nil
}

func turnOff(check string) string { return fmt.Sprintf(`Acquire::%s "false";`, check) }

// snapshotSettings lets apt take a snapshot, whose Release file expired long ago.
func snapshotSettings(mirror string) []string {
	if snapshotURL.MatchString(mirror) {
		return []string{turnOff("Check-Valid-Until")}
	}
	return nil
}

// hostSettings turns off the date checks that this machine's apt has turned off, and no others.
func hostSettings(ctx context.Context) []string {
	var settings []string
	for _, check := range []string{"Check-Valid-Until", "Check-Date"} {
		out, err := exec.CommandContext(ctx, "apt-config", "shell", "value", "Acquire::"+check+"/b").Output()
		if err == nil && strings.TrimSpace(string(out)) == "value='false'" {
			settings = append(settings, turnOff(check))
		}
	}
	return settings
}

// hostApt uses this machine's apt sources, and writes only under work.
type hostApt struct {
	work    string
	options []string
}

// unpack downloads packages, and extracts them into a folder under work.
func (a *hostApt) unpack(ctx context.Context, into string, packages []string) error {
	download := func() error {
		return run(ctx, a.work, "apt-get", slices.Concat([]string{"download", "-q"}, a.options, packages)...)
	}
	if download() != nil {
		// The machine's package lists are missing or stale.
		updateErr := a.useOwnLists(ctx)
		if err := download(); err != nil {
			return errors.Join(updateErr, err)
		}
	}
	entries, err := os.ReadDir(a.work)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".deb" {
			continue
		}
		if err := run(ctx, a.work, "dpkg-deb", "--extract", entry.Name(), into); err != nil {
			return err
		}
	}
	return nil
}

// useOwnLists fetches package lists under work. One source may fail while the others serve.
func (a *hostApt) useOwnLists(ctx context.Context) error {
	lists, conf := filepath.Join(a.work, "lists"), filepath.Join(a.work, "apt.conf")
	if err := os.MkdirAll(filepath.Join(lists, "partial"), 0o755); err != nil {
		return err
	}
	// The hooks of an update would change this machine.
	if err := os.WriteFile(conf, []byte("#clear APT::Update;\n"), 0o644); err != nil {
		return err
	}
	a.options = []string{"-c", conf, "-o", "Dir::State::Lists=" + lists, "-o", "Dir::Cache=" + a.work}
	return run(ctx, a.work, "apt-get", append([]string{"update", "-q"}, a.options...)...)
}

// debianMirror is the Debian archive among the machine's sources, or empty if there is none.
func (a *hostApt) debianMirror(ctx context.Context) string {
	args := slices.Concat([]string{"indextargets", "--format", "$(REPO_URI)"}, a.options,
		[]string{"Origin: Debian", "Label: Debian", "Identifier: Packages"})
	out, err := exec.CommandContext(ctx, "apt-get", args...).Output()
	if err != nil {
		return ""
	}
	for uri := range strings.FieldsSeq(string(out)) {
		if mirrorURL.MatchString(uri) {
			return strings.TrimRight(uri, "/")
		}
	}
	return ""
}
