package yamlfile

import (
	"slices"

	"github.com/goccy/go-yaml/token"
)

// The parser's time and memory grow with the square of each of these,
// so that far less than MaxMiB could hold it for minutes.
const (
	maxDepth     = 32
	maxKeys      = 2000   // in one map
	maxKeyLength = 1024   // YAML's own limit
	maxEmpty     = 10_000 // values left out, as in "key:" or "{key}"
)

// A block is an indented map or list that is still open.
type block struct{ column, keys int }

// A bracket is a {...} or [...] that is still open.
type bracket struct {
	opener token.Type
	keys   int
}

// A shape is what is open at one token.
type shape struct {
	blocks   []block
	brackets []bracket
	empty    int
}

// checkShape refuses such documents from their tokens, before the parser sees them, and values that a comma has cut.
func checkShape(tokens token.Tokens) error {
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(t *token.Token) bool { return t.Type == token.CommentType })
	var s shape
	for i, current := range tokens {
		previous, line := tokens[max(0, i-1)], current.Position.Line
		if s.followsEmptyValue(tokens[max(0, i-2)], previous, current) {
			s.empty++
		}
		if len(s.brackets) > 0 {
			if err := checkCommas(tokens, i, s.lastBracket().opener); err != nil {
				return err
			}
		}
		s.advance(previous, current)
		switch {
		case current.Type == token.DocumentHeaderType && previous.Type == token.DocumentHeaderType && i > 0:
			return errorAt(line, secondDocument) // the parser would drop the rest in silence
		case current.Type == token.MappingValueType && len(previous.Value) > maxKeyLength:
			return errorAt(line, "a key is longer than %d bytes", maxKeyLength)
		case len(s.blocks) > 0 && s.innermost().keys > maxKeys, len(s.brackets) > 0 && s.lastBracket().keys > maxKeys:
			return errorAt(line, "a map has more than %d keys", maxKeys)
		case len(s.blocks)+len(s.brackets) > maxDepth:
			return errorAt(line, "values are nested more than %d deep", maxDepth)
		case s.empty > maxEmpty:
			return errorAt(line, "more than %d values are empty", maxEmpty)
		}
	}
	return nil
}

func (s *shape) innermost() *block { return &s.blocks[len(s.blocks)-1] }

func (s *shape) lastBracket() *bracket { return &s.brackets[len(s.brackets)-1] }

func (s *shape) followsEmptyValue(beforeThat, previous, current *token.Token) bool {
	if len(s.brackets) > 0 {
		endsEntry := current.Type == token.CollectEntryType || current.Type == token.MappingEndType
		bareKey := beforeThat.Type == token.CollectEntryType || beforeThat.Type == token.MappingStartType
		inMap := s.lastBracket().opener == token.MappingStartType
		return endsEntry && (previous.Type == token.MappingValueType || inMap && bareKey)
	}
	if len(s.blocks) == 0 || current.Position.Column > s.innermost().column {
		return false
	}
	// A list may stand in the same column as its key.
	listOfKey := current.Type == token.SequenceEntryType && current.Position.Column == s.innermost().column
	return previous.Type == token.SequenceEntryType || previous.Type == token.MappingValueType && !listOfKey
}

func (s *shape) advance(previous, current *token.Token) {
	switch current.Type {
	case token.SequenceStartType, token.MappingStartType:
		s.brackets = append(s.brackets, bracket{opener: current.Type})
	case token.SequenceEndType, token.MappingEndType:
		s.brackets = s.brackets[:max(0, len(s.brackets)-1)]
	case token.SequenceEntryType:
		s.enter(current.Position.Column)
	case token.MappingKeyType:
		s.enter(current.Position.Column).keys++
	case token.MappingValueType:
		if len(s.brackets) == 0 {
			s.enter(previous.Position.Column).keys++
		} else if s.lastBracket().opener == token.MappingStartType {
			s.lastBracket().keys++
		}
	}
}

// enter closes the blocks to the right of column, and opens one there if there is none.
func (s *shape) enter(column int) *block {
	for len(s.blocks) > 0 && s.innermost().column > column {
		s.blocks = s.blocks[:len(s.blocks)-1]
	}
	if len(s.blocks) == 0 || s.innermost().column < column {
		s.blocks = append(s.blocks, block{column: column})
	}
	return s.innermost()
}
