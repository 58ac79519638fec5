// Package compare puts the same job requests to two labs, and tells which of them fare differently.
//
//	report, err := compare.Labs(ctx, before, after, compare.Request{User: "alice", Options: []string{"--ntasks=4"}})
//	for _, row := range report.Differences() { ... }
//
// Each request meets a real controller alone, on an idle cluster. No job runs, and no compute node is started.
package compare

import (
	"context"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare/internal/probe"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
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

// Labs starts both labs, puts each request to each, and removes them. With no requests it makes its own, from the labs'
// users and partitions and the edges of their limits. A fault in a Config or in a request's form is an error before any lab starts.
func Labs(ctx context.Context, before, after lab.Config, given ...Request) (Report, error) {
	asked := make([]requests.Request, len(given))
	for i, r := range given {
		asked[i] = requests.Request(r)
	}
	result, err := probe.Compare(ctx, before, after, asked)
	if err != nil {
		return Report{}, err
	}
	report := Report{OldSlurm: result.Versions[0], NewSlurm: result.Versions[1], Warnings: result.Warnings}
	for _, row := range result.Rows {
		row.Options = append([]string{}, row.Options...) // JSON then has a list, even if it is empty.
		report.Rows = append(report.Rows, Row{Request(row.Request), outcomeOf(row.Outcomes[0]), outcomeOf(row.Outcomes[1])})
	}
	return report, nil
}

func outcomeOf(o probe.Outcome) Outcome {
	return Outcome{State(o.State), o.Message, o.Partition, o.Account, o.QOS, o.TimeLimit, o.Resources, o.Reason, o.Tasks}
}
