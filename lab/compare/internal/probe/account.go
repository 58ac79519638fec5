package probe

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/compare/internal/changes"
	"github.com/slurmlab/slurmlab/lab/compare/internal/judge"
	"github.com/slurmlab/slurmlab/lab/compare/internal/outcome"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
)

// account lists what differs between the labs, and tries it with requests of its own.
func (p *pair) account(ctx context.Context, result *Result, survey bool) error {
	all := slices.DeleteFunc(changes.Between(p[0].settings, p[1].settings), isOfEqualFiles)
	var named []string
	for _, c := range all {
		named = append(named, c.User)
	}
	own := ownRequests{ctx: ctx, labs: p, site: requests.NewSite(p[0].policy, p[1].policy, named), asked: map[string]int{}}
	if survey {
		if err := own.survey(); err != nil {
			return err
		}
	}
	findings, err := judge.Changes(all, own.site, own.ask)
	if err != nil {
		return err
	}
	for i, l := range p {
		if l.plan.part != nil {
			whole := changes.Change{Key: "the whole site of the " + sides[i] + " lab"}
			findings = append(findings, judge.Finding{Change: whole, Verdict: judge.NotTried, Why: l.plan.part.Error()})
		}
	}
	rows := slices.Concat(result.Rows, own.rows)
	if p[0].root.Version() != p[1].root.Version() {
		pairs := make([]outcome.Pair, len(rows))
		for i, row := range rows {
			pairs[i] = row.Pair
		}
		outcome.DropUnshared(pairs)
	}
	judge.ByElimination(findings, rows)
	result.Own, result.Findings, result.Warnings = own.rows, findings, own.warnings
	return nil
}

// ownRequests puts each of a comparison's own requests once.
type ownRequests struct {
	ctx      context.Context
	labs     *pair
	site     *requests.Site
	rows     []judge.Row
	asked    map[string]int
	warnings []string
}

func (o *ownRequests) ask(wanted []requests.Request) ([]judge.Row, error) {
	var fresh []requests.Request
	for _, r := range wanted {
		if _, known := o.asked[r.String()]; !known {
			o.asked[r.String()], fresh = len(o.rows)+len(fresh), append(fresh, r)
		}
	}
	rows, err := o.labs.ask(o.ctx, fresh, (*Lab).askOnce)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		row.Alike = o.site.Alike(row.User)
		o.rows = append(o.rows, row)
	}
	rows = make([]judge.Row, len(wanted))
	for i, r := range wanted {
		rows[i] = o.rows[o.asked[r.String()]]
	}
	return rows, nil
}

// mostSurveyed is for each of the survey's two samples. No verdict rests on them.
const mostSurveyed = 1500

// survey first finds where small jobs start, since a limit shows only to a user who gets that far.
func (o *ownRequests) survey() error {
	byUser, byPlace := o.site.ByEachUser(), o.site.InEachPlace()
	trials := slices.Concat(byUser, requests.Spread(byPlace, mostSurveyed))
	small := make([]requests.Request, len(trials))
	for i, t := range trials {
		small[i] = t.Request
	}
	rows, err := o.ask(small)
	if err != nil {
		return err
	}
	for i, row := range rows {
		if i < len(byUser) {
			o.rows[i].Alike = nil // Those have asked for themselves.
		}
		for _, got := range row.Pair {
			if got.State == outcome.Starts {
				trials[i].Started = append(trials[i].Started, requests.Place{Partition: got.Partition, Account: got.Account, QOS: got.QOS})
			}
		}
	}
	edges := o.site.Edges(trials)
	if max(len(byPlace), len(edges)) > mostSurveyed {
		o.warnings = append(o.warnings, fmt.Sprintf("the labs' places and limits make %d requests, so a sample of them was put", len(byPlace)+len(edges)))
	}
	_, err = o.ask(requests.Spread(edges, mostSurveyed))
	return err
}

// isOfEqualFiles reports whether a change is only that of a path on this machine, as after "cp -r old new".
func isOfEqualFiles(c changes.Change) bool {
	if c.Key != "database" && c.Key != "debs" {
		return false
	}
	old, err := digest(strings.Trim(c.Old, "'"))
	next, other := digest(strings.Trim(c.New, "'"))
	return err == nil && other == nil && old == next
}

func digest(root string) (string, error) {
	sum := sha256.New()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		_, err = io.Copy(sum, file)
		return err
	})
	return string(sum.Sum(nil)), err
}
