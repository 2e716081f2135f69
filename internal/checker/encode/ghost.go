package encode

import (
	"slices"
	"strconv"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// ghosts indexes the ghost fields of a type.
type ghosts struct {
	monitors    []monitor
	visited     map[*ir.Invariant]ir.FieldID
	obligations map[*ir.Liveness]ir.FieldID

	firstPendingField ir.FieldID    // the fields from here on describe timers and calls
	timeouts          []*ir.Timeout // by state
	// Armed is true while the timeout of the record's status has not fired. It is ir.None if the type has no timeout.
	Armed     ir.FieldID
	timerArgs map[*ir.Arg]ir.FieldID
	// CallFields is parallel to Calls.
	CallFields []CallFields
	// Schedules counts the pending schedules of each action that has any.
	Schedules []Schedule

	callerSources []string // the parts of a caller that pending work of this type, or of one that it reacts to, can read
	savedCallers  []SavedCaller
}

// monitor is a bool that a step sets or clears by the status that it enters. Clearing takes precedence.
type monitor struct {
	field      ir.FieldID
	set, clear []ir.StateID
}

// CallFields is the ghost fields of one outside call.
type CallFields struct {
	Count ir.FieldID // of pending calls
	// Untouched is true from the transaction that starts a call until the next one that steps the record.
	Untouched ir.FieldID
	// Exited is true once the status has changed with a call pending, and Repeated once the call has then been made again.
	Exited, Repeated ir.FieldID
}

// Schedule is the ghost counter of the pending schedules of one action.
type Schedule struct {
	Action ir.ActionID
	Count  ir.FieldID
}

// makeUniqueName adds a number to a name that an item has. Aggregates and lemmas are interned by the names of their
// types and fields, and the triggers and calls that ghosts are named after may share a name.
func makeUniqueName[T any](name string, items []T, getName func(T) string) string {
	unique := name
	for number := 2; slices.ContainsFunc(items, func(item T) bool { return getName(item) == unique }); number++ {
		unique = name + "#" + strconv.Itoa(number)
	}
	return unique
}

func getFieldName(f ir.Field) string { return f.Name }

func (e *Entity) addField(name string, kind ir.FieldKind, initial value.Value) ir.FieldID {
	name = makeUniqueName(name, e.Fields, getFieldName)
	e.Fields, e.fields = append(e.Fields, ir.Field{Name: name, Kind: kind, Initial: initial}), append(e.fields, field{})
	return ir.FieldID(len(e.Fields) - 1)
}

func (e *Entity) addFlag(name string, initial bool) ir.FieldID {
	return e.addField(name, ir.BoolField, value.OfBool(initial))
}

func (e *Entity) addMonitor(name string, initial bool, set, cleared []ir.StateID) ir.FieldID {
	initial = (initial || slices.Contains(set, e.Initial)) && !slices.Contains(cleared, e.Initial)
	e.monitors = append(e.monitors, monitor{e.addFlag(name, initial), set, cleared})
	return e.monitors[len(e.monitors)-1].field
}

func (e *Entity) addGhostFields() {
	e.visited, e.obligations = map[*ir.Invariant]ir.FieldID{}, map[*ir.Liveness]ir.FieldID{}
	for i := range e.Invariants {
		if rule := &e.Invariants[i]; rule.Kind == ir.Ordering {
			e.visited[rule] = e.addMonitor("visited("+e.States[rule.First].Name+")", false, []ir.StateID{rule.First}, nil)
		}
	}
	for i := range e.Liveness {
		if rule := &e.Liveness[i]; rule.Kind == ir.Reaches {
			e.obligations[rule] = e.addMonitor("unmet("+rule.Name+")", len(rule.From) == 0, rule.From, rule.Targets)
		}
	}
	e.firstPendingField = ir.FieldID(len(e.Fields))
	e.addTimerFields()
	for i := range e.Calls {
		suffix := "(" + e.Calls[i].Name + ")"
		e.CallFields = append(e.CallFields, CallFields{
			Count: e.addField("pending_calls"+suffix, ir.CounterField, value.OfInt(0)), Untouched: e.addFlag("untouched"+suffix, false),
			Exited: e.addFlag("exited"+suffix, false), Repeated: e.addFlag("repeated"+suffix, false),
		})
	}
}

func (e *Entity) addTimerFields() {
	e.timeouts, e.Armed, e.timerArgs = make([]*ir.Timeout, len(e.States)), ir.None, map[*ir.Arg]ir.FieldID{}
	for i := range e.Timeouts {
		timeout := &e.Timeouts[i]
		e.timeouts[timeout.State] = timeout
		for a := range timeout.Args {
			if arg := &timeout.Args[a]; arg.From.Op != ir.Literal {
				e.timerArgs[arg] = e.addField("timer_argument("+arg.Name+")", ir.AnyField, value.OfNull())
			}
		}
	}
	if len(e.Timeouts) > 0 {
		e.Armed = e.addFlag("timer_armed", e.timeouts[e.Initial] != nil)
	}
	for effect := range e.Effects() {
		if action := e.findAction(effect.Name); isSchedule(effect) && e.findSchedule(action) == ir.None {
			e.Schedules = append(e.Schedules, Schedule{action, e.addField("pending_schedules("+effect.Name+")", ir.CounterField, value.OfInt(0))})
		}
	}
}

func isSchedule(effect *ir.Effect) bool {
	return effect.Op == ir.Schedule || effect.Op == ir.ScheduleAt
}

// findAction returns the action of a name, or ir.None.
func (e *Entity) findAction(name string) ir.ActionID {
	if name == "" {
		return ir.None
	}
	for i := range e.Actions {
		if e.Actions[i].Name == name {
			return ir.ActionID(i)
		}
	}
	return ir.None
}

func (e *Entity) findSchedule(action ir.ActionID) ir.FieldID {
	for _, schedule := range e.Schedules {
		if schedule.Action == action {
			return schedule.Count
		}
	}
	return ir.None
}

// Visited returns the ghost field that is true once a record has been in the first state of an `ordering`.
func (e *Entity) Visited(rule *ir.Invariant) ir.FieldID { return e.visited[rule] }

// Obligation returns the ghost field that is true while a `reaches` rule has been triggered and not yet met.
func (e *Entity) Obligation(rule *ir.Liveness) ir.FieldID { return e.obligations[rule] }

// Queue describes the ghost type whose records are the pending deliveries of one asynchronous reaction.
type Queue struct {
	Trigger      *ir.Trigger
	Source       *Entity
	SourceAction ir.ActionID
}

// The fields of a Queue's type. One field for each of the trigger's Args follows them.
const (
	QueueSource ir.FieldID = iota + 1
	QueueTarget
	firstQueueArg
)

func isQueued(trigger *ir.Trigger) bool {
	return trigger.Async && trigger.Target != ir.None && (trigger.Action != ir.None || trigger.Deferred)
}

func (s *Schema) addQueue(source *Entity, action ir.ActionID, trigger *ir.Trigger) {
	reference := func(name string) ir.Field {
		return ir.Field{Name: name, Initial: value.OfNull(), Reference: ir.SingleReference}
	}
	name := makeUniqueName("pending("+source.Name+"."+trigger.Name+")", s.Entities, func(e *Entity) string { return e.Name })
	ghost := &ir.Entity{
		Name: name, States: []ir.State{{Name: "pending"}},
		Fields: []ir.Field{{Name: "Id"}, reference("source"), reference("target")},
		Links: []ir.Link{
			{Type: source.Name, Target: source.ID, Field: QueueSource},
			{Type: trigger.Type, Target: trigger.Target, Field: QueueTarget},
		},
	}
	for _, arg := range trigger.Args {
		field := ir.Field{Name: makeUniqueName(arg.Name, ghost.Fields, getFieldName), Initial: value.OfNull()}
		if arg.From.Op == ir.FieldRef && source.Fields[arg.From.Field].Kind == ir.CounterField {
			field.Kind, field.Initial = ir.CounterField, value.OfInt(0)
		}
		ghost.Fields = append(ghost.Fields, field)
	}
	e := s.addEntity(ghost)
	e.addGhostFields()
	e.Queue, s.queues[trigger] = &Queue{trigger, source, action}, e
}

// EvaluateMonitor returns the value of a ghost field once a record has entered some states in turn, or false if the
// field is no monitor.
func (e *Entity) EvaluateMonitor(field ir.FieldID, entered []ir.StateID) (result, isMonitor bool) {
	i := slices.IndexFunc(e.monitors, func(m monitor) bool { return m.field == field })
	if i < 0 {
		return false, false
	}
	result = e.Fields[field].Initial.Bool()
	for _, state := range entered {
		result = (result || slices.Contains(e.monitors[i].set, state)) && !slices.Contains(e.monitors[i].clear, state)
	}
	return result, true
}

// HoldsTimerArgument reports whether a ghost field saves an argument of a timeout.
func (e *Entity) HoldsTimerArgument(field ir.FieldID, arg *ir.Arg) bool {
	saved, found := e.timerArgs[arg]
	return found && saved == field
}
