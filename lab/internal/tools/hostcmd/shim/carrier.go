package shim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/frames"
)

// mostCarried is the largest script that Slurm can be set to take.
const mostCarried = 512 << 20

// A carrier takes the files that a client opens itself to the lab and back, where the lab cannot see them.
// There they lie under a folder that stands for this machine's root.
type carrier struct {
	place Place
	root  string
	// here is the caller's working folder, and dir the client's.
	here, dir string
	// argv and env are the client's, and copies are as the attendant takes them.
	argv, env, copies []string
	script            string
	// renamed holds pairs of a copy's name and the name that was typed.
	renamed []string

	// targets are the files that the client is to write, and folders those in which it may choose a name.
	targets, folders []string
	appends          bool
	open             map[string]*os.File
}

func (p Place) carrierFor(argv, env []string) *carrier {
	// Not os.Getwd, whose $PWD may lead through a link.
	here, _ := syscall.Getwd()
	return &carrier{
		place: p, root: fmt.Sprintf("/tmp/slurmlab-files-%016x", rand.Uint64()), here: here, dir: here,
		argv: slices.Clone(argv), env: env, open: map[string]*os.File{},
	}
}

func (c *carrier) gather() error {
	c.chooseFolder()
	c.appends = c.argv[0] == "srun" && srunAppends(c.argv, c.env)
	for _, file := range namedFiles(c.argv, isScript) {
		word, name := c.argv[file.word], file.in(c.argv)
		// --export-file also takes a descriptor's number.
		if _, err := strconv.Atoi(name); err == nil && strings.Contains(c.argv[file.word-1]+" "+word, "--export-file") {
			name = "/dev/fd/" + name
		}
		name, err := c.carry(name, file.role)
		if err != nil {
			return err
		}
		c.argv[file.word] = word[:file.offset] + name
	}
	if name, found := lookup(c.env, "SLURM_HOSTFILE"); found && startsJobs(c.argv[0]) {
		name, err := c.carry(name, read)
		c.env = append(c.env, "SLURM_HOSTFILE="+name)
		return err
	}
	return nil
}

func startsJobs(client string) bool {
	return slices.Contains([]string{"sbatch", "srun", "salloc", "qsub", "mpiexec.slurm"}, client)
}

func srunAppends(argv, env []string) bool {
	mode, _ := lookup(env, "SLURM_OPEN_MODE")
	for _, o := range parse(argv).options {
		if o.is("", "open-mode") {
			mode = o.value.in(argv)
		}
	}
	return strings.HasPrefix(strings.ToLower(mode), "a")
}

func (c *carrier) chooseFolder() {
	if c.here != "" && filetree.Within(c.here, c.place.Shared...) {
		return
	}
	c.dir = cmp.Or(c.place.Work, "/shared")
	switch client := c.argv[0]; {
	case startsJobs(client) && c.place.Work == "":
		say("jobs cannot see %s (see up --share), so %s runs in %s", c.here, client, c.dir)
	case startsJobs(client):
		say("jobs cannot see %s (see --share), so %s runs in %s", c.here, client, c.dir)
	case c.here != "" && slices.Contains([]string{"scontrol", "sacctmgr", "sh5util"}, client):
		// These write to their working folder, under names of their own.
		c.dir = c.root + c.here
		c.expect(c.here)
		c.folders = append(c.folders, c.here)
	}
}

// expect has the attendant make a folder, and send back what the client writes there.
func (c *carrier) expect(folder string) {
	c.copies = append(c.copies, frames.Pack(strings.TrimSuffix(folder, "/")+"/", "", "", ""))
}

// carry returns the name that the client is to use. What this machine lacks is left for the client to find, or to miss.
func (c *carrier) carry(name string, use role) (string, error) {
	if name == "" || name == "-" || isOwnStream(name) {
		return name, nil
	}
	path, seen := c.locate(name)
	switch {
	case path == "":
		return name, nil
	case use == written && seen:
		return name, nil
	case use == written:
		c.expect(filepath.Dir(path))
		c.targets = append(c.targets, path)
	default:
		info, err := os.Stat(path)
		if err != nil || info.IsDir() || seen && (use != batchScript || !info.Mode().IsRegular()) {
			return name, nil
		}
		data, err := readWhole(path)
		if use == batchScript {
			c.script = data
		}
		if seen {
			return name, nil // The client meets any error by itself.
		}
		if err != nil {
			return "", err
		}
		c.copies = append(c.copies, frames.Pack(path, strconv.Itoa(int(info.Mode().Perm()|0o400)), strconv.FormatInt(info.ModTime().Unix(), 10), data))
	}
	c.renamed = append(c.renamed, c.root+path, name)
	return c.root + path, nil
}

