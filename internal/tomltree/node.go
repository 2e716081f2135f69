package tomltree

import (
	"encoding/json/v2"
	"strconv"
	"strings"

	"github.com/temper/temper/value"
)

// Kind says what a Node holds.
type Kind uint8

// The kinds of node.
const (
	Table Kind = iota
	Array
	String
	Integer
	Float
	Bool
	Time
)

// String names the kind, with its article.
func (k Kind) String() string {
	return [...]string{"a table", "an array", "a string", "an integer", "a fraction", "a boolean", "a date or time"}[k]
}

// IsScalar reports whether the kind is neither a table nor an array.
func (k Kind) IsScalar() bool { return k != Table && k != Array }

// Span is a range of bytes of a Source.
type Span struct{ Start, End int }

// Node is a value, with the key that it has in its table.
type Node struct {
	Kind  Kind
	Key   string
	KeyAt Span    // for an item of an array: the array's key, or the item's own [[header]]
	At    Span    // the value with its quotes; for an array or a table that is not inline, its key
	Text  string  // of a String, decoded; of any other scalar, as written
	Items []*Node // of an Array or a Table, in written order

	origin   origin
	embedded bool             // it was read out of a string, and At is that whole string
	index    map[string]*Node // of a large Table
}

// Get returns the value of a key, or nil. A nil n has no keys.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Table {
		return nil
	}
	if n.index != nil {
		return n.index[key]
	}
	for _, item := range n.Items {
		if item.Key == key {
			return item
		}
	}
	return nil
}

// List returns the items of the array or table under a key.
func (n *Node) List(key string) []*Node {
	if child := n.Get(key); child != nil {
		return child.Items
	}
	return nil
}

// Replace gives a table other items, whose keys differ from each other.
func (n *Node) Replace(items []*Node) {
	n.Items, n.index = make([]*Node, 0, len(items)), nil
	for _, item := range items {
		n.add(item)
	}
}

func (n *Node) add(child *Node) {
	const indexFrom = 24
	n.Items = append(n.Items, child)
	switch {
	case n.index != nil:
		n.index[child.Key] = child
	case len(n.Items) == indexFrom:
		n.index = map[string]*Node{}
		for _, item := range n.Items {
			n.index[item.Key] = item
		}
	}
}

// Int returns the number of an Integer.
func (n *Node) Int() int64 {
	number, _ := strconv.ParseInt(n.Text, 0, 64) // Parse has checked it
	return number
}

// Value returns n as JSON. A time, and a number that JSON lacks, become strings.
func (n *Node) Value() value.Value {
	if n.Kind == String {
		return value.OfString(n.Text)
	}
	var v value.Value
	text, err := json.Marshal(n.toJSONValue(), json.Deterministic(true))
	if err != nil || v.UnmarshalJSON(text) != nil {
		return value.OfString(n.Text)
	}
	return v
}

func (n *Node) toJSONValue() any {
	switch n.Kind {
	case Table:
		object := map[string]any{}
		for _, item := range n.Items {
			object[item.Key] = item.toJSONValue()
		}
		return object
	case Array:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.toJSONValue()
		}
		return items
	case Integer:
		return n.Int()
	case Bool:
		return n.Text == "true"
	case Float:
		if number, err := strconv.ParseFloat(n.Text, 64); err == nil && !strings.Contains(n.Text, "n") { // not inf or nan
			return number
		}
	case String, Time:
	}
	return n.Text
}
