package migrate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec"
)

// reshape gives the values of a table their own TOML types, where the table dialect also takes a string.
func (d *document) reshape(table *node, schema *spec.Table) {
	for _, n := range table.Items {
		key := schema.Key(n.Key)
		switch {
		case key == nil:
		case n.Kind == tomltree.String:
			d.replace(n.At, d.reshaped(n, key))
		case key.Shape == spec.CountMapShape:
			for _, item := range n.Items {
				d.replace(item.At, d.reshaped(item, &spec.Key{Shape: spec.CountShape}))
			}
		case key.Table != nil && key.Name != "effect" && key.Name != "guard": // those are rewritten whole, or left whole
			for _, item := range items(n) {
				d.reshape(item, key.Table)
			}
		}
	}
}

func (d *document) reshaped(n *node, key *spec.Key) string {
	switch key.Shape {
	case spec.CountShape:
		if number, err := strconv.ParseInt(strings.TrimSpace(n.Text), 10, 64); err == nil && n.Kind == tomltree.String {
			return strconv.FormatInt(number, 10)
		}
	case spec.FlagShape:
		return n.Text
	case spec.NameShape:
		if i := slices.IndexFunc(key.Values, func(v string) bool { return v != n.Text && strings.EqualFold(v, n.Text) }); i >= 0 {
			return quote(key.Values[i])
		}
	case spec.NamesShape, spec.TablesShape, spec.MixedShape:
		if n.Embedded() != nil {
			return strings.TrimSpace(n.Text)
		}
		if key.Shape == spec.NamesShape && key.Name != "on_success" || key.Name == "params" {
			return "[" + d.at(n.At) + "]"
		}
	case spec.TextShape, spec.AnyShape, spec.TextMapShape, spec.CountMapShape, spec.AnyMapShape, spec.TableShape:
	}
	return d.at(n.At)
}
