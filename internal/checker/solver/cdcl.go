package solver

import "slices"

// literal is twice a Boolean variable, plus 1 if it is negated. Variable 0 is unused, and variable 1 is true.
type literal int32

const (
	noLiteral    literal = 0
	trueLiteral  literal = 2
	falseLiteral literal = 3
)

func (l literal) negate() literal { return l ^ 1 }
func (l literal) negative() bool  { return l&1 == 1 }

type truth int8

const (
	unassigned truth = 0
	isTrue     truth = 1
	isFalse    truth = -1
)

// reason says why a literal is assigned: an offset of core.clauses if positive, the negated literal that implies it if
// negative, and a decision if 0.
type reason int32

// variable is a gate or an atom.
type variable struct {
	level    int32
	reason   reason
	activity float32
	phase    truth // of the positive literal, when it was last assigned
	seen     bool
	atom
}

type watch struct {
	clause  int32
	blocker literal
}

// checkpoint is the state of the trail just before a decision.
type checkpoint struct{ trail, justified int }

// core is the state of conflict-driven clause learning.
type core struct {
	variables []variable
	values    []truth   // by literal
	watches   [][]watch // by the literal whose falsity wakes them
	clauses   []literal // each is its length and then its literals
	trail     []literal
	levels    []checkpoint
	// propagated and justified count the literals of the trail that each pass has visited.
	propagated, justified int
	increment             float32
	inconsistent          bool
	assumed               []literal
	inCore                map[literal]bool

	theoryConflict, learned, scratch []literal
	binary                           [2]literal
}

func (c *core) resetCore() {
	c.variables, c.values, c.watches = c.variables[:0], c.values[:0], c.watches[:0]
	c.clauses, c.trail, c.levels = append(c.clauses[:0], 0), c.trail[:0], c.levels[:0]
	c.propagated, c.justified, c.increment, c.inconsistent = 0, 0, 1, false
	if c.inCore == nil {
		c.inCore = map[literal]bool{}
	}
	c.newVariable(atom{}, false)
	c.assign(c.newVariable(atom{}, true), 0)
}

// newVariable adds a variable. Decisions first try to give it the value preferred.
func (c *core) newVariable(a atom, preferred bool) literal {
	positive, phase := literal(len(c.values)), isFalse
	if preferred {
		phase = isTrue
	}
	c.variables, c.values = append(c.variables, variable{atom: a, phase: phase}), append(c.values, unassigned, unassigned)
	c.watches = slices.Grow(c.watches, 2)[:positive+2]
	c.watches[positive], c.watches[positive+1] = c.watches[positive][:0], c.watches[positive+1][:0]
	return positive
}

func (c *core) level() int                    { return len(c.levels) }
func (c *core) value(l literal) truth         { return c.values[l] }
func (c *core) variable(l literal) *variable  { return &c.variables[l>>1] }
func (c *core) clause(offset int32) []literal { return c.clauses[offset+1:][:c.clauses[offset]] }

func (c *core) isPreferred(l literal) bool { return (c.variable(l).phase == isTrue) != l.negative() }

func (c *core) assign(l literal, why reason) {
	v := c.variable(l)
	c.values[l], c.values[l.negate()] = isTrue, isFalse
	v.level, v.reason, v.phase = int32(len(c.levels)), why, c.values[l&^1]
	c.trail = append(c.trail, l)
}

// decide opens a level. An assumption that is true already gets an empty one.
func (c *core) decide(l literal) {
	c.levels = append(c.levels, checkpoint{len(c.trail), c.justified})
	if c.value(l) == unassigned {
		c.assign(l, 0)
	}
}

func (c *core) backtrack(level int) {
	if level >= len(c.levels) {
		return
	}
	saved := c.levels[level]
	for _, l := range c.trail[saved.trail:] {
		c.values[l], c.values[l.negate()] = unassigned, unassigned
	}
	c.trail, c.levels, c.propagated, c.justified = c.trail[:saved.trail], c.levels[:level], saved.trail, saved.justified
}

// addClause adds a clause of distinct literals at level 0.
func (c *core) addClause(literals ...literal) {
	open := c.scratch[:0]
	for _, l := range literals {
		if c.value(l) == isTrue {
			return
		}
		if c.value(l) == unassigned {
			open = append(open, l)
		}
	}
	switch c.scratch = open; len(open) {
	case 0:
		c.inconsistent = true
	case 1:
		c.assign(open[0], 0)
	default:
		c.attach(open)
	}
}

func (c *core) attach(literals []literal) reason {
	offset := int32(len(c.clauses))
	c.clauses = append(append(c.clauses, literal(len(literals))), literals...)
	c.watches[literals[0]] = append(c.watches[literals[0]], watch{offset, literals[1]})
	c.watches[literals[1]] = append(c.watches[literals[1]], watch{offset, literals[0]})
	return reason(offset)
}

// propagate runs unit propagation and theory propagation to a fixed point, and returns a false clause if it finds one.
func (s *Solver) propagate() []literal {
	for s.propagated < len(s.trail) {
		l := s.trail[s.propagated]
		s.propagated++
		s.Work += int64(1 + len(s.watches[l.negate()])/8)
		if conflict := s.visitWatches(l.negate()); conflict != nil {
			return conflict
		}
		if conflict := s.propagateAtom(l); conflict != nil {
			return conflict
		}
	}
	return nil
}

