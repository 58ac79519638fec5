// Package docs holds the manual, and checks it against the code.
package docs

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pages(t *testing.T) map[string]string {
	names, err := filepath.Glob("*.md")
	require.NoError(t, err)
	inFolders, err := filepath.Glob("*/*.md")
	require.NoError(t, err)
	texts := map[string]string{}
	for _, name := range slices.Concat(names, inFolders, []string{"../README.md"}) {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		texts[name] = string(text)
	}
	return texts
}

// What an example may use without saying so.
const preamble = `package docs

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare"
	"github.com/slurmlab/slurmlab/lab/labtest"
	"github.com/slurmlab/slurmlab/lab/profile"
)

var (
	t   *testing.T
	c   *lab.Cluster
	ctx context.Context
	job *lab.Job
	_   exec.Cmd
	_   compare.Row

	_, _, _, _, _, _, _, _ = http.Get, os.Exit, strings.Cut, time.Now, assert.True, require.True, labtest.New, profile.Sample{}
)
`

var (
	goExample   = regexp.MustCompile("(?ms)^```go\n(.*?)^```")
	funcName    = regexp.MustCompile(`(?m)^func \w+`)
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
	excerpt     = regexp.MustCompile("(?ms)^```(?:txtar|python)\n(.*?)^```")
)

func TestGoExamplesCompile(t *testing.T) {
	source, count := preamble, 0
	for name, text := range pages(t) {
		for _, at := range goExample.FindAllStringSubmatchIndex(text, -1) {
			count++
			code := text[at[2]:at[3]]
			place := fmt.Sprintf("\n//line %s:%d\n", name, 1+strings.Count(text[:at[2]], "\n"))
			if funcName.MatchString(code) {
				source += place + funcName.ReplaceAllString(code, "func _")
			} else {
				source += "func _() {" + place + code + "}\n"
			}
		}
	}
	require.NotZero(t, count)

	file, overlayFile := filepath.Join(t.TempDir(), "examples.go"), filepath.Join(t.TempDir(), "overlay.json")
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{"examples.go": file}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, []byte(source), 0o600))
	require.NoError(t, os.WriteFile(overlayFile, overlay, 0o600))
	out, err := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlayFile, ".").CombinedOutput()
	assert.NoError(t, err, "%s", out)
}

func anchors(page string) (all []string) {
	for _, found := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return all
}

func TestLinksLeadToFilesAndHeadings(t *testing.T) {
	texts := pages(t)
	for name, text := range texts {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target := name
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(name), found[1])
			}
			_, err := os.Stat(target)
			if assert.NoError(t, err, "a link in %s", name) && found[2] != "" {
				assert.Contains(t, anchors(texts[strings.TrimPrefix(target, "../docs/")]), found[2], "%s in %s", found[0], name)
			}
		}
	}
}

func TestEveryPageIsInTheIndex(t *testing.T) {
	texts := pages(t)
	for name := range texts {
		if name != "../README.md" {
			assert.Contains(t, texts["../README.md"], "](docs/"+name+")")
		}
	}
}

// The tests run what is in examples/, so a page that only quotes those files cannot go stale.
func TestExcerptsAreFromTheExamples(t *testing.T) {
	var examples []string
	for _, pattern := range []string{"../examples/*.txtar", "../examples/*/*.*"} {
		names, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, name := range names {
			text, err := os.ReadFile(name)
			require.NoError(t, err)
			examples = append(examples, string(text))
		}
	}
	count := 0
	for name, text := range pages(t) {
		for _, found := range excerpt.FindAllStringSubmatch(text, -1) {
			count++
			assert.True(t, slices.ContainsFunc(examples, func(example string) bool { return strings.Contains(example, found[1]) }), "%s has:\n%s", name, found[1])
		}
	}
	require.NotZero(t, count)
}
