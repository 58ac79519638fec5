package hostrun

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/homepath"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
)

const sharesNeedLocalEngine = "--share makes bind mounts, so it needs an engine on this machine"

// FoldersToShare turns folders as the user typed them into Config.HostFolders.
func FoldersToShare(ctx context.Context, typed []string, warnings io.Writer) ([]string, error) {
	if len(typed) == 0 {
		return nil, nil
	}
	names, err := homepath.ExpandAll(typed)
	if err != nil {
		return nil, err
	}
	folders, err := realFolders(names)
	if err != nil {
		return nil, err
	}
	warnOfLinks(warnings, names, folders)
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(e.Info.Host, "unix://") {
		return nil, fmt.Errorf("%s, and %s is not a local socket; `slurmlab cp` works with any engine", sharesNeedLocalEngine, e.Info.Host)
	}
	return filetree.Outermost(folders), nil
}

// warnOfLinks takes folders as they were given, and as realFolders has them.
func warnOfLinks(warnings io.Writer, given, folders []string) {
	for i, name := range given {
		if absolute, _ := filepath.Abs(name); absolute != folders[i] {
			_, _ = fmt.Fprintf(warnings, "slurmlab: %s leads through a link, so jobs see it as %s\n", name, folders[i])
		}
	}
}

// ExplainSharing puts an error of lab.Up in the words of --share, if that is its cause.
func ExplainSharing(err error) error { return explainStart(err, sharesNeedLocalEngine, "") }

func explainStart(err error, needsEngine, adviceOnFolder string) error {
	switch text := err.Error(); {
	case strings.Contains(text, "bind source path does not exist"):
		return fmt.Errorf("%s: %w", needsEngine, err)
	case strings.HasPrefix(text, "HostFolders"):
		_, cause, _ := strings.Cut(text, ": ")
		return fmt.Errorf("cannot share a folder with the lab: %s%s", cause, adviceOnFolder)
	}
	return err
}

// WithCaller gives a lab that shares folders the users that [Run] would.
func WithCaller(ctx context.Context, cfg lab.Config) lab.Config {
	if len(cfg.HostFolders) > 0 {
		cfg.Users, _ = hostcmd.Users(ctx, cfg)
	}
	return cfg
}

// SharingAs completes a lab.yaml for a running lab with what --share gave that lab.
func SharingAs(ctx context.Context, running, given lab.Config) lab.Config {
	given.HostFolders, given.HostMounts = running.HostFolders, running.HostMounts
	return WithCaller(ctx, given)
}

// NotShared returns the folders that a lab does not see.
func NotShared(running lab.Config, folders []string) []string {
	return slices.DeleteFunc(slices.Clone(folders), func(folder string) bool { return filetree.Within(folder, running.HostFolders...) })
}
