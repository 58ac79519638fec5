// Package yamlfile reads YAML into a tree of texts, lists and maps that know their lines.
//
// Scalars keep their source text, so that the reader, not YAML, decides what "no", 010 or 24.10 mean.
package yamlfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"

	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
)

// MaxMiB bounds a document, both as written and with its aliases expanded.
const MaxMiB = 1

const secondDocument = "a second YAML document starts here, and only one is read"

// A Kind is the shape of a Node.
type Kind int

// The kinds of Node.
const (
	Null Kind = iota
	Text
	List
	Map
)

func (k Kind) String() string { return [...]string{"nothing", "a single value", "a list", "a map"}[k] }

// A Node is one value. An alias shares its children with its anchor.
type Node struct {
	Kind    Kind
	Line    int
	Text    string
	Items   []Node
	Entries []Entry
	// CutFrom is the item before this one, if both are unquoted and only a comma parts them, as in [a,b].
	CutFrom string

	size int // bytes with aliases expanded, at the least
}

// Get returns the value of a key, or Null.
func (n Node) Get(key string) Node {
	for _, entry := range n.Entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return Node{}
}

// An Entry is one key of a map, with its value.
type Entry struct {
	Key   string
	Line  int
	Value Node
	// CutFrom is the value before this entry, if the entry looks like more of it, as in {gpus: a100:2,t4:1}.
	CutFrom string
}

// An Error is a fault on one line.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func errorAt(line int, format string, args ...any) error {
	return &Error{line, fmt.Sprintf(format, args...)}
}

// Parse reads one document. An empty one is Null. Every error is an *Error.
func Parse(data []byte) (root Node, err error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return Node{}, errorAt(1, "%v", err)
	}
	if err := checkCharacters(text); err != nil {
		return Node{}, err
	}
	tokens := lexer.Tokenize(text + "\n")
	if err := checkShape(tokens); err != nil {
		return Node{}, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return Node{}, syntaxError(err, text)
	}
	found := false
	for _, document := range file.Docs {
		if _, directive := document.Body.(*ast.DirectiveNode); directive || document.Body == nil {
			continue
		}
		if found {
			return Node{}, errorAt(lineOf(document.Body), secondDocument)
		}
		found = true
		if root, err = (anchors{}).convert(document.Body); err != nil {
			return Node{}, err
		}
	}
	return root, nil
}

func checkCharacters(text string) error {
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) {
			return errorAt(i+1, "the text is not UTF-8: save the file as UTF-8")
		}
		for _, r := range line {
			if r != '\t' && unicode.IsControl(r) {
				return errorAt(i+1, "the control character %U is not allowed", r)
			}
		}
	}
	return nil
}

func syntaxError(err error, text string) error {
	var fault yaml.Error
	if !errors.As(err, &fault) || fault.GetToken() == nil {
		return errorAt(1, "not valid YAML: %v", err)
	}
	lines := strings.Split(text, "\n")
	line := max(1, min(fault.GetToken().Position.Line, len(lines)))
	source := lines[line-1]
	if strings.HasPrefix(strings.TrimLeft(source, " "), "\t") {
		return errorAt(line, "not valid YAML: indent with spaces, not tabs")
	}
	if strings.Contains(source, ":\u00a0") {
		return errorAt(line, "not valid YAML: a no-break space follows the colon: type a plain space")
	}
	return errorAt(line, "not valid YAML: %s, in %.80q", fault.GetMessage(), strings.TrimSpace(source))
}

func lineOf(node ast.Node) int {
	if token := node.GetToken(); token != nil && token.Position != nil {
		return max(1, token.Position.Line)
	}
	return 1
}

// anchors holds the finished anchors, so an alias can never refer to what contains it.
type anchors map[string]Node

func (a anchors) convert(source ast.Node) (Node, error) {
	if source == nil {
		return Node{Line: 1, size: 1}, nil
	}
	node := Node{Line: lineOf(source), size: 1}
	switch source := source.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		value, err := a.convert(source.Value)
		a[source.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		value, known := a[name]
		if !known {
			return Node{}, errorAt(node.Line, "the alias *%s has no anchor before it; quote a value that starts with *", name)
		}
		return value, nil
	case *ast.TagNode:
		if source.Start.Value != "!!str" {
			return Node{}, errorAt(node.Line, "the tag %s is not supported; quote a value that starts with !", source.Start.Value)
		}
		return a.convert(source.Value)
	case *ast.MappingKeyNode:
		return a.convert(source.Value)
	case *ast.SequenceNode:
		return a.convertList(node, source.Values)
	case *ast.MappingNode:
		return a.convertMap(node, source.Values)
	case *ast.MappingValueNode:
		return a.convertMap(node, []*ast.MappingValueNode{source})
	case *ast.LiteralNode:
		node.Kind, node.Text = Text, source.Value.Value
	default:
		node.Kind, node.Text = Text, source.GetToken().Value
	}
	node.size += len(node.Text)
	return node, nil
}

func grow(n *Node, bytes, line int) error {
	if n.size += bytes; n.size > MaxMiB<<20 {
		return errorAt(line, "with its aliases expanded the file is larger than %d MiB", MaxMiB)
	}
	return nil
}

func (a anchors) convertList(node Node, items []ast.Node) (Node, error) {
	node.Kind = List
	for _, source := range items {
		item, err := a.convert(source)
		if err != nil {
			return Node{}, err
		}
		if err := grow(&node, item.size, node.Line); err != nil {
			return Node{}, err
		}
		if item.Kind == Text {
			item.CutFrom = itemCutFrom(source.GetToken())
		}
		node.Items = append(node.Items, item)
	}
	return node, nil
}

func (a anchors) convertMap(node Node, pairs []*ast.MappingValueNode) (Node, error) {
	node.Kind = Map
	firstLine := map[string]int{}
	var merged []Node
	for _, pair := range pairs {
		key, err := a.convert(pair.Key)
		if err != nil {
			return Node{}, err
		}
		if key.Kind != Text {
			return Node{}, errorAt(key.Line, "a key must be text, not %s", key.Kind)
		}
		value, err := a.convert(pair.Value)
		if err != nil {
			return Node{}, err
		}
		if err := grow(&node, key.size+value.size, key.Line); err != nil {
			return Node{}, err
		}
		if line, twice := firstLine[key.Text]; twice {
			return Node{}, errorAt(key.Line, "the key %q is given twice, first on line %d", key.Text, line)
		}
		firstLine[key.Text] = key.Line
		switch {
		case !pair.Key.IsMergeKey():
			node.Entries = append(node.Entries, Entry{key.Text, key.Line, value, keyCutFrom(pair.Key.GetToken())})
		case value.Kind == List:
			merged = value.Items
		default:
			merged = []Node{value}
		}
	}
	for _, other := range merged {
		if other.Kind != Map {
			return Node{}, errorAt(firstLine["<<"], "<< merges maps, not %s", other.Kind)
		}
		for _, entry := range other.Entries {
			if _, overridden := firstLine[entry.Key]; !overridden {
				firstLine[entry.Key] = entry.Line
				node.Entries = append(node.Entries, entry)
			}
		}
	}
	return node, nil
}
