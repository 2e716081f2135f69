package query

import (
	"context"
	"errors"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
)

// ErrTooManyTerms says that a context has exceeded its MaxTerms.
var ErrTooManyTerms = errors.New("the formulas exceed the budget of memory")

// Purpose says which way a query may err where the model is not exact.
type Purpose uint8

// The purposes.
const (
	// Proof allows every value of a havoc variable, so an unsatisfiable formula has no real model.
	Proof Purpose = iota
	// Search allows only the values that a trace can reproduce.
	Search
)

// Context holds one query at a time about some linked types. One goroutine must own it.
type Context struct {
	*encode.Unbounded
	index
	// MaxTerms, unless it is 0, bounds the terms of the context, which are most of its memory.
	MaxTerms int
	// Assertions holds the formulas of the query, with the instances of axioms that it has needed.
	Assertions []term.Term

	ctx      context.Context
	solver   *solver.Solver
	purpose  Purpose
	store    *Store // if set, the state before the transaction is this one
	expanded int    // the solver's variables whose axioms have been asserted
	theory
	model  term.Evaluator
	chosen term.Valuation // the values that the model has given to variables that the solver does not have
	// choose is set during TryTransaction, which sets needsSolver if it meets a variable that has axioms.
	choose        func(term.Var) int64
	needsSolver   bool
	symbols       []term.Term
	arrayNumbers  map[*encode.Array]uint64
	contributions map[contributor]contribution
	// nextFresh is a tag that no Store of this context has yet.
	nextFresh int64
	spent     int64 // the work of the solvers that have been discarded, and of making queries
	// queryWork bounds the work of each query, and deadline is the value of Work at which the present one is given up.
	queryWork, deadline int64
}

// NewContext returns a context for a set of types that no link leaves. It encodes their transactions on first use.
func NewContext(ctx context.Context, schema *encode.Schema, entities []*encode.Entity) *Context {
	c := &Context{Unbounded: encode.NewUnbounded(schema), ctx: ctx, nextFresh: encode.FreshTags[0].Lo, chosen: term.Valuation{}, queryWork: defaultQueryWork}
	c.arrayNumbers, c.contributions = map[*encode.Array]uint64{}, map[contributor]contribution{}
	c.solver, c.Types, c.Eliminate = solver.New(c.Terms), entities, c.eliminate
	return c
}

// Work returns a deterministic measure of the time that queries have taken, in units of about 50 ns.
func (c *Context) Work() int64 { return c.solver.Work + c.spent + c.Terms.WideWork() }

// AddWork adds to Work what a caller has done between queries.
func (c *Context) AddWork(work int64) { c.spent += work }

const defaultQueryWork = 2_000_000

// LimitQueries bounds the work of each query that begins before restore is called. Callers test their budgets between queries, so
// without it one query about a large cascade could take many times a budget.
func (c *Context) LimitQueries(work int64) (restore func()) {
	previous := c.queryWork
	c.queryWork = work
	return func() { c.queryWork = previous }
}

// IsOverLimit reports whether the present query has used up its work or its memory. Check then answers solver.Unknown.
func (c *Context) IsOverLimit() bool {
	const maxQuerySize, termsPerBoolean = 500_000, 4 // a Boolean variable and its clauses take the memory of several terms
	size := c.solver.Size()
	return c.Work() >= c.deadline || size > maxQuerySize || c.MaxTerms > 0 && size > c.MaxTerms/termsPerBoolean
}

// Err returns why no more queries are answered, or nil.
func (c *Context) Err() error {
	if c.MaxTerms > 0 && c.Terms.Len() > c.MaxTerms {
		return ErrTooManyTerms
	}
	return context.Cause(c.ctx)
}

// Begin starts a query with no formula.
func (c *Context) Begin(purpose Purpose) {
	const workPerQuery = 100
	c.solver.Reset()
	c.solver.FreshName, c.spent = c.nextFresh, c.spent+workPerQuery
	c.purpose, c.store, c.expanded, c.Assertions = purpose, nil, 0, c.Assertions[:0]
	c.deadline = c.Work() + c.queryWork
	c.reset()
}

// BeginIn starts a query whose state before the transaction is a concrete store.
func (c *Context) BeginIn(store *Store, purpose Purpose) {
	c.Begin(purpose)
	c.store = store
}

