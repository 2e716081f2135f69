package replay

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// MaxSteps is the most transactions that are replayed for one trace.
const MaxSteps = 20_000_000

// Replayer runs traces of one program. Any number of goroutines may use it.
type Replayer struct {
	Engine *transaction.Engine
	Schema *encode.Schema
	ctx    context.Context
	empty  *transaction.Memory
	// statuses holds, for each type that is not loaded, the answers that the specs tell apart.
	statuses map[string][]string
}

// New returns a replayer for the program of a schema, which the tables must have been made from.
func New(ctx context.Context, tables *jit.Tables, schema *encode.Schema) *Replayer {
	engine := transaction.NewEngine(tables)
	empty := transaction.NewMemory(engine)
	empty.Options.BindCallers = true
	return &Replayer{Engine: engine, Schema: schema, ctx: ctx, empty: empty, statuses: listOutsideStatuses(schema.Program)}
}

// Run is a store, with the transactions that have led to it.
type Run struct {
	*Replayer
	Memory *transaction.Memory
	// Focus is the record that the trace is about, if it is about a state.
	Focus transaction.Ref
	// FinalReads holds the answers from outside the store under which the final check held.
	FinalReads []transaction.Read
	last       *Entry
	names      *nameTable
	// refusedCreation is a creation that does not commit alone, so the next step must be a request in its transaction.
	refusedCreation *transaction.Request
}

// Entry is one transaction, or the last of a run of equal ones.
type Entry struct {
	*transaction.Result
	Previous *Entry
	Repeat   int64
	// From is the status in which the first of the run found its record.
	From ir.StateID
	// EndsPrefix is set on the last entry before the cycle of a lasso.
	EndsPrefix bool
}

// Start returns a run on the empty store. A relaxed one ignores field invariants and cross-invariants.
func (r *Replayer) Start(relaxed bool) *Run {
	run := &Run{Replayer: r, Memory: r.empty.Clone(), names: newNameTable(r.Schema)}
	run.Memory.Options.IgnoreWriteInvariants = relaxed
	return run
}

// Clone returns a run that can go on apart from r. The two share the names of placeholders, so one goroutine must own both.
func (r *Run) Clone() *Run {
	clone := *r
	clone.Memory = r.Memory.Clone()
	return &clone
}

// Last returns the last transaction, or nil if there is none.
func (r *Run) Last() *Entry { return r.last }

// Len returns the number of transactions other than bare creations.
func (r *Run) Len() (length int64) {
	for e := r.last; e != nil; e = e.Previous {
		if !e.Request.IsBareCreation() {
			length += e.Repeat
		}
	}
	return length
}

// EndPrefix marks the transactions so far as the prefix of a lasso, and returns how many entries they take in a trace.
func (r *Run) EndPrefix() int {
	last := *r.last
	last.EndsPrefix, r.last = true, &last
	_, trace := r.Describe()
	return len(trace)
}

// Record returns the record of Focus, or nil.
func (r *Run) Record() *jit.Record { return r.Memory.Lookup(r.Focus) }

// Trace is a model's trace and what it is to show.
type Trace struct {
	Steps []encode.Step
	// Entity and Focus name the record of Run.Focus. Focus may be a placeholder, or empty.
	Entity ir.EntityID
	Focus  string
	// Shows reports whether the run ends as the trace claims.
	Shows func(*Run) bool
}

// Len returns the number of transactions other than creations.
func (t *Trace) Len() (length int64) {
	for i := range t.Steps {
		if t.Steps[i].Kind != encode.Creation {
			length += t.Steps[i].Repeat
		}
	}
	return length
}

// Extend returns a clone of the run that has followed a trace, or nil if the runtime does not follow it.
func (r *Run) Extend(trace *Trace) *Run {
	if trace.Len() > MaxSteps {
		return nil
	}
	r.names.nameRecords(trace.Steps)
	if run := r.Clone().follow(trace, trace.Steps); run != nil {
		return run
	}
	return r.repair(trace)
}

