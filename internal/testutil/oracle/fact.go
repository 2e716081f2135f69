package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
)

// Kind is the kind of a [Fact]. That of a violation is the name of the verifier's rule.
type Kind string

// The violations that are errors. Each is named as a finding of its rule is.
const (
	InvariantViolated Kind = "invariant-violated"
	TerminalExit      Kind = "terminal-exit"
	EntryRuleViolated Kind = "entry-rule-violated"
	DroppedReaction   Kind = "dropped-reaction"
	CascadeTooDeep    Kind = "cascade-too-deep"
	DroppedTimer      Kind = "dropped-timer" // of a state timeout
	DroppedCallback   Kind = "dropped-callback"
	LivenessViolated  Kind = "liveness-violated"
)

// The violations that are warnings.
const (
	MissingTarget     Kind = "missing-target"
	CounterUnderflow  Kind = "counter-underflow"
	StaleCallback     Kind = "stale-callback"
	TimeoutNotRearmed Kind = "timeout-not-rearmed"
)

// The facts that contradict a finding of absence.
const (
	BlockFires       Kind = "block-fires"
	StatusReached    Kind = "status-reached"
	PremiseHolds     Kind = "premise-holds" // the `when` and the left side of the top-level `=>` of an invariant
	ReactionSent     Kind = "reaction-sent"
	ReactionAccepted Kind = "reaction-accepted"
	ReactionRefused  Kind = "reaction-refused" // or it finds no record
	ScheduleAccepted Kind = "schedule-accepted"
)

var errorKinds = []Kind{
	InvariantViolated, TerminalExit, EntryRuleViolated, DroppedReaction, CascadeTooDeep, DroppedTimer, DroppedCallback, LivenessViolated,
}

// IsError reports whether the verifier must report the violation as an error, or as undecided.
func (k Kind) IsError() bool { return slices.Contains(errorKinds, k) }

// Fact is something that some run does.
type Fact struct {
	Kind         Kind
	Entity, Name string
	Status       string           // of the target of a DroppedReaction
	At           finding.Position // of a block or a trigger, whose names need not be unique
}

func (f Fact) String() string {
	text := strings.TrimSpace(fmt.Sprintf("%s %s.%s %s", f.Kind, f.Entity, f.Name, f.Status))
	if f.At.Line > 0 {
		text += fmt.Sprintf(" (line %d)", f.At.Line)
	}
	return text
}

// Witness is the shortest known run that shows a fact.
type Witness struct {
	// Length is the number of transactions other than creations. For a fair cycle it is that of the prefix alone.
	Length int
	// IsCycle is set if the run goes on in a fair cycle.
	IsCycle bool

	end *state
}

// Trace returns the run as the Setup and Trace of a finding.
func (w Witness) Trace() (setup []finding.Record, trace []finding.Request) {
	var path []*state
	for s := w.end; s.parent != nil; s = s.parent {
		path = append(path, s)
	}
	trace = []finding.Request{}
	for _, s := range slices.Backward(path) {
		store := s.parent.store.Clone()
		result := s.move.run(store)
		if result.Request.Create {
			setup = append(setup, store.Engine().DescribeCreation(result, len(trace)))
		}
		if !result.Request.IsBareCreation() {
			trace = append(trace, store.Engine().Describe(result))
		}
	}
	return setup, trace
}

// String lists the transactions of the run, one in each line.
func (w Witness) String() string { return formatTrace(w.Trace()) }

func formatTrace(setup []finding.Record, trace []finding.Request) string {
	var text strings.Builder
	for i := range len(trace) + 1 {
		for _, record := range setup {
			if record.Before == i {
				fmt.Fprintf(&text, "    new %s %s %v\n", record.Entity, record.ID, record.Fields)
				if record.SameTransaction {
					text.WriteString("    in one transaction with\n")
				}
			}
		}
		if i == len(trace) {
			break
		}
		r := &trace[i]
		fmt.Fprintf(&text, "  %d. %s %s %s %v %s -> %s", i+1, r.Entity, r.ID, r.Action, r.Params, r.From, r.To)
		if r.Sender != "" {
			fmt.Fprintf(&text, " by %s #%d", r.Sender, r.Pending)
		}
		if r.Reads != nil {
			fmt.Fprintf(&text, " given %v", r.Reads)
		}
		for _, reaction := range r.Reactions {
			fmt.Fprintf(&text, " [%s: %s %s %s %s]", reaction.Trigger, reaction.Entity, reaction.ID, reaction.Action, reaction.Outcome)
		}
		if r.Refusal != "" {
			text.WriteString(" refused: " + r.Refusal)
		}
		text.WriteByte('\n')
	}
	return text.String()
}
