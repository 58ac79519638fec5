package site

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/secret"
	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/mention"
)

const whySecret = "it may hold a key or password"

// scriptKeys name a program, or with a glob several.
var scriptKeys = []string{
	"Epilog", "EpilogSlurmctld", "HealthCheckProgram", "MailProg", "Prolog", "PrologSlurmctld", "ResvEpilog", "ResvProlog",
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

// scripts copies the site's programs, and provides what they mention.
type scripts struct {
	*draft
	copied map[string]bool // files of the folder
	// named gets the accounts, QOS, Unix groups and reservations that they name.
	named map[mention.Kind][]named
}

// importScript copies what a setting names, and returns its path in the lab, or "".
func (sc *scripts) importScript(s setting) string {
	ending, names := sc.folder.Find(s.Value)
	if len(names) == 0 {
		sc.report(s.At, "removed "+shown(s), "the program is not in the folder: copy it in to keep it")
		return ""
	}
	copied := false
	for _, name := range names {
		copied = sc.copyScript(name, true) || copied
	}
	if !copied {
		sc.report(s.At, "removed "+shown(s), "the program was not copied")
		return ""
	}
	labPath := confFolder + ending
	if labPath != s.Value {
		sc.rewrite(s, labPath, "the lab has the folder's copy there")
	}
	return labPath
}

// copyScript adds a file of the folder to the lab, without its secrets, and reports whether it did.
func (sc *scripts) copyScript(name string, mustRun bool) bool {
	if sc.copied[name] {
		sc.Config.Files[name] = lab.File{Content: sc.Config.Files[name].Content, Executable: mustRun || sc.Config.Files[name].Executable}
		return true
	}
	at := Place{File: name}
	data, executable, err := sc.folder.Read(name)
	text, notText := textfile.Decode(data)
	refusal := ""
	switch {
	case err != nil:
		refusal = err.Error()
	case !plainNamePattern.MatchString(name) || slurmsOwnFile(name) || name == forwarderName:
		refusal = "the lab cannot have a script of this name"
	case notText != nil || strings.ContainsRune(text, 0):
		refusal = "it is not a script, or is UTF-16 with no byte order mark, so it cannot be checked for keys and passwords"
	case secret.HoldsPrivateKey(text) || path.Ext(name) == ".key":
		refusal = whySecret
	}
	if refusal != "" {
		sc.withheld = append(sc.withheld, name)
		sc.report(at, "not copied", refusal)
		return false
	}
	if text != string(data) {
		sc.report(at, "saved with Unix line ends and no byte order mark", "it would not run as it was")
	}
	interpreter := interpreterOf(text)
	if (mustRun || interpreter != "") && !executable {
		sc.report(at, "set the run bit", "it is a program")
	}
	isShell := strings.HasSuffix(interpreter, "sh") || interpreter == "" && !slices.Contains([]string{".lua", ".py", ".pl"}, path.Ext(name))
	if needed := interpreterPackages[interpreter]; needed != "" {
		sc.addPackage(needed, at)
	}
	sc.copied[name] = true
	sc.Config.Files[name] = lab.File{Content: []byte(sc.hideSecrets(name, text, isShell)), Executable: executable || mustRun || interpreter != ""}
	return true
}

// hideSecrets returns a script as the lab gets it.
func (sc *scripts) hideSecrets(name, text string, isShell bool) string {
	if sc.KeepSecrets {
		return text
	}
	text, findings := secret.Hide(text, isShell)
	for _, found := range findings {
		if at := (Place{File: name, Line: found.Line}); found.DecidesBy != "" {
			sc.report(at, "kept the value of "+found.DecidesBy+", which may be a secret", "the script decides by it, so look before you share the file")
		} else {
			sc.report(at, "replaced a value with "+secret.Removed, "it looks like a password or token (--keep-secrets keeps it)")
		}
	}
	return text
}

// slurmsOwnFile reports whether Slurm would take a file of this name in /etc/slurm for its configuration.
func slurmsOwnFile(name string) bool {
	stem, isConf := strings.CutSuffix(name, ".conf")
	return isConf && slices.Contains(strings.Fields(
		"acct_gather burst_buffer cgroup gres helpers job_container mpi oci plugstack slurm slurmdbd topology"), stem)
}

func (sc *scripts) addPackage(name string, at Place) {
	if !slices.Contains(sc.Config.Packages, name) {
		sc.Config.Packages = append(sc.Config.Packages, name)
		sc.report(at, "added the package "+name, "the script needs it")
	}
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
func (sc *scripts) copyHelpers() {
	mentioned := map[string]bool{}
	for queue := slices.Sorted(maps.Keys(sc.copied)); len(queue) > 0; {
		for _, name := range queue {
			for _, word := range wordPattern.FindAllString(string(sc.Config.Files[name].Content), -1) {
				mentioned[word], mentioned[strings.TrimPrefix(path.Ext(word), ".")] = true, true
			}
		}
		queue = nil
		for _, name := range sc.folder.Names {
			base := path.Base(name)
			isMentioned := mentioned[base] || mentioned[strings.TrimSuffix(base, ".lua")] ||
				path.Dir(name) != "." && mentioned[path.Base(path.Dir(name))]
			if isMentioned && !sc.copied[name] && sc.copyHelper(name) {
				queue = append(queue, name)
			}
		}
	}
}

// copyHelper copies a file that a script mentions, and reports whether the lab has it.
// Data files stay behind, since nothing tells a list of users from a password.
func (sc *scripts) copyHelper(name string) bool {
	switch {
	case sc.copied[name]:
		return true
	case sc.folder.Used[name] || secret.IsKeyFile(name) || slurmsOwnFile(name):
		return false
	case !sc.KeepSecrets && (secret.IsNamedAsSecret(name) || !sc.folder.IsScript(name)):
		sc.folder.Used[name], sc.withheld = true, append(sc.withheld, name)
		sc.report(Place{File: name}, "not copied, though a script mentions it", whySecret+" (--keep-secrets copies it)")
		return false
	}
	return sc.copyScript(name, false)
}
