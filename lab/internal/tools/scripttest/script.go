// Package scripttest runs tests that are written as testscript files, each on a lab of its own.
//
// testscript reads the lines, matches the output and keeps the log. Its own exec, grep, rm and their like act on this
// machine and cannot be replaced, so it is given a copy of the script in which every such command has another name.
package scripttest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/homepath"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
)

const (
	maxScriptMiB = 16
	configName   = "lab.yaml"
)

// A Script is a file that was read and checked.
type Script struct {
	Path string
	// Config is its embedded lab.yaml, or nil.
	Config *lab.Config
	// Faults are those that it runs under, or nil.
	Faults *faults.File

	// text is the commands as testscript is given them, on their own lines.
	text     string
	commands int
	files    filetree.Tree
	// markers are the lines on which the files begin.
	markers map[string]int

	mu sync.Mutex
	// removals are those of the folders that embedded files were loaded from. A lab reads its database only when it starts.
	removals []func() error
}

// Close removes the script's temporary files.
func (s *Script) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, remove := range s.removals {
		err = errors.Join(err, remove())
	}
	s.removals = nil
	return err
}

// Describe says in a line how the file was understood.
func (s *Script) Describe() string {
	files := s.files.Paths()
	if s.Config != nil {
		files = append(files, configName)
	}
	text := fmt.Sprintf("commands: %d; files: %s", s.commands, cmp.Or(strings.Join(files, ", "), "none"))
	if s.Faults != nil {
		text += "; faults: " + faults.Join(s.Faults.Faults, ", ")
	}
	return text
}

// txtar takes a marker with blanks after it for more text of the file before.
var looseMarker = regexp.MustCompile(`(?m)^--[ \t]+(\S.*?)[ \t]+--[ \t]*$`)

// Load reads a script, and finds every fault that shows without a lab. An error gives the file and the line.
func Load(name string) (*Script, error) {
	data, err := textfile.Read(name, maxScriptMiB)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, textfile.ReadError(name, err)
	}
	archive := txtar.Parse([]byte(looseMarker.ReplaceAllString(text, "-- $1 --")))
	s := &Script{Path: name, files: filetree.Tree{}, markers: map[string]int{}}
	faultsFile, commands := cutFaultsLine(string(archive.Comment))
	if err := s.readCommands(commands); err != nil {
		return nil, err
	}

	line := 1 + bytes.Count(archive.Comment, []byte("\n"))
	for _, file := range archive.Files {
		if err := s.addFile(file); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		s.markers[path.Clean(file.Name)] = line
		line += 1 + bytes.Count(file.Data, []byte("\n"))
	}
	if err := s.readFaults(faultsFile); err != nil {
		return nil, err
	}
	if s.markers[configName] > 0 {
		if err := s.readConfig(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func (s *Script) readCommands(text string) error {
	var renamed strings.Builder
	set := variables{"JOB": true, "WORK": true, "$": true}
	for i, line := range strings.Split(text, "\n") {
		line, isCommand, err := prepareLine(strings.TrimSpace(line), set)
		if err != nil {
			return fmt.Errorf("%s:%d: %w", s.Path, i+1, err)
		}
		if isCommand {
			s.commands++
		}
		renamed.WriteString(line + "\n")
	}
	if s.commands == 0 {
		return fmt.Errorf("%s has no commands, so it tests nothing: they go before the first \"-- FILE --\" line", s.Path)
	}
	s.text = renamed.String()
	return nil
}

func (s *Script) addFile(file txtar.File) error {
	name := path.Clean(file.Name)
	switch {
	case !filepath.IsLocal(name) || name == ".":
		return fmt.Errorf("the file %.80q is outside the working folder: \"files\" in lab.yaml puts one elsewhere", file.Name)
	case strings.ContainsAny(name, " \t"):
		return fmt.Errorf("the line \"-- %.80s --\" begins a file, whose name cannot hold a space: indent the line if it is a comment", file.Name)
	case name != configName && (strings.EqualFold(name, configName) || strings.EqualFold(name, "lab.yml")):
		return fmt.Errorf("%s would not be read: call it %s", name, configName)
	}
	for other := range s.files {
		if strings.HasPrefix(other+"/", name+"/") || strings.HasPrefix(name, other+"/") {
			return fmt.Errorf("the file %.80q clashes with the earlier %.80q", name, other)
		}
	}
	// txtar has no modes.
	s.files[name] = filetree.File{Content: file.Data, Executable: bytes.HasPrefix(file.Data, []byte("#!"))}
	return nil
}

// readConfig takes lab.yaml out of the files.
func (s *Script) readConfig() error {
	cfg, err := s.loadConfig(configName)
	if err != nil {
		return err
	}
	s.Config = &cfg
	delete(s.files, configName)
	return nil
}

func (s *Script) loadConfig(name string) (lab.Config, error) {
	if outside := pathOutside(s.files[name].Content); outside != "" {
		return lab.Config{}, fmt.Errorf("%s:%d: %s names %.80q, which is not in the script: embed the file, or give its absolute path", s.Path, s.markers[name], name, outside)
	}
	return loadEmbedded(s, name, lab.LoadConfig)
}

// loadEmbedded loads a file from a folder that has the others, which it may name. An error's line is the script's.
func loadEmbedded[T any](s *Script, wanted string, load func(path string) (T, error)) (loaded T, err error) {
	folder, remove, err := shutdown.TempDir("", "slurmlab-script-")
	if err != nil {
		return loaded, err
	}
	s.mu.Lock()
	s.removals = append(s.removals, remove)
	s.mu.Unlock()
	for name, file := range s.files {
		if name == wanted {
			file.Content = append(bytes.Repeat([]byte("\n"), s.markers[name]), file.Content...)
		}
		target := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, file.Content, os.FileMode(file.Mode()))); err != nil {
			return loaded, fmt.Errorf("%s: %w", s.Path, err)
		}
	}
	if loaded, err = load(filepath.Join(folder, wanted)); err != nil {
		err = errors.New(strings.NewReplacer(filepath.Join(folder, wanted), s.Path, folder+"/", "the embedded file ").Replace(err.Error()))
	}
	return loaded, err
}

// pathOutside returns a relative path of a lab.yaml that would lead out of the embedded files, or "".
func pathOutside(config []byte) string {
	root, _ := yamlfile.Parse(config) // LoadConfig explains what is wrong with it.
	if debs := root.Get("debs").Text; debs != "" && !filepath.IsAbs(debs) && !homepath.Is(debs) {
		return debs
	}
	for _, file := range append(root.Get("files").Entries, yamlfile.Entry{Value: root.Get("accounts")}, yamlfile.Entry{Value: root.Get("database")}) {
		if name := file.Value.Text; name != "" && !filepath.IsAbs(name) && !filepath.IsLocal(name) {
			return name
		}
	}
	return ""
}
