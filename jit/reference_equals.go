package jit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
)

// referenceTest is the guard reference_equals, `!empty(r) && params.p == r` for a ref variable r. Its refusal has a
// wording of its own, which shows both values.
type referenceTest struct {
	ref   ir.RefField
	param ir.ParamID
}

// referenceTestAt returns the test that a clause is, or is half of, or nil.
func referenceTestAt(entity *ir.Entity, guard []ir.Clause, i int) *referenceTest {
	if cond := guard[i].Cond; cond.Op == ir.And && len(cond.Args) == 2 {
		return referenceTestOf(entity, cond.Args[0], cond.Args[1])
	}
	for first := max(i-1, 0); first <= i && first+1 < len(guard); first++ {
		if test := referenceTestOf(entity, guard[first].Cond, guard[first+1].Cond); test != nil {
			return test
		}
	}
	return nil
}

func referenceTestOf(entity *ir.Entity, isSet, equals *ir.Expr) *referenceTest {
	if isSet.Op != ir.Not || equals.Op != ir.Eq || equals.Args[0].Op != ir.ParamRef || equals.Args[1].Op != ir.FieldRef {
		return nil
	}
	field, ok := testedField(isSet.Args[0], ir.Empty)
	i := slices.IndexFunc(entity.RefFields, func(ref ir.RefField) bool { return ref.Field == field })
	if !ok || i < 0 || equals.Args[1].Field != field {
		return nil
	}
	return &referenceTest{entity.RefFields[i], equals.Args[0].Param}
}

// refuse is the one refusal that allocates, since a Result has room for only one value.
func (t *referenceTest) refuse(at *site, r *Record, p *Params) Result {
	s := *at
	s.kind, s.expected = ReferenceEquals, stringOf(r.fields[t.ref.Field].v)
	return s.refuse(r, s.block.param(p, t.param))
}

func (r *Refusal) describeReference(s *site, supplied foundValue) {
	a, t := s.action, s.reference
	param := a.node.Params[t.param]
	r.Clause, r.Var = s.index, a.entity.node.Fields[t.ref.Field].Name
	r.Required, r.Found = cmp.Or(s.expected, "<unset>"), supplied.String()
	if supplied.text != "" {
		r.Found = fmt.Sprintf("%.*s", maxFound, supplied.text)
	}
	r.needs = fmt.Sprintf("params.%s to equal %s, which is %s", param, r.Var, r.Required)
	r.text = fmt.Sprintf("ReferenceContractViolation:ReferenceEqualityViolation:entity=%s:operation=%s:subject=%s:%s:expected=%[3]s=%[5]s:supplied=%s=%s",
		r.Entity, r.Action, r.Var, t.ref.Type, r.Required, param, r.Found)
}
