package spec

import (
	"cmp"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tomltree"
)

// multilineValue is a scalar that ends on a later line than its key: an item of a long array, or a string of several lines.
type multilineValue struct{ key, start, end finding.Position }

func comparePositions(a, b finding.Position) int {
	return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

// addKeyPositions gives each error that lies below the line of its key that key's position. It parses the file again, since
// reading has taken the invalid values out of the tree.
func (r *reader) addKeyPositions() {
	if !r.failed || r.invalidKeys == nil {
		return
	}
	root, err := tomltree.Parse(r.source.Text)
	if err != nil {
		return
	}
	values := r.collectMultilineValues(nil, root)
	slices.SortFunc(values, func(a, b multilineValue) int { return comparePositions(a.end, b.end) })
	for _, f := range r.findings {
		i, _ := slices.BinarySearchFunc(values, f.Position, func(v multilineValue, at finding.Position) int { return comparePositions(v.end, at) })
		if f.Severity == finding.Error && i < len(values) && comparePositions(values[i].start, f.Position) <= 0 && f.Line > values[i].key.Line {
			f.Key = values[i].key
		}
	}
}

func (r *reader) collectMultilineValues(values []multilineValue, n *node) []multilineValue {
	if n.Kind.IsScalar() {
		v := multilineValue{r.keyAt(n), r.valueAt(n), r.source.Position(tomltree.Span{Start: n.At.End, End: n.At.End})}
		if v.end.Line > v.key.Line {
			values = append(values, v)
		}
	}
	for _, item := range n.Items {
		values = r.collectMultilineValues(values, item)
	}
	return values
}
