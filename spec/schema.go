package spec

import (
	"slices"
	"strings"
)

// Shape is the kind of TOML value that a key takes.
type Shape uint8

// The shapes. Wherever an array is taken, so is a single item, or a string that holds the array's text.
const (
	TextShape     Shape = iota // a string
	NameShape                  // a string that is not blank
	CountShape                 // an integer ≥ 0, bare or quoted
	FlagShape                  // a boolean, bare or quoted
	AnyShape                   // any value
	NamesShape                 // an array of strings that are not blank
	TextMapShape               // a table of strings under any keys
	CountMapShape              // a table of counts under any keys
	AnyMapShape                // a table of any values under any keys
	TableShape                 // a table described by Key.Table
	TablesShape                // an array of those
	MixedShape                 // an array of those and of strings
)

// Table describes a TOML table. The loader checks files against these values, and editors' schemas come from them.
type Table struct {
	Title string // as messages call it
	Keys  []Key
	Open  bool // it takes any other key too
	// Tags are the spellings of the key whose value picks one of the Variants. A key that some variant lists belongs
	// only to the variants that list it.
	Tags     []string
	Variants []Variant
	Lenient  bool // a key of another variant is ignored with a warning
}

// Key describes one key of a table.
type Key struct {
	Name     string
	Shape    Shape
	Doc      string
	Required bool
	Ignored  bool     // it is accepted with a warning, and Doc says what to do instead
	Values   []string // if any, a string must be one of them, in any letter case
	Table    *Table
}

// Variant is one form of a table that has several.
type Variant struct {
	Name  string
	Needs []string // the required keys; "a|b" is met by either
	Takes []string // the optional keys
}

// Key returns the key of a name, or nil.
func (t *Table) Key(name string) *Key {
	for i := range t.Keys {
		if t.Keys[i].Name == name {
			return &t.Keys[i]
		}
	}
	return nil
}

// Has reports whether the variant needs or takes a key.
func (v *Variant) Has(key string) bool {
	for _, need := range v.Needs {
		for spelling := range strings.SplitSeq(need, "|") {
			if spelling == key {
				return true
			}
		}
	}
	return slices.Contains(v.Takes, key)
}

func optional(name string, shape Shape, doc string) Key {
	return Key{Name: name, Shape: shape, Doc: doc}
}

func required(name string, shape Shape, doc string) Key {
	return Key{Name: name, Shape: shape, Doc: doc, Required: true}
}

func ignored(name, advice string) Key {
	return Key{Name: name, Shape: AnyShape, Doc: advice, Ignored: true}
}

func (k Key) oneOf(values ...string) Key {
	k.Values = values
	return k
}

func (k Key) of(table *Table) Key {
	k.Table = table
	return k
}

func table(title string, keys ...Key) *Table { return &Table{Title: title, Keys: keys} }

func (t *Table) open() *Table {
	t.Open = true
	return t
}

func (t *Table) lenient() *Table {
	t.Lenient = true
	return t
}

// taggedBy adds the tag keys, whose values are the names of the variants.
func (t *Table) taggedBy(tags, doc string, variants ...Variant) *Table {
	t.Tags, t.Variants = strings.Fields(tags), variants
	names := make([]string, len(variants))
	for i := range variants {
		names[i] = variants[i].Name
	}
	for _, tag := range t.Tags {
		t.Keys = append(t.Keys, optional(tag, NameShape, doc).oneOf(names...))
	}
	return t
}

// recursive lets a table hold others of its own sort, under keys that have no Table yet.
func (t *Table) recursive() *Table {
	for i := range t.Keys {
		if key := &t.Keys[i]; slices.Contains([]Shape{TableShape, TablesShape, MixedShape}, key.Shape) && key.Table == nil {
			key.Table = t
		}
	}
	return t
}

func variant(name, needs, takes string) Variant {
	return Variant{Name: name, Needs: strings.Fields(needs), Takes: strings.Fields(takes)}
}
