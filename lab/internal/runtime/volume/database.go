package volume

import (
	"context"
	"strconv"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// HasDatabase reports whether the lab's SQL dump has been loaded.
func (s *Volume) HasDatabase(ctx context.Context) bool {
	_, err := s.hosts.Query(ctx, nil, "test", "-e", plan.DataDir+"/ready/database")
	return err == nil
}

// LoadDatabaseCommand replaces Slurm's database with the statements on its input. Root runs it on accounting.
func (s *Volume) LoadDatabaseCommand() []string {
	return commandLine("database", "load", s.Plan().DatabaseName())
}

// FinishDatabase makes a database that was loaded whole the lab's own, and lets slurmdbd start.
func (s *Volume) FinishDatabase(ctx context.Context) error {
	p := s.Plan()
	_, err := s.scriptOn(ctx, plan.Accounting, "database", "finish", p.DatabaseName(), p.ClusterName(),
		strconv.Itoa(p.Protocol()), strconv.FormatBool(p.Database.Compact))
	return err
}
