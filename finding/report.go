package finding

import (
	"cmp"
	"slices"
)

// Verdict is the result of a whole run.
type Verdict string

// The verdicts.
const (
	Pass       Verdict = "pass"
	Fail       Verdict = "fail"
	Incomplete Verdict = "incomplete"
)

// Result is how one check ended.
type Result string

// The results.
const (
	Proved       Result = "proved"
	Violated     Result = "violated"
	Inconclusive Result = "undecided"
)

// Check is one property that the verifier tried to prove.
type Check struct {
	Entity string `json:"entity"`
	// Kind is invariant, terminal, entry-rule, transition, liveness, reaction or cascade-depth.
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Result Result `json:"result"`
	Engine string `json:"engine,omitempty"` // bfs, symbolic, induction, bmc or smt
	Position
	Assertion string  `json:"assertion,omitempty"` // in the expression language
	Lemmas    []Lemma `json:"lemmas,omitempty"`    // the inferred lemmas that the proof needed
}

// Lemma is an inferred invariant that holds for every record of a type.
type Lemma struct {
	Entity string `json:"entity"`
	Assert string `json:"assert"` // in the expression language, so that it loads as an invariant of Entity
	// Internal is set if Assert needs more than the language has: two records at once, an id with no record, or pending work.
	Internal bool `json:"internal,omitzero"`
}

// Delivery is the mode in which a run verifies reactions.
type Delivery string

// The delivery modes.
const (
	DeclaredDelivery Delivery = ""      // each reaction as its spec declares it
	AsyncDelivery    Delivery = "async" // every trigger and spawn asynchronously, as the Rust temper's server runs them
)

// CurrentModel is the [Report.Model] whose proofs hold for any number of records. A host accepts no other.
const CurrentModel = 2

// Report is the result of one run.
type Report struct {
	Verdict Verdict `json:"verdict"`
	Digest  string  `json:"digest,omitempty"` // of the tables that were checked
	// Model is the version of the verification model; see [CurrentModel].
	Model    int       `json:"model,omitzero"`
	Delivery Delivery  `json:"delivery,omitempty"`
	Entities []string  `json:"entities"`
	Findings []Finding `json:"findings"`
	Checks   []Check   `json:"checks"`
	// NotChecked lists what the specs hold and no proof covers.
	NotChecked []string `json:"not_checked,omitempty"`
	// EntityOnly says that the checks that involve other records were skipped, so that a host does not accept the report.
	EntityOnly bool `json:"entity_only,omitzero"`
	// Accepted holds the findings that a baseline lists. They do not fail a run, but they still count for the verdict.
	Accepted []Finding  `json:"accepted,omitempty"`
	Silenced []Silenced `json:"silenced,omitempty"`
}

// Silenced is a warning that a comment in the spec allows.
type Silenced struct {
	Finding
	Reason string `json:"reason"`
}

// Finalize sorts the findings by position and derives the verdict from them.
func (r *Report) Finalize() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Rule, b.Rule))
	})
	switch {
	case r.Count(Error)+countSeverity(r.Accepted, Error) > 0:
		r.Verdict = Fail
	case r.Count(Undecided)+countSeverity(r.Accepted, Undecided) > 0:
		r.Verdict = Incomplete
	default:
		r.Verdict = Pass
	}
}

// Count returns the number of findings of one severity, excluding those that are accepted or silenced.
func (r *Report) Count(severity Severity) int { return countSeverity(r.Findings, severity) }

func countSeverity(findings []Finding, severity Severity) int {
	n := 0
	for i := range findings {
		if findings[i].Severity == severity {
			n++
		}
	}
	return n
}
