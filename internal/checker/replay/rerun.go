package replay

import (
	"context"
	"iter"
	"slices"

	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/spec"
)

// Rerun sends the requests of a recorded run to an empty store, and yields each result. The run may be one of another
// program whose types and actions have the same ids. Rerun stops after the first transaction that commits where the
// recorded one did not, or the reverse, and before one whose pending work does not exist.
func (r *Replayer) Rerun(recorded *Run) iter.Seq[*transaction.Result] {
	return func(yield func(*transaction.Result) bool) {
		memory := r.empty.Clone()
		for _, entry := range recorded.listEntries() {
			installReads(memory, entry.Result)
			for range entry.Repeat {
				request := entry.Request
				if request.Pending != nil {
					if request.Pending = findSameWork(memory, request.Pending); request.Pending == nil {
						return
					}
				}
				if result, err := memory.Run(request); err != nil || !yield(result) || result.Committed() != entry.Committed() {
					return
				}
			}
		}
	}
}

// installReads makes a store answer reads from outside it as they were recorded, and others with no record.
// A `ref` names a record unless the recorded transaction was refused because it did not.
func installReads(memory *transaction.Memory, recorded *transaction.Result) {
	reads := recorded.Reads
	findStatus := func(entity, id string) string {
		if i := slices.IndexFunc(reads, func(read transaction.Read) bool { return read.Entity == entity && read.ID == id }); i >= 0 {
			return reads[i].Status
		}
		return ""
	}
	memory.Options.OutsideStatus = func(_ context.Context, entity, id string) (string, error) { return findStatus(entity, id), nil }
	memory.Options.OutsideExists = func(_ context.Context, entity, id string) (bool, error) {
		return recorded.Committed() || recorded.Refusal.Reason != transaction.BadReference || !slices.Contains(reads, transaction.Read{Entity: entity, ID: id}), nil
	}
	memory.Options.Deleted = func(entity, id string) bool { return findStatus(entity, id) == spec.DeletedStatus }
}

// findSameWork returns the oldest pending work of memory that corresponds to work of another store, or nil.
func findSameWork(memory *transaction.Memory, work *transaction.Pending) *transaction.Pending {
	for _, p := range memory.AllPending() {
		if p.Kind == work.Kind && p.Ref == work.Ref && p.Action == work.Action && p.Source == work.Source && (p.Call == nil || p.Call.At == work.Call.At) {
			return p
		}
	}
	return nil
}
