package venv

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

// Folders of the lab.
const (
	// hostRoot has, under their own paths, the folders of this machine that cannot be at those paths.
	hostRoot = "/slurmlab-python/host"
	// linksRoot has, for each interpreter, links to its libraries by the names that the loader looks for.
	linksRoot = "/slurmlab-python/libraries"
)

// mounts collects what one lab mounts.
type mounts struct {
	cfg  *lab.Config
	list []lab.HostMount
}

func (m *mounts) put(source, target string) {
	if !slices.ContainsFunc(m.list, func(old lab.HostMount) bool { return old.Target == target }) && !slices.Contains(m.cfg.HostFolders, target) {
		m.list = append(m.list, lab.HostMount{Source: source, Target: target})
	}
}

// shows reports whether the lab has a path of this machine, at that same path.
func (m *mounts) shows(name string) bool {
	return filetree.Within(name, m.cfg.HostFolders...) ||
		slices.ContainsFunc(m.list, func(old lab.HostMount) bool { return old.Source == old.Target && filetree.Within(name, old.Target) })
}

func (m *mounts) check(target string) error {
	// The lab may share these, but cannot do without their programs, or without writing to them.
	if slices.Contains([]string{"/usr/local", "/opt", "/root", "/tmp", "/var/tmp"}, target) || filepath.Dir(target) == "/home" {
		return fmt.Errorf("%q would hide a folder that jobs need", target)
	}
	c := config.Config{Shared: m.cfg.Shared, Files: map[string]config.File{}}
	for name := range m.cfg.Files {
		c.Files[name] = config.File{}
	}
	return c.CheckHostPath(target)
}

// aside mounts a folder under hostRoot. Nearly all that it is asked for lies in /usr.
func (m *mounts) aside(folder string) {
	if filetree.Within(folder, "/usr") {
		folder = "/usr"
	}
	if !slices.ContainsFunc(m.list, func(old lab.HostMount) bool { return filetree.Within(hostRoot+folder, old.Target) }) {
		m.put(folder, hostRoot+folder)
	}
}

func (m *mounts) add(e *Env) error {
	places := []string{e.Folder}
	for _, alias := range e.Aliases {
		// In a folder that the lab sees, it sees the link too.
		if !m.shows(alias) && m.check(alias) == nil {
			places = append(places, alias)
		}
	}
	if err := m.check(e.Folder); err != nil {
		return fmt.Errorf("it cannot be mounted: %w", err)
	}
	for _, place := range places {
		m.put(e.Folder, place)
	}
	if isVenv(e.Folder) {
		if err := m.cover(e, places); err != nil {
			return err
		}
	}
	// Editable installs lie elsewhere. Check names any that cannot be mounted.
	for _, folder := range slices.Sorted(slices.Values(slices.Concat(e.python.Paths, e.python.Linked, pythonPath()))) {
		if !filetree.Within(folder, e.python.Base) && !m.shows(folder) && m.check(folder) == nil {
			m.put(folder, folder)
		}
	}
	return nil
}

// pythonPath is what jobs import from beside their environment. A relative entry lies in a job's own folder.
func pythonPath() (paths []string) {
	for _, entry := range filepath.SplitList(os.Getenv("PYTHONPATH")) {
		if _, err := os.Stat(entry); err == nil && filepath.IsAbs(entry) {
			paths = append(paths, filepath.Clean(entry))
		}
	}
	return paths
}

// cover mounts a venv's interpreter and libraries, and covers what in the venv leads to the interpreter.
func (m *mounts) cover(e *Env, places []string) error {
	base, program := e.python.Base, hostRoot+e.python.Program
	if m.check(base) == nil {
		m.put(base, base)
		if filetree.Within(e.python.Program, base) {
			program = e.python.Program
		}
	} else {
		m.aside(base)
		base = hostRoot + base
	}
	m.aside(e.Folder)
	if program != e.python.Program {
		m.aside(filepath.Dir(e.python.Program))
	}

	libraries, err := findLibraries(e.python)
	if err != nil {
		return err
	}
	for _, folder := range libraries.folders() {
		m.aside(folder)
	}
	forLoader := libraries.links()
	if usesSystemModules(e.python) {
		// For the image's host-python.sh. Debian's requests and httplib2 read these certificates as they are imported.
		forLoader["system-modules"] = entry{mode: 0o644}
		if authorities, err := os.ReadFile("/etc/ssl/certs/ca-certificates.crt"); err == nil {
			forLoader["ca-certificates.crt"] = entry{content: string(authorities), mode: 0o644}
		}
	}
	links, err := forLoader.save()
	if err != nil {
		return err
	}
	linksInLab := filepath.Join(linksRoot, filepath.Base(links))
	m.put(links, linksInLab)

	copies, err := coverFiles(e, base, launcher(libraries, linksInLab, program, e.python.UserBase))
	if err != nil {
		return err
	}
	folder, err := copies.save()
	if err != nil {
		return err
	}
	for _, place := range places {
		m.put(filepath.Join(folder, "bin"), filepath.Join(place, "bin"))
		m.put(filepath.Join(folder, "pyvenv.cfg"), filepath.Join(place, "pyvenv.cfg"))
	}
	return nil
}

// usesSystemModules reports whether it imports what the system's packages installed. Those read files all over /usr.
func usesSystemModules(python interpreter) bool {
	return slices.ContainsFunc(python.Paths, func(folder string) bool {
		return filetree.Within(folder, "/usr") && strings.HasSuffix(folder, "-packages") && !filetree.Within(folder, python.Prefix)
	})
}
