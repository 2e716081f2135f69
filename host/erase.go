package host

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// ErasedText replaces an erased parameter that its step requires, so that the journal can still be replayed.
const ErasedText = "(erased)"

// Erase removes the fields and parameters with the given names from a record, its journal, its receipts and its pending
// timers and calls, in one transaction. A variable returns to its initial value. It returns the names that held a value.
//
// It refuses a name, as [NotErasable], unless no proof can depend on its value: the value may only be stored, passed to
// integrations, released from a key, or copied unchanged to variables of which the same holds. It also refuses one that
// is copied to another field of the record, unless that is erased too. Copies in other records remain.
func (h *Host) Erase(ctx context.Context, entity, id string, names ...string) (erased []string, err error) {
	ref := Ref{Entity: entity, ID: id}
	observation := Observation{Kind: ErasureEnded, Record: ref, Start: time.Now()}
	if err = validateNames(ref, names...); err == nil {
		c := newCommand(ref, func(x *execution) (err error) {
			history := &Rebuilder{from: x.tx, tablesCache: &h.tablesCache}
			erased, err = (&erasure{overlay: x.overlay, history: history, ref: ref, found: map[string]bool{}}).run(names)
			return err
		})
		c.exclusive = true
		err = h.runCommand(ctx, c)
	}
	if observation.Err = err; err != nil {
		erased = nil
	}
	h.observe(ctx, observation)
	return erased, err
}

// erasure is one call of Erase.
type erasure struct {
	*overlay
	ref     Ref
	entity  *entityRules
	history *Rebuilder // reads the stored tables
	// versions holds the record's type, or nil, in each version of the tables that its events need.
	versions map[int64]*ir.Entity
	// names maps each name to erase, and each that it was renamed from, to the name that the caller gave.
	names map[string]string
	found map[string]bool
}

func (e *erasure) run(names []string) (_ []string, err error) {
	var cached *cachedRecord
	if e.entity, cached, err = e.loadExisting(e.ref); err != nil {
		return nil, err
	}
	if err := e.collectNames(names); err != nil {
		return nil, err
	}
	// An earlier name is redacted too, and may now be that of a parameter.
	if err := e.rules.checkErasable(e.entity, e.ref, slices.Sorted(maps.Keys(e.names))); err != nil {
		return nil, err
	}
	if err := e.redactJournal(); err != nil {
		return nil, err
	}
	if err := e.scanJobs(e.ref, e.redactJob); err != nil {
		return nil, err
	}
	if err := e.redactRecord(cached); err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(e.found)), nil
}

// loadVersions sets versions, and returns the versions whose swap changed the record, in order. It reads no other
// tables, since a store has one version for each deploy.
func (e *erasure) loadVersions() (swaps []int64, err error) {
	e.versions = map[int64]*ir.Entity{}
	for row, err := range e.tx.Events(e.ctx, e.ref) {
		if err == nil && EventKind(row.Kind) == Carried {
			swaps, err = append(swaps, row.Tables), e.loadVersion(row.Tables-1)
		}
		if err := cmp.Or(err, e.loadVersion(row.Tables)); err != nil {
			return nil, err
		}
	}
	return swaps, nil
}

func (e *erasure) loadVersion(version int64) error {
	if _, isLoaded := e.versions[version]; isLoaded || version < 1 {
		return nil
	}
	tables, err := e.history.Tables(e.ctx, version)
	if err != nil {
		return err
	}
	e.versions[version] = nil
	if handle, err := tables.Entity(e.ref.Entity); err == nil {
		e.versions[version] = jitraw.Node(handle)
	}
	return nil
}

// collectNames sets names. A rename that has moved a value of the record has left a Carried event.
func (e *erasure) collectNames(names []string) error {
	e.names = map[string]string{}
	for _, name := range names {
		e.names[name] = name
	}
	swaps, err := e.loadVersions()
	for _, version := range slices.Backward(swaps) {
		old, next := e.versions[version-1], e.versions[version]
		if old == nil || next == nil {
			continue
		}
		for _, rename := range ir.ListRenames(old, next) {
			// A name that the current tables use again is another field's, or a parameter's.
			if given, found := e.names[rename.To]; found && e.entity.FindField(rename.From) == ir.None {
				e.names[rename.From] = given
			}
		}
	}
	return err
}

// redactValues replaces each erased member of values with getReplacement(name), or deletes it if that is absent.
func (e *erasure) redactValues(values Values, getReplacement func(name string) value.Value) (changed bool) {
	for name, given := range e.names {
		old, found := values[name]
		if !found {
			continue
		}
		replacement := getReplacement(name)
		if values[name] = replacement; replacement.Kind() == value.Absent {
			delete(values, name)
		}
		if !old.Equal(replacement) {
			changed, e.found[given] = true, true
		}
	}
	return changed
}

// redactFields gives the variables of entity, which may be nil, their initial values.
func (e *erasure) redactFields(entity *ir.Entity, fields Values) bool {
	return e.redactValues(fields, func(name string) value.Value {
		if entity != nil {
			if id := entity.FindField(name); id != ir.None && entity.Fields[id].Declared {
				return entity.Fields[id].Initial
			}
		}
		return value.Value{}
	})
}

