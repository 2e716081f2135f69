package host

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// rules is one version of the tables, with what the host derives from them. It translates between the names that a store
// keeps and the ids of package transaction.
type rules struct {
	tables   *jit.Tables
	engine   *transaction.Engine
	version  int64
	layout   string         // see [store.Tables]
	entities []*entityRules // by EntityID
	// hasOtherLayout is set if the store is read-only, and its index is not that of layout.
	hasOtherLayout bool

	callQueues map[store.Queue]*ir.OutsideCall
	wakeups    map[store.Queue]chan struct{} // signalled when this process commits a job that is due
	superseded chan struct{}                 // closed when the host gets other rules
}

type entityRules struct {
	*ir.Entity
	id     ir.EntityID
	handle *jit.Entity
	engine *transaction.Engine

	aggregates        []aggregateRules // by AggregateID
	invariants        []*ir.Invariant  // those that a commit evaluates
	references        []ir.FieldID
	indexedFields     []ir.FieldID
	timeoutSignatures map[string][]string // by state
	cancelsCalls      bool                // some call has cancel_on_exit
	calls             map[callKey][]*ir.OutsideCall
	callSignatures    map[*ir.OutsideCall]string

	// The fields, parameters and constants whose values may become the id of a record.
	idFields    []string
	idParams    [][]string // by ActionID
	idConstants []value.Value
}

type aggregateRules struct {
	id      store.AggregateID
	readers []aggregateReader
}

func newRules(tables *jit.Tables) *rules {
	r := &rules{tables: tables, engine: transaction.NewEngine(tables), superseded: make(chan struct{})}
	for id, handle := range tables.Entities() {
		e := &entityRules{Entity: jitraw.Node(handle), id: ir.EntityID(id), handle: handle, engine: r.engine}
		for i := range e.Aggregates {
			// Tables with one digest may number their aggregates differently.
			signature := sha256.Sum256([]byte(e.AggregateSignature(&e.Aggregates[i])))
			e.aggregates = append(e.aggregates, aggregateRules{id: store.AggregateID{Entity: e.Name, Signature: fmt.Sprintf("%x", signature[:8])}})
		}
		for i := range e.Fields {
			if e.Fields[i].Reference != ir.NoReference {
				e.references = append(e.references, ir.FieldID(i))
			}
		}
		e.timeoutSignatures = listTimeoutSignatures(e.Entity)
		e.cancelsCalls = slices.ContainsFunc(e.Calls, func(call ir.OutsideCall) bool { return call.CancelOnExit })
		e.calls, e.callSignatures = indexCalls(e.Entity)
		r.entities = append(r.entities, e)
	}
	r.collectInvariants()
	r.selectIndexedFields()
	r.collectQueues()
	r.collectIDVariables()
	return r
}

// matches reports whether a stored version is of these tables.
func (r *rules) matches(stored store.Tables) bool {
	return stored.Digest == r.tables.Digest() && stored.Layout == r.layout
}

// lookupEntity returns nil if there is no such type.
func (r *rules) lookupEntity(name string) *entityRules {
	if id, found := r.engine.EntityID(name); found {
		return r.entities[id]
	}
	return nil
}

func (r *rules) findEntity(ref Ref) (*entityRules, error) {
	if e := r.lookupEntity(ref.Entity); e != nil {
		return e, nil
	}
	return nil, newRefusal(Invalid, ref, "", "unknown entity type %q", ref.Entity)
}

func (r *rules) toRef(ref transaction.Ref) Ref {
	return Ref{Entity: r.entities[ref.Entity].Name, ID: ref.ID}
}

func (r *rules) toGroupID(group transaction.Group) store.GroupID {
	return store.GroupID{AggregateID: r.entities[group.Entity].aggregates[group.Aggregate].id, Key: encodeRowKey(group.Key)}
}

func (r *rules) toKeyID(key transaction.Key) store.KeyID {
	e := r.entities[key.Entity]
	return store.KeyID{Entity: e.Name, Name: e.Keys[key.Index].Name, Hash: hashText(key.Text)}
}

// findAction returns nil if there is no such action.
func (e *entityRules) findAction(name string) *ir.Action {
	if id := e.engine.ActionID(e.id, name); id != ir.None {
		return &e.Actions[id]
	}
	return nil
}

func (e *entityRules) hasState(name string) bool { return e.FindState(name) != ir.None }

// listSourceParams returns the parameters of an action that the host fills from the caller.
func (e *entityRules) listSourceParams(actionName string) (names []string) {
	for _, param := range e.HostParams {
		if action := &e.Actions[param.Action]; action.Name == actionName && param.Source != "" {
			addUnique(&names, action.Params[param.Param])
		}
	}
	return names
}
