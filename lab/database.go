package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm/sqldump"
)

// scanDatabase gives a new plan what its Config's SQL dump holds, if it has one.
func scanDatabase(ctx context.Context, p *plan.Lab) error {
	if p.Config.Database == "" {
		return nil
	}
	path, err := filepath.Abs(p.Config.Database)
	if err != nil {
		return err
	}
	contents, err := sqldump.Scan(ctx, path)
	if err == nil {
		err = p.StartFrom(path, contents)
	}
	if err != nil {
		return fmt.Errorf("database: %w", err)
	}
	return nil
}

// databaseLimit is the further time for loading or converting a site's database: a second for each 100 KiB of its dump.
func databaseLimit(p *plan.Lab) time.Duration {
	if p.Database == nil {
		return 0
	}
	return local.Stretch(time.Duration(p.Database.Bytes/(100<<10)) * time.Second)
}

// loadDatabase loads the lab's SQL dump, unless that has been done. slurmdbd waits for it.
func (c *core) loadDatabase(ctx context.Context) error {
	dump := c.plan().Database
	if dump == nil {
		return nil
	}
	if err := c.store.Control(ctx, volume.Await, plan.Accounting, plan.MariaDB); err != nil || c.store.HasDatabase(ctx) {
		return err
	}
	text, feed := io.Pipe()
	defer func() { _ = text.Close() }()
	go func() { feed.CloseWithError(dump.Copy(ctx, feed, dump.Path)) }()
	argv := c.store.LoadDatabaseCommand()
	load := (&Cluster{core: c, user: "root"}).Accounting().Command(ctx, argv[0], argv[1:]...)
	load.Stdin = text
	err := load.Run()
	if err == nil {
		err = c.store.FinishDatabase(ctx)
	}
	if err == nil {
		err = c.store.NoteDatabaseUsers(ctx)
	}
	if exit, ok := errors.AsType[*ExitError](asExitError(err)); ok {
		return fmt.Errorf("%s could not be loaded:%.2000s", dump.Path, message.Indented(message.LastLines(exit.Stderr, 1)))
	}
	return err
}
