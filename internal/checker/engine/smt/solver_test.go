package smt

import (
	"bufio"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

const always = term.True

func addQuota(b *systemBuilder) (used, limit term.Term) {
	used, limit, n := b.counter(0), b.counter(0), b.amount()
	b.addTransition(always, b.add(limit, n))
	b.addTransition(b.atMost(b.Add(used, n), limit), b.add(used, n))
	b.addTransition(always, b.subtract(used, n))
	return used, limit
}

func addProducerConsumer(b *systemBuilder) (sent, acked term.Term) {
	sent, acked = b.counter(0), b.counter(0)
	b.addTransition(always, b.increment(sent))
	b.addTransition(b.less(acked, sent), b.increment(acked))
	return sent, acked
}

func addWorker(b *systemBuilder) (status, started, done term.Term) {
	status, started, done = b.status(2), b.counter(0), b.counter(0)
	b.addTransition(b.EqualsAny(status, 0), b.setConstant(status, 1), b.increment(started))
	b.addTransition(b.EqualsAny(status, 1), b.setConstant(status, 0), b.increment(done))
	return status, started, done
}

func addStock(b *systemBuilder, isGuarded bool) system.Query {
	free, held, n := b.counter(1_000_000), b.counter(0), b.amount()
	b.addTransition(b.atMost(n, free), b.subtract(free, n), b.add(held, n))
	b.addTransition(b.Or(term.Bool(!isGuarded), b.atMost(n, held)), b.subtract(held, n), b.add(free, n))
	return reaches(b.Not(b.EqualsAny(b.Add(free, held), 1_000_000)))
}

// examples have the expected result in want, in the format of summarize.
var examples = []struct {
	varName, want string
	build         func(b *systemBuilder) system.Query
}{
	{"quota holds", "never", func(b *systemBuilder) system.Query {
		used, limit := addQuota(b)
		return reaches(b.less(limit, used))
	}},
	{"quota lowered", "0[1] 1[1] 3[0]", func(b *systemBuilder) system.Query {
		used, limit := addQuota(b)
		lower := b.amount()
		b.addTransition(b.less(lower, limit), b.set(limit, lower))
		return reaches(b.less(limit, used))
	}},
	{"dead by a relation", "never", func(b *systemBuilder) system.Query {
		used, limit := addQuota(b)
		return b.fires(b.addTransition(b.less(b.Add(limit, b.amount()), used)))
	}},
	{"needs an auxiliary invariant", "never", func(b *systemBuilder) system.Query {
		status, started, done := addWorker(b)
		return reaches(b.And(b.EqualsAny(status, 0), b.Not(b.Equal(started, done))))
	}},
	{"chain of three", "never", func(b *systemBuilder) system.Query {
		ordered, paid := addProducerConsumer(b)
		shipped := b.counter(0)
		b.addTransition(b.less(shipped, paid), b.increment(shipped))
		return reaches(b.less(ordered, shipped))
	}},
	{"conserved sum", "never", func(b *systemBuilder) system.Query { return addStock(b, true) }},
	{"subtraction stops at zero", "1[1]", func(b *systemBuilder) system.Query { return addStock(b, false) }},
	{"far apart", "0[]x100001", func(b *systemBuilder) system.Query {
		sent, acked := addProducerConsumer(b)
		return reaches(b.less(b.Add(acked, b.Const(100_000)), sent))
	}},
	{"alive after a million steps", "0[]x1000000 1[] 2[]", func(b *systemBuilder) system.Query {
		lines, flushed := b.counter(0), b.counter(0)
		b.addTransition(always, b.increment(lines))
		b.addTransition(always, b.set(flushed, lines))
		return b.fires(b.addTransition(b.In(flushed, term.AtLeast(1_000_000))))
	}},
	{"huge constant", "0[10000000000]", func(b *systemBuilder) system.Query {
		bytes, n := b.counter(0), b.amount()
		b.addTransition(b.In(b.Add(bytes, n), term.AtMost(10_000_000_000)), b.add(bytes, n))
		return reaches(b.EqualsAny(bytes, 10_000_000_000))
	}},
	{"bounded amount, repeated", "0[500]x2000", func(b *systemBuilder) system.Query {
		balance, n := b.counter(0), b.amount()
		b.addTransition(b.In(n, term.AtMost(500)), b.add(balance, n))
		return reaches(b.In(balance, term.AtLeast(1_000_000)))
	}},
	{"a loop cannot jump a hole in its guard", "never", func(b *systemBuilder) system.Query {
		n := b.counter(0)
		b.addTransition(b.Not(b.EqualsAny(n, 5000)), b.increment(n))
		return reaches(b.EqualsAny(n, 9000))
	}},
	{"a copy moves with its source", "0[]x7000", func(b *systemBuilder) system.Query {
		n, previous := b.counter(1), b.counter(0)
		b.addTransition(always, b.increment(n), b.set(previous, n))
		return reaches(b.EqualsAny(previous, 7000))
	}},
	{"a cycle of two transitions", strings.TrimSpace(strings.Repeat("0[] 1[] ", 700)), func(b *systemBuilder) system.Query {
		_, _, done := addWorker(b)
		return reaches(b.EqualsAny(done, 700))
	}},
	{"a bound through a conserved sum", "never", func(b *systemBuilder) system.Query {
		onHand, available, reserved := b.counter(0), b.counter(0), b.counter(0)
		b.addTransition(b.In(onHand, term.AtMost(239)), b.increment(onHand), b.increment(available))
		b.addTransition(b.In(available, term.AtLeast(1)), b.decrement(available), b.increment(reserved))
		b.addTransition(b.In(reserved, term.AtLeast(1)), b.decrement(reserved), b.decrement(onHand))
		b.addTransition(b.In(available, term.AtLeast(1)), b.decrement(available), b.decrement(onHand))
		return reaches(b.less(onHand, reserved))
	}},
	{"an invariant that Houdini does not infer", "never", func(b *systemBuilder) system.Query {
		x, y, status := b.counter(0), b.counter(0), b.status(2)
		b.addTransition(b.EqualsAny(status, 0), b.increment(x), b.add(y, b.Add(b.Const(2), b.amount())))
		b.addTransition(always, b.setConstant(status, 1))
		b.addTransition(b.And(b.EqualsAny(status, 1), b.In(x, term.AtLeast(1))), b.decrement(x), b.subtract(y, b.Const(2)))
		return reaches(b.And(b.In(x, term.AtLeast(1)), b.EqualsAny(y, 0)))
	}},
	{"an even number is never odd", "never", func(b *systemBuilder) system.Query {
		n := b.counter(0)
		b.addTransition(always, b.add(n, b.Const(2)))
		return reaches(b.EqualsAny(n, 1_000_001))
	}},
	{"some step is always accepted", "never", func(b *systemBuilder) system.Query {
		used, limit := addQuota(b)
		return reaches(b.Not(b.ExistsParams(b.atMost(b.Add(used, b.amount()), limit))))
	}},
	{"no step is accepted for some read", "0[3] final[1]", func(b *systemBuilder) system.Query {
		used, limit := addQuota(b)
		n := b.amount()
		fits := b.And(b.In(n, term.AtMost(2)), b.Equal(b.Add(used, n), limit))
		return reaches(b.Not(b.ExistsParams(b.Or(fits, b.Not(b.flag(term.External))))))
	}},
	{"a longer trace with canonical havoc values comes first", "0[0]x9", func(b *systemBuilder) system.Query {
		n := b.counter(0)
		b.addTransition(always, b.add(n, b.Ite(b.flag(term.Havoc), b.Const(9), b.Const(1))))
		return reaches(b.EqualsAny(n, 9))
	}},
	{"a havoc variable may have any value", "0[1]", func(b *systemBuilder) system.Query {
		n := b.counter(0)
		b.addTransition(b.flag(term.Havoc), b.increment(n))
		return reaches(b.EqualsAny(n, 1))
	}},
	{"no state and no transitions", "final[4]", func(b *systemBuilder) system.Query {
		return reaches(b.In(b.amount(), term.AtLeast(4)))
	}},
	{"no cases", "never", func(*systemBuilder) system.Query { return system.Query{} }},
	{"a quota can be closed", "never", func(b *systemBuilder) system.Query {
		used, _ := addQuota(b)
		status := b.status(2)
		b.addTransition(b.EqualsAny(used, 0), b.setConstant(status, 1))
		return targetUnreachableFrom(always, b.EqualsAny(status, 1))
	}},
	{"a consumer can catch up", "never", func(b *systemBuilder) system.Query {
		sent, acked := addProducerConsumer(b)
		status := b.status(2)
		b.addTransition(b.Equal(sent, acked), b.setConstant(status, 1))
		return targetUnreachableFrom(always, b.EqualsAny(status, 1))
	}},
	{"a consumer that overtook cannot reach the target", "0[]", func(b *systemBuilder) system.Query {
		acked, status := b.counter(0), b.status(2)
		b.addTransition(always, b.increment(acked))
		b.addTransition(b.EqualsAny(acked, 0), b.setConstant(status, 1))
		return targetUnreachableFrom(always, b.EqualsAny(status, 1))
	}},
	{"the target becomes unreachable at depth 50001", "0[]x50001", func(b *systemBuilder) system.Query {
		sent, acked := b.counter(0), b.counter(0)
		b.addTransition(always, b.increment(sent))
		b.addTransition(b.And(b.less(acked, sent), b.In(b.Sub(sent, acked), term.AtMost(50_000))), b.increment(acked))
		return targetUnreachableFrom(always, b.Equal(sent, acked))
	}},
	{"a queue drains through a cycle", "never", func(b *systemBuilder) system.Query {
		status, queued := b.status(4), b.counter(0)
		b.addTransition(b.EqualsAny(status, 0), b.add(queued, b.amount()))
		b.addTransition(b.And(b.EqualsAny(status, 0), b.In(queued, term.AtLeast(1))), b.setConstant(status, 1))
		b.addTransition(b.EqualsAny(status, 1), b.setConstant(status, 2))
		b.addTransition(b.EqualsAny(status, 2), b.setConstant(status, 0), b.decrement(queued))
		b.addTransition(b.And(b.EqualsAny(status, 0), b.EqualsAny(queued, 0)), b.setConstant(status, 3))
		return targetUnreachableFrom(always, b.EqualsAny(status, 3))
	}},
	{"an odd number never drains by twos", "0[1]", func(b *systemBuilder) system.Query {
		status, n := b.status(2), b.counter(0)
		b.addTransition(b.EqualsAny(status, 0), b.setConstant(status, 1), b.set(n, b.amount()))
		b.addTransition(b.In(n, term.AtLeast(2)), b.subtract(n, b.Const(2)))
		return targetUnreachableFrom(b.EqualsAny(status, 1), b.EqualsAny(n, 0))
	}},
	{"a read can be waited for", "never", func(b *systemBuilder) system.Query {
		n := b.counter(9)
		b.addTransition(b.flag(term.External), b.decrement(n))
		return targetUnreachableFrom(always, b.EqualsAny(n, 0))
	}},
	{"a havoc value cannot justify a path to the target", "unknown", func(b *systemBuilder) system.Query {
		n := b.counter(9)
		b.addTransition(b.flag(term.Havoc), b.decrement(n))
		return targetUnreachableFrom(always, b.EqualsAny(n, 0))
	}},
	{"the target is reachable for every havoc value", "never", func(b *systemBuilder) system.Query {
		n, other := b.counter(900), b.counter(0)
		b.addTransition(always, b.increment(n))
		b.addTransition(b.Or(b.flag(term.Havoc), b.EqualsAny(other, 0)), b.decrement(n))
		return targetUnreachableFrom(always, b.EqualsAny(n, 0))
	}},
}

// summarize formats a result as "never", "unknown", or each step's transition, choices and repeat count.
func summarize(outcome system.QueryResult) string {
	if outcome.Outcome != system.Reachable {
		return map[system.Outcome]string{system.Unreachable: "never", system.Unknown: "unknown"}[outcome.Outcome]
	}
	sorted := func(values term.Valuation) (numbers []int64) {
		for _, n := range values {
			numbers = append(numbers, n)
		}
		slices.Sort(numbers)
		return numbers
	}
	words := mapSlice(outcome.Trace.Steps, func(s system.Step) string {
		return strings.TrimSuffix(fmt.Sprintf("%d%vx%d", s.Transition, sorted(s.Choices), s.Repeat), "x1")
	})
	if len(outcome.Trace.FinalChoices) > 0 {
		words = append(words, fmt.Sprint("final", sorted(outcome.Trace.FinalChoices)))
	}
	return strings.Join(words, " ")
}

func TestExamples(t *testing.T) {
	solver := realSolver(t)
	for _, example := range examples {
		t.Run(example.varName, func(t *testing.T) {
			b := newSystemBuilder()
			query := example.build(b)
			size := b.Len()
			outcome := solver.Solve(t.Context(), &b.system, query, Lemmas{})
			if got := summarize(outcome); got != example.want {
				t.Fatalf("got %.200s (%s), want %.200s", got, outcome.Reason, example.want)
			}
			if b.Len() != size {
				t.Error("the solver built in the system's terms")
			}
			if outcome.Outcome == system.Reachable {
				b.replay(t, query, outcome.Trace)
			}
		})
	}
}

func TestResultsDoNotDependOnEarlierQueries(t *testing.T) {
	const seeds = 12
	ask := func(solver *Solver, seed int) system.QueryResult {
		b, query := randomSystem(uint64(seed))
		return solver.Solve(t.Context(), &b.system, query, Lemmas{})
	}
	shared := realSolver(t)
	var results [seeds]system.QueryResult
	var group sync.WaitGroup
	for seed := range seeds {
		group.Go(func() { results[seed] = ask(shared, seed) })
	}
	group.Wait()
	for seed, got := range results {
		fresh := realSolver(t)
		if want := ask(fresh, seed); !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: got %s, but %s from a new process", seed, summarize(got), summarize(want))
		}
		fresh.Close()
	}
}

