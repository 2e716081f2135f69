package oracle

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

const (
	maxListLength   = 3
	maxPendingCount = 4
	maxBranchedRead = 4 // later outside reads of a transaction get only their first answer
)

// state is a store, with the history that rules depend on and the run that first led to it.
type state struct {
	store  *transaction.Memory
	marks  map[mark]bool // immutable
	parent *state
	move   move // from parent
	length int
	edges  []edge
}

// mark is a history variable that is true.
type mark struct {
	kind  markKind
	ref   transaction.Ref
	index int // of the rule, or the number of the call
}

type markKind uint8

const (
	visitedFirst markKind = iota // the record has been in the first state of an ordering
	owesTarget                   // the record has been in a `from` state of a `reaches` rule, and in no target since
	callTouched                  // another transaction has written the record of the call
	callExited                   // the record has left the status in which the call started
	callRepeated                 // and has then started the same call again
)

func (s *state) setMark(m mark, holds bool) {
	if s.marks[m] == holds {
		return
	}
	marks := map[mark]bool{}
	maps.Copy(marks, s.marks)
	if s.marks = marks; holds {
		marks[m] = true
	} else {
		delete(marks, m)
	}
}

func (o *oracle) newEmptyState() *state {
	store := transaction.NewMemory(o.engine)
	store.Options.BindCallers = true
	return &state{store: store}
}

// move is a request with the answers to its outside reads.
type move struct {
	request *transaction.Request
	answers *answerSequence // nil if the program has no such read
}

func (m move) run(store *transaction.Memory) *transaction.Result {
	m.answers.install(&store.Options)
	result, err := store.Run(*m.request)
	if err != nil {
		panic(err) // the hooks do not fail, and the work is pending
	}
	return result
}

// answerSequence answers outside reads by a list of choices, and by the first choice once that is exhausted.
type answerSequence struct {
	statuses map[string][]string // by type
	choices  []int
	arities  []int // the number of possible answers to each read so far
}

func (a *answerSequence) choose(arity int) int {
	if a.arities = append(a.arities, arity); len(a.arities) <= len(a.choices) {
		return a.choices[len(a.arities)-1]
	}
	return 0
}

func (a *answerSequence) install(options *transaction.Options) {
	if a == nil {
		return
	}
	a.arities = nil
	options.Deleted = func(string, string) bool { return a.choose(2) == 1 }
	options.OutsideStatus = func(_ context.Context, entity, _ string) (string, error) {
		return a.statuses[entity][a.choose(len(a.statuses[entity]))], nil
	}
}

// forEachAnswerSequence calls run, which must install its argument, once for each combination of answers.
func (o *oracle) forEachAnswerSequence(run func(*answerSequence)) {
	if !o.hasOutsideReads {
		run(nil)
		return
	}
	for stack := [][]int{nil}; len(stack) > 0; {
		answers := &answerSequence{statuses: o.outsideStatuses, choices: stack[len(stack)-1]}
		stack = stack[:len(stack)-1]
		run(answers)
		for read := len(answers.choices); read < min(len(answers.arities), maxBranchedRead); read++ {
			for choice := 1; choice < answers.arities[read]; choice++ {
				choices := make([]int, read+1)
				copy(choices, answers.choices)
				choices[read] = choice
				stack = append(stack, choices)
			}
		}
	}
}

// evaluate reports whether a condition can be true and whether it can be false. Both are so only through outside reads.
func (o *oracle) evaluate(s *state, record *jit.Record, condition *ir.Expr) (canHold, canFail bool) {
	o.forEachAnswerSequence(func(answers *answerSequence) {
		var options transaction.Options
		answers.install(&options)
		holds, err := o.engine.NewView(context.Background(), s.store, &options).Holds(record, condition)
		if err != nil {
			panic(err)
		}
		canHold, canFail = canHold || holds, canFail || !holds
	})
	return canHold, canFail
}

