package site

import (
	_ "embed"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/mention"
)

const (
	confFolder = "/etc/slurm/"
	// defaultModulePath is searched by the Lua that Debian links with Slurm.
	defaultModulePath = "/usr/local/share/lua/5.1/?.lua"
	// forwarderName is the file in the lab's folder that holds forwarder.
	forwarderName = "slurmlab-forward.sh"
)

var (
	//go:embed forward.sh
	forwarder []byte
	// programList has the common programs that every image has. A scenario checks it.
	//go:embed programs.txt
	programList   string
	imagePrograms = strings.Fields(programList)

	// inEveryLab matches the other paths that a script finds, or makes for itself.
	inEveryLab = regexp.MustCompile(`^/(proc|sys|tmp|var/tmp|dev/(shm|fd|tcp|udp)|var/log/slurm)(/|$)|^/(var/log|run|var/run|run/lock|var/lock)/[\w-]+\.(log|pid|lock)$|` +
		`^/(dev/(null|zero|u?random|std(in|out|err)|log|tty)|etc/(passwd|group|hosts|hostname|os-release|profile|slurm(/slurm\.conf|/cgroup\.conf)?)|` +
		`(usr/(local/)?)?s?bin|home|dev|etc|var|var/log|run|usr|opt)$`)
	// labsOwn matches the paths at which lab.yaml may put no file.
	labsOwn = regexp.MustCompile(`^/(proc|sys|dev|run|var/run|(var|usr)/lib/slurmlab|export|home|shared)(/|$)|^/(var/(log/slurm|spool)|usr/(s?bin|lib))$`)

	luaBuiltIns = []string{"coroutine", "debug", "io", "math", "os", "package", "string", "table"}
	luaPackages = map[string]string{"cjson": "lua-cjson", "lfs": "lua-filesystem", "posix": "lua-posix", "socket": "lua-socket"}
)

// A named is a place where the site's policy names an account, a QOS, a Unix group or a reservation.
type named struct {
	name string
	at   Place
	// inScript marks a name that was found by pattern.
	inScript bool
}

