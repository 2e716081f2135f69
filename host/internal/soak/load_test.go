package soak

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing/fstest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/postgres"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func chooseSize(small, full int) int {
	if os.Getenv("TEMPER_FULL") != "" {
		return full
	}
	return small
}

func chooseOne[T any](elements []T) T { return elements[rand.N(len(elements))] }

const (
	ticketSpecs       = "testdata/tickets"
	aggregateCases    = "../../../testdata/cases/aggregates"
	generatedIDPrefix = "generated-"
)

// compileVersions returns the tables of a directory, and for ticketSpecs a second version with a renamed and indexed counter.
func compileVersions(dir string) []*jit.Tables {
	versions := []*jit.Tables{must(jit.Compile(os.DirFS(dir)))}
	if dir != ticketSpecs {
		return versions
	}
	edit := strings.NewReplacer(`name = "sold"`, "name = \"booked\"\nrenamed_from = \"sold\"\nquery_indexed = true", `"sold `, `"booked `)
	files := fstest.MapFS{}
	for _, entry := range must(os.ReadDir(dir)) {
		files[entry.Name()] = &fstest.MapFile{Data: []byte(edit.Replace(string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))))}
	}
	return append(versions, must(jit.Compile(files)))
}

// openStore takes the path of a SQLite file or a PostgreSQL connection string.
func openStore(location string) store.Store {
	if strings.HasSuffix(location, ".db") {
		return must(sqlite.Open(context.Background(), location))
	}
	return must(postgres.Open(context.Background(), location))
}

// newOptions gives each call of the tables an integration with a random outcome.
func newOptions(tables *jit.Tables, now func() time.Time) host.Options {
	options := host.Options{
		Unproved: true, Logger: slog.New(slog.DiscardHandler), Poll: 5 * time.Millisecond, Now: now,
		NewID:       func() string { return generatedIDPrefix + fmt.Sprint(rand.Uint64()) },
		CallTimeout: time.Hour, MaxAttempts: 2, Integrations: map[string]host.Integration{},
	}
	for _, e := range jitraw.Program(tables).Entities {
		for _, call := range e.Calls {
			options.Integrations[call.Name] = func(context.Context, host.Call) (host.Reply, error) {
				return host.Reply{}, chooseOne([]error{nil, nil, nil, nil, errors.New("declined"), host.Transient(errors.New("busy"))})
			}
		}
	}
	return options
}

// readNewestTables returns fallback for an empty store.
func readNewestTables(s store.Store, fallback *jit.Tables) *jit.Tables {
	if stored := must(s.Tables(context.Background(), 0)); stored.Version > 0 {
		return must(jit.ReadTables(stored.JSON))
	}
	return fallback
}

// load is one process's share of the requests.
type load struct {
	Location     string // of the store
	SpecsDir     string
	Name         string // separates its idempotency keys from those of other loads
	Round        int    // loads of one round share their records and their clock
	RequestCount int64
	Concurrency  int
	SwapInterval int64 // in requests; 0 for no swaps

	store       store.Store
	host        *host.Host
	versions    []*jit.Tables
	sentCount   atomic.Int64
	endedCount  atomic.Int64
	acknowledge func(key string)
	spawned     [8]atomic.Pointer[host.Ref]
}

func getRoundStart(round int) time.Time { return time.Date(2030+round, 1, 1, 0, 0, 0, 0, time.UTC) }

func (l *load) run(s store.Store) error {
	l.store, l.versions = s, compileVersions(l.SpecsDir)
	options := newOptions(l.versions[0], func() time.Time {
		return getRoundStart(l.Round).Add(time.Duration(l.sentCount.Load()) * 10 * time.Second)
	})
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	options.Observer = func(_ context.Context, observation host.Observation) {
		isFault := observation.Kind == host.WorkFailed && !errors.Is(observation.Err, host.ErrTablesReplaced)
		if isFault || isViolation(observation.Err) {
			cancel(observation.Err)
		}
	}
	for err := host.ErrRollback; err != nil; {
		if l.host, err = host.Open(ctx, s, readNewestTables(s, l.versions[0]), options); err != nil && !errors.Is(err, host.ErrRollback) {
			return err
		}
	}
	var worker, clients errgroup.Group
	worker.Go(func() error { return l.host.Run(ctx) })
	for range l.Concurrency {
		clients.Go(func() (err error) {
			for n := l.sentCount.Add(1); n <= l.RequestCount && err == nil; n = l.sentCount.Add(1) {
				err = errors.Join(l.swapIfDue(ctx, n), l.sendRequest(ctx, n))
			}
			return err
		})
	}
	err := clients.Wait()
	err = errors.Join(context.Cause(ctx), err)
	cancel(nil)
	return errors.Join(err, worker.Wait())
}

// isViolation reports a refusal that correct specs cannot cause: a broken invariant, or a lost synchronous reaction.
func isViolation(err error) bool {
	refusal, ok := errors.AsType[*host.Refusal](err)
	if ok && refusal.Reason == host.DroppedReaction {
		return refusal.Step == nil || refusal.Step.Kind != jit.NoRecord && refusal.Step.Kind != jit.RecordExists
	}
	return ok && refusal.Reason == host.InvariantViolated
}

