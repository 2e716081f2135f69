package simulate

import (
	"context"
	"maps"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// invariantMonitor evaluates invariants incrementally. It records what each evaluation reads, so that a write causes
// only the records whose invariants read it to be evaluated again.
type invariantMonitor struct {
	*transaction.Memory
	engine *transaction.Engine

	evaluating    transaction.Ref
	recordReaders map[transaction.Ref]refSet
	groupReaders  map[transaction.Group]refSet
	stale         refSet
	// visited holds the statuses of each record that a transaction created, if its type has an ordering invariant.
	visited       map[transaction.Ref]map[ir.StateID]bool
	brokenBySteps []string // since the last listBroken
}

type refSet map[transaction.Ref]bool

func newInvariantMonitor(store *transaction.Memory) *invariantMonitor {
	return &invariantMonitor{
		Memory: store, engine: store.Engine(), recordReaders: map[transaction.Ref]refSet{}, groupReaders: map[transaction.Group]refSet{},
		stale: refSet{}, visited: map[transaction.Ref]map[ir.StateID]bool{},
	}
}

func addReader[K comparable](readers map[K]refSet, key K, reader transaction.Ref) {
	if readers[key] == nil {
		readers[key] = refSet{}
	}
	readers[key][reader] = true
}

// Record implements [transaction.Store].
func (m *invariantMonitor) Record(ctx context.Context, ref transaction.Ref) (*jit.Record, error) {
	addReader(m.recordReaders, ref, m.evaluating)
	return m.Memory.Record(ctx, ref)
}

// Aggregate implements [transaction.Store].
func (m *invariantMonitor) Aggregate(ctx context.Context, group transaction.Group) (value.Value, error) {
	addReader(m.groupReaders, group, m.evaluating)
	return m.Memory.Aggregate(ctx, group)
}

func (m *invariantMonitor) noteWrites(writes []transaction.Write, deltas []transaction.Delta) {
	for i := range writes {
		m.stale[writes[i].Ref] = true
		maps.Copy(m.stale, m.recordReaders[writes[i].Ref])
		delete(m.recordReaders, writes[i].Ref)
	}
	for i := range deltas {
		maps.Copy(m.stale, m.groupReaders[deltas[i].Group])
		delete(m.groupReaders, deltas[i].Group)
	}
}

func (m *invariantMonitor) noteCommit(result *transaction.Result) {
	m.noteWrites(result.Writes, result.Deltas)
	for i := range result.Steps {
		step := &result.Steps[i]
		if step.Created == nil && !step.Stepped() {
			continue
		}
		entity := m.engine.Entity(step.Entity)
		if step.Created != nil && slices.ContainsFunc(entity.Invariants, func(rule ir.Invariant) bool { return rule.Kind == ir.Ordering }) {
			m.visited[step.Ref] = map[ir.StateID]bool{step.From: true}
		}
		if visited := m.visited[step.Ref]; visited != nil {
			visited[step.To] = true
		}
		for _, rule := range step.BrokenEntryRules {
			m.noteBrokenByStep(entity, entity.EntryRules[rule].Name)
		}
		for j := range entity.Invariants {
			if rule := &entity.Invariants[j]; rule.Kind == ir.NoFurtherTransitions && step.Stepped() && appliesIn(rule, step.From) {
				m.noteBrokenByStep(entity, rule.Name)
			}
		}
	}
}

func (m *invariantMonitor) noteBrokenByStep(entity *ir.Entity, rule string) {
	if name := entity.Name + "." + rule; !slices.Contains(m.brokenBySteps, name) {
		m.brokenBySteps = append(m.brokenBySteps, name)
	}
}

func appliesIn(rule *ir.Invariant, status ir.StateID) bool {
	return len(rule.When) == 0 || slices.Contains(rule.When, status)
}

// listBroken returns, sorted, the rules that are broken by the steps and on the records affected since the last call.
func (m *invariantMonitor) listBroken() []string {
	names := m.brokenBySteps
	for ref := range m.stale {
		entity := m.engine.Entity(ref.Entity)
		for i := range entity.Invariants {
			if m.isBroken(ref, &entity.Invariants[i]) {
				names = append(names, entity.Name+"."+entity.Invariants[i].Name)
			}
		}
	}
	m.brokenBySteps, m.stale = nil, refSet{}
	slices.Sort(names)
	return slices.Compact(names)
}

// isBroken reports whether an invariant is known to be false on a record. One that reads a type that is not loaded is not.
func (m *invariantMonitor) isBroken(ref transaction.Ref, rule *ir.Invariant) bool {
	record := m.Lookup(ref)
	switch status := jitraw.Status(record); rule.Kind {
	case ir.Assertion:
		if !appliesIn(rule, status) {
			return false
		}
		m.evaluating = ref
		view := m.engine.NewView(context.Background(), m, nil)
		holds, err := view.Holds(record, rule.Assert)
		return !holds && err == nil && len(view.Reads()) == 0
	case ir.Ordering:
		return status == rule.Later && m.visited[ref] != nil && !m.visited[ref][rule.First]
	case ir.NoFurtherTransitions:
	}
	return false
}
