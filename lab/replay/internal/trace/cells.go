package trace

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	mostSurplus     = 500
	mostJoinedLines = 1000
	otherDelimiter  = "run sacct with a --delimiter that no job has in its text, such as '^|^', or without the columns JobName, Comment and SubmitLine"
)

// cells reads the row that begins with a line. sacct quotes nothing, so a user's text may hold the delimiter or a line's end.
func (h *header) cells(line string, in *lines) ([]string, error) {
	if cells := h.quoted(line); cells != nil {
		return cells, nil
	}
	pieces, first := strings.Split(line, h.delimiter), in.number
	short := fmt.Errorf("the line has %d columns, and the header has %d", len(pieces), len(h.columns))
	if len(pieces) == len(h.columns) {
		return pieces, nil
	}
	defer func() { in.number = first }()
	for range mostJoinedLines {
		if len(pieces) > len(h.columns)+mostSurplus {
			return nil, fmt.Errorf("%w: %s", short, otherDelimiter)
		}
		if len(pieces) >= len(h.columns) {
			switch best := (&aligner{h, pieces, map[[2]int]*alignment{}}).from(0, 0); {
			case best == nil:
			case best.rival != "":
				return nil, fmt.Errorf("the line can be read in two ways, which differ in the column %s: %s", best.rival, otherDelimiter)
			default:
				return best.cells(), nil
			}
		}
		// A whole row is no part of this one.
		text, ok := in.next()
		more := strings.Split(text, h.delimiter)
		if !ok || len(more) >= len(h.columns) {
			break
		}
		pieces[len(pieces)-1] += "\n" + more[0]
		pieces = append(pieces, more[1:]...)
	}
	return nil, short
}

// quoted reads a line as a spreadsheet saves it, or returns nil.
func (h *header) quoted(line string) []string {
	if utf8.RuneCountInString(h.delimiter) > 1 || !strings.HasPrefix(line, `"`) && !strings.Contains(line, h.delimiter+`"`) {
		return nil
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, _ = utf8.DecodeRuneInString(h.delimiter)
	reader.FieldsPerRecord = len(h.columns)
	cells, err := reader.Read()
	if err != nil {
		return nil
	}
	return cells
}

// An aligner deals a line's pieces to the columns, so that each has its shape.
type aligner struct {
	*header
	pieces []string
	known  map[[2]int]*alignment
}

// An alignment is the best way to fill a column and those after it.
type alignment struct {
	cell string
	rest *alignment
	cost int
	// rival names a column that matters, and that an equally good way fills otherwise.
	rival string
}

func (a *alignment) cells() (cells []string) {
	for ; a.rest != nil; a = a.rest {
		cells = append(cells, a.cell)
	}
	return cells
}

func (a *aligner) from(place, piece int) *alignment {
	if place == len(a.columns) {
		if piece < len(a.pieces) {
			return nil
		}
		return &alignment{}
	}
	best, done := a.known[[2]int{place, piece}]
	if done {
		return best
	}
	c, most := a.columns[place], 1
	if c.free {
		most = len(a.pieces) - piece - (len(a.columns) - place - 1)
	}
	for count := 1; count <= most; count++ {
		taken := a.pieces[piece : piece+count]
		if c.shape != nil && !c.shape.MatchString(strings.Join(taken, a.delimiter)) {
			continue
		}
		rest := a.from(place+1, piece+count)
		if rest == nil {
			continue
		}
		way := &alignment{strings.Join(taken, a.delimiter), rest, rest.cost + c.oddness(taken), rest.rival}
		if best == nil || way.cost < best.cost {
			best = way
		} else if way.cost == best.cost && best.rival == "" {
			best.rival = a.difference(place, best, way)
		}
	}
	a.known[[2]int{place, piece}] = best
	return best
}

// oddness is low for text that is likely. Constraints and lists are made with such characters, and no text begins or ends with one.
func (c column) oddness(taken []string) (cost int) {
	if len(taken) == 1 {
		return 0
	}
	for _, piece := range taken {
		if piece == "" {
			cost += 10
		}
	}
	if c.key != "constraints" && !slices.Contains(lists, c.key) {
		cost += len(taken) - 1
	}
	return cost
}

func (a *aligner) difference(place int, one, other *alignment) string {
	for ; one.rest != nil; place, one, other = place+1, one.rest, other.rest {
		if one.cell != other.cell && slices.Contains(decisive, a.columns[place].key) {
			return a.names[place]
		}
	}
	return ""
}