func (l *load) swapIfDue(ctx context.Context, n int64) error {
	if l.SwapInterval == 0 || n%l.SwapInterval != 0 {
		return nil
	}
	next := l.versions[0]
	if l.host.Tables().Digest() == next.Digest() {
		next = l.versions[1]
	}
	_, err := l.host.SwapWith(ctx, next, nil, host.SwapOptions{AllowRollback: true})
	return err
}

// chooseID names one of a few records, which every goroutine and process shares. The window moves on as n grows,
// and faster when requests find records that have ended.
func (l *load) chooseID(n int64) string {
	return fmt.Sprint(l.Round, "-", n/250+l.endedCount.Load()/4+rand.N[int64](4))
}

func (l *load) sendRequest(ctx context.Context, n int64) error {
	request, send := l.generateRequest(ctx, n)
	request.Key = fmt.Sprint(l.Name, "-", n)
	result, err := send(ctx, request)
	for errors.Is(err, host.ErrTablesReplaced) { // follow the other process, as in a rolling deploy
		if _, err := l.host.Swap(ctx, readNewestTables(l.store, nil), nil); err != nil && !errors.Is(err, host.ErrRollback) {
			return err
		}
		result, err = send(ctx, request)
	}
	if _, isRefusal := errors.AsType[*host.Refusal](err); isRefusal {
		return nil // the observer has checked it
	}
	if err != nil {
		return err
	}
	l.acknowledge(request.Key)
	for _, reaction := range result.Reactions {
		if reaction.Created {
			l.spawned[rand.N(len(l.spawned))].Store(&reaction.Target)
		}
	}
	return nil
}

func (l *load) generateRequest(ctx context.Context, n int64) (host.Request, func(context.Context, host.Request) (*host.Result, error)) {
	tables := l.host.Tables()
	request := host.Request{Entity: chooseEntity(tables), ID: l.chooseID(n), Inputs: host.Values{}, Params: host.Values{}}
	if child := l.spawned[rand.N(len(l.spawned))].Load(); child != nil && rand.N(8) == 0 {
		request.Entity, request.ID = child.Entity, child.ID
	}
	e := jitraw.Node(must(tables.Entity(request.Entity)))
	record, err := l.host.Get(ctx, request.Entity, request.ID)
	if err != nil || len(e.Actions) == 0 {
		for _, field := range e.Fields {
			if field.Input && field.Reference != ir.NoReference {
				request.Inputs[field.Name] = value.OfString(l.chooseID(n))
			}
		}
		return request, l.host.Create
	}
	if isFinalStatus(e, record.Status) && !strings.HasPrefix(record.ID, generatedIDPrefix) {
		l.endedCount.Add(1)
	}
	action := chooseAction(e, record.Status)
	request.Action = action.Name
	for _, block := range action.Blocks {
		for _, param := range block.Params {
			request.Params[action.Params[param.ID]] = l.generateValue(param.Kind, n)
		}
	}
	return request, l.host.Dispatch
}

// chooseEntity prefers the types with more states.
func chooseEntity(tables *jit.Tables) string {
	var names []string
	for _, e := range jitraw.Program(tables).Entities {
		names = append(names, slices.Repeat([]string{e.Name}, len(e.States))...)
	}
	return chooseOne(names)
}

func hasBlockFrom(e *ir.Entity, action ir.Action, status string) bool {
	return slices.ContainsFunc(action.Blocks, func(block ir.Block) bool {
		return slices.ContainsFunc(ir.StatesOrAll(e, block.From), func(id ir.StateID) bool { return e.States[id].Name == status })
	})
}

func isFinalStatus(e *ir.Entity, status string) bool {
	return !slices.ContainsFunc(e.Actions, func(action ir.Action) bool { return hasBlockFrom(e, action, status) })
}

// chooseAction takes any action, but more often one that a client may send in the status and that does not end the
// record's life.
func chooseAction(e *ir.Entity, status string) ir.Action {
	isFinal := func(block ir.Block) bool { return block.To != ir.None && isFinalStatus(e, e.States[block.To].Name) }
	for {
		action, odds := chooseOne(e.Actions), 1
		if !action.AllowsClient() || !hasBlockFrom(e, action, status) {
			odds = 3
			if slices.ContainsFunc(e.Actions, func(other ir.Action) bool { return other.AllowsClient() && hasBlockFrom(e, other, status) }) {
				odds = 30
			}
		}
		if slices.ContainsFunc(action.Blocks, isFinal) {
			odds *= 8
		}
		if rand.N(odds) == 0 {
			return action
		}
	}
}

func (l *load) generateValue(kind ir.ParamKind, n int64) value.Value {
	switch kind {
	case ir.IntParam, ir.CountParam:
		return value.OfInt(rand.N[int64](5))
	case ir.BoolParam:
		return value.OfBool(rand.N(2) == 0)
	case ir.ListParam:
		return value.OfList(l.chooseID(n))
	case ir.AnyParam, ir.StringParam, ir.NoParam:
	}
	return value.OfString(l.chooseID(n))
}
