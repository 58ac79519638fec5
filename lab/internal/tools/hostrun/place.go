package hostrun

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// ShimCommand is the command of this program that calls [Shim].
const ShimCommand = "run-shim"

// labPath is the PATH of the lab's containers.
const labPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// A place is all that a shim needs. It is written into each, since a tool may call sbatch with an empty environment.
type place struct {
	Engine, Lab, User string
	// Folders are shared: the working folder, this run's own, and any others.
	Folders []string
	// Stays is set for a lab that was up already. Its first two Folders are not shared: see [place.shared].
	Stays bool       `json:",omitempty"`
	TLS   engine.TLS `json:",omitzero"`
}

func (p place) work() string { return p.Folders[0] }
func (p place) own() string  { return p.Folders[1] }
func (p place) bin() string  { return filepath.Join(p.own(), "bin") }
func (p place) tmp() string  { return filepath.Join(p.own(), "tmp") }

// The first branch is for a job that was given the shim's full path, by a tool that looked srun up.
const shim = `#!%s
if [ -e /run/slurmlab/role ]; then exec "$(PATH=%s; command -v %[3]s)" "$@"; fi
exec %[4]s %[3]s "$@"
`

func (p place) install() error {
	return errors.Join(os.Mkdir(p.bin(), 0o700), os.Mkdir(p.tmp(), 0o700), p.writeShims(p.bin()))
}

func (p place) writeShims(folder string) error {
	program, programErr := os.Executable()
	encoded, encodeErr := json.Marshal(p)
	if err := errors.Join(programErr, encodeErr); err != nil {
		return err
	}
	// Other shells drop exported functions from the environment. -p keeps bash from reading $BASH_ENV.
	interpreter := "/bin/bash -p"
	if _, err := os.Stat("/bin/bash"); err != nil {
		interpreter = "/bin/sh"
	}
	for _, name := range slurm.Clients() {
		text := fmt.Appendf(nil, shim, interpreter, labPath, name, shell.Join(program, ShimCommand, string(encoded)))
		if err := os.WriteFile(filepath.Join(folder, name), text, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// hostEnvironment is the host command's. Of two entries with one name, the later holds.
func (p place) hostEnvironment(own []string) []string {
	own = append(withoutOuterJob(own),
		"PATH="+strings.TrimSuffix(p.bin()+":"+os.Getenv("PATH"), ":"), "USER="+p.User, "LOGNAME="+p.User, "SLURMLAB_LAB="+p.Lab)
	if p.Stays {
		return own
	}
	return append(own, "PWD="+p.work(), "TMPDIR="+p.tmp())
}

// hostOnly are variables whose values hold only on this machine, or for its own cluster.
var hostOnly = []string{
	"USER", "LOGNAME", "SHELL", "HOSTNAME", "PWD", "OLDPWD", "_",
	"LD_PRELOAD", "LD_AUDIT", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT",
}

// labEnvironment is what a command in the lab, and so a job, gets of a shim's environment.
func (p place) labEnvironment(own []string) []string {
	var passed []string
	for _, entry := range own {
		name, value, isEntry := strings.Cut(entry, "=")
		switch {
		case !isEntry || name == "" || slices.Contains(hostOnly, name):
		case (name == "HOME" || name == "TMPDIR" && p.Stays) && !filetree.Within(value, p.shared()...):
		case (name == "LANG" || strings.HasPrefix(name, "LC_")) && !slices.Contains([]string{"C", "POSIX", "C.UTF-8", "C.utf8"}, value):
			// The lab has no other locale, and bash and perl would complain in every job's output.
		case name == "PATH":
			passed = append(passed, "PATH="+p.pathInLab(value))
		default:
			passed = append(passed, entry)
		}
	}
	return passed
}

// pathInLab keeps the caller's order, so that a shared virtual environment still comes first.
func (p place) pathInLab(path string) string {
	var kept []string
	for _, folder := range slices.Concat(filepath.SplitList(path), filepath.SplitList(labPath)) {
		if folder != p.bin() && !slices.Contains(kept, folder) {
			kept = append(kept, folder)
		}
	}
	return strings.Join(kept, ":")
}
