package transaction

import (
	"slices"
	"time"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// updatePendingWork starts and cancels the timers and calls of the accepted step at index.
func (t *transaction) updatePendingWork(e *entry, index int) {
	step, entity := &t.result.Steps[index], &t.engine.entities[e.Entity]
	switch timeout := entity.timeouts[step.From]; {
	case step.From != step.To:
		for _, call := range e.calls {
			t.cancel(call)
		}
		e.Exited, e.calls = true, nil
		if timeout != nil {
			t.cancelTimeout(e)
		}
		t.armTimeout(e, index, e.After, false)
	case timeout == nil:
	case slices.Contains(timeout.ResetOn, step.Action):
		t.armTimeout(e, index, e.After, false)
	case slices.Contains(timeout.FireNowOn, step.Action):
		t.armTimeout(e, index, e.After, true)
	}
	effects := entity.Actions[step.Action].Blocks[step.Block].Effects
	for i := range effects {
		switch effect := &effects[i]; effect.Op {
		case ir.Schedule:
			t.start(&Pending{Kind: Schedule, Action: t.engine.ActionID(e.Entity, effect.Name), Seconds: effect.Arg.Value.Int()}, index)
		case ir.ScheduleAt:
			t.startScheduleAt(e, index, effect)
		case ir.Call:
			for _, id := range effect.Calls {
				call := &Pending{Kind: Call, Action: step.Action, Params: step.Params, Call: &entity.Calls[id], Record: e.After.Clone()}
				if t.start(call, index); call.Call.CancelOnExit {
					e.calls = append(e.calls, call)
				}
			}
		case ir.Set, ir.Increase, ir.Decrease, ir.Append, ir.Remove, ir.RemoveAt, ir.Spawn, ir.Emit:
		}
	}
}

// start adds work for the record and the caller of the step at index.
func (t *transaction) start(p *Pending, index int) {
	step := &t.result.Steps[index]
	p.Ref, p.Caller, p.Step = step.Ref, step.Caller, index
	t.started = append(t.started, p)
}

// cancel removes work that this transaction started.
func (t *transaction) cancel(p *Pending) {
	if t.cancelled == nil {
		t.cancelled = map[*Pending]bool{}
	}
	t.cancelled[p] = true
}

func (t *transaction) cancelTimeout(e *entry) {
	if e.timeout != nil {
		t.cancel(e.timeout)
	}
	e.timeout, e.CancelsTimeout = nil, e.Before != nil
}

// armTimeout starts the timeout of the record's status, if it has one, in place of any that is running.
func (t *transaction) armTimeout(e *entry, index int, record *jit.Record, immediately bool) {
	p := t.engine.NewTimeout(e.Entity, record)
	if p == nil {
		return
	}
	if immediately {
		p.Seconds = 0
	}
	t.cancelTimeout(e)
	e.timeout = p
	t.start(p, index)
	for _, arg := range p.Timeout.Args {
		if t.overflow == nil && arg.From.Overflows(func(x *ir.Expr) value.Value { return jitraw.Value(record, x) }) {
			t.overflow = &jit.Refusal{
				Kind: jit.Overflow, Entity: t.engine.entities[e.Entity].Name, Action: t.engine.ActionName(e.Entity, p.Action),
				Status: record.Status(), Var: arg.Name, Block: ir.None, Clause: ir.None,
			}
		}
	}
}

// NewTimeout returns the timer that a record arms when it enters its status, or nil if that status has no timeout.
func (e *Engine) NewTimeout(entity ir.EntityID, record *jit.Record) *Pending {
	timeout := e.entities[entity].timeouts[jitraw.Status(record)]
	if timeout == nil {
		return nil
	}
	p := &Pending{Kind: Timeout, Ref: Ref{entity, record.ID()}, Action: timeout.Action, Seconds: timeout.Seconds, Timeout: timeout}
	for _, arg := range timeout.Args {
		if v := jitraw.Value(record, arg.From); v.Kind() != value.Null {
			if p.Params == nil {
				p.Params = value.Object{}
			}
			p.Params[arg.Name] = v
		}
	}
	return p
}

func (t *transaction) startScheduleAt(e *entry, index int, effect *ir.Effect) {
	v := jitraw.Get(e.After, effect.Field)
	if at, isTime := ParseScheduleTime(v.Text()); isTime {
		t.start(&Pending{Kind: Schedule, Action: t.engine.ActionID(e.Entity, effect.Name), At: at}, index)
		return
	}
	t.result.UnsetTimers = append(t.result.UnsetTimers, UnsetTimer{e.Ref, effect.Name, v})
}

// ParseScheduleTime reads the time of a `schedule_at`: RFC 3339, or the same with no zone, as UTC.
func ParseScheduleTime(text string) (time.Time, bool) {
	const layoutWithoutZone = "2006-01-02T15:04:05"
	for _, layout := range []string{time.RFC3339, layoutWithoutZone} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

func (t *transaction) queueDelivery(index int) {
	step := &t.result.Steps[index]
	parent := &t.result.Steps[step.Parent]
	t.start(&Pending{
		Kind: Delivery, Action: step.Action, Params: step.Params, Trigger: step.Trigger, Source: parent.Ref, SourceAction: parent.Action,
	}, index)
}
