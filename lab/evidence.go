package lab

import (
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/evidence"
)

// SaveEvidence writes to a folder what is needed to understand a failure: every daemon's log, the configuration,
// the journal, the queue, the nodes, the accounting records, and report.html with a timeline of it all.
// It makes the folder if it is missing. Keys, tokens, passwords and core dumps are left out, and so are
// the names of a site's users.
// It replaces earlier evidence, and writes nothing if a file of yours, or one that you changed, is in the way.
//
// It takes what it can get in 12 seconds, also from a lab that is dead, paused or stopped, and the report names
// what it could not get. It fails only if the lab is gone or the folder cannot be written.
func (c *Cluster) SaveEvidence(ctx context.Context, folder string) error {
	return c.saveEvidence(ctx, folder)
}

// A Failure is what the report of a failed test opens with.
type Failure struct {
	// Test is its name, and Check the line or check that failed.
	Test, Check string
	// Message says what was wrong, and Log what led to it.
	Message, Log string
	// Source is the test's own text. It is not saved: the secrets that it names are taken out of the rest.
	Source string
}

// SaveFailure is [Cluster.SaveEvidence] for a test that failed. Package labtest calls it for you.
func (c *Cluster) SaveFailure(ctx context.Context, folder string, failure Failure) error {
	return c.saveEvidence(ctx, folder, evidence.Failure(failure))
}

func (c *Cluster) saveEvidence(ctx context.Context, folder string, failures ...evidence.Failure) error {
	return c.failed("save the evidence", evidence.Source{Watcher: c.watch, Plan: c.plan()}.Save(ctx, folder, failures...))
}
