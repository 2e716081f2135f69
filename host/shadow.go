package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Case is a request and the records that it runs on.
type Case struct {
	Request Request  `json:"request"`
	Records []Record `json:"records"` // the request's own and any related ones; fields left out start at `initial`
}

// Comparison is the result of a shadow run.
type Comparison struct {
	Matches, Differences int
	Mismatches           []Mismatch // the first 100
}

// Mismatch is a request that two sets of tables end differently.
type Mismatch struct {
	Index    int64 // of the case, or the Position of the event
	Request  Request
	Old, New Outcome
}

// Outcome is how a request ends: refused, or with these records written and this work left for later.
type Outcome struct {
	Refused string   `json:"refused,omitempty"`
	Records []Record `json:"records,omitempty"`
	Work    []string `json:"work,omitempty"` // timers, calls, asynchronous reactions and emitted events
}

// Shadow runs each case on the host's tables and on next, and changes nothing. Unique keys and invariants are not checked.
func (h *Host) Shadow(ctx context.Context, next *jit.Tables, cases []Case) (*Comparison, error) {
	s := h.newShadowRun(next)
	for i, c := range cases {
		records := make(map[Ref]Record, len(c.Records))
		for _, r := range slices.Backward(c.Records) {
			records[r.Ref()] = r
		}
		s.reset(func(ref Ref) (Record, bool) {
			r, found := records[ref]
			return r, found
		})
		for ref := range records {
			s.addContributions(ref, value.Value.Add)
		}
		if err := s.compare(ctx, int64(i), c.Request, ""); err != nil {
			return nil, fmt.Errorf("case %d: %w", i, err)
		}
	}
	return &s.Comparison, nil
}

// ShadowJournal is a [Host.Shadow] whose cases are the store's own history: the first step of each transaction, with the
// records as they were then. A journal has no refused requests, so it cannot show what next newly allows.
func (h *Host) ShadowJournal(ctx context.Context, next *jit.Tables) (*Comparison, error) {
	s, past := h.newShadowRun(next), h.newRebuilder()
	s.reset(past.Record)
	for event, err := range Journal(ctx, h.store, Ref{}) {
		if err == nil && event.Kind == Stepped && event.Cause != ByReaction {
			err = s.compare(ctx, event.Position, s.toRequest(&event), event.Cause)
		}
		if err == nil {
			s.addContributions(event.Ref(), value.Value.Sub)
			err = past.Apply(ctx, &event)
			s.addContributions(event.Ref(), value.Value.Add)
		}
		if err != nil {
			return nil, err
		}
	}
	return &s.Comparison, nil
}

type shadowRun struct {
	old, next *shadowStore
	Comparison
}

// shadowStore is a [transaction.Store] of given records, for one side of the comparison.
type shadowStore struct {
	*rules
	options      *transaction.Options
	fieldChanges map[string]*fieldChanges // from the host's tables to these
	find         func(Ref) (Record, bool)
	totals       map[transaction.Group]value.Value
}

func (h *Host) newShadowRun(next *jit.Tables) *shadowRun {
	options := newTransactionOptions(h.options.fetchOutsideStatus)
	s := &shadowRun{old: &shadowStore{rules: h.rules.Load(), options: options}, next: &shadowStore{rules: newRules(next), options: options}}
	s.next.fieldChanges = compareTables(s.old.rules, s.next.rules, nil)
	return s
}

func (s *shadowRun) reset(find func(Ref) (Record, bool)) {
	for _, side := range []*shadowStore{s.old, s.next} {
		side.find, side.totals = find, map[transaction.Group]value.Value{}
	}
}

// addContributions combines the totals of both sides with what a record contributes at present.
func (s *shadowRun) addContributions(ref Ref, combine func(total, amount value.Value) value.Value) {
	for _, side := range []*shadowStore{s.old, s.next} {
		e := side.lookupEntity(ref.Entity)
		if e == nil || len(e.Aggregates) == 0 {
			continue
		}
		if record, _ := side.restore(ref); record != nil { // one that does not fit contributes nothing
			for _, delta := range side.engine.Contributions(e.id, record) {
				side.totals[delta.Group] = combine(side.getTotal(delta.Group), delta.Amount)
			}
		}
	}
}

// rename returns a record of the host's tables with the field names of this side.
func (s *shadowStore) rename(record Record) Record {
	if changes := s.fieldChanges[record.Entity]; changes != nil && len(changes.renames) > 0 {
		record.Fields = ir.RenameFields(record.Fields, changes.renames)
	}
	return record
}

func (s *shadowStore) restore(ref Ref) (*jit.Record, error) {
	stored, found := s.find(ref)
	if !found {
		return nil, nil
	}
	record, err := s.rename(stored).In(s.tables)
	if err != nil {
		return nil, newRefusal(Invalid, ref, "", "%s does not fit the tables: %v", ref, err)
	}
	return record, nil
}

