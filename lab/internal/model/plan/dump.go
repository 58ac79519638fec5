package plan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

// loadCommands are the lines of the accounts script that load a dump.
func loadCommands(load accounts.Load, cluster string) []string {
	var commands []string
	forLines := func(all []accounts.Command) {
		for _, c := range all {
			commands = append(commands, shell.Join(append([]string{"for_line", strconv.Itoa(c.Line)}, c.Words...)...))
		}
	}
	if len(load.Resources) > 0 {
		commands = append(commands, shell.Join(AddResourcesCommand(load.Resources)...))
	}
	forLines(load.Before)
	commands = append(commands, shell.Join("quietly", "sacctmgr", "-i", "load", "file="+PlanDir+"/hosts/accounting/accounts.dump", "cluster="+cluster))
	forLines(load.After)
	return commands
}

// AddResourcesCommand puts resources such as gres/gpu straight into the database, on the accounting host.
// Only the controller would register them, and it cannot start before the QOS that its partitions name exist.
func AddResourcesCommand(resources []string) []string {
	var rows []string
	for _, resource := range resources { // The names hold no quote.
		kind, name, _ := strings.Cut(resource, "/")
		rows = append(rows, fmt.Sprintf("(UNIX_TIMESTAMP(), '%s', '%s')", strings.ToLower(kind), name))
	}
	return []string{
		"mariadb", "--no-defaults", "--skip-ssl", "--socket=/run/mysqld/mysqld.sock", "slurm_acct_db", "-e",
		"INSERT IGNORE INTO tres_table (creation_time, type, name) VALUES " + strings.Join(rows, ", "),
	}
}
