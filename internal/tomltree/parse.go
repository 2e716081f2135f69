package tomltree

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// MaxDepth is how deep tables and arrays may nest.
const MaxDepth = 64

// Error says why a document is not TOML.
type Error struct {
	At       Span
	Message  string
	TooLarge bool // the document is past MaxDepth, not malformed
}

func (e *Error) Error() string { return e.Message }

// origin is how a table or an array came to be, which decides what may still be added to it.
type origin uint8

const (
	closed  origin = iota // written as a value
	header                // [a] or [[a]]
	implied               // the a of [a.b]
	dotted                // the a of a.b = 1
)

// Parse returns the document's top table. With an error it returns what came before the error.
func Parse(text []byte) (*Node, *Error) {
	root := &Node{origin: header}
	var parser unstable.Parser
	parser.Reset(text)
	current, depth := root, 0
	for parser.NextExpression() {
		var err *Error
		if line := parser.Expression(); line.Kind == unstable.KeyValue {
			err = assign(current, depth, line)
		} else {
			current, depth, err = open(root, line)
		}
		if err != nil {
			return root, err
		}
	}
	if err := parser.Error(); err != nil {
		return root, locate(text, err)
	}
	return root, nil
}

func locate(text []byte, err error) *Error {
	at := Span{len(text), len(text)}
	if parserErr, ok := errors.AsType[*unstable.ParserError](err); ok && len(parserErr.Highlight) > 0 {
		at.Start = min(max(cap(text)-cap(parserErr.Highlight), 0), len(text)) // the highlight is a part of text
		at.End = min(at.Start+len(parserErr.Highlight), len(text))
		if strings.Contains(parserErr.Message, "nested more than") {
			return nestingError(at)
		}
	}
	if c, _ := utf8.DecodeRune(text[at.Start:]); c >= utf8.RuneSelf && c != utf8.RuneError {
		// The parser would name only the first byte of a curly quote or a no-break space.
		return &Error{At: at, Message: fmt.Sprintf("the character %#U cannot stand here", c)}
	}
	return &Error{At: at, Message: err.Error()}
}

// Embedded reads the TOML array that a string holds, or returns nil.
func (n *Node) Embedded() *Node {
	root, err := Parse([]byte("v = " + n.Text))
	if err != nil || len(root.Items) != 1 || root.Items[0].Kind != Array {
		return nil
	}
	array := root.Items[0]
	array.setSpan(n.At)
	array.Key, array.KeyAt = n.Key, n.KeyAt
	return array
}

func (n *Node) setSpan(at Span) {
	n.At, n.KeyAt, n.embedded = at, at, true
	for _, item := range n.Items {
		item.setSpan(at)
	}
}

func spanOf(n *unstable.Node) Span {
	return Span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)}
}

func newKeyedNode(key *unstable.Node, kind Kind, how origin) *Node {
	return &Node{Kind: kind, Key: string(key.Data), KeyAt: spanOf(key), At: spanOf(key), origin: how}
}

func nestingError(at Span) *Error {
	return &Error{At: at, Message: fmt.Sprintf("tables and arrays nest more than %d levels deep", MaxDepth), TooLarge: true}
}

func redefinitionError(key *unstable.Node) *Error {
	return &Error{At: spanOf(key), Message: fmt.Sprintf("%#q is already defined", key.Data)}
}

// descend follows all but the last part of a dotted key, and makes the tables that are missing.
func descend(table *Node, depth int, line *unstable.Node, how origin) (*Node, int, *unstable.Node, *Error) {
	for parts := line.Key(); parts.Next(); {
		key := parts.Node()
		if depth++; depth > MaxDepth {
			return nil, 0, nil, nestingError(spanOf(key))
		}
		if parts.IsLast() {
			return table, depth, key, nil
		}
		child := table.Get(string(key.Data))
		switch {
		case child == nil:
			child = newKeyedNode(key, Table, how)
			table.add(child)
		case child.origin == closed, how == dotted && child.origin != dotted:
			return nil, 0, nil, redefinitionError(key)
		case child.Kind == Array:
			child = child.Items[len(child.Items)-1]
		}
		table = child
	}
	return nil, 0, nil, &Error{At: spanOf(line), Message: "a key is missing"}
}

// open returns the table that a header starts, and its depth.
func open(root *Node, line *unstable.Node) (*Node, int, *Error) {
	parent, depth, key, err := descend(root, 0, line, implied)
	if err != nil {
		return nil, 0, err
	}
	table, old := newKeyedNode(key, Table, header), parent.Get(string(key.Data))
	switch many := line.Kind == unstable.ArrayTable; {
	case old == nil && many:
		array := newKeyedNode(key, Array, header)
		array.Items = []*Node{table}
		parent.add(array)
	case old == nil:
		parent.add(table)
	case many && old.Kind == Array && old.origin == header:
		old.Items = append(old.Items, table)
	case !many && old.origin == implied:
		old.origin, old.At, old.KeyAt, table = header, table.At, table.KeyAt, old
	default:
		return nil, 0, redefinitionError(key)
	}
	return table, depth, nil
}

func assign(table *Node, depth int, line *unstable.Node) *Error {
	parent, depth, key, err := descend(table, depth, line, dotted)
	if err != nil {
		return err
	}
	child := newKeyedNode(key, Table, closed)
	if parent.Get(child.Key) != nil {
		return redefinitionError(key)
	}
	parent.add(child)
	return child.fill(depth, line.Value())
}

var scalarKinds = map[unstable.Kind]Kind{
	unstable.String: String, unstable.Integer: Integer, unstable.Float: Float, unstable.Bool: Bool,
	unstable.LocalDate: Time, unstable.LocalTime: Time, unstable.LocalDateTime: Time, unstable.DateTime: Time,
}

func (n *Node) fill(depth int, from *unstable.Node) *Error {
	if depth > MaxDepth {
		return nestingError(n.KeyAt)
	}
	if from.Kind == unstable.Array {
		return n.fillArray(depth, from)
	}
	n.At = spanOf(from)
	if from.Kind == unstable.InlineTable {
		return n.fillTable(depth, from)
	}
	n.Kind, n.Text = scalarKinds[from.Kind], string(from.Data)
	if n.Kind == Integer {
		if _, err := strconv.ParseInt(n.Text, 0, 64); err != nil {
			return &Error{At: n.At, Message: "the number does not fit in 64 bits"}
		}
	}
	// The parser only finds where a date ends.
	if n.Kind == Time && toml.Unmarshal([]byte("v = "+n.Text), new(map[string]any)) != nil {
		return &Error{At: n.At, Message: fmt.Sprintf("%#q is no date or time; text needs quotes", n.Text)}
	}
	return nil
}

func (n *Node) fillArray(depth int, from *unstable.Node) *Error {
	n.Kind = Array
	for items := from.Children(); items.Next(); {
		item := &Node{Key: n.Key, KeyAt: n.KeyAt, At: n.KeyAt}
		n.Items = append(n.Items, item)
		if err := item.fill(depth+1, items.Node()); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) fillTable(depth int, from *unstable.Node) *Error {
	for entries := from.Children(); entries.Next(); {
		if err := assign(n, depth, entries.Node()); err != nil {
			return err
		}
		n.At.End = spanOf(entries.Node()).End
	}
	return nil
}
