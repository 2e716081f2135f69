package forward

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/internal/transaction/random"
	"github.com/temper/temper/value"
)

const (
	maxCreatedRecords  = 3  // a client creates no record of a type that has so many
	maxInitialTypes    = 32 // that get records at the start of a walk
	creationOdds       = 12 // one request in so many is a creation
	selfReferenceOdds  = 5  // one input in so many that is a string holds the id of the new record
	newAnswerOdds      = 3  // one answer from outside the store in so many is drawn anew
	restartOdds        = 6  // one walk in so many starts from the empty store
	keptRefusalOdds    = 4  // of so many refusals of pending work, one is not undone
	continuationOdds   = 3  // one request in so many goes to a record that was just written
	minDrawCount       = 8  // for one walk, including draws that give no request or a refused one
	drawCountDoublings = 3
	maxPathLength      = 300 // in transactions, from the empty store
)

// The work of each operation, in units of about half a microsecond. A draw and a call of Goal.Shows cost 1.
const (
	transactionWork = 4
	stepWork        = 2 // for each step of a transaction
)

// position is the present store of a walk, and the transactions that have led to it.
type position struct {
	run  *replay.Run
	path *path
}

type searcher struct {
	replayer  *replay.Replayer
	types     []ir.EntityID
	rng       *rand.Rand
	generator *random.Generator
	// remember is given each new store of a walk, and returns the work that it has used.
	remember  func(position) int64
	idSources map[ir.EntityID][]idSource
	isRelaxed bool

	open []*goalState

	work             int64
	shorteningLimit  int64 // the work up to which shorter runs are searched for
	placeholderCount int64
	generatedIDs     map[string]string // of the present transaction
	lastAnswers      map[string]string // by the type that is not loaded
}

// Search returns a run for each goal, or nil where it finds none within maxWork, and the work that it has used. That
// includes some work past maxWork to shorten each run. No link may leave types.
func Search(ctx context.Context, replayer *replay.Replayer, types []ir.EntityID, goals []Goal, maxWork int64) (runs []*replay.Run, work int64) {
	s := newSearcher(replayer, types, goals)
	coverage := newCorpus(replayer.Engine, types)
	s.remember = coverage.addIfNovel
	states := slices.Clone(s.open)
	isActive := func() bool {
		return len(s.open) > 0 && s.work < s.shorteningLimit ||
			s.work < maxWork && slices.ContainsFunc(s.open, func(goal *goalState) bool { return goal.best == nil })
	}
	for isActive() && ctx.Err() == nil {
		at, drawCount := s.chooseStart(coverage)
		for ; drawCount > 0 && isActive() && at.path.Len() < maxPathLength; drawCount-- {
			s.takeRandomStep(&at)
		}
	}
	return listRuns(states), s.work
}

func newSearcher(replayer *replay.Replayer, types []ir.EntityID, goals []Goal) *searcher {
	rng := rand.New(rand.NewPCG(1, 0))
	s := &searcher{
		replayer: replayer, types: types, rng: rng, generator: random.NewGenerator(replayer.Engine, types, rng),
		idSources: listIDSources(replayer.Engine, types), isRelaxed: true, lastAnswers: map[string]string{},
	}
	for _, goal := range goals {
		s.open = append(s.open, &goalState{Goal: goal, stepLimit: math.MaxInt})
		s.isRelaxed = s.isRelaxed && goal.IsWitness
	}
	return s
}

func listRuns(goals []*goalState) (runs []*replay.Run) {
	for _, goal := range goals {
		runs = append(runs, goal.best)
	}
	return runs
}

func (s *searcher) takeRandomStep(at *position) {
	if s.work++; s.rng.IntN(creationOdds) == 0 {
		entity := s.types[s.rng.IntN(len(s.types))]
		s.createRecord(at, entity, s.chooseID(at.run.Memory, entity), true)
	} else if request, found := s.drawRequest(*at); found {
		s.sendRequest(at, request)
	}
}

