package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// A timer or a callback fills the parameters that have a `source` from the caller of the transaction that started it,
// and passes that caller on to the work that it starts in turn. Ghost fields save the caller wherever it can be read.

// callerTags holds the tag of each part of a caller, by source. A part that is missing has not been chosen yet.
type callerTags map[string]term.Term

// SavedCaller is the ghost fields for one part of the caller of a timeout, a schedule, a call or a delivery.
type SavedCaller struct {
	Source string
	// Last belongs to the work that was started last.
	Last ir.FieldID
	// Mixed is true if other pending work may have another caller. It is ir.None for work of which at most one is pending.
	Mixed ir.FieldID
	// Work is the field that says whether the work is pending: Entity.Armed or a count. It is ir.None for a delivery.
	Work ir.FieldID
}

// findCallerSources sets, for each type, the sources for which its pending work or its reactions need the caller.
func (s *Schema) findCallerSources(pairs []*ActionPair) {
	var add func(e *Entity, source string)
	add = func(e *Entity, source string) {
		if slices.Contains(e.callerSources, source) {
			return
		}
		e.callerSources = append(e.callerSources, source)
		for _, sender := range s.Entities {
			ir.EachReaction(sender.source, func(_ ir.ActionID, trigger *ir.Trigger) {
				if trigger.Target == e.ID {
					add(sender, source)
				}
			})
		}
	}
	for _, e := range s.Entities {
		for _, param := range e.HostParams {
			sent := param.Action
			if i := slices.IndexFunc(pairs, func(p *ActionPair) bool { return p.Entity == e.ID && p.New == sent }); i >= 0 {
				sent = pairs[i].Action
			}
			if param.Source != "" && e.isSentBySystem(sent) && e.isParamRead(param) {
				add(e, param.Source)
			}
		}
	}
}

// isSentBySystem reports whether a timer or the end of a call can send an action.
func (e *Entity) isSentBySystem(id ir.ActionID) bool {
	for effect := range e.Effects() {
		if isSchedule(effect) && effect.Name == e.Actions[id].Name {
			return true
		}
	}
	for call := range ir.CallID(len(e.Calls)) {
		if e.isCallback(call, id) {
			return true
		}
	}
	return slices.ContainsFunc(e.Timeouts, func(timeout ir.Timeout) bool { return timeout.Action == id })
}

// isParamRead reports whether an expression reads a parameter, or a field that stores it is read.
func (e *Entity) isParamRead(param ir.HostParam) (isRead bool) {
	action := &e.Actions[param.Action]
	VisitExpressions(e.source, func(root *ir.Expr, in *ir.Action) {
		root.Walk(func(x *ir.Expr) { isRead = isRead || in == action && e.ParamRead(x) == param.Param })
	})
	declared := findParam(&action.Blocks[param.Block], param.Param)
	return isRead || declared != nil && declared.Store != ir.None && e.IsRead(declared.Store) ||
		slices.ContainsFunc(e.Links, func(link ir.Link) bool { return link.Param == action.Params[param.Param] })
}

// addCallerFields adds the ghost fields for the caller of each kind of pending work of a type.
func (s *Schema) addCallerFields(e *Entity) {
	var works []ir.FieldID
	if e.Armed != ir.None {
		works = append(works, e.Armed)
	}
	for _, schedule := range e.Schedules {
		works = append(works, schedule.Count)
	}
	for _, call := range e.CallFields {
		works = append(works, call.Count)
	}
	if e.Queue != nil {
		works, e.callerSources = append(works, ir.None), s.Entities[e.Queue.Trigger.Target].callerSources
	}
	for _, work := range works {
		for _, source := range e.callerSources {
			suffix, initial := "", value.OfString(transaction.DefaultCaller)
			if s.literals.register(initial); work != ir.None {
				suffix = "(" + e.Fields[work].Name + ")"
			}
			saved := SavedCaller{Source: source, Last: e.addField(source+suffix, ir.AnyField, initial), Mixed: ir.None, Work: work}
			if work != ir.None && work != e.Armed {
				saved.Mixed = e.addFlag("mixed_"+source+suffix, false)
			}
			e.savedCallers = append(e.savedCallers, saved)
		}
	}
}

// FindSavedCaller returns the SavedCaller that a ghost field belongs to, or nil.
func (e *Entity) FindSavedCaller(field ir.FieldID) *SavedCaller {
	if i := slices.IndexFunc(e.savedCallers, func(s SavedCaller) bool { return s.Last == field || s.Mixed == field }); i >= 0 {
		return &e.savedCallers[i]
	}
	return nil
}

// CallerSources returns the parts of a caller that the pending work of a type, or the work that it starts, can read.
func (e *Entity) CallerSources() []string { return e.callerSources }

// SavedCallers returns the ghost fields for the callers of a type's pending work.
func (e *Entity) SavedCallers() []SavedCaller { return e.savedCallers }