func TestLemmasAreUsedOnlyIfAboutTheSlice(t *testing.T) {
	b := newSystemBuilder()
	n := b.counter(0)
	b.addTransition(always, b.increment(n))
	foreign := b.NewVar(term.Variable{Domain: term.Between(0, 1), Initial: term.SetOf(0)})
	isTwo := system.Literal{Var: b.system.StateVars[0], Set: term.SetOf(2)}
	solver := realSolver(t)
	// The lemmas are false, so using one changes the result.
	for want, invariants := range map[string][]Lemmas{
		"never": {{Unreachable: []term.Term{b.EqualsAny(n, 2)}}, {BlockedCubes: []system.BlockedCube{{isTwo}}}},
		"0[]x2": {
			{Unreachable: []term.Term{b.And(b.EqualsAny(n, 2), b.EqualsAny(b.Value(foreign), 1))}},
			{BlockedCubes: []system.BlockedCube{{isTwo, {Var: foreign, Set: term.SetOf(1)}}}},
		},
	} {
		for _, lemmas := range invariants {
			if got := summarize(solver.Solve(t.Context(), &b.system, reaches(b.EqualsAny(n, 2)), lemmas)); got != want {
				t.Errorf("with %v: got %s, want %s", lemmas, got, want)
			}
		}
	}
}

