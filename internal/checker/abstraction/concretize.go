package abstraction

import (
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// Concretize searches for a concrete trace that follows the classes of path and then satisfies q. Where one step does
// not leave a class, the transition is repeated, so the trace can be longer than path. It returns nil if it finds none.
func (a *Abstraction) Concretize(path system.Path, q *system.Query) *system.Trace {
	var best *system.Trace
	for i, prefersLarge := range []bool{false, true} {
		c := concretizer{Abstraction: a, prefersLarge: prefersLarge, history: &a.histories[i]}
		if trace := c.concretize(path, q); trace != nil && (best == nil || trace.Len() < best.Len()) {
			best = trace
		}
		if a.exact || best != nil && !c.repeated {
			break
		}
	}
	return best
}

// concretizer is one greedy attempt at concretizing a path.
type concretizer struct {
	*Abstraction
	simulator    *system.Simulator
	trace        system.Trace
	prefersLarge bool // try large values before small ones
	repeated     bool
	history      *history
}

// history is the last attempt of its kind. Paths to different goals often share a prefix, which is then solved once.
type history struct {
	path system.Path
	// trace follows path up to the last checkpoint, or further. Checkpoint i is at path.States[i].
	trace       system.Trace
	checkpoints []checkpoint
}

// checkpoint is the end of a prefix of a trace.
type checkpoint struct {
	stepCount  int
	lastRepeat int64
	repeated   bool
}

func (c *concretizer) concretize(path system.Path, q *system.Query) *system.Trace {
	h, start := c.history, c.resume(path)
	h.path, h.checkpoints = path, h.checkpoints[:start]
	crossed := true
	for i := start; crossed; i++ {
		reached := checkpoint{stepCount: len(c.trace.Steps), repeated: c.repeated}
		if reached.stepCount > 0 {
			reached.lastRepeat = c.trace.Steps[reached.stepCount-1].Repeat
		}
		if h.checkpoints = append(h.checkpoints, reached); i == len(path.Transitions) {
			break
		}
		transition := &c.sys.Transitions[path.Transitions[i]]
		from, to := c.writtenClasses(transition, path.States[i]), c.writtenClasses(transition, path.States[i+1])
		crossed = c.step(transition, to, 1) || c.step(transition, from, term.Infinity) && c.step(transition, to, 1)
	}
	h.trace = system.Trace{Initial: c.trace.Initial, Steps: slices.Clone(c.trace.Steps)}
	if !crossed || !c.satisfyQuery(q, path.States[len(path.States)-1]) {
		return nil
	}
	return &c.trace
}

// resume sets the trace and the simulator to the last checkpoint that is on path, or else to the start of path, and
// returns the index of that state.
func (c *concretizer) resume(path system.Path) int {
	h, last := c.history, -1
	for i := range min(len(h.checkpoints), len(path.States)) {
		if !slices.Equal(h.path.States[i], path.States[i]) || i > 0 && h.path.Transitions[i-1] != path.Transitions[i-1] {
			break
		}
		last = i
	}
	if last > 0 {
		end := h.checkpoints[last]
		prefix := system.Trace{Initial: h.trace.Initial, Steps: slices.Clone(h.trace.Steps[:end.stepCount])}
		prefix.Steps[end.stepCount-1].Repeat = end.lastRepeat
		if state := c.sys.FinalState(&prefix); state != nil {
			c.trace, c.repeated, c.simulator = prefix, end.repeated, system.NewSimulator(c.terms, state)
			return last
		}
	}
	c.trace.Initial = make(term.Valuation, len(c.state))
	for i, v := range c.state {
		variable := c.terms.Variable(v)
		c.trace.Initial[v] = variable.DefaultValue
		if class := c.partitions[v].classValues(path.States[0][i]); !class.Contains(variable.DefaultValue) {
			c.trace.Initial[v] = class.Intersect(variable.Initial).CanonicalValue()
		}
	}
	c.simulator = system.NewSimulator(c.terms, c.trace.Initial)
	return 0
}

// writtenClasses returns the class in state of each variable that transition writes.
func (c *concretizer) writtenClasses(transition *system.Transition, state []uint32) map[term.Var]term.Set {
	sets := make(map[term.Var]term.Set, len(transition.Updates))
	for _, update := range transition.Updates {
		sets[update.Var] = c.partitions[update.Var].classValues(state[c.level[update.Var]/2])
	}
	return sets
}

// step fires transition up to limit times, with choices that keep its variables in targets.
func (c *concretizer) step(transition *system.Transition, targets map[term.Var]term.Set, limit int64) bool {
	choices := c.solve(stepConstraint{guard: transition.Guard, updates: transition.Updates, targets: targets, mustChange: limit > 1})
	if choices == nil {
		return false
	}
	c.repeated = c.repeated || limit > 1
	taken := c.simulator.Fire(transition, limit, targets)
	c.trace.Append(system.Step{Transition: transition.ID, Choices: choices, Repeat: taken})
	return taken > 0 && taken < term.Infinity
}

func (c *concretizer) satisfyQuery(q *system.Query, state []uint32) bool {
	for _, goal := range q.Cases {
		var choices term.Valuation
		if c.terms.HasQuantifier(goal.Condition) {
			choices = c.mustChoices(goal.Condition, state)
		} else {
			choices = c.solve(stepConstraint{guard: goal.Condition})
		}
		switch {
		case choices == nil:
			continue
		case goal.Transition == system.NoTransition:
			c.trace.FinalChoices = choices
		default:
			c.trace.Steps = append(c.trace.Steps, system.Step{Transition: goal.Transition, Choices: choices, Repeat: 1})
		}
		return true
	}
	return false
}

// mustChoices returns values of the External variables for which x holds in every concretization of state.
func (c *concretizer) mustChoices(x term.Term, state []uint32) term.Valuation {
	d := c.Diagrams
	node := d.ForAllFrom(c.firstLevel[term.Havoc], c.encode(x, must))
	for i, class := range state {
		node = d.Child(node, 2*int32(i), class)
	}
	if node == mdd.False {
		return nil
	}
	reads := slices.DeleteFunc(c.terms.ChoiceVars([]term.Term{x}), func(v term.Var) bool { return c.terms.Variable(v).Role != term.External })
	slices.SortFunc(reads, func(v, w term.Var) int { return int(c.level[v] - c.level[w]) })
	choices := term.Valuation{}
	for _, v := range reads {
		class := uint32(0)
		for d.Child(node, c.level[v], class) == mdd.False {
			class++
		}
		node, choices[v] = d.Child(node, c.level[v], class), c.partitions[v].classValues(class).CanonicalValue()
	}
	// An under-approximation lacks some parameter values, so a negated quantifier must be checked concretely.
	if c.simulator.SetChoices(choices); c.underApproximates && c.simulator.EvalCondition(x) != term.Yes {
		return nil
	}
	return choices
}
