package site

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/textfile"
)

// scriptKeys name a program, or with a glob several.
var scriptKeys = []string{
	"Epilog", "EpilogSlurmctld", "HealthCheckProgram", "Prolog", "PrologSlurmctld", "ResvEpilog", "ResvProlog",
	"SrunEpilog", "SrunProlog", "TaskEpilog", "TaskProlog", "UnkillableStepProgram",
}

// interpreterPackages gives the Debian package of each interpreter that the image lacks.
var interpreterPackages = map[string]string{
	"python3": "python3", "python": "python-is-python3", "tcsh": "tcsh", "csh": "tcsh", "zsh": "zsh", "ksh": "ksh",
}

var (
	interpreterPattern = regexp.MustCompile(`^#! *\S*?([^\s/]+)(?: +(?:-S +)?(\S+))?(?:\s|$)`)
	wordPattern        = regexp.MustCompile(`[\w.+-]+`)
	plainNamePattern   = regexp.MustCompile(`^[\w.+@,/ -]+$`)
)

// importScript copies what a setting names, and returns its path in the lab, or "".
// A path outside /etc/slurm is looked for in the folder by ever shorter endings.
func (im *importer) importScript(s setting) string {
	ending, isInside := im.folder.inside(s.value)
	names := im.folder.glob(ending)
	for !isInside && len(names) == 0 && strings.Contains(ending, "/") {
		_, ending, _ = strings.Cut(ending, "/")
		if !strings.ContainsAny(ending[:min(1, len(ending))], "*?[") { // a bare glob would take the whole folder
			names = im.folder.glob(ending)
		}
	}
	if len(names) == 0 {
		im.report(s.at, "removed "+s.shown(), "the program is not in the folder: copy it in to keep it")
		return ""
	}
	copied := false
	for _, name := range names {
		copied = im.copyScript(name, true) || copied
	}
	if !copied {
		im.report(s.at, "removed "+s.shown(), "the program was not copied")
		return ""
	}
	inLab := "/etc/slurm/" + ending
	if inLab != s.value {
		im.rewrite(s, inLab, "the lab has the folder's copy there")
	}
	return inLab
}

// copyScript adds a file of the folder to the lab, without its secrets, and reports whether it did.
func (im *importer) copyScript(name string, mustRun bool) bool {
	if _, done := im.Config.Files[name]; done {
		return true
	}
	at := Place{File: name}
	data, executable, err := im.folder.read(name)
	text := textfile.Decode(data)
	refusal := ""
	switch {
	case err != nil:
		refusal = err.Error()
	case !plainNamePattern.MatchString(name) || path.Ext(name) == ".conf" && path.Dir(name) == ".":
		refusal = "the lab cannot have a script of this name"
	case strings.ContainsRune(text, 0):
		refusal = "it is not a script, so it cannot be checked for keys and passwords"
	case privateKeyPattern.MatchString(text) || path.Ext(name) == ".key":
		refusal = whySecret
	}
	im.folder.used[name] = true
	if refusal != "" {
		im.report(at, "not copied", refusal)
		return false
	}
	if text != string(data) {
		im.report(at, "saved with Unix line ends and no byte order mark", "it would not run as it was")
	}
	if mustRun && !executable {
		im.report(at, "set the run bit", "Slurm runs it")
	}
	interpreter := interpreterOf(text)
	text, secretLines := blankSecrets(text, strings.HasSuffix(interpreter, "sh") || interpreter == "" && path.Ext(name) != ".lua" && path.Ext(name) != ".py")
	for _, number := range secretLines {
		im.report(Place{name, number}, "replaced a value with "+blanked, "it looks like a password or token")
	}
	if needed := interpreterPackages[interpreter]; needed != "" && !slices.Contains(im.Config.Packages, needed) {
		im.Config.Packages = append(im.Config.Packages, needed)
		im.report(at, "added the package "+needed, "the script needs it")
	}
	im.Config.Files[name] = lab.File{Content: []byte(text), Executable: executable || mustRun}
	return true
}

func interpreterOf(script string) string {
	match := interpreterPattern.FindStringSubmatch(script)
	switch {
	case match == nil:
		return ""
	case match[1] == "env":
		return match[2]
	}
	return match[1]
}

// copyHelpers copies the scripts that copied scripts mention: by name, by their folder's name, or as a Lua module.
// Data files stay behind, since nothing tells a list of users from a password.
func (im *importer) copyHelpers() {
	mentioned := map[string]bool{}
	for queue := slices.Sorted(maps.Keys(im.Config.Files)); len(queue) > 0; {
		for _, name := range queue {
			for _, word := range wordPattern.FindAllString(string(im.Config.Files[name].Content), -1) {
				mentioned[word], mentioned[strings.TrimPrefix(path.Ext(word), ".")] = true, true
			}
		}
		queue = nil
		for _, name := range im.folder.names {
			base := path.Base(name)
			isMentioned := mentioned[base] || mentioned[strings.TrimSuffix(base, ".lua")] ||
				path.Dir(name) != "." && mentioned[path.Base(path.Dir(name))]
			switch {
			case !isMentioned || im.folder.used[name] || secretFilePattern.MatchString(name) || base == "slurmdbd.conf":
			case !im.isScript(name):
				im.folder.used[name] = true
				im.report(Place{File: name}, "not copied, though a script mentions it", whySecret+": if not, add it under files in lab.yaml")
			case im.copyScript(name, false):
				queue = append(queue, name)
			}
		}
	}
}

func (im *importer) isScript(name string) bool {
	if slices.Contains([]string{".lua", ".sh", ".bash", ".py", ".pl"}, path.Ext(name)) {
		return true
	}
	return bytes.HasPrefix(im.folder.head(name), []byte("#!"))
}

func (im *importer) reportUnusedFiles() {
	for _, name := range im.folder.names {
		why := "nothing that the lab keeps uses it"
		switch {
		case im.folder.used[name]:
			continue
		case name == "slurmdbd.conf":
			why = whyDatabase + ", and the file holds a password"
		case secretFilePattern.MatchString(name):
			why = whySecret
		case strings.HasPrefix(name, "plugstack.conf"):
			why = whyPlugins
		}
		im.report(Place{File: name}, "not copied", why)
	}
}
