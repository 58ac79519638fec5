package site

import (
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

var (
	// qosHeader also fits a table that is not parsable, so that such a one is refused, and not passed over.
	qosHeader = regexp.MustCompile(`(?i)^(?:.*\W)?(?:Name\W.*\b` + qosColumn + `|` + qosColumn + `.*\WName\b)`)
	// unsetInQOS is how sacctmgr shows some of its defaults.
	unsetInQOS = []string{"Priority=0", "GraceTime=00:00:00", "PreemptMode=cluster", "UsageFactor=1.000000"}
)

const qosColumn = `(?:Priority|Preempt|GraceTime|UsageFactor|(?:Grp|Max)(?:TRES|Jobs|Submit|Wall))`

// isQOSHeader tells the first line of "sacctmgr show qos" from other text that has those words.
func isQOSHeader(text string) bool {
	return qosHeader.MatchString(text) && !strings.ContainsAny(text, "=:.()$") && !strings.Contains(text, "JobID") &&
		(strings.Contains(text, "|") || strings.HasPrefix(text, "Name") && strings.Contains(text, "Priority"))
}

// qosLines returns dump lines for the QOS of "sacctmgr show qos -P", but for those that the dump defines.
func (acc *accounting) qosLines(defined []string) (lines []string) {
	if acc.qosTable == "" {
		return nil
	}
	var columns []string
	for at, text := range acc.rows(acc.qosTable) {
		cells := each(strings.Split(text, "|"), strings.TrimSpace)
		switch {
		case columns == nil && !isQOSHeader(text): // such as the command itself
		case columns == nil && len(cells) == 1:
			acc.refuse(at, "the columns of this table are not parted by |, so sacctmgr may have cut its values: save the output of sacctmgr show qos -P")
			return nil
		case columns == nil:
			columns = each(cells, func(cell string) string { return acc.qosKey(cell, at) })
		case len(cells) != len(columns):
			acc.refuse(at, "the line has %d columns, and the header %d", len(cells), len(columns))
		default:
			if name, line := acc.qosLine(columns, cells, at); !slices.Contains(defined, strings.ToLower(name)) {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) > 0 && !slices.Contains(columns, "MaxJobsAccruePU") {
		acc.report(Place{File: acc.qosTable}, "took only the limits that the table has columns for",
			"by default sacctmgr leaves out LimitFactor, MinPrioThreshold and the limits on jobs that accrue age: add any to "+accountsFile)
	}
	return lines
}

// qosKey is the dump's key for a column, or "" for one that sets nothing.
func (acc *accounting) qosKey(column string, at Place) string {
	key, isKnown := accounts.QOSKey(column)
	switch {
	case strings.EqualFold(column, "Name"):
		return "Name"
	case !isKnown && column != "" && column != "ID":
		acc.refuse(at, "the column %.40q is not one of a QOS: save the output of sacctmgr show qos -P", column)
	}
	return key
}

func (acc *accounting) qosLine(columns, cells []string, at Place) (name, line string) {
	for i, key := range columns {
		switch {
		case key == "Name":
			name = cells[i]
		case key == "" || cells[i] == "" || slices.Contains(unsetInQOS, key+"="+cells[i]):
		case strings.HasPrefix(key, "MaxTRESRunMins") && acc.release < slurm.V2411:
			acc.remove(setting{Key: key, Value: cells[i], At: at}, lacks(acc.release, "option"))
		default:
			line += ":" + key + "='" + strings.ReplaceAll(cells[i], "'", "`") + "'"
		}
	}
	if naming.Account.Check(name) != nil {
		acc.refuse(at, "%.60q is not a valid name of a QOS: use letters, digits and . _ -", name)
	}
	return name, "QOS - '" + name + "'" + line
}
