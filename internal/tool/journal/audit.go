package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/host"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

// Audit is how a journal compares with specs.
type Audit struct {
	Verdict finding.Verdict `json:"verdict"`
	Digest  string          `json:"digest"`
	Tally
	Records     int          `json:"records"`
	Divergences []Divergence `json:"divergences"`
	// EarlierEvents counts the events that were judged by earlier tables of the store, and not by the specs.
	EarlierEvents int64 `json:"earlier_events"`
	// Undecided counts the events that depend on a record, a value or tables that the journal does not describe.
	Undecided      int64       `json:"undecided"`
	FirstUndecided *Divergence `json:"first_undecided,omitempty"`
}

// Divergence is the first event of a record at which the journal and the specs differ.
type Divergence struct {
	Position int64 `json:"position"`
	host.Ref
	Event   int64  `json:"event"` // among the record's, from 1
	Journal string `json:"journal"`
	Specs   string `json:"specs"`
}

type auditor struct {
	*records
	Audit
	filter Filter
	world  world
	local  *jit.Tables // the tables in use without the clauses that read other records; nil until it is needed

	versions *tableVersions
	// The versions of the tables that the events so far name: the lowest, the highest, and that of the last erasure.
	oldestVersion, version, erasureVersion int64
	candidates                             []candidate
}

// Audit takes each event as a step of the tables, guards included; one from before a swap, as a step of the tables that
// the store had then. It reports on the records that filter matches. The others are followed too, for the guards that
// read them.
func (j Journal) Audit(ctx context.Context, tables *jit.Tables, filter host.Ref) (*Audit, error) {
	versions, err := readTableVersions(ctx, j.Store, tables)
	if err != nil {
		return nil, err
	}
	a := &auditor{records: newRecords(tables), filter: Filter{Ref: filter}, versions: versions}
	a.world = world{records: a.records, complete: j.Store != nil || j.Complete, totals: map[group]value.Value{}, hasDiverged: map[*jit.Entity]bool{}}
	a.Digest, a.Divergences = tables.Digest(), []Divergence{}
	var tablesErr error
	err = j.Each(ctx, Filter{}, &a.Tally, func(e *host.Event) error {
		if tablesErr == nil {
			if tablesErr = a.advanceVersion(ctx, e.Tables); tablesErr == nil {
				a.auditEvent(e)
			}
		}
		return nil
	})
	if err = cmp.Or(err, tablesErr); err == nil && j.Store != nil {
		err = a.compareStored(ctx, j.Store)
	}
	if err != nil {
		return nil, err
	}
	a.resolveCandidates()
	for ref := range a.states {
		if a.filter.matchesRecord(ref) {
			a.Records++
		}
	}
	slices.SortFunc(a.Divergences, func(x, y Divergence) int {
		return cmp.Or(cmp.Compare(x.Position, y.Position), compareRefs(x.Ref, y.Ref))
	})
	switch {
	case len(a.Divergences) > 0 || a.BadCount > 0:
		a.Verdict = finding.Fail
	case a.Undecided > 0 || a.Records == 0:
		a.Verdict = finding.Incomplete
	default:
		a.Verdict = finding.Pass
	}
	return &a.Audit, nil
}

func (a *auditor) auditEvent(e *host.Event) {
	t, key := a.registerEvent(e)
	if key == repeatedRequest {
		a.Repeated++
		return
	}
	if a.tables != a.versions.given {
		a.EarlierEvents++
	}
	if e.Kind == host.Erased {
		t.erasureVersion, a.erasureVersion = e.Tables, e.Tables
	}
	t.events++
	t.position, t.at, e.Fields = e.Position, e.At, a.renameFields(e.Entity, e.Fields)
	if t.diverged {
		a.resumeRecord(t, e)
		return
	}
	a.world.hasReadRelated = false
	why := checkOrder(t, e, key)
	if why != "" {
		t.stateVersion = 0 // no version of the tables allows it
	} else {
		t.stateVersion = cmp.Or(t.stateVersion, e.Tables)
		why = a.checkEvent(t, e)
	}
	switch {
	case why != "":
		t.diverged, a.world.hasDiverged[t.entity] = true, true
		if found := (Divergence{e.Position, e.Ref(), t.events, Describe(e), why}); t.stateVersion == 0 {
			a.addDivergence(found)
		} else {
			a.candidates = append(a.candidates, candidate{found, t, e.Tables, t.stateVersion, a.world.hasReadRelated})
		}
	case e.Kind == host.Created || e.Kind == host.Carried || e.Kind == host.Erased:
		t.stateVersion = 0
	}
	a.world.updateTotals(t)
}

// checkOrder returns why an event cannot follow the earlier ones of its record, or "".
func checkOrder(t *recordState, e *host.Event, key keyStatus) string {
	switch {
	case key == reusedKey:
		return fmt.Sprintf("the idempotency key %.80q was used for another request", e.Key)
	case e.Seq != 0 && e.Seq != t.events && t.entity != nil:
		return fmt.Sprintf("event %d should come here, not event %d", t.events, e.Seq)
	}
	return ""
}

func (a *auditor) addDivergence(d Divergence) {
	if a.filter.matchesRecord(d.Ref) {
		a.Divergences = append(a.Divergences, d)
	}
}

