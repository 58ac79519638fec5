package scripttest

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/slurmlab/slurmlab/lab"
)

func isStream(name string) bool { return name == "stdout" || name == "stderr" }

// read reads a file of the lab, or the last command's stdout or stderr.
func (c call) read(name string) (string, error) {
	if isStream(name) {
		return c.ts.ReadFile(name), nil
	}
	data, err := c.container().ReadFile(c.ctx, c.resolve(name))
	return string(data), err
}

func (c call) setStdin() error {
	text, err := c.read(c.args[0])
	c.stdin = []byte(text)
	return err
}

// A folder that the user may not enter says nothing of what is in it.
var isAbsent = regexp.MustCompile(`: (No such file or directory|Not a directory)\n$`)

func (c call) exists() error {
	for _, name := range c.args {
		_, err := c.container().Run(c.ctx, "stat", "--dereference", c.resolve(name))
		exit, _ := errors.AsType[*lab.ExitError](err)
		switch found := err == nil; {
		case err != nil && (exit == nil || !isAbsent.MatchString(exit.Stderr)):
			return err
		case found && c.negated:
			return fmt.Errorf("%s exists on %s", c.resolve(name), c.host)
		case !found && !c.negated:
			return fmt.Errorf("%s does not exist on %s", c.resolve(name), c.host)
		}
	}
	return nil
}

// compile makes ^ and $ match at each line, as they do for stdout and stderr.
func compile(pattern string) (*regexp.Regexp, error) { return regexp.Compile("(?m)" + pattern) }

func (c call) grep() error {
	args, wanted := c.args, 0
	if len(args) == 3 {
		number, isCount := strings.CutPrefix(args[0], "-count=")
		if wanted, _ = strconv.Atoi(number); !isCount || wanted < 1 || c.negated {
			return errors.New("grep's only option is -count=N, with N from 1 and no ! before it")
		}
		args = args[1:]
	}
	pattern, err := compile(args[0])
	if err != nil {
		return err
	}
	text, err := c.read(args[1])
	if err != nil {
		return err
	}
	switch matches := pattern.FindAllString(text, -1); {
	case c.negated && len(matches) > 0:
		err = fmt.Errorf("unexpected match for %#q in %s: %s", args[0], args[1], matches[0])
	case !c.negated && len(matches) == 0:
		err = fmt.Errorf("no match for %#q in %s", args[0], args[1])
	case wanted > 0 && len(matches) != wanted:
		err = fmt.Errorf("%d matches for %#q in %s, not %d", len(matches), args[0], args[1], wanted)
	}
	if err != nil {
		c.ts.Logf("[%s]\n%s", args[1], text)
	}
	return err
}

func (c call) compare(expand bool) error {
	if c.args[0] == c.args[1] {
		return errors.New("a file is always the same as itself")
	}
	got, gotErr := c.read(c.args[0])
	want, wantErr := c.read(c.args[1])
	if expand {
		want = c.expand(want)
	}
	switch err := errors.Join(gotErr, wantErr); {
	case err != nil:
		return err
	case c.negated && got == want:
		return fmt.Errorf("%s and %s do not differ", c.args[0], c.args[1])
	case !c.negated && got != want:
		c.ts.Logf("%s", diff.Diff(c.args[0], []byte(got), c.args[1], []byte(want)))
		return fmt.Errorf("%s and %s differ", c.args[0], c.args[1])
	}
	return nil
}

func (c call) copy() error {
	if len(c.args) == 2 && isStream(c.args[0]) {
		return c.container().WriteFile(c.ctx, c.resolve(c.args[1]), []byte(c.ts.ReadFile(c.args[0])), 0o644)
	}
	return program("cp")(c)
}
