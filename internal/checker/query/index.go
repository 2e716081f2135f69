package query

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// index holds the transactions of a Context's types.
type index struct {
	// Types lists the linked types, with the ghost types of their asynchronous reactions.
	Types []*encode.Entity

	transactions []*encode.Transaction
	writers      map[*encode.Array][]*Writer
	creators     map[*encode.Entity][]*Writer
	allWriters   []*Writer
	events       map[EventKey][]Occurrence
	tooLarge     bool
}

// Writer is one write of a transaction.
type Writer struct {
	Transaction *encode.Transaction
	ID          int // among all writers, from 0
	Order       int // of the transaction, in Context.Transactions
	encode.WrittenCell
	// Values holds each tag that can be written, if the array is not numeric.
	Values term.Set
}

// EventKey names a kind of event of one block or trigger.
type EventKey struct {
	Kind    encode.EventKind
	Block   *ir.Block
	Trigger *ir.Trigger
}

// Occurrence is an event in one transaction.
type Occurrence struct {
	Transaction *encode.Transaction
	*encode.Event
}

// Transactions returns every transaction of the context's types.
func (c *Context) Transactions() []*encode.Transaction {
	if c.writers == nil {
		c.buildIndex()
	}
	return c.transactions
}

// TooLarge reports whether some transaction could not be encoded, so that nothing can be proved.
func (c *Context) TooLarge() bool {
	c.Transactions()
	return c.tooLarge || c.Terms.Overflowed()
}

func (c *Context) buildIndex() {
	c.writers, c.creators, c.events = map[*encode.Array][]*Writer{}, map[*encode.Entity][]*Writer{}, map[EventKey][]Occurrence{}
	// Only `eventually` tells a callback from a request of a client.
	withCovered := slices.ContainsFunc(c.Types, func(e *encode.Entity) bool {
		return slices.ContainsFunc(e.Liveness, func(rule ir.Liveness) bool { return rule.Kind == ir.Eventually })
	})
	for _, entity := range c.Types {
		if c.Err() != nil {
			c.tooLarge = true
			return
		}
		for _, transaction := range c.EncodeTransactions(entity, withCovered) {
			if c.tooLarge = c.tooLarge || transaction.TooLarge; !transaction.TooLarge {
				c.addTransaction(transaction)
			}
		}
	}
}

func (c *Context) addTransaction(transaction *encode.Transaction) {
	for _, cell := range transaction.Writes() {
		writer := &Writer{Transaction: transaction, ID: len(c.allWriters), Order: len(c.transactions), WrittenCell: cell}
		if c.allWriters = append(c.allWriters, writer); cell.Array == nil {
			c.creators[cell.Entity] = append(c.creators[cell.Entity], writer)
			continue
		}
		if !cell.Array.Numeric {
			c.Terms.VisitLeaves(cell.Value, func(leaf *term.Node) {
				if v, isVariable := leaf.Variable(); isVariable {
					writer.Values = writer.Values.Union(c.Terms.Variable(v).Domain)
				} else {
					writer.Values = writer.Values.Union(term.SetOf(leaf.Const))
				}
			})
		}
		c.writers[cell.Array] = append(c.writers[cell.Array], writer)
	}
	c.transactions = append(c.transactions, transaction)
	if transaction.Repeat != term.False {
		return
	}
	for i := range transaction.Events {
		event := &transaction.Events[i]
		key := EventKey{event.Kind, event.Block, event.Trigger}
		c.events[key] = append(c.events[key], Occurrence{transaction, event})
	}
}

// Creators returns each write that creates a record of a type.
func (c *Context) Creators(entity *encode.Entity) []*Writer {
	c.Transactions()
	return c.creators[entity]
}

// Writers returns every write of every transaction, by Writer.ID.
func (c *Context) Writers() []*Writer {
	c.Transactions()
	return c.allWriters
}

// Case is one way to reach a goal: a last transaction under a condition, or with no transaction, a condition on the
// state. In the latter case, the RootID of Goal.Entity is the record that it is about.
type Case struct {
	Transaction *encode.Transaction
	Condition   term.Term
}

// Goal is something that may or may not be reachable from the empty store.
type Goal struct {
	Entity *encode.Entity
	Cases  []Case
}

// Occurrences returns each place at which an event can happen, in the order of the transactions.
func (c *Context) Occurrences(key EventKey) []Occurrence {
	c.Transactions()
	return c.events[key]
}