func (s *search) isWithinBounds(to *state) bool {
	for id, entity := range s.program.Entities {
		records := to.store.Records(ir.EntityID(id))
		if len(records) > max(MaxRecords, s.bound[id]) {
			return false
		}
		for _, record := range records {
			for _, field := range s.observedFields[id] {
				v := jitraw.Get(record, field)
				if entity.Fields[field].Kind == ir.CounterField && v.Int() > s.options.MaxCount || len(v.Items()) > maxListLength {
					return false
				}
			}
		}
	}
	return len(to.store.AllPending()) <= maxPendingCount
}

// intern returns the first state of the search that is equivalent to to, and whether that is to itself.
func (s *search) intern(to *state) (known *state, isNew bool) {
	s.keyBuffer = s.appendStateKey(s.keyBuffer[:0], to)
	if known := s.stateIndex[string(s.keyBuffer)]; known != nil {
		return known, false
	}
	s.stateIndex[string(s.keyBuffer)], s.states = to, append(s.states, to)
	return to, true
}

// appendStateKey encodes all that the future of a state depends on, apart from the order of records and pending work.
func (o *oracle) appendStateKey(key []byte, s *state) []byte {
	for id, entity := range o.program.Entities {
		records := s.store.Records(ir.EntityID(id))
		if compareIDs := func(a, b *jit.Record) int { return strings.Compare(a.ID(), b.ID()) }; !slices.IsSortedFunc(records, compareIDs) {
			records = slices.SortedFunc(slices.Values(records), compareIDs)
		}
		for _, record := range records {
			key = o.appendRecordKey(key, ir.EntityID(id), record)
			for i := 0; len(s.marks) > 0 && i < max(len(entity.Invariants), len(entity.Liveness)); i++ {
				key = appendMarks(key, s, transaction.Ref{Entity: ir.EntityID(id), ID: record.ID()}, i, visitedFirst, owesTarget)
			}
		}
		key = append(key, '/')
	}
	var pending []string
	for _, p := range s.store.AllPending() {
		pending = append(pending, string(appendMarks([]byte(formatPendingKey(p)), s, p.Ref, p.Number, callTouched, callExited, callRepeated)))
	}
	slices.Sort(pending)
	for _, text := range pending {
		key = append(append(key, text...), '/')
	}
	return key
}

func appendMarks(key []byte, s *state, ref transaction.Ref, index int, kinds ...markKind) []byte {
	for _, kind := range kinds {
		if s.marks[mark{kind, ref, index}] {
			key = append(key, '+', '0'+byte(kind))
			if kind == visitedFirst || kind == owesTarget {
				key = strconv.AppendInt(key, int64(index), 10)
			}
		}
	}
	return key
}

func (o *oracle) appendRecordKey(key []byte, entity ir.EntityID, record *jit.Record) []byte {
	key = strconv.AppendInt(append(key, '{'), int64(jitraw.Status(record)), 10)
	for _, field := range o.observedFields[entity] {
		key = appendValue(append(key, ','), jitraw.Get(record, field))
	}
	return key
}

func appendValue(key []byte, v value.Value) []byte {
	switch key = append(key, 'a'+byte(v.Kind())); v.Kind() {
	case value.Int, value.Bool:
		return strconv.AppendInt(key, v.Int(), 10)
	case value.String:
		return append(append(strconv.AppendInt(key, int64(len(v.Text())), 10), ':'), v.Text()...)
	case value.List, value.Fraction, value.Other:
		return append(key, v.String()...)
	case value.Absent, value.Null:
	}
	return key
}

// formatPendingKey is equal for two items of pending work that have the same effect.
func formatPendingKey(p *transaction.Pending) string {
	key := strconv.AppendInt([]byte(p.Kind), int64(p.Entity), 10)
	key = strconv.AppendInt(append(appendValue(key, value.OfString(p.ID)), ' '), int64(p.Action), 10)
	key = append(append(key, p.Name()...), p.Caller.Subject...)
	if p.Trigger != nil {
		key = strconv.AppendInt(append(key, p.Trigger.At.File...), int64(p.Trigger.At.Line), 10)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Params)) {
		if p.Kind != transaction.Call { // the callback does not get the parameters of the calling step
			key = appendValue(append(append(key, ' '), name...), p.Params[name])
		}
	}
	return string(key)
}
