package mutate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/rules"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
	"github.com/temper/temper/verify/search"
)

var noZ3 = search.Options{Z3: "no-such-solver"}

func compile(t testing.TB, dir string) *ir.Program {
	t.Helper()
	return ir.Compile(spectest.Load(t, os.DirFS(dir)))
}

func mutateAll(ctx context.Context, t testing.TB, directory string, options search.Options) *Report {
	t.Helper()
	r, err := Run(ctx, spectest.Load(t, os.DirFS(directory)), options, func(int, int) {})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestKillsAreThoseOfAWholeVerification(t *testing.T) {
	session := newSession(t)
	program := compile(t, "testdata/bank")
	digest, r := program.Digest(), mutateAll(t.Context(), t, "testdata/bank", noZ3)
	killed := map[Operator]bool{}
	for i, m := range listMutations(program) {
		killed[m.Operator] = killed[m.Operator] || r.Mutants[i].Result == Killed
		if err := m.applyTo(program).Validate(); err != nil {
			t.Fatal(err)
		}
		report, err := session.Verify(m.applyTo(program), rules.Scope{ErrorsOnly: true})
		if err != nil {
			t.Fatal(err)
		}
		if fails := report.Verdict == finding.Fail; fails != (r.Mutants[i].Result == Killed) {
			t.Errorf("a whole verification fails: %v, yet %+v", fails, r.Mutants[i])
		}
	}
	for _, operator := range []Operator{DropClause, NegateClause, MoveBound, WidenFrom, RetargetTo, DropEffect, DropTrigger, DropSenders, IgnoreRefusal, DeferTrigger} {
		if !killed[operator] {
			t.Errorf("no mutant of %s is killed", operator)
		}
	}
	if r.Counts[Undecided] > 0 || len(r.Idle)+len(r.Failing) > 0 || program.Digest() != digest {
		t.Errorf("counts %v, idle %v, failing %v, or the program has changed", r.Counts, r.Idle, r.Failing)
	}
}

func newSession(t *testing.T) *rules.Session {
	t.Helper()
	session, err := rules.NewSession(t.Context(), noZ3)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

func TestTheReportIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	one, many := noZ3, noZ3
	one.Threads, many.Threads = 1, 8
	if d := cmp.Diff(mutateAll(t.Context(), t, "testdata/club", one), mutateAll(t.Context(), t, "testdata/club", many)); d != "" {
		t.Error(d)
	}
}

func TestUnlinkedTypesDoNotChangeEachOthersMutants(t *testing.T) {
	directory := t.TempDir()
	var want []*Mutant
	for _, source := range []string{"testdata/bank", "testdata/club"} { // Desk sorts between the two types of the bank
		if err := os.CopyFS(directory, os.DirFS(source)); err != nil {
			t.Fatal(err)
		}
		want = append(want, mutateAll(t.Context(), t, source, noZ3).Mutants...)
	}
	slices.SortStableFunc(want, func(a, b *Mutant) int { return strings.Compare(a.Entity, b.Entity) })
	if d := cmp.Diff(want, mutateAll(t.Context(), t, directory, noZ3).Mutants); d != "" {
		t.Error(d)
	}
}

func TestASenderInAnotherComponentIsNotMissing(t *testing.T) {
	directory := t.TempDir()
	if err := os.CopyFS(directory, fstest.MapFS{
		"a.ioa.toml": {Data: []byte("[automaton]\nname = 'Alarm'\nstates = ['On']\ninitial = 'On'\n")},
		"b.ioa.toml": {Data: []byte("[automaton]\nname = 'Bell'\nstates = ['Idle', 'Rung']\ninitial = 'Idle'\n" +
			"[[action]]\nname = 'Ring'\nsenders = ['client', 'Alarm']\nfrom = ['Idle']\nto = 'Rung'\n[[action]]\nname = 'Reset'\nfrom = ['Rung']\n")},
	}); err != nil {
		t.Fatal(err)
	}
	if r := mutateAll(t.Context(), t, directory, noZ3); r.Counts[Killed] != 1 || r.Counts[Undecided] != 0 {
		t.Errorf("got %v, want one mutant killed by the dead Reset, and none undecided", r.Counts)
	}
}

func TestAStepOutOfATerminalStateKills(t *testing.T) {
	r := mutateAll(t.Context(), t, "testdata/latch", noZ3)
	if !slices.ContainsFunc(r.Mutants, func(m *Mutant) bool { return len(m.KilledBy) > 0 && m.KilledBy[0].Name == "Shut" }) || len(r.Failing) != 2 {
		t.Errorf("%+v", r)
	}
}

func TestNothingIsDecidedAfterATimeout(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r := mutateAll(ctx, t, "testdata/club", noZ3); r.Counts[Undecided] != len(r.Mutants) || len(r.Idle) > 0 || r.Score != nil {
		t.Errorf("%v %v", r.Counts, r.Idle)
	}
}

func TestDifferencesAreThoseOfBreadthFirstSearch(t *testing.T) {
	program := compile(t, "testdata/club")
	r := mutateAll(t.Context(), t, "testdata/club", noZ3)
	for i, m := range listMutations(program) {
		got := r.Mutants[i]
		if got.Result == Killed {
			continue
		}
		if want := findFirstDifference(program, m.applyTo(program)); got.Result == Undecided || want != countRequests(got.Trace) {
			t.Errorf("the runtime differs after %d requests, yet %+v", want, got)
		}
	}
	if r.Counts[Equivalent] < 3 || r.Counts[Survived] < 20 {
		t.Errorf("too little was compared: %v", r.Counts)
	}
}

func countRequests(trace []finding.Request) (count uint64) {
	for _, request := range trace {
		count += uint64(request.Repeat)
	}
	return count
}

// findFirstDifference returns the fewest requests on which two versions of Desk diverge, or 0 if it finds none.
func findFirstDifference(before, after *ir.Program) uint64 {
	const maxDepth = 11
	newDesk := func(program *ir.Program) *jit.Record {
		r, _ := jitraw.New(program).Entities()[0].New("desk", nil)
		return r
	}
	frontier, seen := [][2]*jit.Record{{newDesk(before), newDesk(after)}}, map[string]bool{}
	for depth := uint64(1); depth <= maxDepth; depth++ {
		var next [][2]*jit.Record
		for _, pair := range frontier {
			for a, action := range before.Entities[0].Actions {
				for _, params := range listDeskParams(action.Name) {
					var accepted [2]bool
					ends := [2]*jit.Record{pair[0].Clone(), pair[1].Clone()}
					for i, r := range ends {
						handle := r.Entity().Actions()[a]
						accepted[i] = handle.Step(r, handle.Params(params), nil).Accepted()
					}
					if accepted[0] != accepted[1] || accepted[0] && !ends[0].Equal(ends[1]) {
						return depth
					}
					if accepted[0] {
						if key := fmt.Sprint(ends[0].Status(), ends[0].Fields()); !seen[key] {
							seen[key], next = true, append(next, ends)
						}
					}
				}
			}
		}
		frontier = next
	}
	return 0
}

func listDeskParams(action string) (all []map[string]value.Value) {
	switch action {
	case "Book":
		for hours := range int64(4) {
			for _, owner := range []string{"", "a"} {
				all = append(all, map[string]value.Value{"owner": value.OfString(owner), "hours": value.OfInt(hours)})
			}
		}
	case "Invite", "Drop":
		for _, guest := range []string{"a", "b", "c"} {
			all = append(all, map[string]value.Value{"guest": value.OfString(guest)})
		}
	default:
		all = append(all, nil)
	}
	return all
}

func BenchmarkRun(b *testing.B) {
	for _, dir := range []string{"../../../specs", "../../../../shared/corpus/tables/katagami-commons"} {
		b.Run(filepath.Base(dir), func(b *testing.B) {
			if _, err := os.Stat(dir); err != nil {
				b.Skip("the corpus is missing")
			}
			for b.Loop() {
				b.ReportMetric(float64(len(mutateAll(b.Context(), b, dir, search.Options{}).Mutants)), "mutants")
			}
		})
	}
}

func TestSharesOfMemoryFitTheBudget(t *testing.T) {
	const megabyte = 1 << 20
	for _, c := range []struct{ budget, threads, wantShare, wantThreads int64 }{{64, 8, 64, 1}, {1024, 8, 256, 4}, {1024, 2, 256, 2}, {16384, 64, 1024, 16}} {
		got := divideMemory(search.Options{MaxMemory: c.budget * megabyte, Threads: int(c.threads)})
		if got.MaxMemory != c.wantShare*megabyte || got.Threads != int(c.wantThreads) {
			t.Errorf("%+v: got %d MB on %d threads", c, got.MaxMemory/megabyte, got.Threads)
		}
	}
}
