package diff

import (
	"context"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// script is a trace with the real names of its actions.
type script struct {
	setup []finding.Record
	trace []finding.Request
}

// filter keeps the entries for which keep returns true. Keep may modify an entry, and gets the number kept so far.
func (s script) filter(keep func(entry *finding.Request, kept int) bool) script {
	result, newIndexes := script{slices.Clone(s.setup), []finding.Request{}}, make([]int, len(s.trace)+1)
	for i, entry := range s.trace {
		if keep(&entry, len(result.trace)) {
			result.trace = append(result.trace, entry)
		}
		newIndexes[i+1] = len(result.trace)
	}
	for i := range result.setup {
		result.setup[i].Before = newIndexes[result.setup[i].Before]
	}
	return result
}

// findCreation returns the creation that is in the transaction of the entry at index, or nil.
func (s script) findCreation(index int) *finding.Record {
	if i := slices.IndexFunc(s.setup, func(r finding.Record) bool { return r.SameTransaction && r.Before == index }); i >= 0 {
		return &s.setup[i]
	}
	return nil
}

// witness is a trace whose last transaction has run under both versions, on equal stores.
type witness struct {
	*Comparison
	oldStore, newStore *transaction.Memory // newStore is nil until the swap
	old, new           *transaction.Result
	outside            outsideStatuses
	// generatedIDs holds the ids that the old version has generated in the present transaction, by route.
	generatedIDs map[string]string
}

// replayWitness replays a run of the lockstep product under both versions, and returns the change that judge finds in the
// last transaction, with the trace.
func (s *stepComparison) replayWitness(run *replay.Run, judge func(*witness) *finding.Finding) *finding.Finding {
	var all script
	if all.setup, all.trace = run.Describe(); len(all.trace) == 0 || run.Last().Request.IsBareCreation() {
		return nil
	}
	last, swapIndex := all.trace[len(all.trace)-1], 0
	if all.trace[len(all.trace)-1].Repeat--; last.Action == product.SwapAction {
		return nil
	}
	last.Action, _ = product.ParseProbe(last.Action)
	prefix := all.filter(func(entry *finding.Request, kept int) bool {
		if entry.Action == product.SwapAction {
			swapIndex = kept
		}
		_, isProbe := product.ParseProbe(entry.Action)
		return entry.Repeat > 0 && !isProbe && entry.Action != product.SwapAction
	})
	swapIndexes := []int{len(prefix.trace)}
	if s.tracksSwap && swapIndex < len(prefix.trace) {
		swapIndexes = []int{swapIndex, len(prefix.trace)}
	}
	for _, swapIndex := range swapIndexes {
		w := &witness{Comparison: s.Comparison, outside: outsideStatuses{fallback: run.Memory.Options}}
		if !w.replayPrefix(prefix, swapIndex) || !w.runLast(last, prefix.findCreation(len(prefix.trace))) {
			continue
		}
		if change := judge(w); change != nil {
			change.Setup, change.Trace = prefix.setup, slices.Concat(prefix.trace, []finding.Request{w.describeLast(last)})
			if s.tracksSwap && swapIndex > 0 {
				change.Help = describeSwap(swapIndex) + ", so each added variable has its initial value then; a [[carry]] can set it"
			}
			return change
		}
	}
	return nil
}

// replayPrefix runs a script under the old version, and its entries from swapIndex on under the new one too. It reports
// whether both versions follow it to equal stores.
func (w *witness) replayPrefix(prefix script, swapIndex int) bool {
	w.oldStore, w.generatedIDs = transaction.NewMemory(w.oldEngine()), map[string]string{}
	w.oldStore.Options.GenerateID = func(entity ir.EntityID, route []int) string {
		id := w.oldStore.GenerateID(entity, route)
		w.generatedIDs[encode.RouteKey(route)] = id
		return id
	}
	for index := 0; ; index++ {
		if index == swapIndex && !w.swap() {
			return false
		}
		for i := range prefix.setup {
			if prefix.setup[i].Before == index && !prefix.setup[i].SameTransaction && !w.create(&prefix.setup[i]) {
				return false
			}
		}
		if index == len(prefix.trace) {
			return swapIndex == index || w.areStoresEqual()
		}
		if !w.runEntry(&prefix.trace[index], prefix.findCreation(index)) {
			return false
		}
	}
}

// swap builds the new version's store from the old one.
func (w *witness) swap() bool {
	w.newStore = transaction.NewMemory(w.newEngine())
	w.newStore.Options.GenerateID = func(entity ir.EntityID, route []int) string {
		if id, known := w.generatedIDs[encode.RouteKey(route)]; known {
			return id
		}
		if entity != ir.None && w.FindMapping(w.New.Entities[entity].Name) != nil { // so that it is none of those
			return w.oldStore.GenerateID(w.FindMapping(w.New.Entities[entity].Name).ID, route)
		}
		return w.newStore.GenerateID(entity, route)
	}
	w.outside.install(w.newStore)
	for id := range ir.EntityID(len(w.Mappings)) {
		if slices.ContainsFunc(w.oldStore.Records(id), func(record *jit.Record) bool { return !w.copyRecord(record) }) {
			return false
		}
	}
	return true
}

// copyRecord adds an old record to the new store, unless its type or status is gone. It reports whether its values fit.
func (w *witness) copyRecord(record *jit.Record) bool {
	m := w.FindMapping(record.Entity().Name())
	if m == nil || m.New.FindState(record.Status()) == ir.None {
		return true
	}
	migrated, err := w.migrateRecord(m, record)
	if err == nil {
		w.newStore.Put(migrated)
	}
	return err == nil
}

// migrateRecord returns a record of the old version or of a product as one of the new version. It applies no carry.
func (c *Comparison) migrateRecord(m *product.Mapping, record *jit.Record) (*jit.Record, error) {
	fields := map[string]value.Value{}
	for f := ir.IDField + 1; int(f) < len(m.Old.Fields); f++ {
		if m.IsShared(f) {
			fields[m.New.Fields[m.NewFields[f]].Name] = jitraw.Get(record, f)
		}
	}
	return jitraw.Entity(c.newEngine().Tables(), m.NewID).Restore(record.ID(), record.Status(), fields)
}

func (w *witness) create(record *finding.Record) bool {
	result, err := w.oldStore.RunCreation(record)
	return err == nil && result.Committed() && (w.newStore == nil || w.copyRecord(result.Writes[0].After))
}

// runEntry runs an entry of the prefix as often as it says, and reports whether each version follows it.
func (w *witness) runEntry(entry *finding.Request, creation *finding.Record) bool {
	for range entry.Repeat {
		result, err := w.oldStore.RunEntry(entry, creation)
		if err != nil || result.Committed() != (entry.Refusal == "") || w.session.Context.Err() != nil {
			return false
		}
		if w.newStore != nil && result.Committed() && entry.Action != "" {
			if w.outside.seed(entry.Reads); !w.runInNewStore(entry, creation) || !w.new.Committed() {
				return false
			}
		}
	}
	return true
}

// runInNewStore sets w.new, and reports whether the new version has the entry's action. Timers, calls and deliveries
// are those of the old store, so a sender that the action allows stands in for them.
func (w *witness) runInNewStore(entry *finding.Request, creation *finding.Record) bool {
	m := w.FindMapping(entry.Entity)
	if m == nil || product.FindAction(m.New, entry.Action) == ir.None {
		return false
	}
	request := transaction.Send(m.NewID, entry.ID, product.FindAction(m.New, entry.Action), entry.Params)
	if senders := m.New.Actions[request.Action].Senders; entry.Sender != "" && senders != nil && len(senders.Names()) > 0 {
		request.Sender = senders.Names()[0]
	}
	if request.Create = creation != nil; request.Create {
		request.Inputs = creation.Fields
	}
	var err error
	w.new, err = w.newStore.Run(request)
	return err == nil
}

func (w *witness) areStoresEqual() bool {
	for _, m := range w.Mappings {
		if m != nil && slices.ContainsFunc(w.oldStore.Records(m.ID), func(old *jit.Record) bool {
			other := w.newStore.Lookup(transaction.Ref{Entity: m.NewID, ID: old.ID()})
			return other == nil || len(describeRecordChanges(m, old, other)) > 0
		}) {
			return false
		}
	}
	return true
}

func (w *witness) runLast(entry finding.Request, creation *finding.Record) bool {
	w.outside.seed(entry.Reads)
	w.outside.install(w.oldStore)
	w.oldStore.Options.KeepSnapshots, w.newStore.Options.KeepSnapshots, entry.Reads = true, true, nil
	clear(w.generatedIDs)
	w.addRecordsOfNewTypes(&entry)
	var err error
	w.old, err = w.oldStore.RunEntry(&entry, creation)
	return err == nil && w.runInNewStore(&entry, creation) && w.new.Steps[0].From != ir.None
}

// addRecordsOfNewTypes gives the new store the records that an entry's record refers to in types that only the new
// version has. The product takes their statuses as given.
func (w *witness) addRecordsOfNewTypes(entry *finding.Request) {
	m := w.FindMapping(entry.Entity)
	if m == nil {
		return
	}
	record := w.newStore.Lookup(transaction.Ref{Entity: m.NewID, ID: entry.ID})
	for _, link := range m.New.Links {
		if record == nil || link.Target == ir.None || w.FindMapping(link.Type) != nil {
			continue
		}
		id := link.Static + entry.Params[link.Param].Text()
		if link.Field != ir.None {
			id = jitraw.Get(record, link.Field).Text()
		}
		if id == "" {
			continue
		}
		if related, err := jitraw.Entity(w.newEngine().Tables(), link.Target).Restore(id, w.outside.readStatus(link.Type, id), nil); err == nil {
			w.newStore.Put(related)
		}
	}
}

// describeLast returns the last transaction as the old version ran it, unless only the new one commits it.
func (w *witness) describeLast(entry finding.Request) finding.Request {
	described := w.oldEngine().Describe(w.old)
	if !w.old.Committed() {
		described = w.newEngine().Describe(w.new)
		described.Sender, described.Pending, described.Trigger, described.Failed = entry.Sender, entry.Pending, entry.Trigger, entry.Failed
	}
	described.Reads = w.outside.reads
	return described
}

// outsideStatuses gives both versions the same answers to the reads that lie outside the store, in one transaction.
type outsideStatuses struct {
	// fallback holds the hooks with which the replayer enumerates the answers.
	fallback transaction.Options
	reads    []finding.Read
}

func (o *outsideStatuses) seed(reads []finding.Read) { o.reads = slices.Clone(reads) }

func (o *outsideStatuses) lookUp(entity, id string, choose func() string) string {
	if i := slices.IndexFunc(o.reads, func(read finding.Read) bool { return read.Entity == entity && read.Reference == id }); i >= 0 {
		return o.reads[i].Status
	}
	status := choose()
	o.reads = append(o.reads, finding.Read{Entity: entity, Reference: id, Status: status})
	return status
}

func (o *outsideStatuses) readStatus(entity, id string) string {
	return o.lookUp(entity, id, func() (status string) {
		if o.fallback.OutsideStatus != nil {
			status, _ = o.fallback.OutsideStatus(context.Background(), entity, id) // the replayer's hook cannot fail
		}
		return status
	})
}

func (o *outsideStatuses) install(store *transaction.Memory) {
	store.Options.OutsideStatus = func(_ context.Context, entity, id string) (string, error) { return o.readStatus(entity, id), nil }
	store.Options.Deleted = func(entity, id string) bool {
		return o.lookUp(entity, id, func() string {
			if o.fallback.Deleted != nil && o.fallback.Deleted(entity, id) {
				return ir.DeletedValue.Text()
			}
			return ""
		}) != ""
	}
}