func BenchmarkExamples(bench *testing.B) {
	solver := realSolver(bench)
	for _, example := range examples {
		bench.Run(example.varName, func(bench *testing.B) {
			b := newSystemBuilder()
			query := example.build(b)
			for bench.Loop() {
				solver.Solve(bench.Context(), &b.system, query, Lemmas{})
			}
		})
	}
}

func TestSpacersInvariantIsChecked(t *testing.T) {
	solver := realSolver(t)
	var err error
	if solver.process, err = startSubprocess(solver.program, gibibyte); err != nil {
		t.Fatal(err)
	}
	b := newSystemBuilder()
	b.addTransition(always, b.increment(b.counter(5)))
	p := newProblem(&session{process: solver.process}, &b.system)
	isZero := reachabilityProblem{initial: "(= v0 5)", invariant: "true", cases: []goalCase{{condition: "(= v0 0)"}}}
	for invariant, want := range map[string]bool{"(>= x 5)": true, "(>= x 6)": false, "(= x 5)": false, "(>= x 0)": false} {
		solution, err := readSexpr(bufio.NewReader(strings.NewReader("((define-fun reached ((x Int)) Bool " + invariant + "))")))
		if got := p.checkInvariant(isZero, solution); got != want || err != nil || p.z3.err != nil {
			t.Errorf("%s: got %v (%v, %v), want %v", invariant, got, err, p.z3.err, want)
		}
	}
}

