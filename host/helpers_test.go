package host_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func assertNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.Comparer(value.Value.Equal), cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(jit.Refusal{})); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func assertErrorContains(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error that mentions %q", err, part)
		}
	}
}

func assertRefusal(t testing.TB, err error, want host.Reason) host.Refusal {
	t.Helper()
	got, _ := errors.AsType[*host.Refusal](err)
	if got == nil || got.Reason != want {
		t.Fatalf("got %#v, want a refusal as %s", err, want)
	}
	return *got
}

// formatSpec returns a spec file. Its head is the type's name and then its states, the initial one first; its body is TOML,
// and may start with inline arrays of tables such as `action = [{..}]`.
func formatSpec(head, body string, automaton ...string) string {
	names := strings.Fields(head)
	return fmt.Sprintf("%s\n[automaton]\nname = %q\nstates = %s\ninitial = %q\n%s\n",
		body, names[0], must(json.Marshal(names[1:])), names[1], strings.Join(automaton, "\n"))
}

func compileSpecs(t testing.TB, specs ...string) *jit.Tables {
	t.Helper()
	tables, err := jit.Compile(spectest.Files(specs...))
	assertNoError(t, err)
	return tables
}

// parseValues reads the members of a JSON object, written without its braces.
func parseValues(members string) (decoded host.Values) {
	err := json.Unmarshal([]byte("{"+members+"}"), &decoded)
	return must(decoded, err)
}

// parseRequest reads "Type/id Action".
func parseRequest(text, params string) host.Request {
	ref, action, _ := strings.Cut(text, " ")
	entity, id, _ := strings.Cut(ref, "/")
	return host.Request{Entity: entity, ID: id, Action: action, Params: parseValues(params)}
}

// service is a host with a clock that a test moves, predictable ids, and shorthands.
type service struct {
	*host.Host
	t              *testing.T
	store          store.Store
	options        host.Options
	seconds        atomic.Int64
	generatedCount atomic.Int64

	mu           sync.Mutex
	observations []host.Observation
}

var discardLogger = slog.New(slog.DiscardHandler)

func newService(t *testing.T, options host.Options) *service {
	s := &service{t: t, store: memory.New()}
	options.Unproved, options.Logger = true, discardLogger
	options.Now = func() time.Time { return time.Date(2030, 1, 1, 0, 0, int(s.seconds.Load()), 0, time.UTC) }
	options.NewID = func() string { return fmt.Sprint("new", s.generatedCount.Add(1)) }
	options.Observer = func(_ context.Context, observation host.Observation) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.observations = append(s.observations, observation)
	}
	s.options = options
	return s
}

func startService(t *testing.T, specs ...string) *service {
	t.Helper()
	return newService(t, host.Options{}).open(specs...)
}

func (s *service) open(specs ...string) *service {
	s.t.Helper()
	assertNoError(s.t, s.tryOpen(specs...))
	return s
}

func (s *service) tryOpen(specs ...string) error {
	s.t.Helper()
	h, err := host.Open(s.t.Context(), s.store, compileSpecs(s.t, specs...), s.options)
	if err == nil {
		s.Host = h
	}
	return err
}

func (s *service) tryCreate(text, inputs string) error {
	r := parseRequest(text, "")
	r.Inputs = parseValues(inputs)
	_, err := s.Create(s.t.Context(), r)
	return err
}

func (s *service) create(text, inputs string) {
	s.t.Helper()
	assertNoError(s.t, s.tryCreate(text, inputs))
}

func (s *service) send(text, params string) *host.Result {
	s.t.Helper()
	result, err := s.Dispatch(s.t.Context(), parseRequest(text, params))
	assertNoError(s.t, err)
	return result
}

// assertRefused also checks that Check gives the same answer, and that both change nothing.
func (s *service) assertRefused(text, params string, want host.Reason) host.Refusal {
	s.t.Helper()
	before := s.listEvents()
	_, checkErr := s.Check(s.t.Context(), parseRequest(text, params))
	assertRefusal(s.t, checkErr, want)
	_, err := s.Dispatch(s.t.Context(), parseRequest(text, params))
	assertEqual(s.t, s.listEvents(), before)
	return assertRefusal(s.t, err, want)
}

// assertRecord checks a record's status and some of its fields, and that its journal gives the same record.
func (s *service) assertRecord(text, status, fields string) {
	s.t.Helper()
	r := parseRequest(text, "")
	record, err := s.Get(s.t.Context(), r.Entity, r.ID)
	assertNoError(s.t, err)
	assertEqual(s.t, record.Status, status)
	for name, want := range parseValues(fields) {
		assertEqual(s.t, record.Fields[name], want)
	}
	rebuilt, err := s.Rebuild(s.t.Context(), r.Entity, r.ID)
	assertNoError(s.t, err)
	assertEqual(s.t, rebuilt, record)
}

func (s *service) listEvents() (lines []string) {
	s.t.Helper()
	for event, err := range host.Journal(s.t.Context(), s.store, host.Ref{}) {
		assertNoError(s.t, err)
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(event.ID, event.Kind, event.Action, event.Cause)), " "))
	}
	return lines
}

// advanceClock moves the clock and does the work that is due.
func (s *service) advanceClock(seconds int64) {
	s.t.Helper()
	s.seconds.Add(seconds)
	assertNoError(s.t, s.RunDue(s.t.Context()))
}

func (s *service) listObservations(kind host.ObservationKind) (observations []host.Observation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range s.observations {
		if o.Kind == kind {
			observations = append(observations, o)
		}
	}
	return observations
}

// hookedStore lets a test act before a host's next transaction, or replace that transaction's result.
type hookedStore struct {
	store.Store
	beforeUpdate   func() error
	errAfterCommit error // as when a connection is lost after COMMIT
}

func (h *hookedStore) Update(ctx context.Context, body func(store.Tx) error) error {
	if hook := h.beforeUpdate; hook != nil {
		h.beforeUpdate = nil
		if err := hook(); err != nil {
			return err
		}
	}
	err := h.Store.Update(ctx, body)
	if err == nil && h.errAfterCommit != nil {
		err, h.errAfterCommit = h.errAfterCommit, nil
	}
	return err
}

// interpose reopens the service so that hook runs before its next transaction. The hook gets another host on the same store.
func (s *service) interpose(hook func(other *host.Host) error) {
	other := must(host.Open(s.t.Context(), s.store, s.Tables(), s.options))
	s.Host = must(host.Open(s.t.Context(), &hookedStore{Store: s.store, beforeUpdate: func() error { return hook(other) }}, s.Tables(), s.options))
}
