package host

import (
	"slices"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

// carryPlan says which [[carry]] moves each record of a type. It is made before any record is rewritten, so that every
// guard reads the store as it was.
type carryPlan struct {
	entity *entityRules
	// untyped is the new type with the old states too and with fields of any kind, so that a record that does not fit yet
	// can be evaluated.
	untyped *entityRules
	// choices has an index of Carries or ir.None for each record whose status some carry names, in the order of their ids.
	choices []int32
}

func (m *migration) planCarries() error {
	m.carryPlans = map[string]*carryPlan{}
	if m.isReindex || !slices.ContainsFunc(m.next.entities, func(e *entityRules) bool { return len(e.Carries) > 0 }) {
		return nil
	}
	untyped := newRules(m.buildUntypedTables())
	m.rules, m.restoreUnmigrated = untyped, func(row store.Record) (*jit.Record, error) {
		stored, err := decodeRecord(row)
		if err != nil {
			return nil, err
		}
		migrated, _ := m.fieldChanges[row.Entity].apply(stored) // rewriteRecords reports a discarded value
		return migrated.In(untyped.tables)
	}
	defer func() { m.rules, m.restoreUnmigrated = m.next, nil }()
	for _, e := range m.next.entities {
		if len(e.Carries) > 0 && m.old.lookupEntity(e.Name) != nil {
			m.carryPlans[e.Name] = &carryPlan{entity: e, untyped: untyped.entities[e.id]}
		}
	}
	if err := m.findEarlierCarries(m.ctx, m.tx); err != nil {
		return err
	}
	for _, e := range m.next.entities {
		if plan := m.carryPlans[e.Name]; plan != nil {
			if err := m.scanRecords(e.Name, func(rows []store.Record) error { return m.chooseCarries(e, plan, rows) }); err != nil {
				return err
			}
		}
	}
	return m.flushAndEvict()
}

func (m *migration) buildUntypedTables() *jit.Tables {
	program := &ir.Program{}
	for _, e := range m.next.entities {
		untyped := &ir.Entity{
			Name: e.Name, States: slices.Clone(e.States), Initial: e.Initial, Fields: slices.Clone(e.Fields), Links: e.Links,
		}
		for i := range untyped.Fields {
			untyped.Fields[i].Kind = ir.AnyField
		}
		if old := m.old.lookupEntity(e.Name); old != nil {
			untyped.States = append(untyped.States, slices.DeleteFunc(slices.Clone(old.States), func(state ir.State) bool { return e.hasState(state.Name) })...)
		}
		program.Entities = append(program.Entities, untyped)
	}
	return jitraw.New(program)
}

func (e *entityRules) hasCarryFrom(status string) bool {
	return slices.ContainsFunc(e.Carries, func(carry ir.Carry) bool { return carry.From == status })
}

func (m *migration) chooseCarries(e *entityRules, plan *carryPlan, rows []store.Record) error {
	view := m.newView()
	for _, row := range rows {
		if !e.hasCarryFrom(row.Status) {
			continue
		}
		record, err := m.restore(row)
		if err != nil {
			return err
		}
		choice := int32(ir.None)
		for i := 0; i < len(e.Carries) && choice == ir.None; i++ {
			applies, err := m.carryApplies(view, e, record, &e.Carries[i], m.carryHistory.lastVersions[&e.Carries[i]])
			if applies {
				// A carry may move a key from one record to another, in either order.
				choice, m.rebuildsKeys = int32(i), m.rebuildsKeys || len(e.Keys) > 0
				err = m.checkEntryRules(view, e, record, e.Carries[i].To)
			}
			if err != nil {
				return err
			}
		}
		plan.choices = append(plan.choices, choice)
	}
	return nil
}

// carryApplies lets a carry move a record once: not if the record existed under earlier tables that had the carry,
// unless its status is one that the new tables lack.
func (m *migration) carryApplies(view *transaction.View, e *entityRules, record *jit.Record, carry *ir.Carry, lastVersion int64) (bool, error) {
	if carry.From != record.Status() {
		return false, nil
	}
	if lastVersion > 0 && e.hasState(carry.From) {
		if lastVersion == getNewestVersion(m.history).Version {
			return false, nil
		}
		for creation, err := range m.tx.Events(m.ctx, getRef(record)) {
			if err != nil || creation.Tables <= lastVersion {
				return false, err
			}
			break
		}
	}
	if carry.Guard == nil {
		return true, nil
	}
	return view.Holds(record, carry.Guard)
}

// checkEntryRules treats a carry as a step to a state: the assertions must hold before it.
func (m *migration) checkEntryRules(view *transaction.View, e *entityRules, record *jit.Record, to ir.StateID) error {
	from := jitraw.Status(record)
	for _, rule := range e.EntryRules {
		if rule.Place != to || from == to || len(rule.From) > 0 && !slices.Contains(rule.From, from) {
			continue
		}
		holds, err := view.Holds(record, rule.Assert)
		if err != nil {
			return err
		}
		if !holds {
			m.misfits.add(getRef(record), "the carry from %s to %s breaks the entry rule %s", record.Status(), e.States[to].Name, rule.Name)
		}
	}
	return nil
}

// takeNextChoice returns the carry for the next record of the scan, or nil. P may be nil.
func (p *carryPlan) takeNextChoice(status string) *ir.Carry {
	if p == nil || !p.entity.hasCarryFrom(status) {
		return nil
	}
	choice := p.choices[0]
	if p.choices = p.choices[1:]; choice == ir.None {
		return nil
	}
	return &p.entity.Carries[choice]
}

func (p *carryPlan) applyCarry(carry *ir.Carry, record *Record) error {
	e := p.entity
	before, err := p.untyped.handle.Restore(record.ID, record.Status, record.Fields)
	if err != nil {
		return err
	}
	record.Status = e.States[carry.To].Name
	for i := range carry.Set {
		field := &e.Fields[carry.Set[i].Field]
		v := jitraw.Value(before, carry.Set[i].Expr())
		if order, isNumber := v.Compare(zero); field.Kind == ir.CounterField && isNumber && order < 0 {
			v = zero
		}
		record.Fields[field.Name] = v
	}
	return nil
}

// scheduleCarryAction stores a carry's `then` as a timer that is due at once.
func (m *migration) scheduleCarryAction(e *entityRules, cached *cachedRecord, carry *ir.Carry) {
	if carry.Then == ir.None {
		return
	}
	payload := jobPayload{Cause: ByCarry, Action: e.Actions[carry.Then].Name}
	if carry.As != ir.None {
		if payload.Caller.Subject = jitraw.Get(cached.record, carry.As).Text(); payload.Caller.Subject == "" {
			return
		}
	}
	m.putJob(store.Job{
		Ref: cached.Ref, Name: formatJobName(cached.Version, 0), Queue: timerQueue, Seq: cached.Version, Due: m.now, Body: encodeJSON(payload),
	})
}