// drawRequest often continues with a record that the last transaction has written, so that walks reach deep states.
func (s *searcher) drawRequest(at position) (request transaction.Request, found bool) {
	if at.path != nil && len(at.path.result.Writes) > 0 && s.rng.IntN(continuationOdds) == 0 {
		writes := at.path.result.Writes
		return s.generator.DrawRequestTo(at.run.Memory, writes[s.rng.IntN(len(writes))].Ref)
	}
	return s.generator.DrawRequest(at.run.Memory)
}

// chooseStart returns the start of a walk, and how many requests to draw from there.
func (s *searcher) chooseStart(coverage *corpus) (at position, drawCount int) {
	drawCount = minDrawCount << s.rng.IntN(drawCountDoublings+1)
	if !coverage.isEmpty() && s.rng.IntN(restartOdds) != 0 {
		return coverage.choosePosition(s.rng), drawCount
	}
	at = s.startRun()
	// The counts vary between walks: some bugs need several records of one type that share one record of another.
	order := s.rng.Perm(len(s.types))[:min(len(s.types), maxInitialTypes)]
	for round := range maxCreatedRecords {
		for _, index := range order {
			if s.rng.IntN(round+1) == 0 {
				s.createRecord(&at, s.types[index], s.chooseID(at.run.Memory, s.types[index]), true)
			}
		}
	}
	return at, drawCount
}

// startRun returns the empty store.
func (s *searcher) startRun() position {
	run := s.replayer.Start(s.isRelaxed)
	run.Memory.Options.GenerateID = s.generateID
	run.Memory.Options.OutsideStatus = func(_ context.Context, entity, _ string) (string, error) {
		// A cascade often needs the same answer several times.
		if _, hasAnswer := s.lastAnswers[entity]; !hasAnswer || s.rng.IntN(newAnswerOdds) == 0 {
			statuses := s.replayer.ListOutsideStatuses(entity)
			s.lastAnswers[entity] = statuses[s.rng.IntN(len(statuses))]
		}
		return s.lastAnswers[entity], nil
	}
	return position{run: run}
}

func (s *searcher) createRecord(at *position, entity ir.EntityID, id string, allowsAction bool) {
	if len(at.run.Memory.Records(entity)) >= maxCreatedRecords {
		return
	}
	request := s.generator.DrawCreation(at.run.Memory, entity, id)
	for _, field := range s.replayer.Engine.Entity(entity).Fields { // the generator draws only records that exist
		if request.Inputs[field.Name].Text() != "" && s.rng.IntN(selfReferenceOdds) == 0 {
			request.Inputs[field.Name] = value.OfString(id)
		}
	}
	before := at.path
	s.sendRequest(at, request)
	// A store constraint that refuses the bare creation may hold after an action in the same transaction.
	if allowsAction && at.path == before && s.replayer.Schema.Entities[entity].HasConstraints() {
		if request, found := s.generator.DrawFirstAction(at.run.Memory, request); found {
			s.sendRequest(at, request)
		}
	}
}

// sendRequest runs a transaction and tests the goals. If it is refused, at most often stays as it was.
func (s *searcher) sendRequest(at *position, request transaction.Request) {
	before := *at.run
	// Refused pending work is used up, which most often is a dead end. A copy of the store undoes that.
	keepsRefusal := request.Pending != nil && s.rng.IntN(keptRefusalOdds) == 0
	if request.Pending != nil && !keepsRefusal {
		before.Memory = before.Memory.Clone()
	}
	s.generatedIDs = nil
	result, err := at.run.Send(request)
	if err != nil {
		return
	}
	s.work += transactionWork + stepWork*int64(len(result.Steps))
	changesStore := result.Committed() || keepsRefusal
	if !changesStore && request.Pending == nil && len(result.Steps) == 1 {
		*at.run = before
		return
	}
	next := position{at.run, at.path.extend(result, s.generatedIDs)}
	s.testGoals(next, changesStore)
	if !changesStore {
		*at.run = before
		return
	}
	*at = next
	s.work += s.remember(next)
}