// VisitWriters calls visit for each write that can leave a cell of an array with one of the values. For a numeric
// array, or nil values, that is every write. A creation counts as a write of the initial value.
func (c *Context) VisitWriters(array *encode.Array, values term.Set, visit func(*Writer)) {
	c.Transactions()
	switch {
	case array.Kind == encode.DerivedIDArray:
		return
	case array.Kind == encode.AggregateArray:
		for _, read := range array.Aggregate.Reads {
			c.VisitWriters(read, nil, visit)
		}
		return
	case array.Numeric:
		values = nil
	}
	for _, writer := range c.writers[array] {
		if values == nil || writer.Values.Overlaps(values) {
			visit(writer)
		}
	}
	if values == nil || values.Contains(array.Initial) {
		for _, writer := range c.creators[array.Entity] {
			visit(writer)
		}
	}
}

// Influence holds, for each array that a condition reads, the values whose arrival in a cell can make it true. A nil
// set stands for any value.
type Influence struct {
	Arrays []*encode.Array
	Values []term.Set
}

// FindInfluence returns what must be written for a condition about the state to become true.
func (c *Context) FindInfluence(condition term.Term) Influence {
	var result Influence
	visited := map[[2]term.Term]bool{}
	var visit func(x term.Term, polarity term.Term, both bool)
	note := func(v term.Var, values term.Set) {
		info := c.Info(v)
		if info.Kind == encode.Cell {
			result.add(info.Array, values)
		}
		// A havoc variable depends on whatever its axioms read.
		for _, part := range []term.Term{info.Index, info.Item, info.Definition, info.Axiom} {
			visit(part, term.True, true)
		}
	}
	visit = func(x, polarity term.Term, both bool) {
		key := [2]term.Term{x, polarity}
		if both {
			key[1] = -1
		}
		if visited[key] {
			return
		}
		visited[key] = true
		node := c.Terms.Node(x)
		if node.Op == term.OpIn && !both {
			if v, isVariable := c.Terms.Node(node.Args[0]).Variable(); isVariable && polarity == term.True {
				note(v, node.Set)
				return
			} else if isVariable {
				note(v, node.Set.Complement())
				return
			}
		}
		if node.Op == term.OpNot {
			polarity = c.Terms.Not(polarity)
		}
		for _, monomial := range node.Monomials {
			note(monomial.Var, nil)
		}
		for _, arg := range node.Args {
			visit(arg, polarity, both || node.Op == term.OpIn)
		}
	}
	visit(condition, term.True, false)
	return result
}

func (f *Influence) add(array *encode.Array, values term.Set) {
	switch i := slices.Index(f.Arrays, array); {
	case i < 0:
		f.Arrays, f.Values = append(f.Arrays, array), append(f.Values, values)
	case values == nil || f.Values[i] == nil:
		f.Values[i] = nil
	default:
		f.Values[i] = f.Values[i].Union(values)
	}
}

// FindWriters returns, in order, each transaction that can make a condition about the state true. It leaves out the
// accelerated ones.
func (c *Context) FindWriters(condition term.Term) []*encode.Transaction {
	return c.listWriters(c.FindInfluence(condition), true)
}

// FindEnablers is FindWriters less the transactions that a request covers, as far as the condition can tell.
func (c *Context) FindEnablers(condition term.Term) []*encode.Transaction {
	influence := c.FindInfluence(condition)
	return c.listWriters(influence, slices.ContainsFunc(influence.Arrays, func(a *encode.Array) bool { return a.Pending }))
}

func (c *Context) listWriters(influence Influence, withCovered bool) []*encode.Transaction {
	var orders []int
	for i, array := range influence.Arrays {
		c.VisitWriters(array, influence.Values[i], func(w *Writer) {
			if w.Transaction.Repeat == term.False && (withCovered || !w.Transaction.Covered) {
				orders = append(orders, w.Order)
			}
		})
	}
	slices.Sort(orders)
	var writers []*encode.Transaction
	for _, order := range slices.Compact(orders) {
		writers = append(writers, c.transactions[order])
	}
	return writers
}

// IsDetermined reports whether the state and the symbols decide the value of a term.
func (c *Context) IsDetermined(x term.Term) bool {
	determined := true
	c.Terms.Visit([]term.Term{x}, func(_ term.Term, node *term.Node) {
		for _, monomial := range node.Monomials {
			switch info := c.Info(monomial.Var); info.Kind {
			case encode.Cell, encode.Defined:
				determined = determined && c.IsDetermined(info.Index) && c.IsDetermined(info.Item) && c.IsDetermined(info.Definition)
			case encode.Choice, encode.Generated, encode.Havoc:
				determined = false
			case encode.Symbol:
			}
		}
	})
	return determined
}