// redactParams leaves a placeholder of the right kind for a parameter that the action requires.
func (e *erasure) redactParams(entity *ir.Entity, actionName string, params Values) bool {
	return e.redactValues(params, func(name string) value.Value {
		for i := 0; entity != nil && i < len(entity.Actions); i++ {
			if action := &entity.Actions[i]; action.Name == actionName {
				return getParamReplacement(action, name)
			}
		}
		return value.Value{}
	})
}

// getParamReplacement returns the absent value unless a block of action requires the parameter.
func getParamReplacement(action *ir.Action, name string) value.Value {
	for _, block := range action.Blocks {
		for _, param := range block.Params {
			if param.Required && action.Params[param.ID] == name {
				return getPlaceholder(param.Kind)
			}
		}
	}
	return value.Value{}
}

func getPlaceholder(kind ir.ParamKind) value.Value {
	switch kind {
	case ir.IntParam, ir.CountParam:
		return zero
	case ir.BoolParam:
		return value.OfBool(false)
	case ir.ListParam:
		return value.OfList()
	case ir.AnyParam, ir.StringParam, ir.NoParam:
	}
	return value.OfString(ErasedText)
}

// redactJournal also redacts the receipts, which the keys in the events identify.
func (e *erasure) redactJournal() error {
	callers := map[string]Caller{} // by key
	for event, err := range Journal(e.ctx, e.tx, e.ref) {
		if err != nil {
			return err
		}
		if e.redactEvent(&event) {
			e.batch.Redactions = append(e.batch.Redactions, store.Event{Ref: e.ref, Seq: event.Seq, Detail: event.encodeDetail()})
		}
		if event.Key != "" {
			callers[event.Key] = event.Caller
		}
		if event.Seq%scanPageSize == 0 {
			if err := e.redactReceipts(callers); err != nil {
				return err
			}
		}
	}
	return e.redactReceipts(callers)
}

func (e *erasure) redactEvent(event *Event) bool {
	entity := e.versions[event.Tables]
	hadFields, hadParams := e.redactFields(entity, event.Fields), e.redactParams(entity, event.Action, event.Params)
	hadError := false
	for _, name := range []string{"error", "error_message"} { // the parameters that hold the same text
		if given, found := e.names[name]; found && event.Error != "" {
			event.Error, hadError, e.found[given] = "", true, true
		}
	}
	for name, given := range e.names { // the refusal of a parameter quotes its value
		if event.Reason != ErasedText && strings.Contains(event.Reason, name) {
			event.Reason, hadError, e.found[given] = ErasedText, true, true
		}
	}
	return hadFields || hadParams || hadError
}

// redactReceipts empties callers, and flushes.
func (e *erasure) redactReceipts(callers map[string]Caller) error {
	defer clear(callers)
	ids := &store.RowIDs{}
	for key := range callers { // a creation with a generated id is filed under the empty one
		ids.Receipts = append(ids.Receipts, store.ReceiptID{Ref: e.ref, Key: key}, store.ReceiptID{Entity: e.ref.Entity, Key: key})
	}
	rows, err := e.tx.Load(e.ctx, ids)
	if err != nil {
		return err
	}
	for _, row := range rows.Receipts {
		if row.Body == nil {
			continue
		}
		stored, err := decodeReceipt(row.Key, row.Body)
		if err != nil {
			return err
		}
		if stored.Result.Record.Ref() != e.ref {
			continue
		}
		// Until a value has been found, no request had one to hash.
		if e.redactFields(e.entity.Entity, stored.Result.Record.Fields); len(e.found) > 0 {
			stored.Erased, stored.Fingerprint = true, computeCallerFingerprint(callers[row.Key])
			e.batch.Receipts = append(e.batch.Receipts, store.Receipt{ReceiptID: row.ReceiptID, Body: encodeJSON(stored)})
		}
	}
	return e.flush()
}

func (e *erasure) redactJob(job store.Job, payload *jobPayload) error {
	if payload.Cause == ByDelivery {
		return nil // its arguments are parameters of its target
	}
	hadFields, hadParams := e.redactFields(e.entity.Entity, payload.Record.Fields), e.redactParams(e.entity.Entity, payload.Action, payload.Params)
	if hadFields || hadParams {
		job.Body = encodeJSON(payload)
		e.putJob(job)
	}
	return nil
}

// redactRecord appends the Erased event, if anything was found.
func (e *erasure) redactRecord(cached *cachedRecord) error {
	before := cached.record
	fields := Values(before.Fields())
	if e.redactFields(e.entity.Entity, fields); len(e.found) == 0 {
		return nil
	}
	after, err := e.entity.handle.Restore(e.ref.ID, before.Status(), fields)
	if err != nil {
		return err
	}
	e.releaseKeys(before, after)
	e.updateIndex(e.entity, e.ref, before, after)
	cached.record, e.batch.Purge = after, true
	e.appendEvent(cached, &Event{Kind: Erased, From: after.Status(), To: after.Status(), Fields: fields, Erased: slices.Sorted(maps.Keys(e.found))})
	return nil
}

// releaseKeys claims no key, since checkErasable admits a key's field only if it is empty once erased.
func (e *erasure) releaseKeys(before, after *jit.Record) {
	for i := range e.entity.Keys {
		rule := &e.entity.Keys[i]
		if held := transaction.FormatKey(before, rule); held != "" && transaction.FormatKey(after, rule) == "" {
			e.setKey(e.rules.toKeyID(transaction.Key{Entity: e.entity.id, Index: i, Text: held}), "")
		}
	}
}
