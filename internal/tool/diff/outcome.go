package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

// step is one step of a transaction of one version.
type step struct {
	*transaction.Step
	result *transaction.Result
	index  int // in result.Steps
	entity *ir.Entity
}

// stepPair is the steps in which both versions send the same action to the same record.
type stepPair struct {
	mapping  *product.Mapping
	old, new step
}

// listSentSteps returns the indexes of the request and of the reactions that were sent.
func listSentSteps(result *transaction.Result) (indexes []int) {
	for i := range result.Steps {
		if result.Steps[i].Outcome != jit.NotSent {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// findDivergence returns the first of the divergences that a step of an action shows, or nil.
func (w *witness) findDivergence(m *product.Mapping, action ir.ActionID, divergences []*divergence) *finding.Finding {
	oldIndexes, newIndexes, name := listSentSteps(w.old), listSentSteps(w.new), m.Old.Actions[action].Name
	newAction := product.FindAction(m.New, name)
	for k := range min(len(oldIndexes), len(newIndexes)) {
		p := &stepPair{m, step{&w.old.Steps[oldIndexes[k]], w.old, oldIndexes[k], m.Old}, step{&w.new.Steps[newIndexes[k]], w.new, newIndexes[k], m.New}}
		if p.old.ID != p.new.ID || p.old.Depth != p.new.Depth {
			return nil // another action has diverged before
		}
		if p.old.Entity != m.ID || p.old.Action != action || p.new.Entity != m.NewID || p.new.Action != newAction {
			continue
		}
		for _, d := range divergences {
			if message := d.describe(p); message != "" {
				block := cmp.Or(m.New.Actions[newAction].SelectBlock(p.new.From), &m.New.Actions[newAction].Blocks[0])
				return new(d.rule.At(block.At, m.Old.Name, name, m.Old.Name+"."+name+" "+message))
			}
		}
	}
	return nil
}

// hasFailedReaction reports whether the old version sends the reaction of a trigger like the given one in vain.
func (w *witness) hasFailedReaction(trigger *ir.Trigger) bool {
	return slices.ContainsFunc(w.old.Steps[1:], func(s transaction.Step) bool { return s.Trigger.At == trigger.At && s.Outcome == jit.Refused })
}

func (s step) describeReason() string {
	if s.Refusal != nil {
		return s.Refusal.Reason()
	}
	return s.result.Refusal.Message
}

func (p *stepPair) describeRefusal() string {
	if !p.old.result.Committed() || !p.old.Stepped() || p.new.Outcome != jit.Refused {
		return ""
	}
	return "is now refused: " + p.new.describeReason()
}

func (p *stepPair) describeAcceptance() string {
	if p.old.result.Committed() || p.old.Outcome != jit.Refused || !p.new.Stepped() || !p.new.result.Committed() {
		return ""
	}
	return "is now accepted where it was refused: " + p.old.describeReason()
}

func (p *stepPair) describeDelivery() string {
	trigger := p.old.Trigger
	if p.old.Outcome != jit.Refused || trigger == nil || !trigger.AllowsDrop() || !p.old.result.Committed() && p.old.index > 0 || !p.new.Stepped() {
		return ""
	}
	return fmt.Sprintf("now accepts the reaction %s, which was dropped: %s", trigger.Name, p.old.describeReason())
}

func (p *stepPair) describeAvoidedAbort() string {
	if p.old.result.Committed() || !p.old.Stepped() || !p.new.result.Committed() {
		return ""
	}
	return "now lets a transaction commit that was refused: " + p.old.result.Refusal.Message
}

func (p *stepPair) areBothAccepted() bool {
	return p.old.result.Committed() && p.old.Stepped() && p.new.Stepped()
}

func (p *stepPair) describeResults() string {
	if !p.areBothAccepted() {
		return ""
	}
	changes, oldReactions, newReactions := describeRecordChanges(p.mapping, p.old.Record, p.new.Record), p.old.listReactions(), p.new.listReactions()
	// An abort ends the list of steps, so the reactions after it are not known.
	if p.new.result.Committed() || len(newReactions) > len(oldReactions) || !slices.Equal(oldReactions[:len(newReactions)], newReactions) {
		changes = append(changes, describeSequenceChange("sends ", oldReactions, newReactions)...)
	}
	return strings.Join(changes, ", and ")
}

func (p *stepPair) describeTasks() string {
	if !p.areBothAccepted() {
		return ""
	}
	return strings.Join(describeSequenceChange("", p.old.listTasks(), p.new.listTasks()), "")
}

func (s step) listTasks() []string {
	return product.ListTasks(&s.entity.Actions[s.Action].Blocks[s.Block], func(f ir.FieldID) string { return s.entity.Fields[f].Name })
}

// listReactions describes the reactions that the step itself sent, in order.
func (s step) listReactions() (reactions []string) {
	spawnCount := len(s.Spawned)
	for i := s.index + 1; i < len(s.result.Steps); i++ {
		child := &s.result.Steps[i]
		if child.Parent != s.index || child.Outcome == jit.NotSent {
			continue
		}
		var args []string
		for _, name := range slices.Sorted(maps.Keys(child.Params)) {
			args = append(args, name+" = "+child.Params[name].String())
		}
		target := fmt.Sprintf("%s %q", child.Trigger.Type, child.ID)
		switch {
		case len(reactions) < spawnCount:
			target = "a new " + target
		case child.Trigger.Resolver == ir.Create:
			target = "a new " + child.Trigger.Type
		case child.Trigger.Resolver == ir.CreateIfMissing:
			target += " (created if missing)"
		}
		if child.Trigger.As != ir.None {
			target += " as " + jitraw.Get(s.Record, child.Trigger.As).String()
		}
		if child.Trigger.Async {
			target += " asynchronously"
		}
		reactions = append(reactions, fmt.Sprintf("%s(%s) to %s", child.Trigger.ActionName, strings.Join(args, ", "), target))
	}
	return reactions
}

// describeRecordChanges describes what differs in the status, and in the fields that both versions have.
func describeRecordChanges(m *product.Mapping, oldRecord, newRecord *jit.Record) (changes []string) {
	if oldRecord.Status() != newRecord.Status() {
		changes = append(changes, fmt.Sprintf("now ends in %s instead of %s", newRecord.Status(), oldRecord.Status()))
	}
	for f := range ir.FieldID(len(m.Old.Fields)) {
		if !m.IsShared(f) {
			continue
		}
		if oldValue, newValue := jitraw.Get(oldRecord, f), jitraw.Get(newRecord, m.NewFields[f]); !oldValue.Equal(newValue) {
			changes = append(changes, fmt.Sprintf("now leaves %s = %s instead of %s", m.New.Fields[m.NewFields[f]].Name, newValue, oldValue))
		}
	}
	return changes
}

// describeSequenceChange describes how two sequences of operations differ, in one clause or none.
func describeSequenceChange(verb string, before, after []string) []string {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	removed, inserted := verb+strings.Join(before, ", then "), verb+strings.Join(after, ", then ")
	switch {
	case len(before)+len(after) == 0:
		return nil
	case len(after) == 0:
		return []string{"no longer " + removed}
	case len(before) == 0:
		return []string{"now also " + inserted}
	}
	return []string{"now " + inserted + " and no longer " + removed}
}

// describeSwap says which entries of a trace run under the old version.
func describeSwap(oldEntryCount int) string {
	if oldEntryCount == 0 {
		return "the swap comes before request 1"
	}
	return fmt.Sprintf("the swap comes after request %d", oldEntryCount)
}
