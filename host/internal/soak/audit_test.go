package soak

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// auditor executes the transactions of a journal again, one at a time, on the records as the journal leaves them. It is
// the [transaction.Store] of those.
type auditor struct {
	t             *testing.T
	history       *host.Rebuilder
	newestVersion int64 // of the tables of any event so far
	version       int64 // of engine and totals
	engine        *transaction.Engine
	totals        map[transaction.Group]value.Value

	generatedIDs []string       // of the records that reactions create, in the order of the journal
	expected     []string       // the events that the current transaction has still to show
	pending      map[string]int // deliveries and schedules that have been started and have not ended
	skippable    map[string]int // those of pending with drop_ok, which may end with no event
	recent       []host.Ref     // the records that were written last
	keyCounts    map[string]int
	eventCounts  map[string]int // by kind, by cause and by action
}

// auditStore needs a store with no pending work. It checks that each acknowledged request is in the journal once; that
// the journal is a serial execution with no partial cascade; that each delivery and schedule ended once; that no
// invariant breaks between transactions; and that the records and the index agree with the journal.
func auditStore(t *testing.T, s store.Store, acknowledged []string) map[string]int {
	t.Helper()
	a := &auditor{
		t: t, history: host.NewRebuilder(s),
		pending: map[string]int{}, skippable: map[string]int{}, keyCounts: map[string]int{}, eventCounts: map[string]int{},
	}
	for event, err := range host.Journal(t.Context(), s, host.Ref{}) {
		if must(event, err).Kind == host.Created && event.Cause == host.ByReaction && strings.HasPrefix(event.ID, generatedIDPrefix) {
			a.generatedIDs = append(a.generatedIDs, event.ID)
		}
	}
	for event, err := range host.Journal(t.Context(), s, host.Ref{}) {
		a.auditEvent(new(must(event, err)))
	}
	a.endTransaction()
	for record := range a.history.Records() {
		a.checkInvariants(record.Ref())
	}
	for _, key := range acknowledged {
		if a.keyCounts[key] != 1 {
			t.Errorf("the acknowledged request %s is in the journal %d times", key, a.keyCounts[key])
		}
	}
	if maps.DeleteFunc(a.pending, func(key string, count int) bool { return count >= 0 && count <= a.skippable[key] }); len(a.pending) > 0 || len(acknowledged) == 0 {
		t.Errorf("%d requests were acknowledged; this work did not end exactly once: %v", len(acknowledged), a.pending)
	}
	a.checkStoredRecords(s)
	t.Logf("%d acknowledged; %d versions of the tables; events: %v", len(acknowledged), a.version, a.eventCounts)
	return a.eventCounts
}

func (a *auditor) auditEvent(event *host.Event) {
	a.keyCounts[event.Key]++
	a.eventCounts[string(event.Kind)]++
	if event.Cause != "" {
		a.eventCounts["by "+string(event.Cause)]++
	}
	if event.Kind == host.Carried {
		a.applyEvent(event) // a swap is under way, so there are no tables that fit every record
		a.newestVersion = event.Tables
		return
	}
	if event.Kind == host.Stepped {
		a.eventCounts[event.Entity+"."+event.Action]++
	}
	if event.Cause != host.ByReaction {
		a.newestVersion = event.Tables
		a.endTransaction()
		a.beginTransaction(event)
	}
	if got := formatEvent(event.Ref(), event.Kind, event.Action); len(a.expected) == 0 || a.expected[0] != got {
		a.t.Fatalf("position %d has %s, and a serial execution has %v", event.Position, got, a.expected)
	}
	a.expected = a.expected[1:]
	a.addContributions(event.Ref(), value.Value.Sub)
	a.applyEvent(event)
	a.addContributions(event.Ref(), value.Value.Add)
	const recentCount = 12
	a.recent = slices.DeleteFunc(a.recent, func(ref host.Ref) bool { return ref == event.Ref() })
	a.recent = append(a.recent[max(len(a.recent)-recentCount, 0):], event.Ref())
}

func (a *auditor) applyEvent(event *host.Event) {
	if err := a.history.Apply(a.t.Context(), event); err != nil {
		a.t.Fatal(err)
	}
}

func (a *auditor) selectTables(version int64) {
	if version == a.version {
		return
	}
	a.version, a.totals = version, map[transaction.Group]value.Value{}
	a.engine = transaction.NewEngine(must(a.history.Tables(a.t.Context(), version)))
	for record := range a.history.Records() {
		a.addContributions(record.Ref(), value.Value.Add)
	}
}

func formatEvent(ref host.Ref, kind host.EventKind, action string) string {
	return fmt.Sprintf("%s %s %s", ref, kind, action)
}

func (a *auditor) endTransaction() {
	if len(a.expected) > 0 {
		a.t.Fatalf("the journal lacks the rest of a cascade: %v", a.expected)
	}
	a.selectTables(a.newestVersion)
	for _, ref := range a.recent {
		a.checkInvariants(ref)
	}
}

