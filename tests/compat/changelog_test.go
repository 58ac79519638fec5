package compat

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	comment     = regexp.MustCompile(`(?s)<!--.*?-->`)
	listItem    = regexp.MustCompile(`(?m)^[-*] `)
	codeSpan    = regexp.MustCompile("`([^`]+)`")
	upgradeStep = regexp.MustCompile(`^(.*?)\bUpgrade:\W*\w`)
)

// allowedBreaks are the names that the changelog lists under "Breaks" in the releases after one.
// It is an error if one of those items has no upgrade step.
func allowedBreaks(changelog, commit string) (names []string, err error) {
	for _, release := range strings.Split(comment.ReplaceAllString(changelog, ""), "\n## ")[1:] {
		if title, _, _ := strings.Cut(release, "\n"); title != "" && strings.HasPrefix(commit, title) {
			return names, err
		}
		_, breaks, _ := strings.Cut(release, "\n### Breaks\n")
		breaks, _, _ = strings.Cut(breaks, "\n### ")
		for _, item := range listItem.Split(breaks, -1)[1:] {
			item = strings.Join(strings.Fields(item), " ")
			before := upgradeStep.FindStringSubmatch(item)
			if before == nil {
				err = errors.Join(err, fmt.Errorf(`CHANGELOG.md has a break with no "Upgrade:" step: %s`, item))
				continue
			}
			for _, span := range codeSpan.FindAllStringSubmatch(before[1], -1) {
				names = append(names, span[1])
			}
		}
	}
	return nil, fmt.Errorf(`CHANGELOG.md has no heading "## %.7s"`, commit)
}

// judge returns an error unless the changelog allows each of the breaks that were found.
func judge(changelog, commit string, found []string) error {
	allowed, err := allowedBreaks(changelog, commit)
	for _, name := range found {
		if !slices.Contains(allowed, name) {
			err = errors.Join(err, fmt.Errorf("`%s` is not as in %.7s: restore it, or name it so under Breaks in CHANGELOG.md, with an upgrade step", name, commit))
		}
	}
	return err
}

func readChangelog(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../CHANGELOG.md")
	require.NoError(t, err)
	return string(text)
}

func TestTheChangelogHasEachReleaseAndEachStep(t *testing.T) {
	releases, err := os.ReadFile("releases.txt")
	require.NoError(t, err)
	commits := regexp.MustCompile(`(?m)^\w+`).FindAllString(string(releases), -1)
	require.NotEmpty(t, commits)
	for _, commit := range commits {
		assert.NoError(t, judge(readChangelog(t), commit, nil))
	}
}

func TestOnlyABreakThatIsNamedWithAStepPasses(t *testing.T) {
	changelog := strings.ReplaceAll(`# Changelog
## Unreleased
### Breaks
<!--
- 'lab.Example' is gone. Upgrade: do this. -->
- 'lab.Old' and 'slurmlab up
  --old' are gone.
  Upgrade: use 'lab.New'.
### New
- 'lab.Added'. Upgrade: nothing.
## bbbbbbb
### Breaks
- 'lab.Older' is gone. Upgrade: do without.
## aaaaaaa
`, "'", "`")
	assert.NoError(t, judge(changelog, "bbbbbbb1", []string{"lab.Old", "slurmlab up --old"}))
	assert.NoError(t, judge(changelog, "aaaaaaa1", []string{"lab.Old", "lab.Older"}))
	for _, name := range []string{"lab.Other", "lab.Ol", "lab.Old.Field", "slurmlab up", "lab.New", "lab.Added", "lab.Example", "lab.Older"} {
		assert.ErrorContains(t, judge(changelog, "bbbbbbb1", []string{name}), "`"+name+"` is not as in bbbbbbb")
	}
	for _, step := range []string{"", "Upgrade:", "Upgrade: ..."} {
		err := judge(strings.Replace(changelog, "Upgrade: use `lab.New`.", step, 1), "bbbbbbb1", []string{"lab.Old"})
		assert.ErrorContains(t, err, `no "Upgrade:" step`)
		assert.ErrorContains(t, err, "`lab.Old` is not as in")
	}
	assert.ErrorContains(t, judge(changelog, "ccccccc1", nil), `no heading "## ccccccc"`)
}
