package ir

import (
	"slices"

	"github.com/temper/temper/value"
)

// Holds reports whether a field of this kind can hold v.
func (k FieldKind) Holds(v value.Value) bool {
	switch k {
	case IntField:
		return v.Kind() == value.Int
	case CounterField:
		return v.Kind() == value.Int && v.Int() >= 0
	case BoolField:
		return v.Kind() == value.Bool
	case ListField:
		return v.Kind() == value.List
	case AnyField:
		return v.Kind() != value.Absent
	}
	return false
}

// Holds reports whether a reference of this kind can hold v. An id is a string that is not empty.
func (k ReferenceKind) Holds(v value.Value) bool {
	isSingle := v.Kind() == value.Null || v.Kind() == value.String
	switch k {
	case SingleReference:
		return isSingle
	case MultiReference:
		return isSingle || v.Kind() == value.List && !slices.Contains(v.Items(), "")
	case NoReference:
	}
	return true
}