// BenchmarkChainOfQuotas asks about the last of 20 quotas, each of which can be used only while its parent is open.
func BenchmarkChainOfQuotas(bench *testing.B) {
	b := newSystemBuilder()
	var used, limit, status term.Term
	parentIsOpen := always
	for range 20 {
		n := b.amount()
		used, limit, status = b.counter(0), b.counter(0), b.status(2)
		isOpen := b.EqualsAny(status, 0)
		b.addTransition(isOpen, b.add(limit, n))
		b.addTransition(b.And(isOpen, parentIsOpen, b.atMost(b.Add(used, n), limit)), b.add(used, n))
		b.addTransition(isOpen, b.subtract(used, n))
		b.addTransition(b.And(isOpen, b.EqualsAny(used, 0)), b.setConstant(status, 1))
		parentIsOpen = isOpen
	}
	solver := realSolver(bench)
	for name, query := range map[string]system.Query{
		"invariant": reaches(b.less(limit, used)),
		"witness":   reaches(b.EqualsAny(used, 7)),
		"liveness":  targetUnreachableFrom(always, b.EqualsAny(status, 1)),
	} {
		bench.Run(name, func(bench *testing.B) {
			for bench.Loop() {
				if outcome := solver.Solve(bench.Context(), &b.system, query, Lemmas{}); outcome.Outcome == system.Unknown {
					bench.Fatal(outcome.Reason)
				}
			}
		})
	}
}

func TestAnUndecidedConjectureIsNotAnInvariant(t *testing.T) {
	g := conjecture{candidates: []string{"false"}, kept: []int{0}}
	if g.weaken(&session{}, []string{"false"}, func() string { return "true" }) { // no budget is left
		t.Error("the conjecture was accepted")
	}
}
