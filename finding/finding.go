package finding

// Severity says how a finding affects the verdict.
type Severity string

// The severities.
const (
	Error     Severity = "error"
	Undecided Severity = "undecided"
	Warning   Severity = "warning"
)

// Position is a span within one line of a file. Lines and columns count from 1; columns count Unicode code points.
type Position struct {
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitzero"`
	Column    int    `json:"column,omitzero"`
	EndColumn int    `json:"end_column,omitzero"` // just past the last character
}

// Fix is a suggested replacement for a span of a file.
type Fix struct {
	Position
	Text string `json:"text"`
}

// Finding is one diagnostic: an error, a warning or an undecided check.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Entity   string   `json:"entity,omitempty"` // the type whose file holds the named thing
	Name     string   `json:"name,omitempty"`
	Status   string   `json:"status,omitempty"` // of the target, for a dropped reaction
	Action   string   `json:"action,omitempty"` // the action that holds the named trigger or call
	Position
	// Key is set for a load error in a value of several lines, if the key of that value is on an earlier line.
	Key     Position `json:"-"`
	Message string   `json:"message"`
	Help    string   `json:"help,omitempty"`
	Fix     *Fix     `json:"fix,omitempty"`
	// Setup and Trace are the counterexample, if there is one. Trace is empty, not nil, if creations alone suffice.
	Setup []Record  `json:"setup,omitempty"`
	Trace []Request `json:"trace,omitzero"`
	// CycleStart is set if the trace is a lasso: the entries from this index on repeat for ever. If it equals the length
	// of the trace, no step is left and the run stutters.
	CycleStart *int `json:"cycle_start,omitzero"`
	// Induction is set on an undecided check whose induction failed.
	Induction *InductionFailure `json:"induction,omitzero"`
}

// InductionFailure is a counterexample to induction: a state that no lemma excludes and no trace was found to reach,
// and a transaction that breaks the check from there.
type InductionFailure struct {
	State       []string `json:"state"` // one line for each record or aggregate, such as "Account a1: status == 'Open' && balance == 3"
	Transaction string   `json:"transaction"`
}
