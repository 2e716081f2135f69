package jit

import (
	"errors"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Event is an accepted step as a journal keeps it.
type Event struct {
	Action  string                 `json:"action"`
	From    string                 `json:"from_status"`
	To      string                 `json:"to_status"`
	Params  map[string]value.Value `json:"params,omitempty"`  // as they were given, undeclared ones too
	Spawned []string               `json:"spawned,omitempty"` // the id of each spawn's child
}

// Apply replays a stored event: it checks no guard and sends nothing, and the stored status and ids win over what the
// tables say now. If the tables have no block for the event, only its status and parameters apply and known is false.
// After an error the record is unchanged.
func (r *Record) Apply(event *Event) (known bool, err error) {
	to, err := r.entity.state(event.To)
	if err != nil {
		return false, err
	}
	var b *block
	if a := r.entity.actionsBy[event.Action]; a != nil {
		b = a.blockFor(r.status)
	}
	if b == nil {
		r.storeByName(event.Params)
	} else {
		p := b.storedParams(event.Params)
		if b.overflowCheck.mayOverflow(r, p) && b.overflows(r, p) {
			return true, Result{site: &b.overflow, from: r.status}.refusal()
		}
		b.apply(r, p, storedSpawns(event.Spawned))
	}
	r.status = to
	return b != nil, nil
}

// storedParams leaves out the parameters that the block would no longer take.
func (b *block) storedParams(stored map[string]value.Value) *Params {
	if len(b.node.Params) == 0 || len(stored) == 0 {
		return nil
	}
	p := b.action.Params(nil)
	for i := range b.node.Params {
		rule := &b.node.Params[i]
		if g := newArgument(stored[b.action.node.Params[rule.ID]]); g.satisfies(rule) {
			p.values[rule.ID] = g
		}
	}
	return p
}

func (r *Record) storeByName(params map[string]value.Value) {
	for name, v := range params {
		id, known := r.entity.fieldsBy[name]
		if !known || id == ir.IDField {
			continue
		}
		kind := r.entity.node.Fields[id].Kind
		if n, ok := digits(stringOf(v)); ok && kind == ir.IntField {
			v = value.OfInt(n)
		}
		if (kind == ir.AnyField || kind == ir.IntField) && kind.Holds(v) {
			r.fields[id] = slotOf(v)
		}
	}
}

// storedSpawns is the World of a replay, which never generates an id.
type storedSpawns []string

func (ids storedSpawns) spawnID(e *effect, given string) string {
	if e.position < len(ids) {
		return ids[e.position]
	}
	return given
}

func (storedSpawns) Record(string, string) (*Record, error) { return nil, nil }
func (storedSpawns) Add(*Record) error                      { return errors.New("a replay adds no record") }
func (storedSpawns) NewID(string, []int) string             { return "" }

// Task is something that an accepted step asks its host to do after the commit.
type Task struct {
	Kind    TaskKind
	Name    string      // of the event, the action to send or the outside call
	Seconds int64       // for a Schedule
	At      value.Value // for a ScheduleAt: the field as the step left it
}

// TaskKind says what a Task asks for.
type TaskKind string

// The kinds of task.
const (
	Emit       TaskKind = "emit"
	Schedule   TaskKind = "schedule"
	ScheduleAt TaskKind = "schedule_at"
	Call       TaskKind = "call"
)

// tasks returns the events, schedules and outside calls of an accepted step, in written order. It needs the record as
// that step left it.
func (r Result) tasks(record *Record) []Task {
	if !r.Accepted() {
		return nil
	}
	var tasks []Task
	for i := range r.site.block.node.Effects {
		switch e := &r.site.block.node.Effects[i]; e.Op {
		case ir.Emit:
			tasks = append(tasks, Task{Kind: Emit, Name: e.Name})
		case ir.Schedule:
			tasks = append(tasks, Task{Kind: Schedule, Name: e.Name, Seconds: e.Arg.Value.Int()})
		case ir.ScheduleAt:
			tasks = append(tasks, Task{Kind: ScheduleAt, Name: e.Name, At: Field{r.site.action.entity, e.Field}.Of(record)})
		case ir.Call:
			tasks = append(tasks, Task{Kind: Call, Name: e.Name})
		case ir.Set, ir.Increase, ir.Decrease, ir.Append, ir.Remove, ir.RemoveAt, ir.Spawn:
		}
	}
	return tasks
}
