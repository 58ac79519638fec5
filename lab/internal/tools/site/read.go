package site

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/confdir"
)

type (
	// A Place is a line of one of the site's files.
	Place   = confdir.Place
	setting = confdir.Setting
	line    = confdir.Line
)

var confFile, labFile = Place{File: "slurm.conf"}, Place{File: "lab.yaml"}

// conf reads one of Slurm's Key=Value files, if the folder has it.
func (d *draft) conf(name string) []line {
	if !d.folder.Has(name) {
		return nil
	}
	lines, err := d.folder.ReadConf(name, d.report)
	d.check(err)
	for _, l := range lines {
		d.dropInnerQuotes(l)
	}
	return lines
}

var freeTextKey = regexp.MustCompile(`(?i)(Parameters|Params?|Options)$`)

// dropInnerQuotes mends a list such as "a","b". Slurm keeps those quotes. They do no harm in text that it only
// searches for options, but no name of a plugin, a flag, a node or an account has any.
func (d *draft) dropInnerQuotes(l line) {
	for i, s := range l {
		if strings.Contains(s.Value, `"`) && !freeTextKey.MatchString(s.Key) && slurmOptions[strings.ToLower(s.Key)].removal == "" {
			l[i].Value = strings.ReplaceAll(s.Value, `"`, "")
			d.reportRepeated(s.Key, s.At, "removed the quotes inside "+s.Key, "Slurm would take them for part of a name")
		}
	}
}

// rows gives the lines of a text file that are neither empty nor comments, trimmed, each with its place.
func (d *draft) rows(name string) iter.Seq2[Place, string] {
	whole, err := d.folder.ReadText(name)
	d.check(err)
	return confdir.Rows(name, whole)
}

// outputs lists the files that may hold the output of one of Slurm's commands.
func (d *draft) outputs() []string {
	return slices.DeleteFunc(slices.Clone(d.folder.Names), func(name string) bool {
		return d.folder.Used[name] || name == slurmdbdFile || strings.HasSuffix(name, ".key") || d.folder.IsScript(name)
	})
}

// findOutput returns the file, whatever it is called, that has a line of a command's output among its first, or "".
func (d *draft) findOutput(command string, isOfCommand func(line string) bool) string {
	found := those(d.outputs(), func(name string) bool { return slices.ContainsFunc(d.folder.FirstRows(name, 5), isOfCommand) })
	if len(found) > 1 {
		d.check(fmt.Errorf("the folder has several outputs of %s, %s: leave only one in it", command, strings.Join(found, " and ")))
	}
	return cmp.Or(found...)
}

func (d *draft) readYAML(name string) yamlfile.Node {
	data, _, err := d.folder.Read(name)
	d.check(err)
	root, err := yamlfile.Parse(data)
	if err != nil {
		d.refuse(Place{File: name}, "%w", err)
	}
	return root
}

// commaList gives a list of YAML, or one value, as a .conf file would have it.
func commaList(n yamlfile.Node) string {
	return cmp.Or(n.Text, strings.Join(each(n.Items, func(item yamlfile.Node) string { return item.Text }), ","))
}
