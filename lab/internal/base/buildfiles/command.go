package buildfiles

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// workDir is where the folder is in the image, and where each command begins.
	workDir = "/opt/build"
	// unknown stands for what only the build will know. No word that holds it names a file.
	unknown = "/\x00"
)

// A mention is a path in the folder that a command may read.
type mention struct {
	path string
	// spelled is the part of path that the user wrote out, with no wildcard.
	spelled string
	// bare is a word with no slash, which may as well be a verb or a package, as in "go build".
	bare bool
	// verb is a word in the place of a subcommand, as in "git config", and so means no folder if it is bare.
	verb bool
}

// A shell follows a command's variables and working folder, and runs nothing.
type shell struct {
	folder    fs.FS
	variables map[string]string
	pushed    []string
	found     *[]mention
}

func mentions(folder fs.FS, command string) (found []mention, err error) {
	s := shell{folder: folder, variables: map[string]string{"PWD": workDir, "IFS": " \t\n"}, found: &found}
	err = s.script(command)
	return found, err
}

func (s *shell) script(text string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err == nil {
		syntax.Walk(file, s.visit)
	}
	return err
}

func (s *shell) subshell() *shell {
	return &shell{s.folder, maps.Clone(s.variables), slices.Clone(s.pushed), s.found}
}

func (s *shell) visit(node syntax.Node) bool {
	apart := func(statements []*syntax.Stmt) bool {
		sub := s.subshell()
		for _, each := range statements {
			syntax.Walk(each, sub.visit)
		}
		return false
	}
	switch node := node.(type) {
	case *syntax.Subshell:
		return apart(node.Stmts)
	case *syntax.CmdSubst:
		return apart(node.Stmts)
	case *syntax.ProcSubst:
		return apart(node.Stmts)
	case *syntax.Redirect:
		if node.Op == syntax.RdrIn || node.Op == syntax.RdrInOut {
			s.mentionAll(node.Word)
		}
	case *syntax.WordIter:
		s.mentionAll(node.Items...)
		delete(s.variables, node.Name.Value)
	case *syntax.ArrayElem:
		s.mentionAll(node.Value)
	case *syntax.UnaryTest:
		if word, is := node.X.(*syntax.Word); is {
			s.mentionAll(word)
		}
	case *syntax.Assign:
		if node.Name != nil && node.Value != nil {
			value, err := expand.Literal(s.config(), node.Value)
			if err != nil || node.Append {
				value = unknown + " " + value
			}
			s.variables[node.Name.Value] = value
			s.mention(field{text: "=" + value}, false)
		}
	case *syntax.CallExpr:
		s.call(s.fields(node.Args...))
	}
	return true
}

func (s *shell) config() *expand.Config {
	return &expand.Config{
		Env:       expand.FuncEnviron(func(name string) string { return cmp.Or(s.variables[name], unknown) }),
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
		CmdSubst: func(out io.Writer, node *syntax.CmdSubst) error {
			value := unknown
			if len(node.Stmts) == 1 {
				if call, is := node.Stmts[0].Cmd.(*syntax.CallExpr); is && len(call.Args) > 0 && call.Args[0].Lit() == "pwd" {
					value = s.variables["PWD"]
				}
			}
			_, err := io.WriteString(out, value)
			return err
		},
	}
}

// A field is one argument as the program gets it.
type field struct {
	text string
	// matched is set if a pattern gave it, and stem is then that pattern's text before its first wildcard.
	matched bool
	stem    string
}

func (s *shell) fields(words ...*syntax.Word) (fields []field) {
	globbing := s.config()
	globbing.ReadDir2 = func(name string) ([]fs.DirEntry, error) {
		if name, inside := s.locate(name); inside {
			return fs.ReadDir(s.folder, name)
		}
		return nil, fs.ErrNotExist
	}
	for _, word := range words {
		if word == nil {
			continue
		}
		written, _ := expand.Fields(s.config(), word)
		texts, err := expand.Fields(globbing, word)
		if err != nil {
			texts, written = []string{unknown}, []string{unknown}
		}
		for _, text := range texts {
			f := field{text: text, matched: !slices.Contains(written, text)}
			for _, pattern := range written {
				if stem := stemOf(pattern); len(stem) > len(f.stem) && strings.HasPrefix(text, stem) {
					f.stem = stem
				}
			}
			fields = append(fields, f)
		}
	}
	return fields
}

func stemOf(pattern string) string { return pattern[:strings.IndexAny(pattern+"*", "*?[")] }

func (s *shell) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(s.variables["PWD"], name)
}

// locate turns a path of the image into one of the folder.
func (s *shell) locate(name string) (local string, inside bool) {
	local, inside = strings.CutPrefix(s.absolute(name)+"/", workDir+"/")
	return path.Clean(local), inside && !strings.Contains(name, unknown)
}

var (
	// textual programs read no file that their arguments name.
	textual = strings.Fields("echo printf : true set tr expr rm rmdir mkdir touch useradd groupadd")
	shells  = strings.Fields("sh bash dash su runuser")
	// scriptOption is a shell's -c, alone or as in -ec.
	scriptOption = regexp.MustCompile(`^-[a-z]*c$`)
)

