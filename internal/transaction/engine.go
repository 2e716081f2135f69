package transaction

import (
	"context"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Store is the committed state that a transaction reads. An error from any method is returned by [Engine.Execute].
type Store interface {
	// Record returns a record of the engine's tables, or nil if there is none. The transaction does not modify it, and
	// asks for each record at most once for each action that it attempts.
	Record(ctx context.Context, ref Ref) (*jit.Record, error)
	// Aggregate returns the value of a group, which is the integer 0 if no record is in it.
	Aggregate(ctx context.Context, group Group) (value.Value, error)
	// KeyHolder returns the id of the record that holds a key, or "". A store that enforces uniqueness when it applies
	// Result.Keys may always return "".
	KeyHolder(ctx context.Context, key Key) (string, error)
	// GenerateID returns an unused id. Route is the [jit.Reaction.Route] of the reaction that creates the record, and is
	// empty for a creation by a client.
	GenerateID(entity ir.EntityID, route []int) string
}

// Ref identifies a record.
type Ref struct {
	Entity ir.EntityID
	ID     string
}

// Options configures one transaction. The zero value gives the semantics of package host.
type Options struct {
	// OutsideStatus answers a read of a type that is not loaded, with "" for no record. If it is nil, none exists.
	OutsideStatus func(ctx context.Context, entity, id string) (string, error)
	// OutsideExists reports whether a `ref` to a type that is not loaded names a record. If it is nil, each does.
	OutsideExists func(ctx context.Context, entity, id string) (bool, error)
	// Deleted decides whether one comparison of a loaded record's status with 'Deleted' sees that status. If it is nil,
	// none does.
	Deleted func(entity, id string) bool
	// GenerateID replaces [Store.GenerateID].
	GenerateID func(entity ir.EntityID, route []int) string

	// TrustSourceParams lets Request.Params give the parameters that have a `source`, where there is no service to
	// authenticate a caller. A timer or callback that is not given one gets [DefaultCaller].
	TrustSourceParams bool
	// BindCallers restricts a [Memory] that has TrustSourceParams to the runs of package host: the parameters with a
	// `source` that a client gives set Request.Caller, and those that a timer or a callback gives are ignored.
	BindCallers bool
	// IgnoreWriteInvariants skips field invariants and cross-invariants.
	IgnoreWriteInvariants bool
	// CheckEntryRules sets Step.BrokenEntryRules.
	CheckEntryRules bool
	// DetectUnderflow sets Step.Underflowed.
	DetectUnderflow bool
	// KeepSnapshots sets Step.Record.
	KeepSnapshots bool
	// UnkeyedAggregates includes the aggregates with no key in Result.Deltas.
	UnkeyedAggregates bool
}

// Engine executes transactions on the records of one set of tables. It is safe for concurrent use.
type Engine struct {
	tables    *jit.Tables
	entities  []entity
	entityIDs map[string]ir.EntityID
	sources   []*sourceGraph // by EntityID; nil if no parameter has a `source`
}

// entity indexes the rules of one type.
type entity struct {
	*ir.Entity
	handle     *jit.Entity
	actionIDs  map[string]ir.ActionID
	timeouts   []*ir.Timeout    // by StateID
	hostParams [][]ir.HostParam // by ActionID
}

// NewEngine indexes the tables.
func NewEngine(tables *jit.Tables) *Engine {
	e := &Engine{tables: tables, entityIDs: map[string]ir.EntityID{}}
	for id, source := range jitraw.Program(tables).Entities {
		indexed := entity{
			Entity: source, handle: tables.Entities()[id], actionIDs: make(map[string]ir.ActionID, len(source.Actions)),
			timeouts: make([]*ir.Timeout, len(source.States)), hostParams: make([][]ir.HostParam, len(source.Actions)),
		}
		for i := range source.Actions {
			indexed.actionIDs[source.Actions[i].Name] = ir.ActionID(i)
		}
		for i := range source.Timeouts {
			indexed.timeouts[source.Timeouts[i].State] = &source.Timeouts[i]
		}
		for _, param := range source.HostParams {
			indexed.hostParams[param.Action] = append(indexed.hostParams[param.Action], param)
		}
		e.entityIDs[source.Name], e.entities = ir.EntityID(id), append(e.entities, indexed)
	}
	e.buildSourceGraphs()
	return e
}

// Tables returns the tables of the engine.
func (e *Engine) Tables() *jit.Tables { return e.tables }

// Entity returns the IR of a type.
func (e *Engine) Entity(id ir.EntityID) *ir.Entity { return e.entities[id].Entity }

// EntityID looks up a type by name.
func (e *Engine) EntityID(name string) (ir.EntityID, bool) {
	id, found := e.entityIDs[name]
	return id, found
}

// ActionID looks up an action by name. It returns ir.None if there is none.
func (e *Engine) ActionID(entity ir.EntityID, name string) ir.ActionID {
	if id, found := e.entities[entity].actionIDs[name]; found {
		return id
	}
	return ir.None
}

// ActionName returns the name of an action, or "" for ir.None.
func (e *Engine) ActionName(entity ir.EntityID, action ir.ActionID) string {
	if action == ir.None {
		return ""
	}
	return e.entities[entity].Actions[action].Name
}

// Format names a record in a message, as in `Order "o1"`.
func (e *Engine) Format(ref Ref) string {
	return e.entities[ref.Entity].Name + " " + value.OfString(ref.ID).String()
}

// Execute runs one transaction. A refusal is part of the Result; the error is one of the store or of a hook.
func (e *Engine) Execute(ctx context.Context, store Store, request Request, options *Options) (*Result, error) {
	if options == nil {
		options = &Options{}
	}
	if p := request.Pending; p != nil && p.Kind == Call && !request.Failed && len(p.Call.OnSuccess) > 0 {
		return e.executeCallbacks(ctx, store, request, options)
	}
	return e.newTransaction(ctx, store, options).execute(request)
}

// executeCallbacks attempts each `on_success` action until a transaction commits. If none does, the result is that of
// the first action whose own step was accepted, or else of the last. A refusal that proofs do not model ends the attempts.
func (e *Engine) executeCallbacks(ctx context.Context, store Store, request Request, options *Options) (*Result, error) {
	var attempts []*Result
	var reads []Read
	chosen := ir.None
	for i, action := range request.Pending.Call.OnSuccess {
		t := e.newTransaction(ctx, store, options)
		request.Action, t.actionName, t.result.Reads = e.ActionID(request.Entity, action), action, slices.Clip(reads)
		result, err := t.execute(request)
		if err != nil {
			return nil, err
		}
		attempts, reads = append(attempts, result), result.Reads
		if result.Committed() || e.isUnmodelledRefusal(result) {
			chosen = i
			break
		}
		if chosen == ir.None && result.Steps[0].Outcome == jit.Accepted {
			chosen = i
		}
	}
	if chosen == ir.None {
		chosen = len(attempts) - 1
	}
	result := attempts[chosen]
	result.Reads, result.OtherAttempts = reads, slices.Delete(attempts, chosen, chosen+1)
	return result, nil
}

// isUnmodelledRefusal reports whether a proof may take a refused transaction to commit.
func (e *Engine) isUnmodelledRefusal(result *Result) bool {
	step, reason := &result.Steps[0], result.Refusal.Reason
	return reason == Overflow || reason == TooLarge ||
		reason == BadCaller && e.entities[step.Entity].Actions[step.Action].SelectBlock(step.From) != nil
}