// Assert adds a formula.
func (c *Context) Assert(x term.Term) {
	if x != term.True {
		c.Assertions = append(c.Assertions, x)
		c.solver.Assert(x)
	}
}

// Declare makes the variables of a term part of the query.
func (c *Context) Declare(x term.Term) { c.solver.Declare(x) }

// Variables returns the variables of the query.
func (c *Context) Variables() []term.Var { return c.solver.Variables() }

// Core returns the assumptions of the last Check that made it unsatisfiable.
func (c *Context) Core() []term.Term { return c.solver.Core() }

// maxRefinements bounds the rounds in which one Check adds instances of axioms.
const maxRefinements = 400

// Check decides the formulas and the assumptions in the theory of the store.
func (c *Context) Check(assumptions ...term.Term) solver.Result {
	for _, assumption := range assumptions {
		c.Declare(assumption)
	}
	for range maxRefinements {
		if c.Expand(); c.Err() != nil || c.IsOverLimit() {
			break
		}
		c.solver.MaxWork = c.solver.Work + c.deadline - c.Work()
		if result := c.solver.Check(assumptions...); result != solver.Satisfiable {
			return result
		}
		clear(c.chosen)
		c.model.Reset(c.Terms, c.lookUp)
		if !c.refine() {
			return solver.Satisfiable
		}
	}
	return solver.Unknown
}

// CheckSoft is Check with soft assumptions: it removes the last one of each unsatisfiable core, and returns the rest.
func (c *Context) CheckSoft(assumptions []term.Term) (solver.Result, []term.Term) {
	for {
		result := c.Check(assumptions...)
		core := c.Core()
		if result != solver.Unsatisfiable || len(core) == 0 {
			return result, assumptions
		}
		assumptions = slices.DeleteFunc(assumptions, func(x term.Term) bool { return x == core[len(core)-1] })
	}
}

// Model evaluates terms after a satisfiable Check. A variable that is not in the query gets a default value.
func (c *Context) Model() *term.Evaluator { return &c.model }

// Value returns the value of a variable of the query in the model.
func (c *Context) Value(v term.Var) (int64, bool) { return c.solver.Value(v) }

func (c *Context) lookUp(v term.Var) int64 {
	if value, assigned := c.solver.Value(v); assigned {
		return value
	}
	if value, known := c.chosen[v]; known {
		return value
	}
	info, variable := c.Info(v), c.Terms.Variable(v)
	value := variable.DefaultValue
	if c.choose != nil && info.Kind == encode.Choice {
		value = c.choose(v)
	}
	switch {
	case info.Kind == encode.Defined:
		return c.model.Number(info.Definition)
	case c.choose != nil && (info.Kind == encode.Havoc || info.Kind == encode.Cell && info.Array.Kind == encode.DerivedIDArray):
		c.needsSolver = true
	case info.Kind == encode.Cell && c.store != nil && info.Array.Kind != encode.DerivedIDArray:
		return c.store.Read(c.LocateCell(&c.model, info))
	case variable.Domain.Contains(value):
	case variable.Domain.Overlaps(encode.FreshTags):
		c.reserveModelTags()
		value = c.nextFresh
		c.nextFresh++
	default:
		value = variable.Domain.CanonicalValue()
	}
	c.chosen[v] = value
	return value
}

// reserveModelTags moves nextFresh past each fresh tag of the model.
func (c *Context) reserveModelTags() {
	for _, v := range c.solver.Variables() {
		if value, _ := c.solver.Value(v); !c.Terms.Variable(v).Numeric && encode.FreshTags.Contains(value) {
			c.nextFresh = max(c.nextFresh, value+1)
		}
	}
}

// Symbol returns variable n of those that formulas about states share. It ranges over all tags.
func (c *Context) Symbol(n int) term.Term {
	for len(c.symbols) <= n {
		c.symbols = append(c.symbols, c.NewSymbol("symbol", false))
	}
	return c.symbols[n]
}

// Isolate calls run with a query of its own, and then goes back to the present one, whose model is lost.
func (c *Context) Isolate(run func()) {
	saved := *c
	c.solver, c.theory, c.Assertions = solver.New(c.Terms), theory{}, nil
	run()
	c.spent += c.solver.Work
	c.solver, c.theory, c.Assertions = saved.solver, saved.theory, saved.Assertions
	c.purpose, c.store, c.expanded, c.deadline = saved.purpose, saved.store, saved.expanded, saved.deadline
}
