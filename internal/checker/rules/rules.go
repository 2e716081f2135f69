package rules

import (
	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
)

// rule is one kind of finding, with the function that looks for it.
type rule struct {
	finding.Rule
	// check is called once for each type. It asks for properties, and reports once they are decided.
	check func(c *checker, r *rule, entity *encode.Entity)
	// round says how many of the earlier rules' answers it needs.
	round round
}

// round is one batch of properties. Those of one round share their searches.
type round uint8

const (
	firstRound round = iota
	afterSteps       // it is known which blocks fire
	lastRound        // all lost reactions and liveness errors have been reported
)

func newRule(name string, severity finding.Severity, when round, check func(*checker, *rule, *encode.Entity), summary string) *rule {
	return &rule{finding.Rule{Name: name, Severity: severity, Summary: summary}, check, when}
}

// undecided is reported for the checks of all other rules.
var undecided = &rule{Name: "undecided", Severity: finding.Undecided, Summary: "A check was neither proved nor shown to fail."}

var all = []*rule{
	newRule("invariant-violated", finding.Error, firstRound, checkInvariants, "A reachable state breaks an invariant."),
	newRule("terminal-exit", finding.Error, firstRound, checkTerminalStates, "A step can be accepted in a terminal state."),
	newRule("entry-rule-violated", finding.Error, firstRound, checkEntryRules, "A step enters a state while its entry rule is false."),
	newRule("dead-transition", finding.Error, firstRound, checkBlocks, "An action's block is in no transaction that commits."),
	newRule("liveness-violated", finding.Error, firstRound, checkLiveness, "A record can get stuck where a liveness rule says that it cannot."),
	newRule("dropped-reaction", finding.Error, afterSteps, checkReactions, "A reaction is sent and its target refuses it."),
	newRule("cascade-too-deep", finding.Error, afterSteps, checkCascadeDepth, "A reaction would be the ninth hop of a cascade."),
	newRule("dropped-timer", finding.Error, firstRound, checkTimers, "A timer can fire and be refused."),
	newRule("dropped-callback", finding.Error, firstRound, checkCallbacks, "A record refuses the callback of a call that it has just made."),
	undecided,
	newRule("unknown-target", finding.Undecided, afterSteps, checkTargetsAreLoaded, "A reaction goes to a type that is not loaded."),
	newRule("missing-target", finding.Warning, afterSteps, checkTargetsExist, "A reaction can find no record through a stored reference."),
	newRule("counter-underflow", finding.Warning, firstRound, checkUnderflow, "A `-=` can take more than the counter holds."),
	newRule("stale-callback", finding.Warning, firstRound, checkStaleCallbacks, "The callback of an earlier call can change the status during a later one."),
	newRule("timeout-not-rearmed", finding.Warning, firstRound, checkRearming, "A timeout can leave its record in the timed state, with no timer running."),
	newRule("unreachable-state", finding.Warning, lastRound, checkStatesAreReached, "No record ever gets to a state."),
	newRule("stuck-state", finding.Warning, firstRound, checkStuckStates, "A record can get to a state that has actions, with values for which none is accepted."),
	newRule("vacuous-invariant", finding.Warning, firstRound, checkVacuity, "The condition under which an invariant applies never holds."),
	newRule("trivial-invariant", finding.Warning, lastRound, checkTriviality, "No values could break an invariant."),
	newRule("undeliverable-reaction", finding.Warning, lastRound, checkDeliverability, "A reaction that has drop_ok or rolls back is sent and never accepted."),
	newRule("needless-drop-ok", finding.Warning, lastRound, checkDropIsNeeded, "A reaction with drop_ok is never refused."),
	newRule("dead-trigger", finding.Warning, lastRound, checkTriggersAreSent, "A trigger is never sent, although its action fires."),
}

// List returns what [Run] can report.
func List() []*finding.Rule {
	list := make([]*finding.Rule, len(all))
	for i, r := range all {
		list[i] = &r.Rule
	}
	return list
}
