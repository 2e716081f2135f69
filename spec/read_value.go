package spec

import (
	"strings"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/value"
)

// valueAs reads a TOML value, bare or quoted, as a value of a type. The empty string is each type's zero.
func (r *reader) valueAs(typ Type, n *node) value.Value {
	blank := n.Kind == tomltree.String && n.Text == ""
	switch typ {
	case Counter, Int:
		number, ok := parseInteger(n)
		if typ == Counter && !blank && (!ok || number < 0) {
			r.reportInvalidValue(n, expectedCount)
		} else if !ok && !blank {
			r.reportInvalidValue(n, "a whole number")
		}
		return value.OfInt(number)
	case Bool:
		return value.OfBool(!blank && r.parseBool(n))
	case List:
		return r.parseList(n)
	case String, Ref:
		if n.Kind == tomltree.Array {
			return value.OfString(n.Value().String())
		}
		if n.Kind == tomltree.Table {
			r.reportInvalidValue(n, "a string")
		}
		return value.OfString(n.Text)
	case Untyped, anyType:
		var number value.Value
		if number.UnmarshalJSON([]byte(n.Text)) == nil && (number.Kind() == value.Int || number.Kind() == value.Fraction) {
			return number
		}
	}
	return n.Value()
}

func (r *reader) parseBool(n *node) bool {
	switch strings.ToLower(n.Text) {
	case "true", "1", "yes", "on":
		return true
	case "false", "0", "no", "off":
		return false
	}
	return r.reportInvalidValue(n, "true or false")
}

func (r *reader) parseList(n *node) value.Value {
	if n.Kind == tomltree.String {
		return splitList(n.Text)
	}
	list := n.Value()
	if list.Kind() != value.List {
		r.reportInvalidValue(n, "an array of strings")
	}
	return list
}

// splitList reads the text of a list, such as `[a, 'b']`. Text without brackets is one item.
func splitList(text string) value.Value {
	var list value.Value
	if list.UnmarshalJSON([]byte(text)) == nil && list.Kind() == value.List {
		return list
	}
	text = strings.TrimSpace(text)
	parts := []string{text}
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		parts = strings.Split(text[1:len(text)-1], ",")
	}
	items := []string{}
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			items = append(items, strings.Trim(part, `"'`))
		}
	}
	return value.OfList(items...)
}
