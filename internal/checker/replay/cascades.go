package replay

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
)

// MergeCascades returns the steps of a single record without those that the cascade of an earlier step takes. A model
// that does not run the reactions of a record to itself lists each as a step, which the runtime would take twice. The
// result ends early at a request that the runtime refuses, as it does if one of those reactions is lost.
func (r *Replayer) MergeCascades(steps []encode.Step) (merged []encode.Step) {
	run, rest := r.Start(false), slices.Clone(steps)
	run.names.nameRecords(steps)
	for len(rest) > 0 && rest[0].Repeat <= maxRepairedSteps {
		if !run.take(&rest[0], nil) {
			rest[0].Commits = false
			return append(merged, rest[0])
		}
		merged, rest = append(merged, rest[0]), rest[1:]
		if run.refusedCreation != nil {
			continue
		}
		for _, reaction := range run.last.Steps[1:] {
			if len(rest) > 0 && reaction.Stepped() && reaction.Ref == run.last.Request.Ref && reaction.Action == rest[0].Action {
				if rest[0].Repeat--; rest[0].Repeat == 0 {
					rest = rest[1:]
				}
			}
		}
	}
	return append(merged, rest...)
}