// followMentions sees that what the copied scripts name is in the lab, or else in the report.
func (sc *scripts) followMentions() {
	done := map[string]bool{}
	var modulePaths []string
	for more := true; more; {
		sc.copyHelpers()
		found := map[string][]mention.Mention{}
		for _, name := range slices.Sorted(maps.Keys(sc.copied)) {
			if done[name] {
				continue
			}
			done[name], found[name] = true, mention.Find(string(sc.Config.Files[name].Content), path.Ext(name) == ".lua")
			for _, m := range found[name] {
				if m.Kind == mention.ModulePath {
					modulePaths = appendNew(modulePaths, m.Name)
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(found)) {
			for _, m := range found[name] {
				sc.followMention(m, Place{File: name, Line: m.Line}, modulePaths)
			}
		}
		more = len(found) > 0
	}
}

func (sc *scripts) followMention(m mention.Mention, at Place, modulePaths []string) {
	switch {
	case m.Name == "":
		sc.report(at, "did not check the "+string(m.Kind)+" that this line names", "only running the script would tell the name, so the lab may lack it")
	case m.Kind == mention.Path:
		sc.providePath(m.Name, at)
	case m.Kind == mention.Module:
		sc.provideModule(m.Name, at, modulePaths)
	case m.Kind == mention.ModulePath:
		sc.provideModuleFolder(m.Name, at)
	default:
		sc.named[m.Kind] = append(sc.named[m.Kind], named{m.Name, at, true})
	}
}

// hasPath reports whether the lab gets a file at or under a path.
func (sc *scripts) hasPath(sitePath string) bool {
	for key := range sc.Config.Files {
		if filetree.Within(config.FilePath(key), sitePath) {
			return true
		}
	}
	return false
}

// place puts a copy of a file at a further path of the lab, and reports whether it could.
func (sc *scripts) place(source string, file lab.File, sitePath string) bool {
	key := strings.TrimPrefix(sitePath, confFolder)
	for other := range sc.Config.Files {
		if strings.HasPrefix(sitePath, config.FilePath(other)+"/") {
			return false
		}
	}
	if labsOwn.MatchString(sitePath) || slurmsOwnFile(key) || sc.hasPath(sitePath) {
		return false
	}
	sc.Config.Files[key], sc.sources[key] = file, source
	return true
}

func (sc *scripts) placeScript(name, sitePath string, at Place) bool {
	if !sc.copyHelper(name) {
		return false
	}
	if sc.hasPath(sitePath) {
		return true
	}
	placed := sc.place(name, sc.Config.Files[name], sitePath)
	if placed {
		sc.report(at, "put "+name+" at "+sitePath+" too", "the script looks for it there")
	}
	return placed
}

func (sc *scripts) providePath(sitePath string, at Place) {
	program := sitePath
	if strings.HasPrefix(program, "/bin/") || strings.HasPrefix(program, "/sbin/") {
		program = "/usr" + program
	}
	base := path.Base(program)
	fromPackage := path.Dir(program) == "/usr/bin" && slices.Contains(sc.Config.Packages, interpreterPackages[base])
	if fromPackage || slices.Contains(imagePrograms, program) || inEveryLab.MatchString(sitePath) {
		return
	}
	if name, names := sc.folder.Find(sitePath); len(names) > 0 && sc.placeScript(name, sitePath, at) {
		return
	}
	// A folder of scripts, as in: for hook in /opt/site/hooks.d/*.
	if _, names := sc.folder.Find(sitePath + "/*"); len(names) > 0 {
		for _, name := range names {
			sc.placeScript(name, sitePath+"/"+path.Base(name), at)
		}
	}
	hasProgram := strings.HasSuffix(path.Dir(program), "bin") &&
		slices.ContainsFunc(imagePrograms, func(other string) bool { return path.Base(other) == base })
	switch {
	case sc.hasPath(sitePath):
	case hasProgram && sc.place(forwarderName, lab.File{Content: forwarder, Executable: true}, program):
		sc.report(at, "made "+sitePath+" run the lab's "+base, "the lab has that program in another folder")
	default:
		sc.reportRepeated(sitePath, at, "names "+sitePath+", which the lab may lack", "if the script needs it, add it under files, shared or packages in lab.yaml")
	}
}

// provideModule puts a module of the folder where require looks for it.
func (sc *scripts) provideModule(module string, at Place, modulePaths []string) {
	stem := strings.ReplaceAll(module, ".", "/")
	top, _, _ := strings.Cut(module, ".")
	for _, template := range append(slices.Clone(modulePaths), defaultModulePath) {
		for _, file := range []string{stem, stem + "/init"} {
			sitePath := path.Clean(strings.ReplaceAll(template, "?", file))
			name, names := sc.folder.Find(sitePath)
			if len(names) == 0 {
				name, names = sc.folder.OnlyEndingIn(file + ".lua")
			}
			// Any module's file is called init.lua, so that name alone says nothing.
			if len(names) > 0 && name != "init.lua" && sc.placeScript(name, sitePath, at) {
				return
			}
		}
	}
	switch {
	case slices.Contains(luaBuiltIns, module):
	case luaPackages[top] != "":
		sc.addPackage(luaPackages[top], at)
	default:
		sc.reportRepeated(module, at, "needs the Lua module "+module+", which the lab lacks", "copy it into the folder, or add its Debian package to lab.yaml")
	}
}

// provideModuleFolder serves modules whose names a script works out as it runs.
func (sc *scripts) provideModuleFolder(template string, at Place) {
	if strings.HasPrefix(template, confFolder) {
		return
	}
	folder, _, _ := strings.Cut(template, "/?")
	_, names := sc.folder.Find(folder + "/*.lua")
	for _, name := range names {
		sc.placeScript(name, folder+"/"+path.Base(name), at)
	}
}