// follow takes the steps that are left of a trace, and then checks what it shows.
func (r *Run) follow(trace *Trace, steps []encode.Step) *Run {
	for i := range steps {
		if i == len(steps)-1 {
			return r.takeLast(trace, &steps[i])
		}
		if !r.take(&steps[i], nil) {
			return nil
		}
	}
	if !r.check(trace) {
		return nil
	}
	return r
}

func (r *Run) takeLast(trace *Trace, step *encode.Step) *Run {
	if !r.take(step, func(end *Run) bool { return end.check(trace) }) {
		return nil
	}
	return r
}

// check calls trace.Shows, for each way to answer the reads from outside the store that it makes.
func (r *Run) check(trace *Trace) bool {
	if r.refusedCreation != nil {
		return false
	}
	if trace.Focus != "" {
		r.Focus = transaction.Ref{Entity: trace.Entity, ID: r.names.resolveString(trace.Focus)}
		if r.Record() == nil { // a model with one record may give its id to a generated one too
			return false
		}
	}
	for answers := r.newAnswers(); ; {
		answers.install(r.Memory)
		if trace.Shows == nil || trace.Shows(r) {
			r.FinalReads = answers.reads
			return true
		}
		if !answers.advance() {
			return false
		}
	}
}

// take runs a step as often as it says. Accepts, unless it is nil, must hold after the last time.
func (r *Run) take(step *encode.Step, accepts func(*Run) bool) bool {
	if step.Repeat > 1 && step.Kind != encode.Request && !r.Memory.Options.IgnoreWriteInvariants {
		return r.takeSeparately(*step, accepts)
	}
	if step.Repeat > 1 && r.refusedCreation != nil {
		first, rest := *step, *step
		first.Repeat, rest.Repeat = 1, step.Repeat-1
		return r.take(&first, nil) && r.take(&rest, accepts)
	}
	params := r.names.resolveObject(step.Params)
	entry := &Entry{Previous: r.last, Repeat: step.Repeat, From: ir.None}
	r.last = entry
	for i := int64(0); i < step.Repeat; i++ {
		if i == 2 && step.Repeat > 3 && r.changesOnlyItsRecord(entry.Result) {
			if !r.repeatStep(entry.Result, step.Repeat-3) {
				return false
			}
			i = step.Repeat - 1
		}
		if i%4096 == 4095 && r.ctx.Err() != nil {
			return false
		}
		if !r.takeOnce(step, params, accepts, i == step.Repeat-1) {
			return false
		}
	}
	return true
}

// takeSeparately gives each repetition of pending work an entry of its own, since each has another number in a trace.
func (r *Run) takeSeparately(step encode.Step, accepts func(*Run) bool) bool {
	const maxEntries = 100_000
	count := step.Repeat
	step.Repeat = 1
	for range count - 1 {
		if count > maxEntries || !r.take(&step, nil) {
			return false
		}
	}
	return r.take(&step, accepts)
}

// changesOnlyItsRecord reports whether a transaction, and any that repeats it, is no more than one step of jit.
func (r *Run) changesOnlyItsRecord(result *transaction.Result) bool {
	entity, first := r.Schema.Entities[result.Request.Entity], &result.Steps[0]
	return len(result.Steps) == 1 && first.From == first.To && len(result.Started) == 0 && result.Request.Pending == nil &&
		!entity.HasConstraints() && len(entity.Actions[first.Action].Triggers) == 0 &&
		!slices.ContainsFunc(entity.Actions[first.Action].Blocks[first.Block].Guard, func(c ir.Clause) bool { return ir.ReadsRelated(c.Cond) })
}

