package solver

import "github.com/temper/temper/internal/checker/term"

// Result is the answer to a query.
type Result uint8

// The results.
const (
	Unknown Result = iota
	Satisfiable
	Unsatisfiable
)

// maxConflicts bounds the conflicts and case splits of one call of Check.
const maxConflicts = 20_000

// Solver holds a conjunction of formulas. It adds terms to its store, so one goroutine must own both.
type Solver struct {
	// FreshName is the first value that a model gives to variables that need only differ from all others.
	FreshName int64
	// Work counts propagations and pivots since the solver was made. It is a deterministic measure of time.
	Work int64
	// MaxWork, unless it is 0, is the value of Work at which Check gives up.
	MaxWork int64

	terms *term.Store
	core
	encoding
	names      nameTheory
	arithmetic simplex
	model
	failed []term.Term
}

// New returns a solver with no formula.
func New(terms *term.Store) *Solver {
	s := &Solver{terms: terms}
	s.Reset()
	return s
}

// Reset removes all formulas and keeps the allocated memory.
func (s *Solver) Reset() {
	s.resetCore()
	s.resetEncoding()
	s.assigned = 0
}

// Assert adds a formula, which must have no quantifier.
func (s *Solver) Assert(x term.Term) {
	s.backtrack(0)
	if node := s.terms.Node(x); node.Op == term.OpAnd {
		for _, conjunct := range node.Args {
			s.Assert(conjunct)
		}
		return
	}
	s.addClause(s.encode(x))
}

// Check decides the conjunction of the formulas and the assumptions.
func (s *Solver) Check(assumptions ...term.Term) Result {
	s.backtrack(0)
	s.failed, s.assumed = s.failed[:0], s.assumed[:0]
	for _, assumption := range assumptions {
		s.assumed = append(s.assumed, s.encode(assumption))
	}
	if s.terms.Overflowed() {
		return Unknown
	}
	result := s.search()
	for i, assumption := range s.assumed {
		if result == Unsatisfiable && s.inCore[assumption] {
			s.failed = append(s.failed, assumptions[i])
		}
	}
	clear(s.inCore)
	return result
}

// Core returns assumptions of the last Check that are unsatisfiable together with the formulas.
func (s *Solver) Core() []term.Term { return s.failed }

func (s *Solver) search() Result {
	for conflicts := 0; conflicts < maxConflicts && (s.MaxWork == 0 || s.Work < s.MaxWork); conflicts++ {
		conflict := s.descend()
		switch {
		case s.inconsistent:
			return Unsatisfiable
		case conflict == nil && s.level() < len(s.assumed):
			s.analyzeAssumption(s.assumed[s.level()])
			return Unsatisfiable
		case conflict == nil:
			verdict := s.checkTheories()
			switch {
			case verdict.overflow:
				return Unknown
			case verdict.split != noLiteral:
				s.decide(verdict.split)
				continue
			case !verdict.inconsistent:
				s.assigned = len(s.columns)
				return Satisfiable
			}
			conflict = s.theoryConflict
		}
		s.learn(conflict)
	}
	return Unknown
}

// descend propagates and decides until there is a conflict, an assumption is false, or every gate is justified.
func (s *Solver) descend() (conflict []literal) {
	for !s.inconsistent {
		if conflict = s.propagate(); conflict != nil {
			return conflict
		}
		var next literal
		if s.level() < len(s.assumed) {
			if next = s.assumed[s.level()]; s.value(next) == isFalse {
				return nil
			}
		} else if next = s.findJustification(); next == noLiteral {
			return nil
		}
		s.decide(next)
	}
	return nil
}

// theoryVerdict is what a theory says of the assigned atoms. Its zero value means that they are consistent.
type theoryVerdict struct {
	inconsistent bool    // Solver.theoryConflict holds a valid clause whose literals are all false
	split        literal // an unassigned atom that must be decided first
	overflow     bool
}

func (s *Solver) checkTheories() theoryVerdict {
	s.theoryConflict = s.theoryConflict[:0]
	if verdict := s.checkNames(); verdict != (theoryVerdict{}) {
		return verdict
	}
	return s.checkArithmetic()
}
