package diff

import (
	"slices"
	"sync"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/rules"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/ir/linkgraph"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/internal/transaction"
)

// Comparison is two versions of a program.
type Comparison struct {
	*product.Product
	session *rules.Session
	// The engines are built on first use.
	oldEngine, newEngine func() *transaction.Engine
}

// NewComparison returns a comparison that draws on the budgets of a session, and uses its mode of delivery.
func NewComparison(session *rules.Session, oldProgram, newProgram *ir.Program) *Comparison {
	oldProgram, newProgram = session.ApplyDelivery(oldProgram), session.ApplyDelivery(newProgram)
	buildLazily := func(program *ir.Program) func() *transaction.Engine {
		return sync.OnceValue(func() *transaction.Engine { return transaction.NewEngine(jitraw.New(program)) })
	}
	return &Comparison{product.New(oldProgram, newProgram), session, buildLazily(oldProgram), buildLazily(newProgram)}
}

// question is a property whose reachability is a change.
type question struct {
	portfolio.Property
	// open is the finding if the property is neither proved unreachable nor shown.
	open finding.Finding
	// shown holds the change that each accepted run shows, by its last entry.
	shown map[*replay.Entry]*finding.Finding
}

// newQuestion returns a question. Explain returns the change that a run shows, or nil.
func newQuestion(property portfolio.Property, open finding.Finding, explain func(*replay.Run) *finding.Finding) *question {
	q := &question{Property: property, open: open, shown: map[*replay.Entry]*finding.Finding{}}
	q.Shows = func(run *replay.Run) bool {
		change := explain(run)
		if change != nil {
			q.shown[run.Last()] = change
		}
		return change != nil
	}
	return q
}

// newUndecided returns the finding that it is not known whether a claim holds.
func newUndecided(at finding.Position, entity, name, claim string) finding.Finding {
	return undecided.At(at, entity, name, "it is not known whether "+claim)
}

// listChanges returns the finding of each question that is not proved unreachable.
func listChanges(questions []*question) (changes []finding.Finding) {
	for _, q := range questions {
		switch {
		case q.IsReachable():
			changes = append(changes, *q.shown[q.Run.Last()])
		case !q.IsUnreachable():
			q.open.Help = q.Reason
			changes = append(changes, q.open)
		}
	}
	return changes
}

// forwardShorteningWork is small, since each candidate is replayed from the empty store under both versions.
const forwardShorteningWork = 20_000

// decide fills in the answers of questions about the program of a schema.
func (c *Comparison) decide(schema *encode.Schema, questions []*question) {
	if len(questions) == 0 {
		return
	}
	replayer, components := replay.New(c.session.Context, jitraw.New(schema.Program), schema), linkgraph.Components(schema.Program)
	for _, component := range components { // one at a time, since each may use the whole budget of memory
		var properties []*portfolio.Property
		for _, q := range questions {
			if slices.Contains(component, q.Entity.ID) {
				properties = append(properties, &q.Property)
			}
		}
		if len(properties) > 0 {
			decider := c.session.Solver.NewComponent(c.session.Context, replayer, component)
			decider.FillsPool = true
			decider.LimitForwardShortening(forwardShorteningWork)
			decider.Decide(properties)
		}
	}
}
