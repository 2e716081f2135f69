package spec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tomltree"
)

// validateTable checks a table against its description, and leaves in it only known keys with values of their plain shape.
// What reads the table afterwards needs no checks of that sort.
func (r *reader) validateTable(t *node, schema *Table) {
	r.dropUnknownKeys(t, schema)
	for i := range schema.Keys {
		if key := &schema.Keys[i]; key.Required {
			r.requireKey(t, schema.Title, key.Name)
		}
	}
	if len(schema.Tags) > 0 {
		r.validateVariant(t, schema)
	}
	filterItems(t, func(n *node) bool {
		key := schema.Key(n.Key)
		if key == nil || r.validateValue(n, key) {
			return true
		}
		r.invalidKeys[invalidKey{t, n.Key}] = true
		return false
	})
}

// filterItems removes the items of a table or an array that fail a test.
func filterItems(t *node, test func(*node) bool) {
	before := len(t.Items)
	t.Items = slices.DeleteFunc(t.Items, func(n *node) bool { return !test(n) })
	if len(t.Items) < before && t.Kind == tomltree.Table {
		t.Replace(t.Items)
	}
}

func (r *reader) dropUnknownKeys(t *node, schema *Table) {
	changed := false
	var kept []*node
	for _, n := range t.Items {
		key := schema.Key(n.Key)
		changed = changed || key == nil
		switch {
		case key != nil && key.Ignored:
			changed = true
			r.reportIgnoredKey(n, key, schema)
		case key != nil || schema.Open:
			kept = append(kept, n)
		default:
			// Reading the value under the suggested key avoids the errors that its absence would cause.
			suggestion := r.reportUnknownKey(n, schema)
			if suggestion != "" && t.Get(suggestion) == nil && !slices.ContainsFunc(kept, func(k *node) bool { return k.Key == suggestion }) {
				kept = append(kept, withKey(n, suggestion))
			}
		}
	}
	if changed {
		t.Replace(kept)
	}
}

// ignoredKeyUse is the one warning that a file gets for all uses of an ignored key.
type ignoredKeyUse struct {
	warning *finding.Finding
	count   int
}

func (r *reader) reportIgnoredKey(n *node, key *Key, schema *Table) {
	use := r.ignoredKeys[key]
	if use.count++; use.count == 1 {
		use.warning = r.report(ignoredKey, r.keyAt(n), "%#q has no effect in %s", n.Key, schema.Title)
		use.warning.Help = key.Doc
	} else {
		use.warning.Message = fmt.Sprintf("%#q has no effect in %s (%d times in this file)", n.Key, schema.Title, use.count)
	}
	r.ignoredKeys[key] = use
}

func withKey(n *node, key string) *node {
	renamed := *n
	renamed.Key = key
	return &renamed
}

// reportUnknownKey reports a key, and returns the valid one that is at edit distance 1, if there is one.
func (r *reader) reportUnknownKey(n *node, schema *Table) string {
	keys := func(yield func(string) bool) {
		for i := range schema.Keys {
			if !schema.Keys[i].Ignored && !yield(schema.Keys[i].Name) {
				return
			}
		}
	}
	f := r.report(unknownKey, r.keyAt(n), "unknown key %#q in %s", n.Key, schema.Title)
	f.Name = n.Key
	r.suggest(f, n.Key, keys)
	suggestion, _ := findNearest(n.Key, keys, 1)
	return suggestion
}

// requireKey reports a table that has none of the spellings of a key, or several of them.
func (r *reader) requireKey(t *node, title string, spellings ...string) {
	given := firstValue(t, spellings...)
	if given == nil && !r.invalidKeys[invalidKey{t, spellings[0]}] {
		r.report(missingKey, r.valueAt(t), "%s needs the key %#q", title, spellings[0]).Name = spellings[0]
	}
	for _, spelling := range spellings {
		if n := t.Get(spelling); n != nil && n != given {
			r.report(badValue, r.keyAt(n), "%#q and %#q say the same thing", given.Key, n.Key).Help = "keep one of them"
		}
	}
}

func (r *reader) validateVariant(t *node, schema *Table) {
	before := len(r.findings)
	r.requireKey(t, schema.Title, schema.Tags...)
	tag := firstValue(t, schema.Tags...)
	if tag == nil {
		for _, f := range r.findings[before:] {
			f.Help = "expected one of: " + strings.Join(schema.Key(schema.Tags[0]).Values, ", ")
		}
		return
	}
	i := slices.IndexFunc(schema.Variants, func(v Variant) bool { return strings.EqualFold(v.Name, tag.Text) })
	if i < 0 {
		return
	}
	selected := &schema.Variants[i]
	title := schema.Title + " of " + tag.Key + " " + selected.Name
	for _, need := range selected.Needs {
		r.requireKey(t, title, strings.Split(need, "|")...)
	}
	filterItems(t, func(n *node) bool {
		if selected.Has(n.Key) || !slices.ContainsFunc(schema.Variants, func(v Variant) bool { return v.Has(n.Key) }) {
			return true
		}
		if schema.Lenient {
			r.report(ignoredKey, r.keyAt(n), "%#q has no effect in %s", n.Key, title).Help = "remove it"
		} else {
			r.suggest(r.report(unknownKey, r.keyAt(n), "unknown key %#q in %s", n.Key, title), n.Key, selected.keys)
		}
		return false
	})
}

