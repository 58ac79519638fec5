package volume

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

// LoadDatabase loads the plan's SQL dump, unless it has none or that has been done. slurmdbd waits for it.
func (s *Volume) LoadDatabase(ctx context.Context, p *plan.Lab) error {
	if p.Database == nil {
		return nil
	}
	if err := s.Control(ctx, Await, plan.Accounting, plan.MariaDB); err != nil {
		return err
	}
	if _, err := s.hosts.Query(ctx, nil, "test", "-e", plan.DataDir+"/ready/database"); err == nil {
		return nil
	}
	text, feed := io.Pipe()
	defer func() { _ = text.Close() }()
	go func() { feed.CloseWithError(p.Database.Copy(ctx, feed, p.Database.Path)) }()
	load := &Command{Host: plan.Accounting, User: "root", Dir: "/", Argv: commandLine("database", "load", p.DatabaseName()), Stdin: text}
	err := load.Start(ctx, s)
	if err == nil {
		err = load.Wait()
	}
	if err == nil {
		_, err = s.scriptOn(ctx, plan.Accounting, "database", "finish", p.DatabaseName(), p.ClusterName(),
			strconv.Itoa(p.Protocol()), strconv.FormatBool(p.Database.Compact))
	}
	if err == nil {
		_, err = s.scriptOn(ctx, plan.Accounting, "site-users", SiteUsersFile, p.DatabaseName())
	}
	if exit, ok := errors.AsType[*hosts.ExitError](err); ok {
		return fmt.Errorf("%s could not be loaded:%.2000s", p.Database.Path, message.Indented(message.LastLines(exit.Stderr, 1)))
	}
	return err
}
