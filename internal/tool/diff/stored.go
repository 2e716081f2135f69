package diff

import (
	"fmt"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/internal/transaction"
)

// storedCheck asks whether the old version can store a record that does not suit the new one.
type storedCheck struct {
	*Comparison
	program *ir.Program
	// builders make the questions, once the program is complete and has a schema.
	builders []func(*encode.Schema) *question
	open     []finding.Finding // the changes that cannot be stated as a question
}

// listStoredChanges returns what goes wrong when the new version meets the records of the old one. StepChanges is what
// is known of the actions.
func (c *Comparison) listStoredChanges(stepChanges []finding.Finding) []finding.Finding {
	s := &storedCheck{Comparison: c, program: c.BuildStored()}
	for _, m := range c.Mappings {
		if m == nil {
			continue
		}
		carries := c.ListCarries(m)
		isKept := product.And(product.StatusIn(m.Union, m.ListSharedStates()...), product.IsNotCarried(carries))
		s.checkStatuses(m, carries)
		s.checkDiscardedValues(m)
		s.checkInvariants(m, isKept)
		s.checkFieldInvariants(m)
		s.checkEntryRules(m, carries)
		s.checkCarriedValues(m, carries)
		s.checkReferenceKinds(m)
		if mayLoseSteps(m, stepChanges) {
			s.checkDeadlocks(m, isKept)
		}
	}
	if len(s.builders) == 0 {
		return s.open
	}
	schema := encode.NewSchema(s.program, false)
	questions := make([]*question, len(s.builders))
	for i, build := range s.builders {
		questions[i] = build(schema)
	}
	c.decide(schema, questions)
	return append(s.open, listChanges(questions)...)
}

// declareCondition makes the schema model what a condition reads.
func declareCondition(e *ir.Entity, condition *ir.Expr) {
	e.Invariants = append(e.Invariants, ir.Invariant{Assert: condition, First: ir.None, Later: ir.None})
}

// holdsAtEnd reports whether the record that a run is about satisfies a condition.
func holdsAtEnd(run *replay.Run, condition *ir.Expr) bool {
	if run.Record() == nil {
		return false
	}
	holds, err := run.Memory.Holds(run.Record(), condition)
	return holds && err == nil
}

// ask adds the question whether an old record can satisfy a condition, which is the given change. Restrict and confirm,
// unless they are nil, give a further condition for the model and for the runtime.
func (s *storedCheck) queueProperty(m *product.Mapping, change finding.Finding, condition *ir.Expr, restrict func(encode.Record) term.Term, confirm func(*replay.Run) bool) {
	declareCondition(s.program.Entities[m.ID], condition)
	s.builders = append(s.builders, func(schema *encode.Schema) *question {
		property := portfolio.Property{Entity: schema.Entities[m.ID], State: func(record encode.Record) term.Term {
			if restrict == nil {
				return record.Holds(condition)
			}
			return record.Terms.And(record.Holds(condition), restrict(record))
		}}
		return newQuestion(property, newUndecided(change.Position, change.Entity, change.Name, change.Message), func(run *replay.Run) *finding.Finding {
			if !holdsAtEnd(run, condition) || confirm != nil && !confirm(run) {
				return nil
			}
			shown := change
			shown.Setup, shown.Trace = run.Describe()
			return &shown
		})
	})
}

func newChange(rule *finding.Rule, at finding.Position, m *product.Mapping, name, help, format string, args ...any) finding.Finding {
	change := rule.At(at, m.Old.Name, name, fmt.Sprintf(format, args...))
	change.Help = help
	return change
}

func (s *storedCheck) checkStatuses(m *product.Mapping, carries []product.Carry) {
	for id, state := range m.Old.States {
		if m.New.FindState(state.Name) == ir.None {
			change := newChange(removedStatus, state.At, m, state.Name, "keep the state, or move such records with a [[carry]]",
				"an old %s can be %s, a status that is gone", m.Old.Name, state.Name)
			s.queueProperty(m, change, product.And(product.StatusIn(m.Union, ir.StateID(id)), product.IsNotCarried(carries)), nil, nil)
		}
	}
}