// isOwnStream is true of the devices that mean the same for the client.
func isOwnStream(name string) bool {
	for _, folder := range []string{"/dev/fd/", "/proc/self/fd/"} {
		if number, found := strings.CutPrefix(name, folder); found {
			return number == "0" || number == "1" || number == "2"
		}
	}
	return slices.Contains([]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/stdin", "/dev/stdout", "/dev/stderr"}, name)
}

// locate gives a name's path through no link but its last part, or "" if its folder is missing.
// seen is true if the name leads to the same file for the client.
func (c *carrier) locate(name string) (path string, seen bool) {
	// Not filepath.Join, which would take "link/.." for ".".
	inLab, absolute := name, name
	if !filepath.IsAbs(name) {
		inLab, absolute = c.dir+"/"+name, c.here+"/"+name
	}
	folder, base := filepath.Split(absolute)
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return "", false
	}
	path = filepath.Join(folder, base)
	info, err := os.Lstat(path)
	isLink := err == nil && info.Mode()&fs.ModeSymlink != 0
	return path, !isLink && path == filepath.Clean(inLab) && filetree.Within(path, c.place.Shared...)
}

func readWhole(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	var data strings.Builder
	if size, err := io.Copy(&data, io.LimitReader(file, mostCarried+1)); err != nil || size <= mostCarried {
		return data.String(), err
	}
	return "", fmt.Errorf("%s is larger than %d MiB, the most that is copied to the lab: share its folder", path, mostCarried>>20)
}

// isScript goes by the "#!" that sbatch demands. A pipe can be read only once, and is taken for one.
func isScript(name string) bool {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return err == nil && info.Mode()&fs.ModeNamedPipe != 0
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var start [2]byte
	_, err = file.ReadAt(start[:], 0)
	return err == nil && string(start[:]) == "#!"
}

func (c *carrier) settings() []string {
	all := []string{"root", c.root}
	if c.argv[0] == "srun" {
		all = append(all, "follow", "1")
	}
	return all
}

// asTyped gives the client's messages the caller's names for the copies.
func (c *carrier) asTyped() *strings.Replacer {
	if len(c.copies) == 0 {
		return strings.NewReplacer()
	}
	return strings.NewReplacer(append(c.renamed, c.root, "")...)
}

// write adds to a file that the client is writing.
func (c *carrier) write(path, mode, data string) (err error) {
	if c.open[path] == nil {
		if !c.mayWrite(path) {
			return fmt.Errorf("the lab sent the file %q, which the command does not name", path)
		}
		flags := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
		if c.appends {
			flags = os.O_WRONLY | os.O_CREATE | os.O_APPEND
		}
		permissions, _ := strconv.Atoi(mode)
		// Not through userfiles: the caller has told the client to replace this file.
		if c.open[path], err = os.OpenFile(path, flags, fs.FileMode(permissions)&0o666); err != nil {
			return err
		}
	}
	_, err = c.open[path].WriteString(data)
	return err
}

// mayWrite allows a named file, any that fits srun's pattern, and a visible one in a working folder.
func (c *carrier) mayWrite(path string) bool {
	if path != filepath.Clean(path) {
		return false
	}
	return slices.Contains(c.folders, filepath.Dir(path)) && !strings.HasPrefix(filepath.Base(path), ".") ||
		slices.ContainsFunc(c.targets, func(target string) bool {
			start, _, isPattern := strings.Cut(target, "%")
			return path == target || isPattern && strings.HasPrefix(path, start) && filepath.Dir(path) == filepath.Dir(target)
		})
}

func (c *carrier) close() error {
	var all error
	for _, file := range c.open {
		all = errors.Join(all, file.Close())
	}
	return all
}
