// Package compare puts the same job requests to two labs, tells which of them fare differently, and accounts for every difference between the labs.
//
//	report, err := compare.Labs(ctx, before, after, compare.Request{User: "alice", Options: []string{"--ntasks=4"}})
//	if !report.Same() { fmt.Print(report) }
//
// Each request meets a real controller alone, on an idle cluster. No job runs, and no compute node is started.
package compare

import (
	"context"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare/internal/judge"
	"github.com/slurmlab/slurmlab/lab/compare/internal/outcome"
	"github.com/slurmlab/slurmlab/lab/compare/internal/probe"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
	"github.com/slurmlab/slurmlab/lab/internal/base/secret"
	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
)

// A Request is one call of sbatch, with no script.
type Request struct {
	User string `json:"user"`
	// Options are sbatch's arguments. No shell reads them.
	Options []string `json:"options"`
	// File and Line say where [LoadRequests] read it.
	File string `json:"-"`
	Line int    `json:"line,omitempty"`
}

// String is the request as a line of a file.
func (r Request) String() string { return requests.Request(r).String() }

// LoadRequests reads a file of up to 1 MiB, in which each line is USER SBATCH-OPTIONS... An error gives the file and the line.
func LoadRequests(path string) ([]Request, error) {
	data, err := textfile.Read(path, 1)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, textfile.ReadError(path, err)
	}
	read, err := requests.Parse(path, text)
	all := make([]Request, len(read))
	for i, r := range read {
		all[i] = Request(r)
	}
	return all, err
}

// Labs starts both labs, puts each request to each, and removes them. It aims requests of its own at what differs between the labs.
// With none given, it also makes some from the labs' users and partitions and the edges of their limits.
// A fault in a Config or in a request's form is an error before any lab starts.
func Labs(ctx context.Context, before, after lab.Config, given ...Request) (Report, error) {
	asked := make([]requests.Request, len(given))
	for i, r := range given {
		asked[i] = requests.Request(r)
	}
	result, err := probe.Compare(ctx, before, after, asked)
	if err != nil {
		return Report{}, err
	}
	return reportOf(result), nil
}

func reportOf(result probe.Result) Report {
	report := Report{
		OldSlurm: result.Versions[0], NewSlurm: result.Versions[1], Rows: rowsOf(result.Rows), Aimed: rowsOf(result.Own),
		LuaErrors: result.LuaErrors, Warnings: slices.Concat(result.Warnings, result.LuaErrors),
	}
	if len(result.Rows) == 0 {
		report.Rows, report.Aimed = report.Aimed, nil
	}
	for _, f := range result.Findings {
		change := Change{Key: f.Key, Old: shownValue(f, f.Old), New: shownValue(f, f.New), Verdict: Verdict(f.Verdict), Why: f.Why}
		if f.By != nil {
			change.By = &rowsOf([]judge.Row{*f.By})[0]
		}
		report.Changes = append(report.Changes, change)
	}
	report.Warnings = append(report.Warnings, report.beyondTheRows()...)
	return report
}

// shownValue has sizes in one unit, and no password.
func shownValue(f judge.Finding, value string) string {
	return strings.TrimPrefix(new(secret.Redactor).String(f.Field+"="+outcome.InMiB(value)), f.Field+"=")
}

func rowsOf(all []judge.Row) (rows []Row) {
	for _, r := range all {
		r.Options = append([]string{}, r.Options...) // JSON then has a list, even if it is empty.
		row := Row{Request: Request(r.Request), Old: outcomeOf(r.Pair[0]), New: outcomeOf(r.Pair[1]), Alike: r.Alike}
		if row.Old.Resources != row.New.Resources {
			row.Old.Resources, row.New.Resources = outcome.InMiB(row.Old.Resources), outcome.InMiB(row.New.Resources)
		}
		var old, next []string
		for _, f := range r.Fields() {
			row.Fields = append(row.Fields, Field(f))
			was, is := apart(f.Old, f.New, "\n")
			old, next = append(old, f.Name+"="+quotedIfNeeded(was)), append(next, f.Name+"="+quotedIfNeeded(is))
		}
		row.Old.Other, row.New.Other = strings.Join(old, "  "), strings.Join(next, "  ")
		rows = append(rows, row)
	}
	return rows
}

func outcomeOf(o outcome.Outcome) Outcome {
	return Outcome{State(o.State), o.Message, o.Partition, o.Account, o.QOS, o.TimeLimit, o.Resources, o.Reason, o.Tasks, ""}
}
