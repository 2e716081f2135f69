package lsp

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec"
)

// marker is typed at the cursor, so that the TOML parser shows where that is. It is legal in a key and in a string.
const marker = "temper-cursor-mark"

// cursor is a position in a key or a string.
type cursor struct {
	text     []byte           // the file with the marker, made whole if that was possible
	owners   []*tomltree.Node // the tables around the cursor, outermost first
	table    *spec.Table      // describes the last of them; nil if its keys are free
	key      string
	inKey    bool
	leading  string // the part of the string before the cursor
	trailing string // the part after it
}

// cursor returns nil in a comment and between values.
func (q *query) cursor() *cursor {
	source := q.set.Sources[q.path]
	offset := q.lineStart(q.path, q.Position.Line) + len(q.before(q.path, q.Position))
	head, rest := slices.Concat(source[:offset], []byte(marker)), source[offset:]
	_, laterLines, _ := bytes.Cut(rest, []byte("\n"))
	schema := spec.FileSchema
	if !strings.HasSuffix(q.path, ".ioa.toml") {
		schema = spec.CrossInvariantsSchema
	}
	var partial *cursor
	try := func(text []byte) (c *cursor, whole bool) {
		root, err := tomltree.Parse(text)
		if c = (&cursor{text: text}); root == nil || !c.find(root, schema) {
			c = nil
		}
		partial = cmp.Or(partial, c)
		return c, err == nil
	}
	if c, whole := try(slices.Concat(head, rest)); whole {
		return c
	}
	// The line is half written: try the ways in which it can end.
	for _, value := range []string{`"`, " = 0", "", "'", `"""`, "'''"} {
		for _, brackets := range []string{"", "]", "]]", ",", "}", "},", "}]", "]}", "]},", "]}]"} {
			if c, whole := try(slices.Concat(head, []byte(value+brackets+"\n"), laterLines)); whole && c != nil {
				return c
			}
		}
	}
	return partial
}

// find looks for the marker in a table.
func (c *cursor) find(t *tomltree.Node, schema *spec.Table) bool {
	c.owners = append(c.owners, t)
	for _, n := range t.Items {
		c.table, c.key = schema, strings.Replace(n.Key, marker, "", 1)
		if c.inKey = c.key != n.Key; c.inKey || c.findInValue(n, schema) {
			return true
		}
	}
	c.owners = c.owners[:len(c.owners)-1]
	return false
}

func (c *cursor) findInValue(n *tomltree.Node, schema *spec.Table) bool {
	key, values := n.Key, []*tomltree.Node{n}
	if n.Kind == tomltree.Array {
		values = n.Items
	}
	for _, v := range values {
		if leading, trailing, found := strings.Cut(v.Text, marker); found {
			c.table, c.key, c.leading, c.trailing = schema, key, leading, trailing
			return true
		}
		if v.Kind == tomltree.Table && c.find(v, nestedSchema(schema, key)) {
			return true
		}
	}
	return false
}

// nestedSchema returns the description of the tables under a key.
func nestedSchema(schema *spec.Table, name string) *spec.Table {
	if schema == nil || schema.Key(name) == nil {
		return nil
	}
	return schema.Key(name).Table
}

// owner returns the table that holds the cursor.
func (c *cursor) owner() *tomltree.Node { return c.owners[len(c.owners)-1] }

// siblingText returns the string under the first of some keys in the cursor's table, or "".
func (c *cursor) siblingText(keys ...string) string {
	for _, key := range keys {
		if n := c.owner().Get(key); n != nil {
			return n.Text
		}
	}
	return ""
}
