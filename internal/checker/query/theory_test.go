package query

import (
	"testing"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/testutil/spectest"
)

const theorySpec = `
[automaton]
name = "T"
states = ["A", "B"]
initial = "A"
[[action]]
name = "Init"
senders = ["T"]
to = "B"
[[action]]
name = "Make"
effect = ["spawn('T', 'Init')"]
`

// TestCheckAppliesEachAxiomAndNoMore has, for each axiom, a formula that it refutes and a similar one that it must allow.
func TestCheckAppliesEachAxiomAndNoMore(t *testing.T) {
	t.Parallel()
	schema := encode.NewSchema(ir.Compile(spectest.Of(t, theorySpec)), false)
	c, entity := NewContext(t.Context(), schema, schema.Entities), schema.Entities[0]
	const stateA, stateB = 0, 1
	terms, spawn := c.Terms, c.Occurrences(EventKey{Kind: encode.Stepped, Block: &entity.Actions[0].Blocks[0]})[0].Transaction
	first, second := c.Pre().Record(entity, c.NewSymbol("first", true)), c.Pre().Record(entity, c.NewSymbol("second", true))
	same, differ := terms.Equal(first.Index, second.Index), terms.And(first.StatusIn(stateA), second.StatusIn(stateB))
	bothExist := terms.And(first.Exists(), second.Exists())
	countIsOne := terms.EqualsAny(c.Pre().ReadAggregate(entity, &ir.Aggregate{Key: ir.None}, term.False), 1)
	spawnsFirst := terms.And(spawn.Guard, terms.Not(first.StatusIn(stateB)), spawn.Post.Record(entity, first.Index).StatusIn(stateB))

	for _, test := range []struct {
		name    string
		formula term.Term
		want    solver.Result
	}{
		{"two ids have two statuses", differ, solver.Satisfiable},
		{"one id has one status", terms.And(differ, same), solver.Unsatisfiable},
		{"a count includes one record once", terms.And(bothExist, countIsOne), solver.Satisfiable},
		{"a count includes each distinct record", terms.And(bothExist, countIsOne, terms.Not(same)), solver.Unsatisfiable},
		{"a symbol can be a generated id", spawnsFirst, solver.Satisfiable},
		{"a generated id has no record", terms.And(spawnsFirst, first.Exists()), solver.Unsatisfiable},
		{"a generated id is not that of the request", terms.And(spawnsFirst, terms.Equal(first.Index, spawn.Index)), solver.Unsatisfiable},
	} {
		c.Begin(Proof)
		if c.Assert(test.formula); c.Check() != test.want {
			t.Errorf("%s: got the result %d, want %d", test.name, c.Check(), test.want)
		}
	}
}
