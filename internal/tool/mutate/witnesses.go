package mutate

import (
	"cmp"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/rules"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
)

// actionKey identifies an action in a program and in each of its mutants.
type actionKey struct {
	entity ir.EntityID
	action ir.ActionID
}

// witness is a run of the original program in which a block fires. Most of the cost of verifying a mutant is the search
// for such runs, and most of those of the original are runs of the mutant too.
type witness struct {
	block rules.BlockKey
	run   *replay.Run
	// actions holds those that the run sends. A mutant of any other action has the same run.
	actions map[actionKey]bool
}

// maxWitnessLength is the length, in transactions, of the longest run that is kept.
const maxWitnessLength = 200

// findWitnesses returns a witness for each block of a component that a single record shows, longest first.
// The other blocks are left to the search in each mutant, since the store model learns from their witnesses.
func findWitnesses(session *rules.Session, program *ir.Program, component []ir.EntityID) (witnesses []witness) {
	replayer := session.NewReplayer(session.ApplyDelivery(program))
	var properties []*portfolio.Property
	var blocks []rules.BlockKey
	for _, id := range component {
		entity := replayer.Schema.Entities[id]
		for action := range ir.ActionID(len(entity.Actions)) {
			for index := range entity.Actions[action].Blocks {
				block := rules.BlockKey{Entity: id, Action: action, Index: index}
				blocks, properties = append(blocks, block), append(properties, &portfolio.Property{
					Entity: entity, Requirement: portfolio.BestEffort,
					Events: []query.EventKey{{Kind: encode.Stepped, Block: &entity.Actions[action].Blocks[index]}},
					Shows: func(run *replay.Run) bool {
						return run.Last() != nil && slices.Contains(listFiredBlocks(run.Last().Result), block)
					},
				})
			}
		}
	}
	decider := session.Solver.NewComponent(session.Context, replayer, component)
	decider.Methods = portfolio.SingleRecordMethods
	decider.Decide(properties)
	for i, p := range properties {
		if !p.IsReachable() || p.Run.Len() > maxWitnessLength {
			continue
		}
		w, fires := witness{blocks[i], p.Run, map[actionKey]bool{}}, false
		for result := range replayer.Rerun(p.Run) { // the run itself has only the last of repeated transactions
			for _, step := range result.Steps {
				w.actions[actionKey{step.Entity, step.Action}] = true
			}
			fires = slices.Contains(listFiredBlocks(result), w.block)
		}
		if fires {
			witnesses = append(witnesses, w)
		}
	}
	slices.SortStableFunc(witnesses, func(a, b witness) int { return cmp.Compare(b.run.Len(), a.run.Len()) })
	return witnesses
}

// listFiredBlocks returns the blocks that a transaction has accepted, if it has committed.
func listFiredBlocks(result *transaction.Result) (blocks []rules.BlockKey) {
	for i := range result.Steps {
		if step := &result.Steps[i]; step.Stepped() && result.Committed() {
			blocks = append(blocks, rules.BlockKey{Entity: step.Entity, Action: step.Action, Index: step.Block})
		}
	}
	return blocks
}

// replayWitnesses returns the blocks that the witnesses show to fire in a mutant of one action.
func replayWitnesses(session *rules.Session, witnesses []witness, mutant *ir.Program, mutated actionKey) map[rules.BlockKey]bool {
	// The limit keeps the cost linear in the number of blocks, even if each run fails near its end.
	const transactionsPerWitness = 4
	fired, remainingTransactions := map[rules.BlockKey]bool{}, maxWitnessLength+transactionsPerWitness*len(witnesses)
	var replayer *replay.Replayer
	for _, w := range witnesses {
		if !w.actions[mutated] {
			fired[w.block] = true
		}
		if fired[w.block] || remainingTransactions <= 0 {
			continue
		}
		if replayer == nil {
			replayer = session.NewReplayer(session.ApplyDelivery(mutant))
		}
		for result := range replayer.Rerun(w.run) {
			remainingTransactions--
			for _, block := range listFiredBlocks(result) {
				fired[block] = true
			}
		}
	}
	return fired
}