func (v *Variant) keys(yield func(string) bool) {
	for _, key := range slices.Concat(v.Needs, v.Takes) {
		if usual, _, _ := strings.Cut(key, "|"); !yield(usual) {
			return
		}
	}
}

func (r *reader) validateValue(n *node, key *Key) bool {
	switch key.Shape {
	case TextShape:
		return n.Kind.IsScalar() || r.reportInvalidValue(n, "a string")
	case NameShape:
		return r.validateName(n) && r.validateChoice(n, key.Values)
	case CountShape:
		return r.validateCount(n)
	case FlagShape:
		return n.Text == "true" || n.Text == "false" || r.reportInvalidValue(n, "true or false")
	case NamesShape:
		asArray(n)
		filterItems(n, r.validateName)
	case TextMapShape:
		return r.validateMap(n, func(item *node) bool { return item.Kind.IsScalar() || r.reportInvalidValue(item, "a string") })
	case CountMapShape:
		return r.validateMap(n, r.validateCount)
	case AnyMapShape:
		return n.Kind == tomltree.Table || r.reportInvalidValue(n, "a table")
	case TableShape:
		return r.validateNestedTable(n, key.Table, "a table")
	case TablesShape:
		asArray(n)
		filterItems(n, func(item *node) bool { return r.validateNestedTable(item, key.Table, "tables") })
	case MixedShape:
		asArray(n)
		filterItems(n, func(item *node) bool {
			return item.Kind == tomltree.String || r.validateNestedTable(item, key.Table, "strings or tables")
		})
	case AnyShape:
	}
	return true
}

func (r *reader) reportInvalidValue(n *node, expected string) bool {
	found := n.Kind.String()
	if n.Kind.IsScalar() {
		found = n.Value().String()
	}
	r.report(badValue, r.valueAt(n), "%#q takes %s, not %s", n.Key, expected, found)
	return false
}

func (r *reader) validateNestedTable(n *node, schema *Table, expected string) bool {
	if n.Kind != tomltree.Table {
		return r.reportInvalidValue(n, expected)
	}
	r.validateTable(n, schema)
	return true
}

func (r *reader) validateMap(n *node, test func(*node) bool) bool {
	if n.Kind != tomltree.Table {
		return r.reportInvalidValue(n, "a table")
	}
	filterItems(n, test)
	return true
}

func (r *reader) validateName(n *node) bool {
	return n.Kind == tomltree.String && strings.TrimSpace(n.Text) != "" || r.reportInvalidValue(n, "a name")
}

func (r *reader) validateChoice(n *node, values []string) bool {
	if i := slices.IndexFunc(values, func(v string) bool { return strings.EqualFold(v, n.Text) }); i >= 0 {
		n.Text = values[i]
	} else if len(values) > 0 {
		r.suggest(r.report(badValue, r.nameIn(n).At, "%#q cannot be %#q", n.Key, n.Text), n.Text, slices.Values(values))
		return false
	}
	return true
}

const expectedCount = "a whole number that is 0 or more"

func (r *reader) validateCount(n *node) bool {
	number, ok := parseInteger(n)
	if !ok || number < 0 {
		return r.reportInvalidValue(n, expectedCount)
	}
	n.Kind, n.Text = tomltree.Integer, strconv.FormatInt(number, 10)
	return true
}

// parseInteger reads a bare or quoted integer.
func parseInteger(n *node) (int64, bool) {
	if n.Kind == tomltree.Integer {
		return n.Int(), true
	}
	number, err := strconv.ParseInt(strings.TrimSpace(n.Text), 10, 64)
	return number, err == nil
}

// asArray turns a lone item into an array of it, and a string that holds an array into that array.
func asArray(n *node) {
	if n.Kind == tomltree.Array {
		return
	}
	if strings.HasPrefix(strings.TrimSpace(n.Text), "[") {
		if array := n.Embedded(); array != nil {
			*n = *array
			return
		}
	}
	item := *n
	*n = node{Kind: tomltree.Array, Key: n.Key, KeyAt: n.KeyAt, At: n.At, Items: []*node{&item}}
}