// repeatStep takes such a step count more times, a hundred times as fast as that many transactions would.
func (r *Run) repeatStep(result *transaction.Result, count int64) bool {
	action := jitraw.Action(r.Engine.Tables(), result.Request.Entity, result.Request.Action)
	record, params := r.Memory.Lookup(result.Request.Ref).Clone(), action.Params(result.Request.Params)
	for range count {
		if !action.Step(record, params, nil).Accepted() {
			return false
		}
	}
	r.Memory.Put(record)
	return true
}

func (r *Run) takeOnce(step *encode.Step, params value.Object, accepts func(*Run) bool, isLast bool) bool {
	before, creation := r.Memory, r.refusedCreation
	r.refusedCreation = nil
	// Answers under which the cascade takes more steps than the model's would lead to another store, so they go last.
	allowsMoreSteps := len(r.statuses) == 0 || len(step.Blocks) == 0 || len(step.Targets) == 0
	for answers := r.newAnswers(); ; {
		if len(r.statuses) > 0 {
			r.Memory = before.Clone()
		}
		request, found := r.makeRequest(step, params)
		if !found || creation != nil && (step.Kind != encode.Request || request.Ref != creation.Ref) {
			return false
		}
		if creation != nil {
			request.Create, request.Inputs = true, creation.Inputs
		}
		answers.install(r.Memory)
		r.names.observeGeneratedIDs(r.Memory, step)
		result, err := r.Memory.Run(request)
		r.Memory.Options.GenerateID = nil
		if err == nil && r.last.From == ir.None { // before accepts, which may describe the run
			r.last.From = result.Steps[0].From
		}
		if r.last.Result = result; err == nil && isAsExpected(r.Schema.Program, result, step) &&
			(allowsMoreSteps || countAcceptedSteps(result) <= len(step.Blocks)) && (!isLast || accepts == nil || accepts(r)) {
			return true
		}
		if answers.advance() {
			continue
		}
		if !allowsMoreSteps {
			allowsMoreSteps, answers = true, r.newAnswers()
			continue
		}
		if err != nil || step.Kind != encode.Creation || result.Committed() || accepts != nil {
			return false
		}
		r.last, r.refusedCreation = r.last.Previous, &result.Request
		return true
	}
}

func countAcceptedSteps(result *transaction.Result) (count int) {
	for i := range result.Steps {
		if result.Steps[i].Stepped() {
			count++
		}
	}
	return count
}

func isAsExpected(program *ir.Program, result *transaction.Result, step *encode.Step) bool {
	return result.Committed() == step.Commits && (!step.Commits || !slices.ContainsFunc(step.Blocks, func(block *ir.Block) bool {
		return !slices.ContainsFunc(result.Steps, func(s transaction.Step) bool { return FindBlock(program, &s) == block })
	}))
}

// FindBlock returns the block that a step has accepted, or nil.
func FindBlock(program *ir.Program, step *transaction.Step) *ir.Block {
	if !step.Stepped() {
		return nil
	}
	return &program.Entities[step.Entity].Actions[step.Action].Blocks[step.Block]
}

func (r *Run) makeRequest(step *encode.Step, params value.Object) (request transaction.Request, found bool) {
	ref := transaction.Ref{Entity: step.Entity, ID: r.names.resolveString(step.ID)}
	caller := transaction.Caller{Subject: r.names.resolveString(step.Caller.Subject), AgentLabel: r.names.resolveString(step.Caller.AgentLabel)}
	switch step.Kind {
	case encode.Creation:
		return transaction.Request{Ref: ref, Action: ir.None, Create: true, Inputs: params, Caller: caller}, true
	case encode.Request:
		return transaction.Request{Ref: ref, Action: step.Action, Params: params, Caller: caller}, true
	case encode.IncomingReaction:
		return request, false
	case encode.Timeout, encode.ScheduledAction, encode.CallSuccess, encode.CallFailure, encode.Delivery:
	}
	pending := r.findPending(step, ref, params, caller)
	switch {
	case pending == nil:
		return request, false
	case step.Kind == encode.CallSuccess:
		return transaction.Succeed(pending, step.Action, params), true
	case step.Kind == encode.CallFailure:
		return transaction.Fail(pending, cmp.Or(params["error"].Text(), params["error_message"].Text())), true
	}
	return transaction.Fire(pending), true
}

