package forward

import (
	"slices"
	"strings"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// path is an immutable list of transactions, from the last to the first, so walks share their prefixes.
type path struct {
	previous     *path
	result       *transaction.Result
	generatedIDs map[string]string // see encode.Step
	length       int
	stepCount    int // the transactions other than bare creations
}

// extend returns the path with one more transaction. The empty path is nil.
func (p *path) extend(result *transaction.Result, generatedIDs map[string]string) *path {
	next := &path{previous: p, result: result, generatedIDs: generatedIDs, length: p.Len() + 1, stepCount: p.countSteps()}
	if !result.Request.IsBareCreation() {
		next.stepCount++
	}
	return next
}

// Len returns the number of transactions.
func (p *path) Len() int {
	if p == nil {
		return 0
	}
	return p.length
}

func (p *path) countSteps() int {
	if p == nil {
		return 0
	}
	return p.stepCount
}

func (p *path) listSteps(program *ir.Program) []encode.Step {
	steps := make([]encode.Step, 0, p.length)
	for ; p != nil; p = p.previous {
		request := &p.result.Request
		if !request.IsBareCreation() {
			steps = append(steps, p.encodeStep(program))
		}
		if request.Create {
			steps = append(steps, encode.Step{
				Kind: encode.Creation, Entity: request.Entity, ID: request.ID, Action: ir.None, Params: request.Inputs, Repeat: 1, Commits: true,
			})
		}
	}
	slices.Reverse(steps)
	return steps
}

// encodeStep returns the last transaction, less its creation, in the form that a replay takes.
func (p *path) encodeStep(program *ir.Program) encode.Step {
	request := &p.result.Request
	step := encode.Step{
		Kind: encode.Request, Entity: request.Entity, ID: request.ID, Action: request.Action, Params: request.Params,
		Repeat: 1, Commits: p.result.Committed(), GeneratedIDs: p.generatedIDs, DerivedIDs: map[string]string{},
	}
	if step.Caller = request.Caller; request.Pending != nil {
		encodePending(&step, request)
	}
	for i := range p.result.Steps {
		target := &p.result.Steps[i]
		if target.Entity != ir.None {
			step.Targets = append(step.Targets, encode.Target{Entity: target.Entity, ID: target.ID})
		}
		if source, isDerived := strings.CutSuffix(target.ID, "-derived"); isDerived && encode.IsPlaceholder(source) {
			step.DerivedIDs[target.ID] = source
		}
		// Blocks guide the replay to the same answers from outside the store. Elsewhere they would only hinder Minimize.
		if block := replay.FindBlock(program, target); block != nil && len(p.result.Reads) > 0 {
			step.Blocks = append(step.Blocks, block)
		}
	}
	return step
}

func encodePending(step *encode.Step, request *transaction.Request) {
	switch pending := request.Pending; pending.Kind {
	case transaction.Timeout:
		step.Kind = encode.Timeout
	case transaction.Schedule:
		step.Kind = encode.ScheduledAction
	case transaction.Delivery:
		step.Kind, step.Trigger, step.Source, step.Params = encode.Delivery, pending.Trigger, pending.Source.ID, pending.Params
	case transaction.Call:
		if step.Kind, step.Call = encode.CallSuccess, pending.Call; request.Failed {
			step.Kind, step.Params = encode.CallFailure, value.Object{"error": value.OfString(request.Error)}
		}
	}
}