func (s *shell) call(args []field) {
	deletes := func(arg field) bool { return arg.text == "-delete" || arg.text == "rm" }
	if len(args) == 0 || slices.Contains(textual, path.Base(args[0].text)) || args[0].text == "find" && slices.ContainsFunc(args, deletes) {
		return
	}
	var words []string
	for i, arg := range args {
		words = append(words, arg.text)
		isShell := func(word string) bool { return slices.Contains(shells, path.Base(word)) }
		switch {
		case i == 0 && !strings.Contains(arg.text, "/"): // The shell looks for it on the PATH.
		case i > 0 && (words[0] == "eval" || scriptOption.MatchString(words[i-1]) && slices.ContainsFunc(words[:i], isShell)):
			_ = s.subshell().script(arg.text) // If it is no script, the build will say so.
		default:
			first, last := len(*s.found), i == len(args)-1
			s.mention(arg, takesFolder(words[:i], arg.text, last))
			for j := first; i > 0 && j < len(*s.found); j++ {
				found := &(*s.found)[j]
				if found.verb = isVerb(words[:i], arg.text); isUnread(words[:i], arg.text, last) {
					found.spelled = "."
				}
			}
		}
	}
	s.move(words)
}

// folderFirst programs take a folder where most take a verb.
var folderFirst = strings.Fields("cd pushd cp mv rsync find cmake")

func isVerb(before []string, word string) bool {
	last := len(before) - 1
	isFirst := last == 0 || before[last-1] == "sudo" || before[last-1] == "-m"
	return isFirst && !setting.MatchString(word) && !slices.Contains(folderFirst, path.Base(before[last]))
}

var unreadOption = regexp.MustCompile(`^(-[oO]|-(key)?out|of|-i?(name|path)|--(output|exclude|ignore)[\w-]*)(=|$)`)

// isUnread is for a word that seems to name a file to write or to skip, as in "cp .env.example .env". That is no reason to copy an ignored one.
func isUnread(before []string, word string, last bool) bool {
	runs := func(programs ...string) bool {
		return slices.Contains(programs, path.Base(before[0])) || before[0] == "sudo" && len(before) > 1 && slices.Contains(programs, before[1])
	}
	return unreadOption.MatchString(before[len(before)-1]) || unreadOption.MatchString(word) || runs("tee") ||
		last && runs("cp", "mv", "ln", "install", "rsync") && !slices.Contains(before, "-t")
}

// move follows cd, after which "." and "*" are no longer the user's folder.
func (s *shell) move(words []string) {
	from, to := s.variables["PWD"], unknown
	switch last := words[len(words)-1]; {
	case words[0] == "popd" && len(s.pushed) > 0:
		to, s.pushed = s.pushed[len(s.pushed)-1], s.pushed[:len(s.pushed)-1]
	case words[0] != "cd" && words[0] != "pushd":
		return
	case last == "-":
		to = cmp.Or(s.variables["OLDPWD"], unknown)
	case len(words) > 1 && !strings.Contains(last, unknown):
		to = s.absolute(last)
	}
	if words[0] == "pushd" {
		s.pushed = append(s.pushed, from)
	}
	s.variables["OLDPWD"], s.variables["PWD"] = from, to
}

var (
	copier  = regexp.MustCompile(`^(cp|rsync|tar)$`)
	builder = regexp.MustCompile(`^(?i:install|build|wheel|make|cmake|meson|ninja|find|(mpi)?(g?cc|[cg]\+\+)|clang(\+\+)?|gfortran)$`)
	// outputOption says where a builder writes.
	outputOption = regexp.MustCompile(`^(-[oBtdw]|--(target|prefix|root|outdir|dest|wheel-dir))(=|\.|$)`)
)

// takesFolder says whether a "." stands for the user's whole folder. To most programs it is a separator, a pattern
// or a place to write. So it counts only for those known to build or copy from it: a miss fails the build, and leaks nothing.
func takesFolder(before []string, word string, last bool) bool {
	if len(before) == 0 {
		return false
	}
	runs := func(program *regexp.Regexp) bool {
		return slices.ContainsFunc(before, func(word string) bool { return program.MatchString(path.Base(word)) })
	}
	previous := before[len(before)-1]
	if slices.Contains(before, "-C") {
		return previous == "-C" && runs(builder)
	}
	if runs(copier) {
		return previous != "-t" && !strings.HasPrefix(word, "-") && (!last || slices.Contains(before, "-t") || slices.Contains(before, "tar"))
	}
	return runs(builder) && !outputOption.MatchString(previous) && !outputOption.MatchString(word) && (before[0] != "install" || !last)
}

var (
	// A setting may hold several paths: --file=a, -Wl,-T,a and CFLAGS="-Ia -Ib".
	setting = regexp.MustCompile(`^(-|\w*=)`)
	// What may stand around a path: -Iinclude, and pip's .[test]
	aroundPath = regexp.MustCompile(`^-[A-Za-z]|\[[^/]*$`)
)

func (s *shell) mentionAll(words ...*syntax.Word) {
	for _, each := range s.fields(words...) {
		s.mention(each, false)
	}
}

func (s *shell) mention(f field, wholeFolder bool) {
	if f.matched {
		name, inside := s.locate(f.text)
		if spelled, within := s.locate(path.Dir(f.stem)); inside && within && name != "." {
			*s.found = append(*s.found, mention{path: name, spelled: spelled})
		}
		return
	}
	texts := []string{f.text}
	if setting.MatchString(f.text) {
		texts = append(texts, strings.FieldsFunc(f.text, func(r rune) bool { return strings.ContainsRune("=, ", r) })...)
	}
	for _, text := range texts {
		for _, text := range []string{text, aroundPath.ReplaceAllString(text, "")} {
			if name, inside := s.locate(text); text != "" && inside && (name != "." || wholeFolder) {
				*s.found = append(*s.found, mention{path: name, spelled: name, bare: !strings.Contains(text, "/")})
			}
		}
	}
}