func (c *core) visitWatches(falsified literal) (conflict []literal) {
	kept := c.watches[falsified][:0]
	for _, w := range c.watches[falsified] {
		if conflict != nil || c.value(w.blocker) == isTrue {
			kept = append(kept, w)
			continue
		}
		clause := c.clause(w.clause)
		if clause[0] == falsified {
			clause[0], clause[1] = clause[1], clause[0]
		}
		w.blocker = clause[0]
		next := 2
		for next < len(clause) && c.value(clause[next]) == isFalse {
			next++
		}
		if c.value(clause[0]) != isTrue && next < len(clause) {
			clause[1], clause[next] = clause[next], clause[1]
			c.watches[clause[1]] = append(c.watches[clause[1]], w)
			continue
		}
		if kept = append(kept, w); c.value(clause[0]) == isFalse {
			conflict = clause
		} else if c.value(clause[0]) == unassigned {
			c.assign(clause[0], reason(w.clause))
		}
	}
	c.watches[falsified] = kept
	return conflict
}

// imply assigns a literal that a theory derives from one true literal, and returns a false clause if it is false.
func (c *core) imply(cause, effect literal) []literal {
	switch c.value(effect) {
	case unassigned:
		c.assign(effect, reason(-cause))
	case isFalse:
		c.binary = [2]literal{effect, cause.negate()}
		return c.binary[:]
	case isTrue:
	}
	return nil
}

// antecedents returns the false literals that forced an assigned literal. The result is valid until the next call.
func (c *core) antecedents(l literal) []literal {
	switch why := c.variable(l).reason; {
	case why > 0:
		return c.clause(int32(why))[1:]
	case why < 0:
		c.scratch = append(c.scratch[:0], literal(-why).negate())
		return c.scratch
	}
	return nil
}

// learn resolves a false clause to its first unique implication point, backjumps and asserts the result.
func (c *core) learn(conflict []literal) {
	var top int32
	for _, l := range conflict {
		top = max(top, c.variable(l).level)
	}
	if top == 0 {
		c.inconsistent = true
		return
	}
	c.backtrack(int(top)) // a theory conflict may lie below the present level
	c.learned = append(c.learned[:0], noLiteral)
	learned, open := c.learned, 0
	for i := len(c.trail); learned[0] == noLiteral; {
		for _, l := range conflict {
			if v := c.variable(l); !v.seen && v.level > 0 {
				v.seen, v.activity = true, v.activity+c.increment
				if v.level == top {
					open++
				} else {
					learned = append(learned, l)
				}
			}
		}
		i--
		for !c.variable(c.trail[i]).seen {
			i--
		}
		c.variable(c.trail[i]).seen = false
		if open--; open == 0 {
			learned[0] = c.trail[i].negate()
		}
		conflict = c.antecedents(c.trail[i])
	}
	c.learned = learned
	c.assertLearned(learned)
	c.decayActivity()
}

func (c *core) assertLearned(learned []literal) {
	for i := 1; i < len(learned); i++ {
		v := c.variable(learned[i])
		if v.seen = false; v.level > c.variable(learned[1]).level {
			learned[1], learned[i] = learned[i], learned[1]
		}
	}
	if len(learned) == 1 {
		c.backtrack(0)
		c.assign(learned[0], 0)
		return
	}
	c.backtrack(int(c.variable(learned[1]).level))
	c.assign(learned[0], c.attach(learned))
}

func (c *core) decayActivity() {
	const growth, ceiling = 1.05, 1e30
	if c.increment *= growth; c.increment > ceiling {
		for i := range c.variables {
			c.variables[i].activity /= ceiling
		}
		c.increment /= ceiling
	}
}

// analyzeAssumption marks in inCore a false assumption and the assumptions that imply its negation.
func (c *core) analyzeAssumption(assumption literal) {
	c.inCore[assumption] = true
	if c.variable(assumption).level == 0 {
		return
	}
	c.variable(assumption).seen = true
	for _, l := range slices.Backward(c.trail[c.levels[0].trail:]) {
		v := c.variable(l)
		if !v.seen {
			continue
		}
		if v.seen = false; v.reason == 0 {
			c.inCore[l] = true
		}
		for _, antecedent := range c.antecedents(l) {
			if before := c.variable(antecedent); before.level > 0 {
				before.seen = true
			}
		}
	}
}

// findJustification returns a decision for the first false conjunction that has no false input, or noLiteral.
func (s *Solver) findJustification() literal {
	for ; s.justified < len(s.trail); s.justified++ {
		l := s.trail[s.justified]
		gate := s.variable(l)
		if gate.kind != gateAtom || !l.negative() {
			continue
		}
		best, bestScore := noLiteral, float32(-1)
		for _, input := range s.inputs[gate.first:gate.second] {
			if s.value(input) == isFalse {
				best = noLiteral
				break
			}
			v := s.variable(input)
			score := v.activity
			if !s.isPreferred(input) {
				score += 4 * s.increment // phase saving
			}
			if s.value(input) == unassigned && score > bestScore {
				best, bestScore = input.negate(), score
			}
		}
		if best != noLiteral {
			return best
		}
	}
	return noLiteral
}
