package traces

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
	"github.com/temper/temper/verify"
)

// TestCounterexamplesRunOnAHost takes each case that is expected to fail.
func TestCounterexamplesRunOnAHost(t *testing.T) {
	const root = "../../../testdata/cases"
	outcomes := map[string]int{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if testing.Short() && (path == "apps" || path == "proofs") { // these take seconds to verify
			return fs.SkipDir
		}
		if err != nil || entry.Name() != "expected.json" {
			return err
		}
		var expected struct {
			Verdict string `json:"verdict"`
		}
		data, err := os.ReadFile(filepath.Join(root, path))
		if err := errors.Join(err, json.Unmarshal(data, &expected)); err != nil || expected.Verdict != "fail" {
			return err
		}
		t.Run(filepath.Dir(path), func(t *testing.T) { runCase(t, os.DirFS(filepath.Join(root, filepath.Dir(path))), outcomes) })
		return nil
	})
	if t.Log(outcomes); err != nil || outcomes["ran to the end"] == 0 {
		t.Fatalf("no trace ran: %v", err)
	}
}

func runCase(t *testing.T, files fs.FS, outcomes map[string]int) {
	tables, err := jit.Compile(files)
	if err != nil {
		return // a load error has no trace
	}
	report, err := verify.Run(t.Context(), spectest.Load(t, files), verify.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Findings {
		if f.Trace == nil {
			continue
		}
		err := runTrace(t.Context(), tables, &f)
		refusal, isRefusal := errors.AsType[*host.Refusal](err)
		_, isUnenforceable := errors.AsType[*host.UnenforceableError](err)
		switch {
		case err == nil:
			outcomes["ran to the end"]++
		case isUnenforceable || errors.Is(err, errNotReproducible):
			outcomes["needs what no host has"]++
		case isRefusal && slices.ContainsFunc(report.Findings, func(other finding.Finding) bool {
			return other.Rule == "invariant-violated" && other.Entity == refusal.Record.Entity && other.Name == refusal.Name
		}):
			outcomes["the commit refused a violation"]++
		default:
			t.Errorf("%s %s.%s: %v", f.Rule, f.Entity, f.Name, err)
		}
	}
}

var errNotReproducible = errors.New("the trace reads a deleted record, or two statuses of one outside record in one transaction")

// selectingStore makes one chosen job due, once.
type selectingStore struct {
	store.Store
	selected *store.Job
}

func (s *selectingStore) DueJobs(_ context.Context, queue store.Queue, _ int64, _ int) ([]store.Job, error) {
	job := s.selected
	if job == nil || job.Queue != queue {
		return nil, nil
	}
	s.selected = nil
	return []store.Job{*job}, nil
}

// runner repeats on a host each transaction of a replay.
type runner struct {
	engine       *transaction.Engine
	host         *host.Host
	store        *selectingStore
	reference    *transaction.Result // the transaction to repeat
	generatedIDs []string            // that the reference got
	refusal      error               // of the pending work that the host performed last
}

// runTrace returns a [*host.Refusal] if the host's own check of an invariant ends the trace.
func runTrace(ctx context.Context, tables *jit.Tables, f *finding.Finding) (err error) {
	r := &runner{engine: transaction.NewEngine(tables), store: &selectingStore{Store: memory.New()}}
	if r.host, err = host.Open(ctx, r.store, tables, r.newOptions(jitraw.Program(tables))); err != nil {
		return err
	}
	replay := transaction.NewMemory(r.engine)
	replay.Options.TrustSourceParams = true
	replay.Options.GenerateID = func(entity ir.EntityID, route []int) string {
		r.generatedIDs = append(r.generatedIDs, replay.GenerateID(entity, route))
		return r.generatedIDs[len(r.generatedIDs)-1]
	}
	return replay.Replay(f.Setup, f.Trace, func(index int, result *transaction.Result) error {
		r.reference = result
		if err := r.repeat(ctx); err != nil {
			return fmt.Errorf("step %d: %w", index+1, err)
		}
		r.generatedIDs = nil
		return nil
	})
}

func (r *runner) newOptions(program *ir.Program) host.Options {
	options := host.Options{
		Unproved: true, Logger: slog.New(slog.DiscardHandler), Handled: []string{"webhook", "admission", "entity_id", "window_ms"},
		Integrations: map[string]host.Integration{}, Outside: map[string]func(context.Context, string) (string, error){},
		NewID: func() (id string) {
			id, r.generatedIDs = r.generatedIDs[0], r.generatedIDs[1:]
			return id
		},
		Observer: func(_ context.Context, observation host.Observation) {
			if observation.Kind != host.Called && observation.Kind != host.TimerNotSet && observation.Err != nil {
				r.refusal = observation.Err
			}
		},
	}
	for _, e := range program.Entities {
		options.Handled = append(options.Handled, e.DelegatedKeys...)
		for _, call := range e.Calls {
			options.Integrations[call.Name] = r.answerCall
		}
		for _, link := range e.Links {
			options.Outside[link.Type] = func(_ context.Context, id string) (string, error) {
				i := slices.IndexFunc(r.reference.Reads, func(read transaction.Read) bool { return read.Entity == link.Type && read.ID == id })
				if i < 0 {
					return "exists", nil // a `ref`, or a read by the commit's check of an invariant
				}
				return r.reference.Reads[i].Status, nil
			}
		}
	}
	return options
}

func (r *runner) answerCall(context.Context, host.Call) (host.Reply, error) {
	request := &r.reference.Request
	if request.Failed {
		return host.Reply{}, errors.New(request.Error)
	}
	params, _ := r.splitSourceParams()
	return host.Reply{Action: r.engine.ActionName(request.Entity, request.Action), Params: params}, nil
}

// splitSourceParams separates from the request's parameters those that a host fills from the caller.
func (r *runner) splitSourceParams() (params host.Values, caller host.Caller) {
	request := &r.reference.Request
	e := r.engine.Entity(request.Entity)
	params = maps.Clone(request.Params)
	for _, rule := range e.HostParams {
		if name := e.Actions[rule.Action].Params[rule.Param]; rule.Action == request.Action && rule.Source != "" {
			if delete(params, name); rule.Source == "authenticated_subject" {
				caller.Subject = request.Params[name].Text()
			} else {
				caller.AgentLabel = request.Params[name].Text()
			}
		}
	}
	return params, caller
}

func (r *runner) repeat(ctx context.Context) error {
	for _, read := range r.reference.Reads {
		if read.Status == spec.DeletedStatus || slices.ContainsFunc(r.reference.Reads, func(other transaction.Read) bool {
			return other.Entity == read.Entity && other.ID == read.ID && other.Status != read.Status
		}) {
			return errNotReproducible
		}
	}
	err := r.send(ctx)
	if refusal, ok := errors.AsType[*host.Refusal](err); ok && refusal.Reason == host.InvariantViolated {
		return refusal
	}
	if cause := r.reference.Refusal; cause != nil && (err == nil || !strings.Contains(err.Error(), cause.Message)) || cause == nil && err != nil {
		return fmt.Errorf("the host returns %v, and the replay %+v", err, cause) //nolint:errorlint // it must not count as a violation
	}
	for _, write := range r.reference.Writes {
		got, err := r.host.Get(ctx, r.engine.Entity(write.Entity).Name, write.ID)
		if err != nil || got.Status != write.After.Status() || !maps.EqualFunc(got.Fields, write.After.Fields(), value.Value.Equal) {
			return fmt.Errorf("the host has %v, and the replay %s %v", got, write.After.Status(), write.After.Fields())
		}
	}
	return nil
}

func (r *runner) send(ctx context.Context) (err error) {
	source := &r.reference.Request
	if source.Pending != nil {
		if r.store.selected, err = r.findJob(ctx, source.Pending); err != nil {
			return err
		}
		r.refusal = nil
		err = r.host.RunDue(ctx)
		return errors.Join(err, r.refusal)
	}
	request := host.Request{Entity: r.engine.Entity(source.Entity).Name, ID: source.ID, Inputs: source.Inputs, Action: r.engine.ActionName(source.Entity, source.Action)}
	if request.Params, request.Caller = r.splitSourceParams(); source.Create {
		_, err = r.host.Create(ctx, request)
	} else {
		_, err = r.host.Dispatch(ctx, request)
	}
	return err
}

// findJob returns a stored job that is equivalent to pending work of the replay.
func (r *runner) findJob(ctx context.Context, p *transaction.Pending) (found *store.Job, err error) {
	causes := map[transaction.PendingKind]host.Cause{
		transaction.Timeout: host.ByTimeout, transaction.Schedule: host.BySchedule, transaction.Call: host.ByIntegration, transaction.Delivery: host.ByDelivery,
	}
	target := host.Ref{Entity: r.engine.Entity(p.Entity).Name, ID: p.ID}
	err = r.store.Update(ctx, func(tx store.Tx) error {
		jobs, err := tx.Jobs(ctx, store.JobID{}, 1<<20)
		for _, job := range jobs {
			var payload struct {
				Cause                        host.Cause
				Action, Integration, Trigger string
				Target                       host.Ref
				Params                       host.Values
			}
			payload.Target = job.Ref
			err = errors.Join(err, json.Unmarshal(job.Body, &payload, json.MatchCaseInsensitiveNames(true)))
			if payload.Cause == causes[p.Kind] && payload.Target == target && payload.Action == r.engine.ActionName(p.Entity, p.Action) &&
				payload.Integration+payload.Trigger == p.Name() && (p.Kind == transaction.Call || maps.EqualFunc(payload.Params, p.Params, value.Value.Equal)) {
				found = &job
				return err
			}
		}
		return errors.Join(err, fmt.Errorf("the host has no pending %s for %s", p.Kind, target))
	})
	return found, err
}
