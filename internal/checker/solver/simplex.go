package solver

import (
	"math/bits"
	"slices"

	"github.com/temper/temper/internal/checker/term"
)

// bounds is the range of a numeric column under the assigned atoms.
type bounds struct {
	low, high             int64
	lowReason, highReason literal // noLiteral if the bound is the domain's
	// index is the column's position in simplex.nonbasic, or -1.
	index int32
}

// simplex is a dense tableau, built anew for each check from the sums that have an assigned bound. Row r says that
// denominators[r] * basic[r] is the sum of row(r)[i] * nonbasic[i]. Each nonbasic column has an integer value.
type simplex struct {
	bounds          []bounds
	basic, nonbasic []int32
	values          []int64 // of nonbasic
	cells           []int64
	denominators    []int64
	overflow        bool
}

func (x *simplex) row(r int) []int64 { return x.cells[r*len(x.nonbasic):][:len(x.nonbasic)] }

// GCD returns the greatest common divisor of a and b, which is not negative.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

// FloorDivide returns a / b rounded down, for a positive b.
func FloorDivide(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// MultiplyAdd returns sum + a*b, and whether that is exact.
func MultiplyAdd(sum, a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	result, exact := term.CheckedSum(sum, a*b)
	return result, exact && high == 0 && low < 1<<63
}

func (x *simplex) multiplyAdd(sum, a, b int64) int64 {
	result, exact := MultiplyAdd(sum, a, b)
	x.overflow = x.overflow || !exact
	return result
}

// checkArithmetic decides the assigned bounds. If they are consistent, it assigns each numeric variable.
func (s *Solver) checkArithmetic() theoryVerdict {
	x := &s.arithmetic
	if !s.collectBounds() {
		return theoryVerdict{inconsistent: true}
	}
	s.buildTableau()
	const maxPivots = 10_000
	for pivots := 0; ; pivots++ {
		if x.overflow { // a denominator may be 0
			return theoryVerdict{overflow: true}
		}
		row, target, increase := x.findViolatedRow()
		if x.overflow || pivots == maxPivots {
			return theoryVerdict{overflow: true}
		}
		if row < 0 {
			return s.assignNumbers()
		}
		entering := x.findEnteringColumn(row, increase)
		if entering < 0 {
			return s.explainRow(row, increase)
		}
		x.pivot(row, entering, target)
		s.Work += int64(1 + len(x.cells)/16)
	}
}

// collectBounds reports false, with a conflict, if a column's bounds cross.
func (s *Solver) collectBounds() bool {
	x := &s.arithmetic
	x.bounds, x.overflow = x.bounds[:0], false
	for i := range s.columns {
		hull := s.columns[i].domain.Hull()
		if s.columns[i].sum != nil { // the domains of its variables imply its own
			hull = term.Interval{Lo: term.MinusInfinity, Hi: term.Infinity}
		}
		x.bounds = append(x.bounds, bounds{low: hull.Lo, high: hull.Hi, index: -1})
	}
	for _, l := range s.trail {
		v := s.variable(l)
		if v.kind != boundAtom {
			continue
		}
		b := &x.bounds[v.first]
		if low := x.multiplyAdd(v.bound, 1, s.columns[v.first].divisor); l.negative() && low > b.low {
			b.low, b.lowReason = low, l
		} else if !l.negative() && v.bound < b.high {
			b.high, b.highReason = v.bound, l
		}
		if b.low > b.high && !x.overflow {
			s.addToConflict(b.lowReason)
			s.addToConflict(b.highReason)
			return false
		}
	}
	return true
}

func (s *Solver) addToConflict(l literal) {
	if l != noLiteral {
		s.theoryConflict = append(s.theoryConflict, l.negate())
	}
}

func (b *bounds) nearestToZero() int64 { return min(max(0, b.low), b.high) }

func (s *Solver) buildTableau() {
	x := &s.arithmetic
	x.basic, x.nonbasic, x.values, x.denominators = x.basic[:0], x.nonbasic[:0], x.values[:0], x.denominators[:0]
	for i := range s.columns {
		if b := &x.bounds[i]; s.columns[i].sum == nil || b.lowReason == noLiteral && b.highReason == noLiteral {
			continue
		}
		x.basic, x.denominators = append(x.basic, int32(i)), append(x.denominators, 1)
		for _, c := range s.columns[i].sum {
			if b := &x.bounds[c.column]; b.index < 0 {
				b.index, x.nonbasic, x.values = int32(len(x.nonbasic)), append(x.nonbasic, c.column), append(x.values, b.nearestToZero())
			}
		}
	}
	size := len(x.basic) * len(x.nonbasic)
	x.cells = slices.Grow(x.cells[:0], size)[:size]
	clear(x.cells)
	for r, index := range x.basic {
		for _, c := range s.columns[index].sum {
			x.row(r)[x.bounds[c.column].index] = c.factor
		}
	}
}

// evaluateRow returns the value of a basic column times its denominator.
func (x *simplex) evaluateRow(r int) (numerator int64) {
	for i, factor := range x.row(r) {
		if factor != 0 && x.values[i] != 0 {
			numerator = x.multiplyAdd(numerator, factor, x.values[i])
		}
	}
	return numerator
}

// findViolatedRow returns the row of the lowest basic column that is out of bounds (Bland's rule), or -1.
func (x *simplex) findViolatedRow() (row int, target int64, increase bool) {
	row = -1
	for r, index := range x.basic {
		if row >= 0 && x.basic[row] < index {
			continue
		}
		numerator, b := x.evaluateRow(r), &x.bounds[index]
		if b.low != term.MinusInfinity && FloorDivide(numerator, x.denominators[r]) < b.low {
			row, target, increase = r, b.low, true
		} else if b.high != term.Infinity && -FloorDivide(-numerator, x.denominators[r]) > b.high {
			row, target, increase = r, b.high, false
		}
	}
	return row, target, increase
}

// findEnteringColumn returns the position of the lowest nonbasic column that can move a row towards its bound, or -1.
func (x *simplex) findEnteringColumn(row int, increase bool) int {
	entering := -1
	for i, factor := range x.row(row) {
		b, up := &x.bounds[x.nonbasic[i]], (factor > 0) == increase
		if factor != 0 && (up && x.values[i] < b.high || !up && x.values[i] > b.low) && (entering < 0 || x.nonbasic[i] < x.nonbasic[entering]) {
			entering = i
		}
	}
	return entering
}

// explainRow returns the Farkas conflict of a row whose nonbasic columns are all at the bound that they would cross.
func (s *Solver) explainRow(row int, increase bool) theoryVerdict {
	x := &s.arithmetic
	addBoundReason := func(index int32, high bool) {
		if high {
			s.addToConflict(x.bounds[index].highReason)
		} else {
			s.addToConflict(x.bounds[index].lowReason)
		}
	}
	addBoundReason(x.basic[row], !increase)
	for i, factor := range x.row(row) {
		if factor != 0 {
			addBoundReason(x.nonbasic[i], (factor > 0) == increase)
		}
	}
	return theoryVerdict{inconsistent: true}
}

// pivot swaps the basic column of a row with a nonbasic one, and gives the former the target value.
func (x *simplex) pivot(row, entering int, target int64) {
	source := x.row(row)
	denominator := source[entering]
	source[entering] = -x.denominators[row]
	if denominator > 0 {
		for i := range source {
			source[i] = -source[i]
		}
	}
	x.denominators[row] = max(denominator, -denominator)
	x.basic[row], x.nonbasic[entering], x.values[entering] = x.nonbasic[entering], x.basic[row], target
	for r := range x.basic {
		cells := x.row(r)
		factor := cells[entering]
		if r == row || factor == 0 {
			continue
		}
		cells[entering] = 0
		x.denominators[r] = x.multiplyAdd(0, x.denominators[r], x.denominators[row])
		divisor := x.denominators[r]
		for i := range cells {
			if cells[i] != 0 || source[i] != 0 {
				cells[i] = x.multiplyAdd(x.multiplyAdd(0, cells[i], x.denominators[row]), factor, source[i])
				divisor = GCD(cells[i], divisor)
			}
		}
		if divisor > 1 {
			x.denominators[r] /= divisor
			for i := range cells {
				cells[i] /= divisor
			}
		}
	}
}

// assignNumbers stores the solution, or branches on a variable whose value is not an integer.
func (s *Solver) assignNumbers() theoryVerdict {
	x := &s.arithmetic
	for i := range s.columns {
		if s.columns[i].numeric {
			*entry(&s.columnValues, i) = x.bounds[i].nearestToZero()
		}
	}
	for i, index := range x.nonbasic {
		s.columnValues[index] = x.values[i]
	}
	for r, index := range x.basic {
		numerator := x.evaluateRow(r)
		s.columnValues[index] = FloorDivide(numerator, x.denominators[r])
		if numerator%x.denominators[r] == 0 || s.columns[index].sum != nil || x.overflow {
			continue
		}
		split := s.findBound(index, s.columnValues[index])
		if numerator < 0 { // the branch nearer to 0 goes first
			split = split.negate()
		}
		return theoryVerdict{split: split}
	}
	return theoryVerdict{overflow: x.overflow}
}
