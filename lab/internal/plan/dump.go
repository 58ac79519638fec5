package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/shell"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// splitDump returns the part of a dump that "sacctmgr load" can read, and the commands that must come before it.
//
// QOS lines become commands: only Slurm 25.05 and later loads them, and then not one that preempts a later one.
// A resource such as gres/gpu goes straight into the database: only the controller would register it,
// and the controller cannot start before the QOS that its partitions name exist.
func splitDump(dump string) (commands []string, loadable string) {
	var resources, plain, additions, changes, rest []string
	sacctmgr := func(words []string, options ...string) string {
		return shell.Join(slices.Concat([]string{"sacctmgr", "-i"}, words, options)...)
	}
	for _, text := range strings.Split(dump, "\n") {
		line, _ := slurm.ParseDumpLine(text)
		for _, name := range line.TRES() { // The names hold no quote.
			kind, name, _ := strings.Cut(name, "/")
			if row := fmt.Sprintf("(UNIX_TIMESTAMP(), '%s', '%s')", strings.ToLower(kind), name); !slices.Contains(resources, row) {
				resources = append(resources, row)
			}
		}
		if line.Kind != "qos" {
			rest = append(rest, text)
			continue
		}
		rest = append(rest, "# "+text) // so that sacctmgr's errors give the dump's own line numbers
		later := line.Options
		switch {
		case strings.EqualFold(line.Name, "normal"): // which every database has
		case len(later) == 0:
			plain = append(plain, line.Name)
		default:
			isPreempt := func(option string) bool { return strings.HasPrefix(strings.ToLower(option), "preempt=") }
			additions = append(additions, sacctmgr([]string{"add", "qos", line.Name}, slices.DeleteFunc(slices.Clone(later), isPreempt)...))
			later = slices.DeleteFunc(later, func(option string) bool { return !isPreempt(option) })
		}
		if len(later) > 0 {
			changes = append(changes, sacctmgr([]string{"modify", "qos", line.Name, "set"}, later...))
		}
	}
	if len(resources) > 0 {
		commands = append(commands, shell.Join(
			"mariadb", "--no-defaults", "--skip-ssl", "--socket=/run/mysqld/mysqld.sock", "slurm_acct_db", "-e",
			"INSERT IGNORE INTO tres_table (creation_time, type, name) VALUES "+strings.Join(resources, ", "),
		))
	}
	if len(plain) > 0 {
		commands = append(commands, sacctmgr([]string{"add", "qos", strings.Join(plain, ",")}))
	}
	return slices.Concat(commands, additions, changes), strings.Join(rest, "\n")
}