// SubstituteSources returns a copy of an expression of an action, in which each parameter that has a `source` is replaced.
func (e *Entity) SubstituteSources(x *ir.Expr, action ir.ActionID, replace func(source string) *ir.Expr) *ir.Expr {
	for _, param := range e.HostParams {
		if x.Op == ir.ParamRef && param.Action == action && param.Param == x.Param && param.Source != "" {
			return replace(param.Source)
		}
	}
	result := *x
	result.Args = make([]*ir.Expr, len(x.Args))
	for i, arg := range x.Args {
		result.Args[i] = e.SubstituteSources(arg, action, replace)
	}
	return &result
}

// readCaller returns a part of the caller of the present step. Unless the transaction has one, it is a free choice.
func (x *execution) readCaller(source string) term.Term {
	if source == ir.SubjectSource && x.actsAs != term.False {
		return x.actsAs
	}
	if _, isChosen := x.transaction.caller[source]; !isChosen {
		x.transaction.setCaller(source, x.newVariable(term.Param, source, IDTags, false))
	}
	return x.transaction.caller[source]
}

func (t *Transaction) setCaller(source string, tag term.Term) {
	if t.caller == nil {
		t.caller = callerTags{}
	}
	t.caller[source] = tag
}

// bindSourceParams makes the parameters of the transaction's first step that have a `source` equal to its caller.
func (x *execution) bindSourceParams(s *step) {
	// In a single-record model the step also stands for a reaction, whose arguments need not equal its caller.
	mayBeReaction := x.mode == singleMode && !x.transaction.Kind.IsPendingWork() && len(x.received[&s.entity.Actions[s.action]]) > 0
	for _, param := range s.entity.HostParams {
		if param.Source == "" || param.Action != s.action || param.Block != s.block || s.suitable == term.False {
			continue
		}
		switch caller, isChosen := x.transaction.caller[param.Source]; {
		case mayBeReaction && !isChosen && slices.Contains(s.entity.callerSources, param.Source):
			x.transaction.setCaller(param.Source, x.newVariable(term.Havoc, param.Source, IDTags, false))
		case mayBeReaction:
		case isChosen:
			s.params.values[param.Param] = x.makeTagged(caller)
		default:
			x.transaction.setCaller(param.Source, s.params.get(param.Param).tag)
		}
	}
}

// saveCaller saves the caller of the present step for the work that it starts when a condition holds. Work is as in
// SavedCaller, and r is the record before that field changes.
func (x *execution) saveCaller(r Record, work ir.FieldID, when term.Term) {
	for _, saved := range r.Entity.savedCallers {
		if saved.Work != work || when == term.False {
			continue
		}
		t, caller := x.Terms, x.readCaller(saved.Source)
		if saved.Mixed != ir.None {
			last := r.readField(saved.Last).tag
			x.writeField(r, saved.Mixed, when, x.makeBool(t.And(r.IsPositive(work), t.Or(r.IsTrue(saved.Mixed), t.Not(t.Equal(last, caller))))))
			if repeats := x.repeatsCall(r, work); repeats != term.False { // both calls count as the last
				caller = t.Ite(t.And(repeats, x.newHavocBool("the first of two calls")), last, caller)
			}
		}
		x.writeField(r, saved.Last, when, x.makeTagged(caller))
	}
}

// repeatsCall returns when the transaction has already started, on a record, the call that a ghost field counts.
func (x *execution) repeatsCall(r Record, count ir.FieldID) term.Term {
	i := slices.IndexFunc(r.Entity.CallFields, func(call CallFields) bool { return call.Count == count })
	if i < 0 {
		return term.False
	}
	t, untouched := x.Terms, r.Entity.CallFields[i].Untouched
	repeats := r.IsTrue(untouched) // in a single-record model, if the step continues a transaction
	for _, w := range x.startedCalls {
		if w.array == r.Entity.fields[untouched].tag {
			repeats = t.Or(repeats, t.And(w.branch.fullPath(), t.Equal(w.index, r.Index)))
		}
	}
	return repeats
}

// restoreCaller gives the transaction the caller of the pending work that it performs. Work is as in SavedCaller.
func (x *execution) restoreCaller(r Record, work ir.FieldID) {
	for _, saved := range r.Entity.savedCallers {
		if saved.Work != work {
			continue
		}
		caller := r.readField(saved.Last).tag
		if saved.Mixed != ir.None {
			caller = x.Terms.Ite(r.IsTrue(saved.Mixed), x.newVariable(term.Havoc, saved.Source, IDTags, false), caller)
		}
		x.transaction.setCaller(saved.Source, caller)
	}
}

// readLastCaller returns the caller of the transaction that made a call last.
func (r Record) readLastCaller(call ir.CallID) callerTags {
	caller := callerTags{}
	for _, saved := range r.Entity.savedCallers {
		if saved.Work == r.Entity.CallFields[call].Count {
			caller[saved.Source] = r.readField(saved.Last).tag
		}
	}
	return caller
}

// decodeCaller returns the parts of a caller that a type saves, under an assignment of the variables.
func (b *builder) decodeCaller(evaluate func(term.Term) int64, entity *Entity, tags callerTags) (caller transaction.Caller) {
	for _, source := range entity.callerSources {
		if tag, isChosen := tags[source]; isChosen {
			caller.Set(source, b.DecodeValue(evaluate(tag), 0).Text())
		}
	}
	return caller
}