func (a *auditor) beginTransaction(event *host.Event) {
	ref := a.toRef(event.Ref())
	if event.Cause == host.ByDelivery || event.Cause == host.BySchedule {
		target := event.Ref()
		if event.Kind == host.ReactionDropped {
			target = event.Target
		}
		a.pending[formatEvent(target, "", event.Action)]--
	}
	request := transaction.Send(ref.Entity, ref.ID, a.engine.ActionID(ref.Entity, event.Action), event.Params)
	switch {
	case event.Kind != host.Stepped:
		a.expected = []string{formatEvent(event.Ref(), event.Kind, event.Action)}
		return
	case event.Cause != "":
		request.Pending = &transaction.Pending{Kind: transaction.Delivery, Params: event.Params} // which `senders` does not restrict
	}
	result := must(a.engine.Execute(a.t.Context(), a, request, nil))
	if !result.Committed() {
		a.t.Fatalf("position %d is refused in a serial execution: %s", event.Position, result.Refusal.Message)
	}
	for _, step := range result.Steps {
		if step.Created != nil {
			a.expected = append(a.expected, formatEvent(a.fromRef(step.Ref), host.Created, ""))
		}
		if step.Stepped() {
			a.expected = append(a.expected, formatEvent(a.fromRef(step.Ref), host.Stepped, a.engine.ActionName(step.Entity, step.Action)))
		}
	}
	for _, p := range result.Started {
		if p.Kind == transaction.Schedule || p.Kind == transaction.Delivery {
			key := formatEvent(a.fromRef(p.Ref), "", a.engine.ActionName(p.Entity, p.Action))
			if a.pending[key]++; p.AllowsDrop() {
				a.skippable[key]++
			}
		}
	}
}

func (a *auditor) toRef(ref host.Ref) transaction.Ref {
	entity, _ := a.engine.EntityID(ref.Entity)
	return transaction.Ref{Entity: entity, ID: ref.ID}
}

func (a *auditor) fromRef(ref transaction.Ref) host.Ref {
	return host.Ref{Entity: a.engine.Entity(ref.Entity).Name, ID: ref.ID}
}

func (a *auditor) Record(_ context.Context, ref transaction.Ref) (*jit.Record, error) {
	if record, found := a.history.Record(a.fromRef(ref)); found {
		return record.In(a.engine.Tables())
	}
	return nil, nil
}

func (a *auditor) Aggregate(_ context.Context, group transaction.Group) (value.Value, error) {
	if total, found := a.totals[group]; found {
		return total, nil
	}
	return value.OfInt(0), nil
}

func (*auditor) KeyHolder(context.Context, transaction.Key) (string, error) { return "", nil }

// GenerateID returns the id that the host gave, which is that of the next generated record in the journal.
func (a *auditor) GenerateID(ir.EntityID, []int) string {
	id := a.generatedIDs[0]
	a.generatedIDs = a.generatedIDs[1:]
	return id
}

func (a *auditor) addContributions(ref host.Ref, combine func(total, amount value.Value) value.Value) {
	if record := must(a.Record(a.t.Context(), a.toRef(ref))); record != nil {
		for _, delta := range a.engine.Contributions(a.toRef(ref).Entity, record) {
			a.totals[delta.Group] = combine(must(a.Aggregate(a.t.Context(), delta.Group)), delta.Amount)
		}
	}
}

// checkInvariants includes those with an unkeyed aggregate, which a host does not evaluate.
func (a *auditor) checkInvariants(ref host.Ref) {
	invariants := a.engine.Entity(a.toRef(ref).Entity).Invariants
	if len(invariants) == 0 {
		return
	}
	view := a.engine.NewView(a.t.Context(), a, nil)
	record := must(view.Lookup(a.toRef(ref)))
	for _, invariant := range invariants {
		applies := invariant.Kind == ir.Assertion && (len(invariant.When) == 0 || slices.Contains(invariant.When, jitraw.Status(record)))
		if applies && !must(view.Holds(record, invariant.Assert)) {
			a.t.Fatalf("%s breaks %s", ref, invariant.Name)
		}
	}
}

func (a *auditor) checkStoredRecords(s store.Store) {
	ctx, tables := a.t.Context(), readNewestTables(s, nil)
	h, indexedFields := must(host.Open(ctx, s, tables, newOptions(tables, nil))), host.ListIndexedFields(tables)
	type selection struct{ entity, status, field, id string }
	selections, unmatchedCount := map[selection][]string{}, 0
	for range a.history.Records() {
		unmatchedCount++
	}
	for _, e := range jitraw.Program(tables).Entities {
		for _, stored := range must(h.List(ctx, e.Name, "", 1<<30)) {
			unmatchedCount--
			rebuilt, _ := a.history.Record(stored.Ref())
			if stored.Version != rebuilt.Version || stored.Status != rebuilt.Status || !maps.EqualFunc(stored.Fields, rebuilt.Fields, value.Value.Equal) {
				a.t.Errorf("the store has %v, and its journal gives %v", stored, rebuilt)
			}
			byStatus := selection{entity: e.Name, status: stored.Status}
			selections[byStatus] = append(selections[byStatus], stored.ID)
			for _, field := range indexedFields[e.Name] {
				if byField := (selection{e.Name, stored.Status, field, stored.Fields[field].Text()}); byField.id != "" {
					selections[byField] = append(selections[byField], stored.ID)
				}
			}
		}
	}
	if unmatchedCount != 0 {
		a.t.Errorf("the journal has %d more records than the store", unmatchedCount)
	}
	for selected, want := range selections {
		query := host.Query{Entity: selected.entity, Status: selected.status, Field: selected.field, Limit: len(want) + 1}
		if selected.field != "" {
			query.Value = value.OfString(selected.id)
		}
		if got := must(h.Query(ctx, query)); !slices.EqualFunc(got, want, func(record host.Record, id string) bool { return record.ID == id }) {
			a.t.Errorf("%v returns %d records, want %d", selected, len(got), len(want))
		}
	}
}
