package buildfiles

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
	"mvdan.cc/sh/v3/pattern"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
)

// alwaysIgnored are caches, and files that exist to hold secrets. A .gitignore cannot take them back.
var alwaysIgnored = regexp.MustCompile(`^(\.git|\.[tn]ox|__pycache__|\.(pytest|mypy|ruff)_cache|` +
	`\.env(rc|\..*)?|\.(net|pypi|npm)rc|\.git-credentials|\.pgpass|\.my\.cnf|\.(ssh|aws|gnupg|kube)|id_(rsa|dsa|ecdsa|ed25519)(_sk)?)$`)

// rules are the ignore files that bear on a folder, outermost first. Their paths are absolute.
type rules struct {
	git    []gitRule
	docker []dockerFile
}

// A gitRule is one line. It matches a path itself, and never by a folder above it: go-git's matcher
// does that, so that "!src/" would bring back an ignored src/key.
type gitRule struct {
	folder           string
	pattern          *regexp.Regexp
	keeps, onlyIfDir bool
}

type dockerFile struct {
	folder  string
	matcher *patternmatcher.PatternMatcher
}

// rulesFor reads the ignore files from top down to the parent of name. What lies on the way to spelled is meant, and is not ignored.
func rulesFor(top, name, spelled string) (r rules, ignored bool, err error) {
	if name == top {
		return rules{}, false, nil
	}
	parent := filepath.Dir(name)
	if r, ignored, err = rulesFor(top, parent, spelled); err != nil || ignored {
		return r, ignored, err
	}
	if r, err = r.entering(parent, spelled); err != nil || filetree.Within(spelled, name) {
		return r, false, err
	}
	info, err := os.Stat(name)
	return r, err == nil && r.ignore(name, info.IsDir()), nil
}

// entering adds a folder's own ignore files.
func (r rules) entering(folder, spelled string) (rules, error) {
	r = rules{slices.Clip(r.git), slices.Clip(r.docker)}
	names := []string{filepath.Join(folder, ".gitignore"), filepath.Join(folder, ".dockerignore")}
	if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
		names = append([]string{usersIgnoreFile(folder), filepath.Join(folder, ".git/info/exclude")}, names...)
	}
	for _, name := range names {
		data, _, err := textfile.ReadRegular(name, 1)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || name == os.DevNull {
			continue
		} else if err != nil {
			return r, err
		}
		text, err := textfile.Decode(data)
		if err != nil {
			return r, textfile.ReadError(name, err)
		}
		if filepath.Base(name) != ".dockerignore" {
			r.git = append(r.git, parseGit(folder, text)...)
			continue
		}
		matcher, err := parseDocker(folder, text, spelled)
		if err != nil {
			return r, fmt.Errorf("%s: %w", name, err)
		}
		r.docker = append(r.docker, dockerFile{folder, matcher})
	}
	return r, nil
}

// usersIgnoreFile is the one that git reads for all of a user's repositories.
func usersIgnoreFile(repository string) string {
	// The error is for a key that is not set, or a machine with no git.
	if name, err := exec.Command("git", "-C", repository, "config", "--path", "core.excludesFile").Output(); err == nil {
		return strings.TrimSpace(string(name))
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
}

func parseGit(folder, text string) (parsed []gitRule) {
	for line := range strings.SplitSeq(text, "\n") {
		if trimmed := strings.TrimRight(line, " "); strings.HasSuffix(trimmed, `\`) && trimmed != line {
			line = trimmed + " "
		} else {
			line = trimmed
		}
		if line == "" || line[0] == '#' {
			continue
		}
		rule := gitRule{folder: folder}
		line, rule.keeps = strings.CutPrefix(line, "!")
		line, rule.onlyIfDir = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		expression, err := pattern.Regexp(strings.TrimPrefix(line, "/"), pattern.Filenames|pattern.EntireString|pattern.GlobLeadingDot)
		if err == nil {
			rule.pattern, err = regexp.Compile(expression)
		}
		if err == nil { // To git too, a bad pattern matches nothing.
			parsed = append(parsed, rule)
		}
	}
	return parsed
}

func parseDocker(folder, text, spelled string) (*patternmatcher.PatternMatcher, error) {
	lines, err := ignorefile.ReadAll(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	if relative, _ := filepath.Rel(folder, spelled); relative != "." && filepath.IsLocal(relative) {
		// Docker's patterns match all that is under a folder, so those that match a meant one must go.
		lines = slices.DeleteFunc(lines, func(line string) bool {
			matches, _ := patternmatcher.MatchesOrParentMatches(relative, []string{line})
			return matches
		})
	}
	return patternmatcher.New(lines)
}

func (r rules) ignore(name string, isDir bool) bool {
	if alwaysIgnored.MatchString(filepath.Base(name)) {
		return true
	}
	for _, file := range r.docker {
		relative, _ := filepath.Rel(file.folder, name)
		// Unlike git, Docker can take back a file inside an ignored folder.
		if matches, err := file.matcher.MatchesOrParentMatches(relative); err != nil || matches && (!isDir || !file.matcher.Exclusions()) {
			return true
		}
	}
	for _, rule := range slices.Backward(r.git) {
		if relative, _ := filepath.Rel(rule.folder, name); (isDir || !rule.onlyIfDir) && rule.pattern.MatchString(relative) {
			return !rule.keeps
		}
	}
	return false
}
