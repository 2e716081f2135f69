package ir

import (
	"fmt"
	"slices"
)

// The names of the enums' values. Table files and digests hold these, so that the numbers are free to change.
var (
	fieldKindNames     = []string{AnyField: "any", IntField: "int", CounterField: "counter", BoolField: "bool", ListField: "list"}
	invariantKindNames = []string{Assertion: "assert", NoFurtherTransitions: "no_further_transitions", Ordering: "ordering"}
	livenessKindNames  = []string{HasActions: "has_actions", Reaches: "reaches", CanReach: "can_reach", Eventually: "eventually"}
	resolverNames      = []string{ByLink: "link", CreateIfMissing: "create_if_missing", Create: "create"}
	paramKindNames     = []string{
		AnyParam: "any", IntParam: "int", CountParam: "count", BoolParam: "bool", StringParam: "string",
		ListParam: "list", NoParam: "none",
	}
	effectOpNames = []string{
		Set: "set", Increase: "increase", Decrease: "decrease", Append: "append", Remove: "remove",
		RemoveAt: "remove_at", Spawn: "spawn", Emit: "emit", Schedule: "schedule", ScheduleAt: "schedule_at", Call: "call",
	}
	opNames = []string{
		Literal: "literal", Status: "status", FieldRef: "field", ParamRef: "param", RelatedStatus: "related_status",
		RelatedField: "related_field", Len: "len", Add: "add", Sub: "sub", Mul: "mul", AggregateRef: "aggregate", IsTrue: "is_true", Empty: "empty",
		NonBlank: "non_blank", Eq: "eq", Ne: "ne", Lt: "lt", Le: "le", Gt: "gt", Ge: "ge", OneOf: "one_of",
		NoneOf: "none_of", Contains: "contains", NotContains: "not_contains", Not: "not", And: "and", Or: "or",
		Implies: "implies",
	}
)

func readName[T ~uint8](into *T, names []string, text []byte) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("%.40q is none of %v", text, names)
	}
	*into = T(i)
	return nil
}

// MarshalText writes the name.
func (k FieldKind) MarshalText() ([]byte, error) { return []byte(fieldKindNames[k]), nil }

// UnmarshalText reads a name.
func (k *FieldKind) UnmarshalText(text []byte) error { return readName(k, fieldKindNames, text) }

// MarshalText writes the name.
func (k InvariantKind) MarshalText() ([]byte, error) { return []byte(invariantKindNames[k]), nil }

// UnmarshalText reads a name.
func (k *InvariantKind) UnmarshalText(text []byte) error {
	return readName(k, invariantKindNames, text)
}

// MarshalText writes the name.
func (k LivenessKind) MarshalText() ([]byte, error) { return []byte(livenessKindNames[k]), nil }

// UnmarshalText reads a name.
func (k *LivenessKind) UnmarshalText(text []byte) error { return readName(k, livenessKindNames, text) }

// MarshalText writes the name.
func (r Resolver) MarshalText() ([]byte, error) { return []byte(resolverNames[r]), nil }

// UnmarshalText reads a name.
func (r *Resolver) UnmarshalText(text []byte) error { return readName(r, resolverNames, text) }

// MarshalText writes the name.
func (k ParamKind) MarshalText() ([]byte, error) { return []byte(paramKindNames[k]), nil }

// UnmarshalText reads a name.
func (k *ParamKind) UnmarshalText(text []byte) error { return readName(k, paramKindNames, text) }

// MarshalText writes the name.
func (op EffectOp) MarshalText() ([]byte, error) { return []byte(effectOpNames[op]), nil }

// UnmarshalText reads a name.
func (op *EffectOp) UnmarshalText(text []byte) error { return readName(op, effectOpNames, text) }

// MarshalText writes the name.
func (op Op) MarshalText() ([]byte, error) { return []byte(opNames[op]), nil }

// UnmarshalText reads a name.
func (op *Op) UnmarshalText(text []byte) error { return readName(op, opNames, text) }
