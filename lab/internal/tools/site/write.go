package site

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/userfiles"
)

const (
	accountsFile = "accounts.dump"
	// ReportFile is the name under which Write saves the report.
	ReportFile = "changes.txt"
)

//go:embed lab.yaml.tmpl
var labTemplate string

// Report lists every change, one a line.
func (l *Lab) Report() string { return strings.Join(each(l.Changes, Change.String), "\n") + "\n" }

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

func (l *Lab) labYAML() ([]byte, error) {
	var text bytes.Buffer
	funcs := template.FuncMap{"text": yamlText, "list": yamlList, "value": yamlValue, "source": l.sourceOf}
	err := template.Must(template.New("lab.yaml").Funcs(funcs).Parse(labTemplate)).Execute(&text, l.Config)
	return text.Bytes(), err
}

func (l *Lab) tree() (filetree.Tree, error) {
	text, err := l.labYAML()
	if err != nil {
		return nil, err
	}
	files := filetree.Tree{
		"lab.yaml": {Content: text},
		ReportFile: {Content: []byte(l.Report())},
	}
	if l.Config.Accounts != "" {
		files.Text(accountsFile, l.Config.Accounts)
	}
	for name, file := range l.Config.Files {
		files[filepath.Clean(l.sourceOf(name))] = filetree.File{Content: file.Content, Executable: file.Executable}
	}
	for name, file := range l.Config.WholeFiles {
		files["whole/"+name] = filetree.File(file)
	}
	return files, nil
}

// sourceOf is the file in the lab's folder that holds an entry of Config.Files.
func (l *Lab) sourceOf(key string) string { return "files/" + cmp.Or(l.sources[key], key) }

var plainTextPattern = regexp.MustCompile(`^[A-Za-z/][\w./=,+-]*$|^(0|[1-9][0-9]{0,9})[MGT]?$`)

// yamlText quotes all but a plain word, so that no reader takes it for a number, a list or null.
func yamlText(value any) string {
	text := fmt.Sprint(value)
	if plainTextPattern.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

func yamlList(items []string) string {
	return "[" + strings.Join(each(items, func(item string) string { return yamlText(item) }), ", ") + "]"
}

// yamlValue writes no value as null, and one value without a list.
func yamlValue(values []string) string {
	switch len(values) {
	case 0:
		return "null"
	case 1:
		return yamlText(values[0])
	}
	return yamlList(values)
}
