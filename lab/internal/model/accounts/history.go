package accounts

import (
	"regexp"
	"slices"
	"strconv"
)

// A History is what accounting's log of transactions says of limits. Its times are seconds since 1970, and 0 for never.
type History struct {
	// FirstLimit is when a limit was first set, even one that has been taken away since.
	FirstLimit int64
	// Changes are the times at which an association or a QOS changed, oldest first.
	Changes []int64
}

var (
	transaction = regexp.MustCompile(`(?m)^(\d+)\|(?:Add|Modify) (?:Associations|QOS)\|(.*)$`)
	freeText    = regexp.MustCompile(`(description|comment)='[^']*'`)
	// As in max_jobs=2, max_tres_pj='1=4' and grp_tres = if (id=4, '1=2', grp_tres). No limit is NULL, or empty.
	limitColumn = regexp.MustCompile(`\b((grp|max|min)_\w+|limit_factor) ?= ?(\d|',?\d+=\d|if \(\w+=\d+, ',?\d+=\d)`)
)

// ReadHistory takes the output of "sacctmgr -nP list transactions format=Time,Action,Info", with times in seconds.
func ReadHistory(transactions string) (h History) {
	for _, row := range transaction.FindAllStringSubmatch(transactions, -1) {
		at, _ := strconv.ParseInt(row[1], 10, 64)
		h.Changes = append(h.Changes, at)
		if limitColumn.MatchString(freeText.ReplaceAllString(row[2], "")) && (h.FirstLimit == 0 || at < h.FirstLimit) {
			h.FirstLimit = at
		}
	}
	slices.Sort(h.Changes)
	return h
}
