package migrate

import (
	"bytes"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/temper/temper/internal/tomltree"
)

type (
	node = tomltree.Node
	span = tomltree.Span
)

// document is a TOML text with the edits that are to be made to it. No edit removes a comment.
type document struct {
	text string
	root *node
	*tomltree.Outline
	edits             []udiff.Edit
	rewrittenComments map[span]bool // the comments that an edit writes anew
}

func parse(text string) (*document, error) {
	root, err := tomltree.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	return &document{text: text, root: root, Outline: tomltree.OutlineOf([]byte(text)), rewrittenComments: map[span]bool{}}, nil
}

// edited returns the text after the edits, whose line ends become those of the first line.
func (d *document) edited() (string, error) {
	if first, _, _ := strings.Cut(d.text, "\n"); strings.HasSuffix(first, "\r") {
		for i := range d.edits {
			d.edits[i].New = strings.ReplaceAll(withLineFeeds(d.edits[i].New), "\n", "\r\n")
		}
	}
	return udiff.Apply(d.text, d.edits)
}

func withLineFeeds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func (d *document) at(s span) string { return d.text[s.Start:s.End] }

func (d *document) replace(s span, text string) {
	if d.at(s) != text {
		d.edits = append(d.edits, udiff.Edit{Start: s.Start, End: s.End, New: text})
	}
}

func (d *document) insert(offset int, text string) { d.replace(span{Start: offset, End: offset}, text) }

func (d *document) rename(n *node, key string) {
	if n != nil {
		d.replace(n.KeyAt, key)
	}
}

// entryOf returns the index of the entry in which a node's key is first written.
func (d *document) entryOf(n *node) int {
	i, _ := slices.BinarySearchFunc(d.Entries, n.KeyAt.Start+1, func(e tomltree.Entry, offset int) int { return e.Start - offset })
	return i - 1
}

// entryIndexes returns the entries that make up some nodes, less those inside another, in written order.
func (d *document) entryIndexes(nodes ...*node) []int {
	var found []int
	for _, n := range nodes {
		i := d.entryOf(n)
		found = append(found, i)
		if e := d.Entries[i]; e.Header || e.Keys.End != n.KeyAt.End {
			found = append(found, d.entryIndexes(n.Items...)...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// set writes a key of a table in the place of the keys that it replaces, or else after the table's last plain key.
// With no value it only removes those keys.
func (d *document) set(table *node, key, value string, replaced ...string) {
	indexes := d.entryIndexes(presentValues(table, append(replaced, key)...)...)
	switch text := key + " = " + value; {
	case value == "":
	case len(indexes) > 0 && !d.Entries[indexes[0]].Header:
		d.liftComments(indexes[0])
		d.replace(d.Entries[indexes[0]].Span, text)
		indexes = indexes[1:]
	default:
		d.add(table, text)
	}
	for _, i := range indexes {
		d.remove(i)
	}
}

func (d *document) add(table *node, text string) {
	var last tomltree.Entry
	for _, n := range table.Items {
		if !d.Entries[d.entryOf(n)].Header {
			indexes := d.entryIndexes(n)
			if e := d.Entries[indexes[len(indexes)-1]]; e.End > last.End {
				last = e
			}
		}
	}
	d.addAfter(last, text)
}

func (d *document) addAfter(last tomltree.Entry, text string) {
	if last.Inline {
		d.insert(last.End, ", "+text)
	} else {
		d.insert(d.lineEnd(last.End), "\n"+d.indent(last.Start)+text)
	}
}

func (d *document) remove(i int) {
	e := d.Entries[i]
	if e.Inline {
		d.liftComments(i)
		d.replace(d.withComma(e.Span), "")
		return
	}
	end, indent := d.lineEnd(e.End), d.indent(e.Start)
	var comments []string
	for _, c := range d.commentsIn(span{Start: e.Start, End: end}) {
		comments = append(comments, indent+d.comment(c))
	}
	if comments != nil {
		d.replace(span{Start: d.lineStart(e.Start), End: end}, strings.Join(comments, "\n"))
		return
	}
	// The line goes with the line end before it, and a header with the blank lines before it too.
	before := strings.TrimSuffix(strings.TrimSuffix(d.text[:d.lineStart(e.Start)], "\n"), "\r")
	if e.Header {
		before = d.text[:d.lineEnd(len(strings.TrimRight(before, " \t\r\n")))]
	}
	d.replace(span{Start: len(before), End: end}, "")
}

// withComma widens an entry of an inline table by the comma before it or, for the first, after it.
func (d *document) withComma(s span) span {
	if before, found := strings.CutSuffix(strings.TrimRight(d.text[:s.Start], " \t"), ","); found {
		return span{Start: len(before), End: s.End}
	}
	return span{Start: s.Start, End: len(d.text) - len(strings.TrimLeft(d.text[s.End:], ", \t"))}
}

// liftComments moves the comments inside an entry to the lines above the outermost entry around it.
func (d *document) liftComments(i int) {
	comments := d.commentsIn(d.Entries[i].Span)
	if len(comments) == 0 {
		return
	}
	for d.Entries[i].Inline {
		i--
	}
	for _, c := range comments {
		if start := d.Entries[i].Start; !d.rewrittenComments[c] {
			d.insert(start, d.comment(c)+"\n"+d.indent(start))
		}
	}
}

func (d *document) commentsIn(s span) []span {
	from := func(offset int) int {
		i, _ := slices.BinarySearchFunc(d.Comments, offset, func(c span, offset int) int { return c.Start - offset })
		return i
	}
	return d.Comments[from(s.Start):from(s.End)]
}

func (d *document) comment(c span) string { return strings.TrimSuffix(d.at(c), "\r") }

func (d *document) lineStart(offset int) int { return strings.LastIndexByte(d.text[:offset], '\n') + 1 }

// lineEnd returns the offset of the CR or LF that ends a line.
func (d *document) lineEnd(offset int) int {
	if length := strings.IndexAny(d.text[offset:], "\r\n"); length >= 0 {
		return offset + length
	}
	return len(d.text)
}

func (d *document) indent(offset int) string {
	line := d.text[d.lineStart(offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// presentValues returns the values of those keys that a table has, in written order.
func presentValues(table *node, keys ...string) []*node {
	return slices.DeleteFunc(slices.Clone(table.Items), func(n *node) bool { return !slices.Contains(keys, n.Key) })
}

// items returns those of an array, or a lone value.
func items(n *node) []*node {
	switch {
	case n == nil:
		return nil
	case n.Kind == tomltree.Array:
		return n.Items
	}
	return []*node{n}
}

const byteOrderMark = "\uFEFF"

func cutByteOrderMark(contents []byte) (mark, text string) {
	rest := bytes.TrimPrefix(contents, []byte(byteOrderMark))
	return string(contents[:len(contents)-len(rest)]), string(rest)
}
