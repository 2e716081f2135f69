package replay

import (
	"context"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

// listOutsideStatuses returns, for each type whose status can come from outside the store, the strings that the specs
// compare it with, then "" for no record, and one other.
func listOutsideStatuses(program *ir.Program) map[string][]string {
	statuses := map[string][]string{}
	for _, entity := range program.Entities {
		for _, condition := range slices.Concat(entity.GuardConditions(), entity.AssertedConditions()) {
			condition.Walk(func(test *ir.Expr) { addComparedStatuses(statuses, program, entity, test) })
		}
		for _, name := range program.ListOutsideRefs(entity) {
			if _, isCompared := statuses[name]; !isCompared {
				statuses[name] = nil
			}
		}
	}
	for name, known := range statuses {
		other := "Other"
		for slices.Contains(known, other) {
			other += "_"
		}
		statuses[name] = append(known, "", other)
	}
	return statuses
}

func addComparedStatuses(statuses map[string][]string, program *ir.Program, entity *ir.Entity, test *ir.Expr) {
	for _, read := range test.Args {
		if !read.Op.IsRelated() || entity.Links[read.Link].Target != ir.None && !program.ComparesWithDeleted(entity, test) {
			continue
		}
		name := entity.Links[read.Link].Type
		known := statuses[name]
		for _, other := range test.Args {
			if other.Value.Kind() == value.String && !other.Value.Empty() && !slices.Contains(known, other.Value.Text()) {
				known = append(known, other.Value.Text())
			}
		}
		statuses[name] = known
	}
}

// ListOutsideStatuses returns the answers to a read of a type that is not loaded, with "" for no record.
func (r *Replayer) ListOutsideStatuses(entity string) []string {
	if statuses := r.statuses[entity]; len(statuses) > 0 {
		return statuses
	}
	return []string{""}
}

// maxAnswerSequences bounds the ways in which the reads of one transaction are answered.
const maxAnswerSequences = 2000

// answers enumerates, depth first, the ways to answer the reads from outside the store that one evaluation makes.
type answers struct {
	replayer *Replayer
	choices  []choice
	reads    []transaction.Read // of the present evaluation, less those that find the record of a `ref`
	depth    int                // the number of choices that the present evaluation has made
	attempts int
}

type choice struct{ index, count int }

func (r *Run) newAnswers() *answers { return &answers{replayer: r.Replayer} }

// chooseIndex returns the next choice of the present sequence, which is less than count.
func (a *answers) chooseIndex(count int) int {
	if a.depth == len(a.choices) {
		a.choices = append(a.choices, choice{0, count})
	}
	a.depth++
	return a.choices[a.depth-1].index % count
}

func (a *answers) choose(entity, id string, options []string) string {
	status := options[a.chooseIndex(len(options))]
	a.reads = append(a.reads, transaction.Read{Entity: entity, ID: id, Status: status})
	return status
}

// install makes a store ask for the next sequence of answers.
func (a *answers) install(memory *transaction.Memory) {
	if a.reads, a.depth = nil, 0; len(a.replayer.statuses) == 0 {
		return
	}
	memory.Options.OutsideStatus = func(_ context.Context, entity, id string) (string, error) {
		return a.choose(entity, id, a.replayer.ListOutsideStatuses(entity)), nil
	}
	memory.Options.OutsideExists = func(_ context.Context, entity, id string) (bool, error) {
		exists := a.chooseIndex(2) == 0
		if !exists {
			a.reads = append(a.reads, transaction.Read{Entity: entity, ID: id})
		}
		return exists, nil
	}
	memory.Options.Deleted = func(entity, id string) bool { return a.choose(entity, id, []string{"", spec.DeletedStatus}) != "" }
}

// advance moves on to another sequence, and reports whether there is one.
func (a *answers) advance() bool {
	a.choices = a.choices[:a.depth]
	for a.attempts++; len(a.choices) > 0 && a.attempts < maxAnswerSequences; a.choices = a.choices[:len(a.choices)-1] {
		if last := &a.choices[len(a.choices)-1]; last.index+1 < last.count {
			last.index++
			return true
		}
	}
	return false
}
