package vectors

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// computeOutcome answers a question from the records that it lists.
func (q *Question) computeOutcome(engine *transaction.Engine, protocol Protocol) (*Outcome, error) {
	listed := map[key]Record{}
	for _, r := range q.Records {
		listed[key{r.Entity, r.ID}] = r
	}
	w := newWorld(engine.Tables(), func(k key) (Record, bool) { r, exists := listed[k]; return r, exists })
	for _, r := range q.Records {
		if _, err := w.Record(r.Entity, r.ID); err != nil {
			return nil, err
		}
	}
	if protocol == CascadeProtocol {
		return w.outcome(w.run(&q.Request))
	}
	outcome, _, err := w.runTransaction(engine, q)
	return outcome, err
}

// runTransaction answers a question of [TransactionProtocol], whose records the world has loaded.
func (w *world) runTransaction(engine *transaction.Engine, q *Question) (*Outcome, *transaction.Result, error) {
	store := transaction.NewMemory(engine)
	store.Options = w.newOptions()
	for _, r := range w.listed {
		if record := w.live[key{r.Entity, r.ID}]; record != nil {
			store.Put(record)
		}
	}
	request, pending, err := q.decodeRequest(engine)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range pending {
		store.Start(p)
	}
	result, err := store.Run(request)
	if err != nil {
		return nil, nil, err
	}
	outcome := &Outcome{Accepted: result.Committed(), Records: slices.Clone(w.listed), Pending: []Work{}}
	if outcome.Records == nil {
		outcome.Records = []Record{}
	}
	for _, p := range store.AllPending() {
		outcome.Pending = append(outcome.Pending, encodeWork(engine, p))
	}
	if refusal := result.Refusal; refusal != nil {
		if outcome.Refusal = jit.Kind(refusal.Reason); refusal.Reason == transaction.StepRefused {
			outcome.Refusal = refusal.Cause.Kind
		}
		return outcome, result, nil
	}
	for _, step := range result.Steps[1:] {
		if step.Outcome != jit.NotSent && step.Outcome != jit.NotLoaded {
			outcome.Reactions = append(outcome.Reactions, Reaction{step.Trigger.Type, step.ID, step.Trigger.ActionName, step.Outcome})
		}
	}
	for _, write := range result.Writes {
		after := recordOf(write.After)
		if i := slices.IndexFunc(w.listed, func(r Record) bool { return r.Entity == after.Entity && r.ID == after.ID }); i >= 0 {
			outcome.Records[i] = after
		} else {
			outcome.Records = append(outcome.Records, after)
		}
	}
	return outcome, result, nil
}

func (w *world) newOptions() transaction.Options {
	readStatus := func(_ context.Context, entity, id string) (string, error) { return w.Status(entity, id) }
	return transaction.Options{
		TrustSourceParams: true, OutsideStatus: readStatus,
		GenerateID: func(ir.EntityID, []int) string { return w.NewID("", nil) },
		OutsideExists: func(ctx context.Context, entity, id string) (bool, error) {
			status, err := readStatus(ctx, entity, id)
			return status != "", err
		},
	}
}

// decodeRequest resolves the names of a question's request and pending work.
func (q *Question) decodeRequest(engine *transaction.Engine) (request transaction.Request, pending []*transaction.Pending, err error) {
	for i := range q.Pending {
		p, err := decodeWork(engine, &q.Pending[i])
		if err != nil {
			return request, nil, err
		}
		pending = append(pending, p)
	}
	r := &q.Request
	entity, loaded := engine.EntityID(r.Entity)
	if !loaded {
		return request, nil, fmt.Errorf("unknown entity type %q", r.Entity)
	}
	switch action := engine.ActionID(entity, r.Action); {
	case r.Create:
		request = transaction.Create(entity, r.ID, r.Params)
	case r.Work == nil:
		request = transaction.Send(entity, r.ID, action, r.Params)
		request.Sender = r.Sender
	case *r.Work < 0 || *r.Work >= len(pending):
		err = fmt.Errorf("there is no pending work with the index %d", *r.Work)
	case pending[*r.Work].Kind != transaction.Call:
		request = transaction.Fire(pending[*r.Work])
	case r.Error != "":
		request = transaction.Fail(pending[*r.Work], r.Error)
	default:
		request = transaction.Succeed(pending[*r.Work], action, r.Params)
	}
	return request, pending, err
}

func encodeWork(engine *transaction.Engine, p *transaction.Pending) Work {
	work := Work{
		Kind: p.Kind, Entity: engine.Entity(p.Entity).Name, ID: p.ID, Name: p.Name(), Action: engine.ActionName(p.Entity, p.Action),
		Seconds: p.Seconds, At: p.At.UTC(),
	}
	if p.Kind != transaction.Call {
		work.Params = p.Params
	}
	return work
}

func decodeWork(engine *transaction.Engine, work *Work) (*transaction.Pending, error) {
	entity, loaded := engine.EntityID(work.Entity)
	if !loaded {
		return nil, fmt.Errorf("unknown entity type %q", work.Entity)
	}
	p := &transaction.Pending{
		Kind: work.Kind, Entity: entity, ID: work.ID, Action: engine.ActionID(entity, work.Action), Params: work.Params,
		Seconds: work.Seconds, At: work.At,
	}
	switch calls := engine.Entity(entity).Calls; work.Kind {
	case transaction.Call:
		i := slices.IndexFunc(calls, func(call ir.OutsideCall) bool { return call.Name == work.Name })
		if i < 0 {
			return nil, fmt.Errorf("%s has no call %q", work.Entity, work.Name)
		}
		p.Call = &calls[i]
	case transaction.Delivery:
		p.Trigger = &ir.Trigger{Name: work.Name}
	case transaction.Timeout, transaction.Schedule:
	default:
		return nil, fmt.Errorf("unknown kind of pending work %q", work.Kind)
	}
	return p, nil
}

// String returns a description that is equal for equal work.
func (w *Work) String() string {
	text := fmt.Sprintf("%s %s of %s %q", w.Kind, cmp.Or(w.Name, w.Action), w.Entity, w.ID)
	if w.Name != "" {
		text += " for " + w.Action
	}
	if params, _ := value.Object(w.Params).MarshalJSON(); len(w.Params) > 0 { // values always encode
		text += " with " + string(params)
	}
	if !w.At.IsZero() {
		return text + " at " + w.At.UTC().Format(time.RFC3339Nano)
	}
	if w.Seconds > 0 {
		text += fmt.Sprintf(" after %d s", w.Seconds)
	}
	return text
}

// lazyStore is a [transaction.Store] over a world, which lists each record that a transaction reads.
type lazyStore struct {
	world  *world
	engine *transaction.Engine
}

func (s lazyStore) Record(_ context.Context, ref transaction.Ref) (*jit.Record, error) {
	return s.world.Record(s.engine.Entity(ref.Entity).Name, ref.ID)
}

func (s lazyStore) Aggregate(_ context.Context, group transaction.Group) (value.Value, error) {
	return s.world.Total(jitraw.Entity(s.engine.Tables(), group.Entity).Aggregates()[group.Aggregate], group.Key)
}

func (lazyStore) KeyHolder(context.Context, transaction.Key) (string, error) { return "", nil }

func (s lazyStore) GenerateID(ir.EntityID, []int) string { return s.world.NewID("", nil) }
