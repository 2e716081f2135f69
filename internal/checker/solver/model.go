package solver

import "github.com/temper/temper/internal/checker/term"

// model is the assignment that the last satisfiable Check found.
type model struct {
	columnValues []int64
	assigned     int // the columns that existed then
}

// Value returns the value of a variable in the last model, or false if the variable was in no formula and not declared.
func (s *Solver) Value(v term.Var) (int64, bool) {
	if int(v) >= len(s.byVar) || s.byVar[v].epoch != s.epoch || int(s.byVar[v].value) >= s.assigned {
		return 0, false
	}
	return s.columnValues[s.byVar[v].value], true
}
