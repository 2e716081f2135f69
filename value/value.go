// Package value holds the JSON values of fields, parameters and literals. Its main type is [Value].
package value

import "slices"

// Kind says what a Value holds.
type Kind uint8

// The kinds of value. The zero Value is Absent.
const (
	Absent   Kind = iota // a parameter that was not given; never the value of a field
	Null                 // JSON null
	Bool                 // true or false
	Int                  // an integer within int64
	String               // text
	List                 // an array of strings, the empty array included
	Fraction             // any other number
	Other                // an object, or an array that holds something other than strings
)

// Value is an immutable JSON value.
type Value struct {
	kind  Kind
	n     int64
	text  string // a String, a Fraction as written, or the canonical JSON of an Other
	items []string
}

// OfNull returns null.
func OfNull() Value { return Value{kind: Null} }

// OfBool returns true or false.
func OfBool(b bool) Value {
	if b {
		return Value{kind: Bool, n: 1}
	}
	return Value{kind: Bool}
}

// OfInt returns an integer.
func OfInt(n int64) Value { return Value{kind: Int, n: n} }

// OfString returns a string.
func OfString(s string) Value { return Value{kind: String, text: s} }

// OfList returns a list of strings. The caller must not change items afterwards.
func OfList(items ...string) Value { return Value{kind: List, items: items} }

// Kind says what v holds.
func (v Value) Kind() Kind { return v.kind }

// Bool reports whether v is the boolean true.
func (v Value) Bool() bool { return v.kind == Bool && v.n != 0 }

// Int returns the integer of an Int, 1 for true, and 0 for any other value.
func (v Value) Int() int64 { return v.n }

// Text returns the text of a String.
func (v Value) Text() string { return v.text }

// Items returns the items of a List. The caller must not change them.
func (v Value) Items() []string { return v.items }

// Empty reports whether v is absent, null, the empty string or the empty list.
func (v Value) Empty() bool {
	return v.kind == Absent || v.kind == Null || v.kind == String && v.text == "" || v.kind == List && len(v.items) == 0
}

// Equal reports whether v and w are the same JSON value. 1.5 equals 1.50, but the Fraction 1.0 is not the Int 1.
func (v Value) Equal(w Value) bool {
	if v.kind == Fraction && w.kind == Fraction {
		return v.rat().Cmp(w.rat()) == 0
	}
	return v.kind == w.kind && v.n == w.n && v.text == w.text && slices.Equal(v.items, w.items)
}
