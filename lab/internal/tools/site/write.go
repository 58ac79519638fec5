package site

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/userfiles"
)

const (
	accountsFile = "accounts.dump"
	// ReportFile is the name under which Write saves the report.
	ReportFile = "changes.txt"
	heading    = "# Made by slurmlab import. " + ReportFile + " says how it differs from the site.\n" +
		"# Change a group's features in its conf: Features there replaces all others, so that the lab adds none.\n"
)

// Report lists every change, one a line.
func (l *Lab) Report() string {
	var text strings.Builder
	for _, change := range l.Changes {
		text.WriteString(change.String() + "\n")
	}
	return text.String()
}

// Write puts lab.yaml, its files and the report in a folder, in place of an earlier import.
func (l *Lab) Write(out string) error {
	files, err := l.tree()
	if err != nil {
		return err
	}
	// Only a lab that loads is written where the user asked.
	draft, err := os.MkdirTemp("", "slurmlab-import-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	if err := (userfiles.Folder{Path: draft, Kind: "import"}).Write(files); err != nil {
		return err
	}
	if _, err := lab.LoadConfig(filepath.Join(draft, "lab.yaml")); err != nil {
		return fmt.Errorf("the site does not make a valid lab: %s", strings.ReplaceAll(err.Error(), draft+"/", ""))
	}
	return userfiles.Folder{Path: out, Kind: "import"}.Write(files)
}

func (l *Lab) tree() (filetree.Tree, error) {
	text, err := yaml.MarshalWithOptions(l.document(), yaml.IndentSequence(true))
	if err != nil {
		return nil, err
	}
	files := filetree.Tree{
		"lab.yaml": {Content: append([]byte(heading), text...)},
		ReportFile: {Content: []byte(l.Report())},
	}
	if l.Config.Accounts != "" {
		files.Text(accountsFile, l.Config.Accounts)
	}
	for name, file := range l.Config.Files {
		files[filepath.Clean(l.sourceOf(name))] = filetree.File{Content: file.Content, Executable: file.Executable}
	}
	return files, nil
}

// sourceOf is the file in the lab's folder that holds an entry of Config.Files.
func (l *Lab) sourceOf(key string) string { return "files/" + cmp.Or(l.sources[key], key) }

// A yamlText is quoted unless it is a plain word, so that no reader takes it for a number, a list or null.
type yamlText string

func (t yamlText) MarshalYAML() ([]byte, error) {
	if plainTextPattern.MatchString(string(t)) && !strings.EqualFold(string(t), "null") {
		return []byte(t), nil
	}
	return []byte("'" + strings.ReplaceAll(string(t), "'", "''") + "'"), nil
}

var plainTextPattern = regexp.MustCompile(`^[A-Za-z/][\w./=,+-]*$|^(0|[1-9][0-9]{0,9})[MGT]?$`)

// yamlValue writes no value as null, and one value without a list.
func yamlValue(values []string) any {
	switch len(values) {
	case 0:
		return nil
	case 1:
		return yamlText(values[0])
	}
	return yamlList(values)
}

func yamlList(values []string) []yamlText {
	var list []yamlText
	for _, value := range values {
		list = append(list, yamlText(value))
	}
	return list
}

// A yamlFlowList is written on one line, also when it is empty.
type yamlFlowList []string

func (l yamlFlowList) MarshalYAML() ([]byte, error) {
	var items []string
	for _, item := range l {
		text, _ := yamlText(item).MarshalYAML()
		items = append(items, string(text))
	}
	return []byte("[" + strings.Join(items, ", ") + "]"), nil
}

func yamlSettings(settings lab.Settings) yaml.MapSlice {
	var entries yaml.MapSlice
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		entries = append(entries, yaml.MapItem{Key: key, Value: yamlValue(settings[key])})
	}
	return entries
}

type yamlGroup struct {
	Name         yamlText      `yaml:"name"`
	Names        yamlText      `yaml:"names"`
	Count        *int          `yaml:"count,omitempty"`
	Max          int           `yaml:"max,omitempty"`
	PerContainer int           `yaml:"per_container,omitempty"`
	CPUs         int           `yaml:"cpus"`
	Memory       yamlText      `yaml:"memory"`
	GPUs         yamlText      `yaml:"gpus,omitempty"`
	Gres         []yamlText    `yaml:"gres,omitempty"`
	PreStart     []yamlText    `yaml:"pre_start,omitempty,flow"`
	Conf         yaml.MapSlice `yaml:"conf,omitempty"`
}

type yamlPartition struct {
	Name   yamlText      `yaml:"name"`
	Groups []yamlText    `yaml:"groups,omitempty,flow"`
	Conf   yaml.MapSlice `yaml:"conf,omitempty"`
}

type yamlDocument struct {
	Slurm      yamlText        `yaml:"slurm"`
	Isolated   bool            `yaml:"isolated"`
	Accounting bool            `yaml:"accounting"`
	Accounts   string          `yaml:"accounts,omitempty"`
	Users      []yamlText      `yaml:"users,omitempty,flow"`
	UnixGroups yaml.MapSlice   `yaml:"unix_groups,omitempty"`
	Packages   []yamlText      `yaml:"packages,omitempty,flow"`
	Nodes      []yamlGroup     `yaml:"nodes"`
	Partitions []yamlPartition `yaml:"partitions,omitempty"`
	Conf       struct {
		Slurm  yaml.MapSlice `yaml:"slurm"`
		Cgroup yaml.MapSlice `yaml:"cgroup"`
	} `yaml:"conf"`
	Files map[string]yamlText `yaml:"files,omitempty"`
}

func (l *Lab) document() yamlDocument {
	c := l.Config
	d := yamlDocument{
		Slurm: yamlText(c.Slurm), Isolated: c.Isolated, Accounting: !c.NoAccounting,
		Users: yamlList(c.Users), Packages: yamlList(c.Packages), Files: map[string]yamlText{},
	}
	if c.Accounts != "" {
		d.Accounts = accountsFile
	}
	for _, name := range slices.Sorted(maps.Keys(c.UnixGroups)) {
		d.UnixGroups = append(d.UnixGroups, yaml.MapItem{Key: name, Value: yamlFlowList(c.UnixGroups[name])})
	}
	for _, g := range c.Nodes {
		var count *int
		if g.Max > 0 {
			count = &g.Count
		}
		d.Nodes = append(d.Nodes, yamlGroup{
			yamlText(g.Name), yamlText(g.Names), count, g.Max, g.PerContainer, g.CPUs, yamlText(g.Memory.String()), yamlText(g.GPUs.String()),
			yamlList(g.Gres), yamlList(g.PreStart), yamlSettings(g.Conf),
		})
	}
	for _, p := range c.Partitions {
		d.Partitions = append(d.Partitions, yamlPartition{yamlText(p.Name), yamlList(p.Groups), yamlSettings(p.Conf)})
	}
	d.Conf.Slurm, d.Conf.Cgroup = yamlSettings(c.Conf.Slurm), yamlSettings(c.Conf.Cgroup)
	for name := range c.Files {
		d.Files[name] = yamlText(l.sourceOf(name))
	}
	return d
}
