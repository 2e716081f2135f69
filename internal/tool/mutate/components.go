package mutate

import (
	"cmp"
	"slices"
	"sync"

	"github.com/temper/temper/internal/checker/rules"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/linkgraph"
	"github.com/temper/temper/spec"
)

// component is a set of types that no link leaves, as a program of its own. So the cost of a mutant does not grow with
// the number of unrelated types.
type component struct {
	// program also has an empty type for each other one that `senders` names, since a missing sender leaves checks open.
	program   *ir.Program
	types     []ir.EntityID
	witnesses func() []witness
}

// listMutationsByComponent returns every mutation of a program, which must be compiled from set, in the order of its
// types and actions. Each applies to the program of its component.
func listMutationsByComponent(session *rules.Session, set *spec.Set, program *ir.Program) (mutations []mutation) {
	for _, ids := range linkgraph.Components(program) {
		c := compileComponent(set, program, ids)
		c.witnesses = sync.OnceValue(func() []witness { return findWitnesses(session, c.program, c.types) })
		for _, m := range listMutations(c.program) {
			m.component = c
			mutations = append(mutations, m)
		}
	}
	slices.SortStableFunc(mutations, func(a, b mutation) int { return cmp.Compare(a.Entity, b.Entity) })
	return mutations
}

func compileComponent(set *spec.Set, whole *ir.Program, ids []ir.EntityID) *component {
	isMember, subset := map[string]bool{}, &spec.Set{CrossInvariants: set.CrossInvariants}
	for _, id := range ids {
		isMember[whole.Entities[id].Name], subset.Entities = true, append(subset.Entities, set.Entities[id])
		for _, action := range whole.Entities[id].Actions {
			for _, sender := range cmp.Or(action.Senders, &ir.Senders{}).Reactions {
				if entity := set.Entity(sender.Type); entity != nil {
					subset.Entities = append(subset.Entities, entity)
				}
			}
		}
	}
	slices.SortFunc(subset.Entities, func(a, b *spec.Entity) int { return cmp.Compare(a.Name.Text, b.Name.Text) })
	subset.Entities = slices.Compact(subset.Entities)
	c := &component{program: ir.Compile(subset)}
	for id, e := range c.program.Entities {
		if isMember[e.Name] {
			c.types = append(c.types, ir.EntityID(id))
		} else {
			c.program.Entities[id] = &ir.Entity{Name: e.Name, States: e.States[:1], Fields: e.Fields[:ir.IDField+1]}
		}
	}
	return c
}