// checkEvent applies an event, or returns what the specs require instead.
func (a *auditor) checkEvent(t *recordState, e *host.Event) string {
	if e.Kind == composite {
		return ""
	}
	first := t.record == nil
	switch err := t.ensureRecord(e); {
	case err != nil:
		return err.Error()
	case t.deleted:
		return "the record has been deleted"
	case e.Kind == host.Created && !first:
		return "the record exists already"
	case e.Kind == host.Created && e.To != t.record.Status():
		return "a new record is " + t.record.Status()
	case e.Kind != host.Created && e.From != t.record.Status() && (e.Kind != deleted || e.From != ""):
		return "the record is " + t.record.Status() + " here"
	case e.Kind != host.Carried && t.isMisfit():
		_, err := a.convertRecord(t)
		return fmt.Sprint(err)
	case e.Kind == host.Stepped:
		return a.step(t, e)
	case e.Kind == host.Created && holdsAll(t.record, writtenFields(e)):
		return ""
	}
	before := t.record
	if err := t.apply(e); err != nil {
		return err.Error()
	}
	return findIllegalWrite(e.Kind, before, t.record)
}

func holdsAll(r *jit.Record, fields host.Values) bool {
	for name, v := range fields {
		if !r.Get(name).Equal(v) {
			return false
		}
	}
	return true
}

// findIllegalWrite says what an event other than a step has changed that only an action may.
func findIllegalWrite(kind host.EventKind, before, after *jit.Record) string {
	if kind == host.Carried || kind == host.Erased {
		return ""
	}
	if before.Status() != after.Status() {
		return "only an action can change the status"
	}
	for _, field := range jitraw.Node(after.Entity()).Fields {
		if was := before.Get(field.Name); !was.Equal(after.Get(field.Name)) && (kind != host.Created || !field.Input) {
			return fmt.Sprintf("%s is %s, and only an action can change it", field.Name, formatBrief(was))
		}
	}
	return ""
}

func (a *auditor) step(t *recordState, e *host.Event) string {
	action, err := t.entity.Action(e.Action)
	if err != nil {
		return formatRefusal(err)
	}
	if why := checkSender(jitraw.Node(t.entity), e); why != "" {
		return why
	}
	if t.contributions == nil {
		a.world.updateTotals(t) // a record with no event of creation is in no total yet
	}
	delete(e.Params, "__scheduled") // the Rust temper's mark, which is no parameter
	var params *jit.Params
	if e.Params != nil {
		params = action.Params(e.Params)
	}
	a.world.event, a.world.unknown = e, host.Ref{}
	result := action.Step(t.record, params, &a.world)
	if a.world.unknown != (host.Ref{}) {
		a.addUndecided(e.Ref(), func() Divergence {
			return Divergence{e.Position, e.Ref(), t.events, Describe(e), a.world.describeUnknown()}
		})
		if !result.Accepted() {
			return a.stepLocally(t, e)
		}
	}
	return checkOutcome(result, t.record, e)
}

// checkSender returns why `senders` excludes the sender of a step, or "". Only a host's events name their sender.
func checkSender(entity *ir.Entity, e *host.Event) string {
	if e.Cause == "" && e.Tables == 0 {
		return ""
	}
	var senders *ir.Senders
	for i := 0; i < len(entity.Actions) && senders == nil; i++ {
		if action := &entity.Actions[i]; action.Senders != nil && action.Name == e.Action {
			senders = action.Senders
		}
	}
	if senders == nil {
		return ""
	}
	sender, allowed := spec.ClientSender, senders.Client
	switch e.Cause {
	case host.ByTimeout, host.BySchedule:
		sender, allowed = spec.TimerSender, senders.Timer
	case host.ByIntegration:
		sender, allowed = spec.IntegrationSender, senders.Integration
	case host.ByReaction, host.ByDelivery:
		sender = e.Source.Entity
		allowed = slices.ContainsFunc(senders.Reactions, func(r ir.ReactionSender) bool { return r.Type == sender })
	case host.ByCarry:
		allowed = true
	}
	if allowed {
		return ""
	}
	return fmt.Sprintf("refused: needs a sender in [%s], found %s", strings.Join(senders.Names(), ", "), sender)
}

// addUndecided counts an event of a record, and calls describe if it is the first.
func (a *auditor) addUndecided(ref host.Ref, describe func() Divergence) {
	if !a.filter.matchesRecord(ref) {
		return
	}
	if a.Undecided++; a.FirstUndecided == nil {
		a.FirstUndecided = new(describe())
	}
}

// stepLocally checks the part of a step that reads no other record.
func (a *auditor) stepLocally(t *recordState, e *host.Event) string {
	if a.local == nil {
		a.local = withoutRelated(a.tables)
	}
	entity, _ := a.local.Entity(e.Entity) // the local tables have the same types, states, fields and actions
	action, _ := entity.Action(e.Action)
	r, _ := entity.Restore(e.ID, t.record.Status(), t.record.Fields())
	why := checkOutcome(action.Step(r, action.Params(e.Params), &a.world), r, e)
	t.record, _ = t.entity.Restore(e.ID, r.Status(), r.Fields())
	return why
}

func checkOutcome(result jit.Result, r *jit.Record, e *host.Event) string {
	switch {
	case !result.Accepted():
		return formatRefusal(result.Err())
	case r.Status() != e.To:
		return fmt.Sprintf("%s   %s -> %s", e.Action, e.From, r.Status())
	}
	return ""
}

func formatRefusal(err error) string {
	if refusal, ok := errors.AsType[*jit.Refusal](err); ok {
		return "refused: " + refusal.Reason()
	}
	return err.Error()
}