func (s *storedCheck) checkDiscardedValues(m *product.Mapping) {
	for id, field := range m.Old.Fields {
		if !field.Declared || m.NewFields[id] != ir.None {
			continue
		}
		isInitial := product.FieldEquals(ir.FieldID(id), field.Initial)
		if field.Kind == ir.ListField && field.Initial.Empty() {
			isInitial = &ir.Expr{Op: ir.Empty, Args: isInitial.Args[:1]}
		}
		change := newChange(discardedValue, field.At, m, field.Name,
			fmt.Sprintf("if the variable has a new name, give that renamed_from = %q; a host refuses the swap unless it is told to discard the values", field.Name),
			"an old %s can hold a value in %s, which the new specs discard", m.Old.Name, field.Name)
		s.queueProperty(m, change, product.Not(isInitial), nil, nil)
	}
}

// restrictToStates returns the condition on the union that assert holds in the states, or in every state if there are none.
func restrictToStates(m *product.Mapping, states []ir.StateID, assert *ir.Expr) *ir.Expr {
	if len(states) == 0 {
		return assert
	}
	return product.Apply(ir.Implies, product.StatusIn(m.Union, states...), assert)
}

// checkInvariants checks the new version's invariants that the old one lacks, on the records that satisfy isKept.
func (s *storedCheck) checkInvariants(m *product.Mapping, isKept *ir.Expr) {
	forOld, forNew := s.NewTranslators(m)
	for _, rule := range m.New.Invariants {
		assert := forNew.ExprAtSwap(rule.Assert)
		if rule.Kind == ir.NoFurtherTransitions || slices.ContainsFunc(m.Old.Invariants, func(old ir.Invariant) bool {
			return old.Kind == rule.Kind && forOld.Expr(old.Assert) == assert && slices.Equal(forOld.States(old.When), forNew.States(rule.When)) &&
				(rule.Kind != ir.Ordering || old.First == forNew.State(rule.First) && old.Later == forNew.State(rule.Later))
		}) {
			continue
		}
		change := newChange(brokenInvariant, rule.At, m, rule.Name, "move such records with a [[carry]], or weaken the invariant",
			"an old %s can break %s", m.Old.Name, rule.Name)
		if rule.Kind == ir.Ordering {
			s.checkOrdering(m, change, ir.Invariant{Kind: ir.Ordering, First: forNew.State(rule.First), Later: forNew.State(rule.Later)}, isKept)
			continue
		}
		condition := product.And(isKept, product.Not(restrictToStates(m, forNew.States(rule.When), assert)))
		// A record that already broke the invariant of this name is not a change.
		if i := slices.IndexFunc(m.Old.Invariants, func(old ir.Invariant) bool { return old.Name == rule.Name && old.Kind == ir.Assertion }); i >= 0 {
			condition.Args = append(condition.Args, restrictToStates(m, m.Old.Invariants[i].When, m.Old.Invariants[i].Assert))
		}
		s.queueProperty(m, change, condition, nil, nil)
	}
}

func (s *storedCheck) checkOrdering(m *product.Mapping, change finding.Finding, rule ir.Invariant, isKept *ir.Expr) {
	e := s.program.Entities[m.ID]
	index := len(e.Invariants)
	e.Invariants = append(e.Invariants, rule)
	s.queueProperty(m, change, product.And(isKept, product.StatusIn(e, rule.Later)),
		func(record encode.Record) term.Term {
			return record.Terms.Not(record.IsTrue(record.Entity.Visited(&e.Invariants[index])))
		},
		func(run *replay.Run) bool { return !hasVisited(run, rule.First) })
}

// hasVisited reports whether the record that a run is about has ever had a status.
func hasVisited(run *replay.Run, status ir.StateID) bool {
	for entry := run.Last(); entry != nil; entry = entry.Previous {
		if entry.Committed() && slices.ContainsFunc(entry.Steps, func(s transaction.Step) bool { return s.Ref == run.Focus && (s.From == status || s.To == status) }) {
			return true
		}
	}
	return false
}

// checkFieldInvariants checks the new field invariants on the records that the old ones admit.
func (s *storedCheck) checkFieldInvariants(m *product.Mapping) {
	forOld, forNew := s.NewTranslators(m)
	admitted := product.And()
	for _, rule := range m.Old.FieldInvariants {
		admitted.Args = append(admitted.Args, forOld.Expr(rule.Assert))
	}
	for _, rule := range m.New.FieldInvariants {
		assert := forNew.Expr(rule.Assert)
		if slices.Contains(admitted.Args, assert) {
			continue
		}
		change := newChange(nowRefused, rule.At, m, rule.Name, "", "a host now refuses a write to %s that breaks %s", m.Old.Name, rule.Name)
		if !readsBeyondOldRecord(m, rule.Assert) {
			s.queueProperty(m, change, product.And(admitted, product.Not(assert)), nil, nil)
			continue
		}
		s.reportUndecided(change, "it reads another record or an added variable; check it against your stored records")
	}
}

