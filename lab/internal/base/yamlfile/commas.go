package yamlfile

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/token"
)

// Slurm's values are full of commas, and within {...} or [...] YAML ends an unquoted value at the first.

// QuoteAdvice says what to do about a value that a comma has cut. rest is what follows that comma.
func QuoteAdvice(value, rest string) string {
	return fmt.Sprintf("within {...} or [...] a comma ends the value %.60q, and cuts off %.60q: if they are one value, quote it", value, rest)
}

// checkCommas refuses a key with no colon after an unquoted value, as "b" is in {key: a,b}, and a host list's bracket within [...].
// open is the innermost bracket before the token i.
func checkCommas(tokens token.Tokens, i int, open token.Type) error {
	current := tokens[i]
	if current.Type == token.SequenceStartType && isPlain(tokens[i-1]) {
		return errorAt(current.Position.Line, "within {...} or [...] the value that starts %.60q cannot hold a bracket: quote it", tokens[i-1].Value+"[")
	}
	if open != token.MappingStartType || i < 4 || current.Type != token.CollectEntryType && current.Type != token.MappingEndType {
		return nil
	}
	before, value, comma, key := tokens[i-4], tokens[i-3], tokens[i-2], tokens[i-1]
	isValue := before.Type == token.MappingValueType || before.Type == token.TagType || tokens[max(0, i-5)].Type == token.AnchorType && isPlain(before)
	if isValue && isPlain(value) && value.Type != token.NullType && comma.Type == token.CollectEntryType && isPlain(key) {
		return errorAt(key.Position.Line, "%s; a key with no value needs \": null\"", QuoteAdvice(value.Value, key.Value))
	}
	return nil
}

func isPlain(t *token.Token) bool {
	return t != nil && t.Indicator == token.NotIndicator
}

// touches reports whether no space stands between a token and the one before it.
func touches(t *token.Token) bool {
	return t != nil && t.Prev != nil && t.Position.Line == t.Prev.Position.Line &&
		strings.TrimLeft(t.Origin, " \t\n") == t.Origin && strings.TrimRight(t.Prev.Origin, " \t\n") == t.Prev.Origin
}

// plainBeforeComma returns the unquoted value that only a comma parts from an unquoted token, or nil.
func plainBeforeComma(t *token.Token) *token.Token {
	if !isPlain(t) || t.Prev == nil || t.Prev.Type != token.CollectEntryType {
		return nil
	}
	if before := t.Prev.Prev; isPlain(before) && before.Type != token.NullType && before.Prev != nil && before.Prev.Type != token.AliasType {
		return before
	}
	return nil
}

// itemCutFrom returns the value that an item may be the rest of, as "b" is in [a,b].
func itemCutFrom(item *token.Token) string {
	if before := plainBeforeComma(item); before != nil && touches(item) {
		return before.Value
	}
	return ""
}

// keyCutFrom returns the value that an entry may be the rest of, as "t4:1" is in {gpus: a100:2,t4:1}.
func keyCutFrom(key *token.Token) string {
	before := plainBeforeComma(key)
	if before == nil || key.Next == nil || !touches(key.Next.Next) || !isPlain(key.Next.Next) {
		return ""
	}
	if strings.Contains(before.Value, ":") || touches(key) && !touches(before) {
		return before.Value
	}
	return ""
}