func (s *shadowStore) getTotal(group transaction.Group) value.Value {
	if total, found := s.totals[group]; found {
		return total
	}
	return zero
}

func (s *shadowStore) Record(_ context.Context, ref transaction.Ref) (*jit.Record, error) {
	return s.restore(s.toRef(ref))
}

func (s *shadowStore) Aggregate(_ context.Context, group transaction.Group) (value.Value, error) {
	return s.getTotal(group), nil
}

func (*shadowStore) KeyHolder(context.Context, transaction.Key) (string, error) { return "", nil }

// GenerateID returns the same id on both sides.
func (*shadowStore) GenerateID(_ ir.EntityID, route []int) string { return fmt.Sprint("new", route) }

func (s *shadowRun) toRequest(event *Event) Request {
	request := Request{Entity: event.Entity, ID: event.ID, Action: event.Action, Params: maps.Clone(event.Params), Caller: event.Caller}
	if e := s.old.lookupEntity(event.Entity); e != nil {
		for _, name := range e.listSourceParams(event.Action) {
			delete(request.Params, name)
		}
	}
	return request
}

func (s *shadowRun) compare(ctx context.Context, index int64, request Request, cause Cause) error {
	const maxListed = 100
	old, oldErr := s.old.computeOutcome(ctx, request, cause)
	next, nextErr := s.next.computeOutcome(ctx, request, cause)
	if err := errors.Join(oldErr, nextErr); err != nil {
		return err
	}
	if s.matches(old, next) {
		s.Matches++
	} else if s.Differences++; s.Differences <= maxListed {
		s.Mismatches = append(s.Mismatches, Mismatch{index, request, old, next})
	}
	return nil
}

// execute sends a request as cause would, or as a client if that is empty.
func (s *shadowStore) execute(ctx context.Context, request Request, cause Cause) (*transaction.Result, error) {
	converted, err := s.convertRequest(ctx, s, &request, false)
	if err != nil {
		return nil, err
	}
	if cause != "" {
		converted.Pending = &transaction.Pending{Kind: cause.getPendingKind(), Params: converted.Params, Call: &ir.OutsideCall{}}
	}
	result, err := s.engine.Execute(ctx, s, converted, s.options)
	if err == nil && !result.Committed() {
		return nil, s.convertRefusal(result)
	}
	return result, err
}

func (s *shadowStore) computeOutcome(ctx context.Context, request Request, cause Cause) (o Outcome, err error) {
	result, err := s.execute(ctx, request, cause)
	if isRefusal(err) {
		return Outcome{Refused: err.Error()}, nil
	} else if err != nil {
		return Outcome{}, err
	}
	for _, write := range result.Writes {
		version := countEvents(result, write.Ref)
		if stored, found := s.find(s.toRef(write.Ref)); found {
			version += max(stored.Version, 1)
		}
		o.Records = append(o.Records, copyRecord(write.After, version))
	}
	slices.SortFunc(o.Records, func(a, b Record) int { return cmp.Or(cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.ID, b.ID)) })
	for _, pending := range result.Started {
		name, seconds := s.engine.ActionName(pending.Entity, pending.Action), pending.Seconds
		if pending.Call != nil {
			name = pending.Call.Name
		} else if !pending.At.IsZero() {
			seconds = pending.At.Unix()
		}
		o.Work = append(o.Work, fmt.Sprintf("%s: %s %s %v at %d s", s.toRef(pending.Ref), pending.Kind, name, pending.Params, seconds))
	}
	for i := range result.Steps {
		if step := &result.Steps[i]; step.Stepped() {
			for _, name := range s.engine.EmittedEvents(step) {
				o.Work = append(o.Work, fmt.Sprintf("%s: emit %s", s.toRef(step.Ref), name))
			}
		}
	}
	slices.Sort(o.Work)
	return o, nil
}

// matches takes two refusals as the same whatever their messages.
func (s *shadowRun) matches(old, next Outcome) bool {
	return (old.Refused == "") == (next.Refused == "") && slices.Equal(old.Work, next.Work) &&
		slices.EqualFunc(old.Records, next.Records, func(a, b Record) bool {
			a = s.next.rename(a)
			return a.Ref() == b.Ref() && a.Status == b.Status && s.old.containsFields(b, a) && s.next.containsFields(a, b)
		})
}

// containsFields reports whether other has the fields of own, a record of r. It may lack a variable that is still at its
// initial value, so that adding one is not a change.
func (r *rules) containsFields(other, own Record) bool {
	initial, _ := r.lookupEntity(own.Entity).handle.New(own.ID, nil) // it has an id
	for name, v := range own.Fields {
		expected, found := other.Fields[name]
		if !found {
			expected = initial.Get(name)
		}
		if !v.Equal(expected) {
			return false
		}
	}
	return true
}
