package yamlfile

import "github.com/goccy/go-yaml/token"

// The parser's time and memory grow with the square of a document's depth, of a map's
// length and of a key's length, so that far less than MaxMiB could hold it for minutes.
const (
	maxDepth     = 32
	maxKeys      = 2000
	maxKeyLength = 1024 // YAML's own limit
)

// A block is an indented map or list that is still open.
type block struct{ column, keys int }

// checkShape refuses those documents from their tokens, before the parser sees them.
func checkShape(tokens token.Tokens) error {
	var blocks []block
	brackets := 0
	for i, current := range tokens {
		line := current.Position.Line
		switch current.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(0, brackets-1)
		case token.SequenceEntryType, token.MappingKeyType:
			blocks = enter(blocks, current.Position.Column)
		case token.MappingValueType:
			key := tokens[max(0, i-1)]
			if len(key.Value) > maxKeyLength {
				return errorAt(line, "a key is longer than %d bytes", maxKeyLength)
			}
			if brackets > 0 {
				break
			}
			blocks = enter(blocks, key.Position.Column)
			top := &blocks[len(blocks)-1]
			if top.keys++; top.keys > maxKeys {
				return errorAt(line, "a map has more than %d keys", maxKeys)
			}
		}
		if len(blocks)+brackets > maxDepth {
			return errorAt(line, "values are nested more than %d deep", maxDepth)
		}
	}
	return nil
}

// enter closes the blocks to the right of column, and opens one there if there is none.
func enter(blocks []block, column int) []block {
	for len(blocks) > 0 && blocks[len(blocks)-1].column > column {
		blocks = blocks[:len(blocks)-1]
	}
	if len(blocks) == 0 || blocks[len(blocks)-1].column < column {
		blocks = append(blocks, block{column: column})
	}
	return blocks
}
