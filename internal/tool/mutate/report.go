package mutate

import "github.com/temper/temper/finding"

// Result is the classification of a mutant.
type Result string

// The results.
const (
	Killed     Result = "killed"     // a check that the spec passes fails on it
	Equivalent Result = "equivalent" // it is proved to behave as the spec does
	Survived   Result = "survived"   // it behaves differently, and passes every check
	Undecided  Result = "undecided"
)

// Check names a check by the finding that it gives when it fails.
type Check struct {
	Rule   string `json:"rule"`
	Entity string `json:"entity"`
	Name   string `json:"name"`
	finding.Position
}

func makeCheck(f *finding.Finding) Check { return Check{f.Rule, f.Entity, f.Name, f.Position} }

// Mutant is one application of an operator.
type Mutant struct {
	Entity   string   `json:"entity"`
	Action   string   `json:"action"`
	Operator Operator `json:"fault"`
	finding.Position
	Description string  `json:"description"`
	Result      Result  `json:"result"`
	KilledBy    []Check `json:"killed_by,omitempty"`
	// NotTried is set if the mutant is undecided because the run ended before its turn.
	NotTried bool `json:"not_tried,omitzero"`
	// Message says how a survivor differs at the end of its trace, or what is not known of an undecided one.
	Message string            `json:"message,omitempty"`
	Help    string            `json:"help,omitempty"`
	Setup   []finding.Record  `json:"setup,omitempty"`
	Trace   []finding.Request `json:"trace,omitempty"`
}

// Report is all that one run found.
type Report struct {
	// Score is the killed mutants as a percentage of those that are not equivalent. It is nil if each of
	// those is undecided.
	Score   *float64       `json:"score"`
	Counts  map[Result]int `json:"counts"`
	Mutants []*Mutant      `json:"mutants"`
	// Idle holds the invariants that hold on every mutant.
	Idle []Check `json:"idle_invariants"`
	// Failing holds the checks that the spec itself fails or leaves undecided. They kill nothing.
	Failing []Check `json:"failing_checks"`
}

// BestScore is the score if every undecided mutant were killed.
func (r *Report) BestScore() float64 {
	return r.computePercentage(r.Counts[Killed] + r.Counts[Undecided])
}

func (r *Report) computeScore() *float64 {
	if r.Counts[Killed]+r.Counts[Survived] == 0 && r.Counts[Undecided] > 0 {
		return nil
	}
	return new(r.computePercentage(r.Counts[Killed]))
}

func (r *Report) computePercentage(n int) float64 {
	if total := len(r.Mutants) - r.Counts[Equivalent]; total > 0 {
		return float64(100*n) / float64(total)
	}
	return 100
}
