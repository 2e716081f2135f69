package host

import (
	"fmt"
	"slices"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

func (m *migration) newView() *transaction.View {
	return m.rules.engine.NewView(m.ctx, m.overlay, newTransactionOptions(m.options.fetchOutsideStatus))
}

// checkRecords builds the aggregates, and checks every rewritten record against the invariants and the proof's lemmas.
func (m *migration) checkRecords() error {
	if !m.isReindex {
		tables, err := addLemmas(m.next.tables, m.proof)
		if err != nil {
			return err
		}
		m.rules = newRules(tables)
	}
	if err := m.buildAggregates(); err != nil {
		return err
	}
	for _, e := range m.rules.entities {
		if m.isReindex || !e.hasStateChecks() {
			continue
		}
		err := m.scanRecords(e.Name, func(rows []store.Record) error {
			view := m.newView()
			for _, row := range rows {
				if err := m.checkRecord(view, e, row); isRefusal(err) {
					m.misfits.add(row.Ref, "%v", err)
				} else if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	kept := m.next.listAggregates(true)
	m.batch.ClearAggregates = slices.DeleteFunc(m.rules.listAggregates(false), func(id store.AggregateID) bool { return slices.Contains(kept, id) })
	return nil
}

func (e *entityRules) hasStateChecks() bool {
	return len(e.Invariants)+len(e.FieldInvariants)+len(e.references)+len(e.idFields) > 0 ||
		slices.ContainsFunc(e.States, func(state ir.State) bool { return state.Terminal })
}

// checkRecord returns a [*Refusal] if the record does not fit. A cross-invariant applies only to a write.
func (m *migration) checkRecord(view *transaction.View, e *entityRules, row store.Record) error {
	record, err := m.restore(row)
	if err != nil {
		return err
	}
	require := func(holds bool, err error) func(string, ...any) error {
		return func(format string, args ...any) error {
			if holds || err != nil {
				return err
			}
			return newRefusal(Invalid, row.Ref, "", format, args...)
		}
	}
	if e.States[jitraw.Status(record)].Terminal {
		if err := require(isStuck(view, record))("it could leave the terminal state %s", row.Status); err != nil {
			return err
		}
	}
	specified := len(m.next.entities[e.id].Invariants) // the lemmas follow
	for i := range e.Invariants {
		description := "the invariant " + e.Invariants[i].Name
		if i >= specified {
			description = fmt.Sprintf("a lemma of the proof, %s", e.Invariants[i].Text)
		}
		if err := require(m.satisfiesInvariant(view, e, record, &e.Invariants[i]))("in %s it breaks %s", row.Status, description); err != nil {
			return err
		}
	}
	for _, rule := range e.FieldInvariants {
		if err := require(view.Holds(record, rule.Assert))("it breaks the field invariant %s", rule.Name); err != nil {
			return err
		}
	}
	for _, ref := range e.RefFields {
		id := jitraw.Get(record, ref.Field)
		if err := require(m.resolves(view, ref.Type, id))("%s must be the id of a %s, and %.80s is not", e.Fields[ref.Field].Name, ref.Type, id); err != nil {
			return err
		}
	}
	next := m.next.entities[e.id]
	for _, name := range next.idFields {
		if err := validateIDValue(row.Ref, name, record.Get(name)); err != nil {
			return err
		}
	}
	return next.checkReferenceKinds(record)
}

// resolves reports whether id is empty or names a record.
func (m *migration) resolves(view *transaction.View, entity string, id value.Value) (bool, error) {
	if id.Empty() || id.Kind() != value.String {
		return id.Empty(), nil
	}
	if m.rules.lookupEntity(entity) == nil {
		status, err := view.Status(entity, id.Text())
		return status != "", err
	}
	record, err := view.Record(entity, id.Text())
	return record != nil, err
}

func (m *migration) satisfiesInvariant(view *transaction.View, e *entityRules, record *jit.Record, invariant *ir.Invariant) (bool, error) {
	status := jitraw.Status(record)
	applies := len(invariant.When) == 0 || slices.Contains(invariant.When, status)
	switch invariant.Kind {
	case ir.Assertion:
		if applies {
			return view.Holds(record, invariant.Assert)
		}
	case ir.NoFurtherTransitions:
		if applies {
			return isStuck(view, record)
		}
	case ir.Ordering:
		if status == invariant.Later {
			return m.hasVisited(getRef(record), e.States[invariant.First].Name)
		}
	}
	return true, nil
}

// isStuck reports whether the record's status and guards refuse every action.
func isStuck(view *transaction.View, record *jit.Record) (bool, error) {
	hasBlock := func(action *jit.Action) bool { return action.Can(record, nil, nil).Block() >= 0 }
	if !slices.ContainsFunc(record.Entity().Actions(), hasBlock) {
		return true, nil // without the cost of a refusal for each action
	}
	options, err := record.Enabled(view)
	return !slices.ContainsFunc(options, func(option jit.Option) bool { return option.Refusal == nil }), err
}

func (m *migration) hasVisited(ref Ref, status string) (bool, error) {
	for event, err := range m.tx.Events(m.ctx, ref) {
		if err != nil || event.To == status {
			return err == nil, err
		}
	}
	return false, nil
}
