package image

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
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
		return "", fmt.Errorf("SLURMLAB_MIRROR must be the http:// or https:// address of a Debian archive, with no space, query or password")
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

// hostMirror is the Debian archive that this machine's apt uses, or empty if it uses none.
func hostMirror(ctx context.Context) string {
	out, err := exec.CommandContext(ctx, "apt-get", "indextargets", "--format", "$(REPO_URI)",
		"Origin: Debian", "Label: Debian", "Identifier: Packages").Output()
	if err != nil {
		return ""
	}
	for _, uri := range strings.Fields(string(out)) {
		if mirrorURL.MatchString(uri) {
			return strings.TrimRight(uri, "/")
		}
	}
	return ""
}
