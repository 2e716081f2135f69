package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/temper/temper/internal/ir"
)

// maxListedNames is how many entities one line of [finding.Report.NotChecked] lists.
const maxListedNames = 3

// listNotChecked describes what the proofs about program exclude: refusals under drop_ok, and what outside calls do.
func listNotChecked(program *ir.Program) []string {
	var reactions, timeouts, callbacks, calls []string // each item as the name of its entity
	for _, entity := range program.Entities {
		ir.EachReaction(entity, func(_ ir.ActionID, trigger *ir.Trigger) {
			if trigger.AllowsDrop() {
				reactions = append(reactions, entity.Name)
			}
		})
		for _, timeout := range entity.Timeouts {
			if timeout.DropOK {
				timeouts = append(timeouts, entity.Name)
			}
		}
		for _, call := range entity.Calls {
			if calls = append(calls, entity.Name); call.DropOK {
				callbacks = append(callbacks, entity.Name)
			}
		}
	}
	return slices.Concat(
		describeExclusion("refusals of %s with drop_ok", "reaction", reactions),
		describeExclusion("refusals of %s with drop_ok", "timeout", timeouts),
		describeExclusion("refused callbacks of %s with drop_ok", "call", callbacks),
		describeExclusion("the code behind %s", "outside call", calls),
	)
}

// describeExclusion returns one line that counts items in format and lists their entities, or nil if there are none.
func describeExclusion(format, noun string, items []string) []string {
	count := len(items)
	if count == 0 {
		return nil
	}
	if count > 1 {
		noun += "s"
	}
	entities := slices.Compact(items)
	list := strings.Join(entities[:min(len(entities), maxListedNames)], ", ")
	if omitted := len(entities) - maxListedNames; omitted > 0 {
		list += fmt.Sprintf(" and %d more", omitted)
	}
	return []string{fmt.Sprintf(format, fmt.Sprint(count, " ", noun)) + ", in " + list}
}
