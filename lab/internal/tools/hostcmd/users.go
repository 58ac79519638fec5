package hostcmd

import (
	"context"
	"os"
	"os/user"
	"slices"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// Users returns the users for a lab that shares folders, and who this process's user is among them.
func Users(ctx context.Context, cfg lab.Config) (users []string, name string) {
	return usersFor(cfg.Users, callerName(ctx, cfg))
}

// CallerIn is who this process's user is in a running lab.
func CallerIn(ctx context.Context, cfg lab.Config) string {
	_, name := Users(ctx, cfg)
	return name
}

func callerName(ctx context.Context, cfg lab.Config) string {
	if os.Getuid() == 0 {
		return "root"
	}
	// On rootless Docker the caller's files are root's in the lab, which warns of that.
	if len(cfg.HostFolders) > 0 {
		if e, err := engine.Connect(ctx); err == nil && e.Info.Rootless && !e.Info.Podman {
			return "root"
		}
	}
	if caller, err := user.Current(); err == nil {
		return caller.Username
	}
	return ""
}

// usersFor returns the lab's users, and who the caller is among them. The caller's own name is kept
// where lab.yaml leaves the choice, because tools ask for "squeue -u $(whoami)".
func usersFor(given []string, caller string) (users []string, name string) {
	if caller == "root" {
		return given, caller
	}
	if len(given) > 0 {
		return given, given[0]
	}
	users = []string{"alice", "bob"}
	if naming.User.Check(caller) == nil {
		users = append([]string{caller}, slices.DeleteFunc(users, func(each string) bool { return each == caller })...)
	}
	return users, users[0]
}