// reportUndecided notes that a change is neither shown nor ruled out.
func (s *storedCheck) reportUndecided(change finding.Finding, help string) {
	open := newUndecided(change.Position, change.Entity, change.Name, change.Message)
	open.Help = help
	s.open = append(s.open, open)
}

// readsBeyondOldRecord reports whether a condition of the new version reads another record, or a field that only that
// version writes.
func readsBeyondOldRecord(m *product.Mapping, condition *ir.Expr) bool {
	reads := ir.ReadsRelated(condition)
	condition.Walk(func(x *ir.Expr) {
		reads = reads || x.Op == ir.FieldRef && !m.New.Fields[x.Field].Input && !m.IsShared(m.TranslateField(x.Field))
	})
	return reads
}

// checkEntryRules checks that no carry moves a record into a state against an entry rule.
func (s *storedCheck) checkEntryRules(m *product.Mapping, carries []product.Carry) {
	_, forNew := s.NewTranslators(m)
	for _, rule := range m.New.EntryRules {
		isMoved := &ir.Expr{Op: ir.Or}
		for _, carry := range carries {
			if carry.To == rule.Place && (slices.Contains(forNew.States(rule.From), carry.From) || len(rule.From) == 0 && carry.From != forNew.State(rule.Place)) {
				isMoved.Args = append(isMoved.Args, carry.Applies)
			}
		}
		if len(isMoved.Args) > 0 {
			change := newChange(brokenInvariant, rule.At, m, rule.Name, "give the carry a guard",
				"a carry can move an old %s into %s against %s", m.Old.Name, m.New.States[rule.Place].Name, rule.Name)
			s.queueProperty(m, change, product.And(isMoved, product.Not(forNew.ExprAtSwap(rule.Assert))), nil, nil)
		}
	}
}

// mayLoseSteps reports whether the new version may refuse a step that the old one accepts on a stored record.
func mayLoseSteps(m *product.Mapping, stepChanges []finding.Finding) bool {
	return slices.ContainsFunc(stepChanges, func(f finding.Finding) bool {
		return f.Entity == m.Old.Name && isFailing(f)
	}) || slices.ContainsFunc(m.Old.Actions, func(a ir.Action) bool { return len(a.Blocks) > 0 && product.FindAction(m.New, a.Name) == ir.None })
}

// checkDeadlocks asks, for each state, whether a record can accept some action of the old version and none of the new.
func (s *storedCheck) checkDeadlocks(m *product.Mapping, isKept *ir.Expr) {
	oldActions, newActions := s.AddAcceptanceTests(s.program, m)
	for _, state := range m.ListSharedStates() {
		name := m.Old.States[state].Name
		change := newChange(newDeadlock, m.New.States[m.New.FindState(name)].At, m, name, "keep an action for such records, or move them with a [[carry]]",
			"an old %s can be %s with values for which no action is accepted any more", m.Old.Name, name)
		isStuck := func(record encode.Record) term.Term {
			acceptsAny := func(actions []ir.ActionID) (accepts term.Term) {
				for _, action := range actions {
					if record.Entity.Actions[action].SelectBlock(state) != nil {
						accepts = record.Terms.Or(accepts, record.CanAccept(action))
					}
				}
				return accepts
			}
			return record.Terms.And(acceptsAny(oldActions), record.Terms.Not(acceptsAny(newActions)))
		}
		// The runtime confirms the refusals for no parameters. That they hold for all parameters is the model's result.
		confirm := func(run *replay.Run) bool {
			accepts := func(id ir.ActionID) bool {
				return jitraw.Action(run.Engine.Tables(), m.ID, id).Can(run.Record(), nil, nil).Accepted()
			}
			takesParams := func(id ir.ActionID) bool {
				block := s.program.Entities[m.ID].Actions[id].SelectBlock(state)
				return block != nil && slices.ContainsFunc(block.Params, func(p ir.Param) bool { return p.Required })
			}
			return !slices.ContainsFunc(newActions, accepts) && (slices.ContainsFunc(oldActions, accepts) || slices.ContainsFunc(oldActions, takesParams))
		}
		s.queueProperty(m, change, product.And(isKept, product.StatusIn(m.Union, state)), isStuck, confirm)
	}
}
