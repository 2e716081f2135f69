package replay

import (
	"cmp"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// ReadField returns a field of a record that exists, which may be a ghost field. The value is absent for a ghost field
// that has no bearing on which transactions can follow.
func (r *Run) ReadField(ref transaction.Ref, field ir.FieldID) value.Value {
	entity := r.Schema.Entities[ref.Entity]
	if !entity.IsGhost(field) {
		return jitraw.Get(r.Memory.Lookup(ref), field)
	}
	if _, isMonitor := entity.EvaluateMonitor(field, nil); isMonitor {
		result, _ := entity.EvaluateMonitor(field, r.listEnteredStates(ref))
		return value.OfBool(result)
	}
	if saved := entity.FindSavedCaller(field); saved != nil {
		return readSavedCaller(r.listPending(ref, saved.Work), saved, field)
	}
	if field == entity.Armed {
		return value.OfBool(len(r.listPending(ref, field)) > 0)
	}
	if entity.Fields[field].Kind == ir.CounterField {
		return value.OfInt(int64(len(r.listPending(ref, field))))
	}
	for _, timer := range r.listPending(ref, entity.Armed) {
		for i := range timer.Timeout.Args {
			if arg := &timer.Timeout.Args[i]; entity.HoldsTimerArgument(field, arg) {
				return ReadArgument(timer, arg.Name)
			}
		}
	}
	return value.Value{}
}

// listPending returns the pending work of a record that a ghost field counts, or that Entity.Armed stands for.
func (r *Run) listPending(ref transaction.Ref, field ir.FieldID) (pending []*transaction.Pending) {
	entity := r.Schema.Entities[ref.Entity]
	call := slices.IndexFunc(entity.CallFields, func(fields encode.CallFields) bool { return fields.Count == field })
	for _, p := range r.Memory.AllPending() {
		if p.Ref == ref && (p.Kind == transaction.Timeout && field == entity.Armed ||
			p.Kind == transaction.Schedule && slices.Contains(entity.Schedules, encode.Schedule{Action: p.Action, Count: field}) ||
			call >= 0 && p.Call == &r.Schema.Program.Entities[ref.Entity].Calls[call]) {
			pending = append(pending, p)
		}
	}
	return pending
}

// readSavedCaller returns a field of saved, given the work that it describes. The value is absent if any value
// over-approximates that work.
func readSavedCaller(pending []*transaction.Pending, saved *encode.SavedCaller, field ir.FieldID) value.Value {
	if len(pending) == 0 {
		return value.Value{}
	}
	caller := ReadCaller(pending[0], saved.Source)
	switch isMixed := slices.ContainsFunc(pending, func(p *transaction.Pending) bool { return !ReadCaller(p, saved.Source).Equal(caller) }); {
	case isMixed && field == saved.Mixed:
		return value.OfBool(true)
	case !isMixed && field == saved.Last:
		return caller
	}
	return value.Value{}
}

// ReadCaller returns the value with which pending work fills a parameter that has a `source`.
func ReadCaller(p *transaction.Pending, source string) value.Value {
	return value.OfString(cmp.Or(p.Caller.Get(source), transaction.DefaultCaller))
}

// ReadArgument returns an argument of pending work, or null if it has none of that name.
func ReadArgument(p *transaction.Pending, name string) value.Value {
	if v, found := p.Params[name]; found {
		return v
	}
	return value.OfNull()
}

// listEnteredStates returns the `to` of each block that a record has accepted in a committed transaction.
func (r *Run) listEnteredStates(ref transaction.Ref) (states []ir.StateID) {
	for _, entry := range r.listEntries() {
		for i := range entry.Steps {
			if block := FindBlock(r.Schema.Program, &entry.Steps[i]); block != nil && block.To != ir.None && entry.Steps[i].Ref == ref && entry.Committed() {
				states = append(states, block.To)
			}
		}
	}
	return states
}