func areEqual(a, b value.Object) bool { return maps.EqualFunc(a, b, value.Value.Equal) }

var pendingKinds = map[encode.Kind]transaction.PendingKind{
	encode.Timeout: transaction.Timeout, encode.ScheduledAction: transaction.Schedule, encode.CallSuccess: transaction.Call,
	encode.CallFailure: transaction.Call, encode.Delivery: transaction.Delivery,
}

// findPending returns the oldest pending work that a step uses up. It prefers work with the step's caller, and a
// delivery with the step's source and arguments.
func (r *Run) findPending(step *encode.Step, ref transaction.Ref, params value.Object, caller transaction.Caller) (best *transaction.Pending) {
	for _, p := range r.Memory.AllPending() {
		if p.Ref != ref || p.Kind != pendingKinds[step.Kind] || p.Call != step.Call || p.Trigger != step.Trigger || p.Call == nil && p.Action != step.Action {
			continue
		}
		if hasCaller(p, caller) && (step.Kind != encode.Delivery || p.Source.ID == r.names.resolveString(step.Source) && areEqual(p.Params, params)) {
			return p
		}
		if best == nil {
			best = p
		}
	}
	return best
}

// hasCaller reports whether pending work has each part of caller that is not empty.
func hasCaller(p *transaction.Pending, caller transaction.Caller) bool {
	return !slices.ContainsFunc([]string{ir.SubjectSource, ir.AgentLabelSource}, func(source string) bool {
		return caller.Get(source) != "" && caller.Get(source) != ReadCaller(p, source).Text()
	})
}

// listEntries returns the entries from the first to the last.
func (r *Run) listEntries() (entries []*Entry) {
	for e := r.last; e != nil; e = e.Previous {
		entries = append(entries, e)
	}
	slices.Reverse(entries)
	return entries
}

// Describe returns the run as the Setup and Trace of a finding.
func (r *Run) Describe() (setup []finding.Record, trace []finding.Request) {
	trace = []finding.Request{}
	var previous *Entry
	for _, e := range r.listEntries() {
		if e.Request.Create {
			creation := r.Engine.DescribeCreation(e.Result, len(trace))
			if e.Request.IsBareCreation() {
				creation.Caller = r.Engine.DescribeCaller(e.Result)
			}
			setup, previous = append(setup, creation), nil
		}
		if e.Request.IsBareCreation() {
			continue
		}
		request := r.Engine.Describe(e.Result)
		request.Repeat, request.From = e.Repeat, r.Engine.StateName(e.Request.Entity, e.From)
		request.Caller = r.Engine.DescribeCaller(e.Result)
		if previous != nil && !previous.EndsPrefix && isRepetition(previous.Result, e.Result) {
			request.Repeat, request.From = request.Repeat+trace[len(trace)-1].Repeat, trace[len(trace)-1].From
			trace = trace[:len(trace)-1]
		}
		trace, previous = append(trace, request), e
	}
	return setup, trace
}

func isRepetition(first, second *transaction.Result) bool {
	a, b := &first.Request, &second.Request
	return !a.Create && a.Pending == nil && b.Pending == nil && a.Ref == b.Ref && a.Action == b.Action && areEqual(a.Params, b.Params) &&
		a.Caller == b.Caller && second.Committed() && slices.Equal(first.Reads, second.Reads)
}

// Send runs a request that a search on the runtime has chosen, and returns its result.
func (r *Run) Send(request transaction.Request) (*transaction.Result, error) {
	result, err := r.Memory.Run(request)
	if err == nil {
		r.last = &Entry{Result: result, Previous: r.last, Repeat: 1, From: result.Steps[0].From}
	}
	return result, err
}
