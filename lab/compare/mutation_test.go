//go:build full

package compare

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare/internal/probe"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
)

const sites = "testdata/"

var (
	mutationsToTry = flag.String("mutations", `^«10\|900»|^«9\|0\|`, "a pattern for those that TestCompareMissesNoMutation tries")
	mutationMark   = regexp.MustCompile(`«([^|»]*)\|([^|»]*)(\|shown)?»`)
)

// richSite has the mutation of that number, if there is one. It also returns every mark.
func richSite(t *testing.T, chosen int) (cfg lab.Config, marks []string) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(sites+"rich")))
	files, err := filepath.Glob(folder + "/*")
	require.NoError(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, []byte(mutationMark.ReplaceAllStringFunc(string(text), func(mark string) string {
			if marks = append(marks, mark); len(marks)-1 == chosen {
				return mutationMark.FindStringSubmatch(mark)[2]
			}
			return mutationMark.FindStringSubmatch(mark)[1]
		})), 0o600))
	}
	cfg, err = lab.LoadConfig(folder + "/lab.yaml")
	require.NoError(t, err)
	return cfg, marks
}

func limited(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute) // The image may have to be built.
	t.Cleanup(cancel)
	return ctx
}

func started(t *testing.T, cfg lab.Config) *probe.Lab {
	plan, err := probe.NewPlan(cfg)
	require.NoError(t, err)
	l, err := plan.Start(limited(t))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return l
}

// All comparisons share the lab of the site as it is, which halves their cost.
func TestCompareMissesNoMutation(t *testing.T) {
	cfg, marks := richSite(t, -1)
	site := started(t, cfg)
	against := func(t *testing.T, other lab.Config, given ...requests.Request) Report {
		result, err := probe.Between(limited(t), site, started(t, other), given)
		require.NoError(t, err)
		return reportOf(result)
	}
	t.Run("a tidy copy", func(t *testing.T) {
		t.Parallel()
		tidy, err := lab.LoadConfig(sites + "tidy/lab.yaml")
		require.NoError(t, err)
		report := against(t, tidy)
		assert.True(t, report.Same(), report.String())
		assert.Empty(t, report.Changes)
		assert.Greater(t, len(report.Rows)-len(report.RefusedByBoth()), 50)
	})
	tried := 0
	for i, mark := range marks {
		if !regexp.MustCompile(*mutationsToTry).MatchString(mark) {
			continue
		}
		tried++
		t.Run(fmt.Sprint(i, mark), func(t *testing.T) {
			t.Parallel()
			mutated, _ := richSite(t, i)
			// One request is given, so that no survey of the labs finds a mutation by luck.
			report := against(t, mutated, requests.Request{User: "ben", Options: []string{"--time=1"}})
			t.Log(report.Summary())
			assert.False(t, report.Same())
			assert.Empty(t, report.LuaErrors)
			assert.True(t, slices.ContainsFunc(report.Changes, func(c Change) bool {
				return c.Verdict == Shown || c.Verdict == NotTried && !strings.HasSuffix(mark, "|shown»")
			}))
			assert.NotEmpty(t, len(report.Differences())+len(report.Warnings), "for a caller who reads only those")
		})
	}
	require.NotZero(t, tried)
	t.Logf("soak: %d of %d mutations of a site were compared", tried, len(marks))
}
