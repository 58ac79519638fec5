package hostcmd

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd/shim"
)

// An address is all that a command needs. It is written into each, since a tool may call sbatch with an empty environment.
// Those that an earlier release's `slurmlab env` wrote have Engine, TLS and Lab too.
type address struct {
	shim.Place
	Engine string
	TLS    engine.TLS `json:",omitzero"`
	Lab    string
	// User is empty for whoever the caller is at the time.
	User string
}

func addressOf(ctx context.Context, c *lab.Cluster) (address, error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return address{}, err
	}
	tls, err := e.TLS()
	return address{Engine: e.Info.Host, TLS: tls, Lab: c.Name()}, err
}

// Names lists the commands: every client in the image, and those of Slurm's others that this machine has, which could reach its cluster.
func Names() []string {
	others := slices.DeleteFunc(slurm.OptionalPrograms(), func(name string) bool {
		_, err := exec.LookPath(name)
		return errors.Is(err, exec.ErrNotFound)
	})
	return append(slurm.Programs(), others...)
}

func binIn(folder string) (string, error) {
	bin, err := filepath.Abs(filepath.Join(folder, "bin"))
	if strings.ContainsRune(bin, filepath.ListSeparator) {
		return "", fmt.Errorf("the commands would be in %s, and a PATH cannot hold a name with a colon", bin)
	}
	return bin, err
}

// The first branch is for a job, which has the caller's PATH, or a full path from a tool that looked srun up.
const script = `#!%[1]s
if [ -e /run/slurmlab/role ]; then exec "$(PATH=%[2]s; command -v %[3]s || echo /usr/bin/%[3]s)" "$@"; fi
%[4]s
exec %[5]s %[3]s "$@"
`

// writeCommands is safe while others run them, or do the same.
func (a address) writeCommands(bin string) error {
	program, programErr := os.Executable()
	encoded, encodeErr := json.Marshal(a)
	if err := errors.Join(programErr, encodeErr, os.MkdirAll(bin, 0o700)); err != nil {
		return err
	}
	fresh, err := os.MkdirTemp(filepath.Dir(bin), "new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(fresh) }()
	// Other shells drop exported functions from the environment. -p keeps bash from reading $BASH_ENV.
	interpreter := "/bin/bash -p"
	if _, err := os.Stat("/bin/bash"); err != nil {
		interpreter = "/bin/sh"
	}
	// A child that another goroutine forks would hold a command open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for _, name := range Names() {
		text := fmt.Appendf(nil, script, interpreter, shim.LabPath, name, shim.Prologue, shell.Join(program, shim.Command, string(encoded)))
		if err := os.WriteFile(filepath.Join(fresh, name), text, 0o700); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(fresh, name), filepath.Join(bin, name)); err != nil {
			return err
		}
	}
	return nil
}

// LastingPath writes commands that need no server in the cache folder, and returns the PATH with them first and no other lab's.
// They outlast the lab: without them, a shell that still has that PATH might reach a real cluster.
func LastingPath(ctx context.Context, c *lab.Cluster) (string, error) {
	parent, err := local.Dir("commands")
	if err != nil {
		return "", err
	}
	a, err := addressOf(ctx, c)
	if err != nil {
		return "", err
	}
	// Labs on two engines may have one name.
	bin, err := binIn(filepath.Join(parent, fmt.Sprintf("%s.%.4x", a.Lab, sha256.Sum256([]byte(a.Engine)))))
	if err != nil {
		return "", err
	}
	others := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return filetree.Within(folder, parent) })
	return strings.Join(append([]string{bin}, others...), ":"), a.writeCommands(bin)
}
