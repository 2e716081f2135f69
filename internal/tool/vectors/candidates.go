package vectors

import (
	"fmt"
	"iter"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// maxItems is the length of the longest list that a vector states.
const maxItems = 10_000

// candidates gives the values worth trying for a variable, the default one first. Most searches take one of the first few.
func (s *testCase) candidates(v variable) iter.Seq[value.Value] {
	return func(yield func(value.Value) bool) {
		all := []value.Value{s.defaultValue(v)}
		more := yield(all[0])
		yieldNew := func(candidates ...value.Value) {
			for _, candidate := range candidates {
				if more && s.fitsKind(v, candidate) && !slices.ContainsFunc(all, candidate.Equal) {
					all, more = append(all, candidate), yield(candidate)
				}
			}
		}
		if !more {
			return
		}
		numbers, texts := s.constants(v)
		if v.name == "" {
			yieldNew(s.statuses(v.key, texts)...)
			return
		}
		for i := 0; more && i < len(texts); i++ {
			yieldNew(value.OfString(texts[i]), value.OfList(texts[i]))
		}
		for _, n := range numbers {
			if yieldNew(value.OfInt(n)); more && n >= 0 && n <= maxItems && s.fitsKind(v, value.OfList()) {
				yieldNew(listOf(n, nil), listOf(n, texts))
			}
		}
		yieldNew(value.OfBool(true), value.OfBool(false), value.OfString(textPrefix+"other"), value.OfString(""), value.OfNull())
	}
}

func listOf(n int64, first []string) value.Value {
	items := slices.Clone(first[:min(int(n), len(first))])
	for int64(len(items)) < n {
		items = append(items, fmt.Sprint(textPrefix, len(items)))
	}
	return value.OfList(items...)
}

func (s *testCase) statuses(k key, texts []string) (all []value.Value) {
	switch node := s.entities[k.entity]; {
	case k == s.root.key:
		for _, state := range s.states {
			all = append(all, value.OfString(node.States[state].Name))
		}
		return all
	case node == nil:
		texts = append(texts, "Other")
	default:
		texts = nil
		for _, state := range node.States {
			texts = append(texts, state.Name)
		}
	}
	for _, text := range texts {
		all = append(all, value.OfString(text))
	}
	return append(all, value.OfNull())
}

func (s *testCase) fitsKind(v variable, candidate value.Value) bool {
	if v.name == "" {
		return true
	}
	if v.entity == aggregateEntity {
		return ir.CounterField.Holds(candidate) && candidate.Int() <= maxMembers
	}
	if node := s.entities[v.entity]; node != nil {
		id := node.FindField(v.name)
		if _, isReference := (frame{node: node}).reference(id); isReference && node.Fields[id].Kind == ir.AnyField {
			return candidate.Kind() == value.String || candidate.Kind() == value.Null
		}
		return node.Fields[id].Kind.Holds(candidate)
	}
	switch s.rule(v.name).Kind {
	case ir.IntParam:
		return ir.IntField.Holds(candidate)
	case ir.CountParam:
		return ir.CounterField.Holds(candidate)
	case ir.BoolParam:
		return ir.BoolField.Holds(candidate)
	case ir.ListParam:
		return ir.ListField.Holds(candidate)
	case ir.StringParam:
		return candidate.Kind() == value.String
	case ir.AnyParam, ir.NoParam:
	}
	return candidate.Kind() != value.Null
}

// constants returns what a variable is tested against: literals, the present values of the other side, and the numbers
// at which the two sides meet, each with its neighbors.
func (s *testCase) constants(v variable) (numbers []int64, texts []string) {
	for _, h := range s.hints {
		if !slices.Contains(h.variables, v) {
			continue
		}
		var operands []value.Value
		h.test.Walk(func(x *ir.Expr) { operands = append(operands, x.Value) })
		for _, other := range h.variables {
			if other != v && other.name != "" {
				operands = append(operands, s.value(other))
			}
		}
		if len(h.test.Args) == 2 {
			difference, now := s.number(h.frame, h.test.Args[0])-s.number(h.frame, h.test.Args[1]), size(s.value(v))
			operands = append(operands, value.OfInt(now-difference), value.OfInt(now+difference))
		}
		for _, m := range append(operands, value.OfString(h.frame.id)) {
			if texts = append(texts, m.Items()...); m.Kind() == value.String {
				texts = append(texts, m.Text())
			} else if m.Kind() == value.Int {
				numbers = append(numbers, m.Int(), m.Int()-1, m.Int()+1)
			}
		}
	}
	return append(numbers, 0, 1, 2), texts
}

func size(v value.Value) int64 { return v.Int() + int64(len(v.Items())) }

// number estimates a side of a test. It only guides the choice: the runtime judges each value.
func (s *testCase) number(f frame, x *ir.Expr) int64 {
	switch x.Op { //nolint:exhaustive // the others are one variable or a literal
	case ir.Add:
		return s.number(f, x.Args[0]) + s.number(f, x.Args[1])
	case ir.Sub:
		return s.number(f, x.Args[0]) - s.number(f, x.Args[1])
	case ir.Mul:
		return s.number(f, x.Args[0]) * s.number(f, x.Args[1])
	case ir.AggregateRef:
		return s.value(s.variables(f, x)[0]).Int()
	case ir.Len:
		return s.number(f, x.Args[0])
	}
	variables := s.variables(f, x)
	if len(variables) == 0 {
		return x.Value.Int()
	}
	n := size(s.value(variables[len(variables)-1]))
	for _, effect := range s.block.Effects {
		switch {
		case !f.after || x.Op != ir.FieldRef || effect.Field != x.Field:
		case effect.Op == ir.Increase:
			n += s.number(s.root, effect.Arg)
		case effect.Op == ir.Decrease:
			n -= s.number(s.root, effect.Arg)
		}
	}
	return n
}
