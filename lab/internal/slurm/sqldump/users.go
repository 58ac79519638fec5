package sqldump

import (
	"context"
	"fmt"
	"regexp"
)

var (
	fillsUsers = regexp.MustCompile("^(INSERT|REPLACE) [A-Z ]*INTO [`\"]?user_table\\b")
	// A row has two times and a flag before the name.
	userRow = regexp.MustCompile(`\(\d+, ?\d+, ?\d+, ?'([^']+)'`)
)

// Users names those in the dump's table of users. It fails if the file is no longer the one that was scanned.
func (c Contents) Users(ctx context.Context, path string) (names []string, err error) {
	var rows []byte
	size, wanted := int64(0), false
	_, err = eachPiece(ctx, path, func(piece []byte, first bool) error {
		if size += int64(len(piece)); first {
			wanted = fillsUsers.Match(piece)
		}
		if wanted {
			rows = append(rows, piece...)
		}
		return nil
	})
	for _, row := range userRow.FindAllSubmatch(rows, -1) {
		names = append(names, string(row[1]))
	}
	if err == nil && (size != c.Bytes || names == nil) {
		err = fmt.Errorf("%s has changed, or names no user", path)
	}
	return names, err
}
