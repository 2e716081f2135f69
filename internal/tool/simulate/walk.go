package simulate

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/internal/transaction/random"
	"github.com/temper/temper/value"
)

const (
	maxAttempts       = 1000 // for one request, while no candidate commits
	attemptsPerAction = 16   // in addition, before the walk creates records
	candidateCount    = 48   // of so many candidates the least used action is chosen, or self-loops would dominate
	requestsPerType   = 20   // between two rounds of creations
	terminalWeight    = 32   // the usage count of a step to a status with no action, so that records live long enough to interact
)

type walker struct {
	*Session
	program     *ir.Program
	generator   *random.Generator
	dryRun      transaction.Options
	usageCount  map[actionKey]int
	round       int
	actionCount int
}

type actionKey struct {
	entity ir.EntityID
	action ir.ActionID
}

// Walk yields the lines of a random walk of requestCount transactions that commit. The session must run each line before
// it asks for the next. Periodically, and whenever no request commits, the walk creates one record of each type; it
// ends early if that does not help. The same seed and specs give the same walk.
func (s *Session) Walk(seed uint64, requestCount int) iter.Seq[string] {
	w := &walker{Session: s, program: jitraw.Program(s.engine.Tables()), usageCount: map[actionKey]int{}}
	generatedCount := 0
	w.dryRun = transaction.Options{TrustSourceParams: true, GenerateID: func(ir.EntityID, []int) string {
		generatedCount++
		return fmt.Sprint("dry-run-", generatedCount)
	}}
	var types []ir.EntityID
	for id, entity := range w.program.Entities {
		types = append(types, ir.EntityID(id))
		w.actionCount += len(entity.Actions)
	}
	w.generator = random.NewGenerator(s.engine, types, rand.New(rand.NewPCG(seed, 0)))
	return func(yield func(string) bool) {
		for sent := range requestCount {
			line := ""
			if sent%(requestsPerType*max(len(w.program.Entities), 1)) != 0 {
				line = w.chooseRequest()
			}
			if line == "" && w.createRecords(yield) {
				line = w.chooseRequest()
			}
			if line == "" || !yield(line) {
				return
			}
		}
	}
}

func (w *walker) roundID(entity string) string {
	return fmt.Sprintf("%s-%d", strings.ToLower(entity), w.round)
}

// createRecords creates one record of each type, whose input references name the others of the same round. A creation
// that a constraint refuses is attempted again after the others, and then with no inputs.
func (w *walker) createRecords(yield func(string) bool) bool {
	w.round++
	for pass := range 3 {
		for id, entity := range w.program.Entities {
			c := command{words: []string{"new", entity.Name, w.roundID(entity.Name)}}
			for _, link := range entity.Links {
				if pass < 2 && link.Field > ir.IDField && entity.Fields[link.Field].Input && entity.Fields[link.Field].Kind == ir.AnyField {
					c.setValue(entity.Fields[link.Field].Name, value.OfString(w.roundID(link.Type)))
				}
			}
			if w.commits(transaction.Create(ir.EntityID(id), c.words[2], c.values)) != nil && !yield(c.String()) {
				return false
			}
		}
	}
	return true
}

// commits returns the result of a dry run, or nil if the request is refused.
func (w *walker) commits(request transaction.Request) *transaction.Result {
	result, err := w.engine.Execute(context.Background(), w.store, request, &w.dryRun)
	if err != nil || !result.Committed() {
		return nil
	}
	return result
}

// chooseRequest returns the line of a transaction that commits, or "".
func (w *walker) chooseRequest() string {
	if len(w.order) == 0 {
		return ""
	}
	var best *transaction.Result
	var bestKey actionKey
	w.generator.Discards = func(entity ir.EntityID, action ir.ActionID) bool {
		return best != nil && w.usageCount[actionKey{entity, action}] >= w.usageCount[bestKey]
	}
	for attempt := 0; attempt < candidateCount || best == nil && attempt < maxAttempts+attemptsPerAction*w.actionCount; attempt++ {
		request, found := w.generator.DrawRequest(w.store)
		if !found || w.generator.Discards(request.Entity, request.Action) {
			continue
		}
		if result := w.commits(request); result != nil {
			best, bestKey = result, actionKey{request.Entity, request.Action}
		}
	}
	if best == nil {
		return ""
	}
	w.usageCount[bestKey]++
	if step := &best.Steps[0]; step.From != step.To && !slices.ContainsFunc(w.program.Entities[step.Entity].Actions, func(a ir.Action) bool {
		return a.SelectBlock(step.To) != nil
	}) {
		w.usageCount[bestKey] += terminalWeight - 1
	}
	return buildCommand(w.engine, new(w.engine.Describe(best))).String()
}
