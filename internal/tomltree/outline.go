package tomltree

import "github.com/pelletier/go-toml/v2/unstable"

// Entry is a table header, or a key with its value.
type Entry struct {
	Span        // of a header, without its brackets
	Keys   Span // all the parts of its key
	Header bool
	Inline bool // it is inside an inline table
}

// Outline is where a document's entries and comments are, each in written order.
type Outline struct {
	Entries  []Entry
	Comments []Span
}

// OutlineOf reads a document up to its first syntax error.
func OutlineOf(text []byte) *Outline {
	var o Outline
	parser := unstable.Parser{KeepComments: true}
	parser.Reset(text)
	for parser.NextExpression() {
		o.add(parser.Expression(), false)
	}
	return &o
}

// add adds what is in n and in its later siblings.
func (o *Outline) add(n *unstable.Node, inline bool) {
	for ; n.Valid(); n = n.Next() {
		switch header := n.Kind == unstable.Table || n.Kind == unstable.ArrayTable; {
		case n.Kind == unstable.Comment:
			o.Comments = append(o.Comments, spanOf(n))
		case n.Kind == unstable.KeyValue:
			o.Entries = append(o.Entries, Entry{Span: spanOf(n), Keys: keysOf(n), Inline: inline})
		case header:
			o.Entries = append(o.Entries, Entry{Span: keysOf(n), Keys: keysOf(n), Header: true})
		}
		o.add(n.Child(), true)
	}
}

func keysOf(entry *unstable.Node) Span {
	parts := entry.Key()
	parts.Next()
	keys := spanOf(parts.Node())
	for parts.Next() {
		keys.End = spanOf(parts.Node()).End
	}
	return keys
}
