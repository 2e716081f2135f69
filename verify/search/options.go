package search

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/temper/temper/finding"
)

// Engine names a way to answer questions.
type Engine string

// The engines.
const (
	Auto     Engine = "" // choose for each question
	BFS      Engine = "bfs"
	Symbolic Engine = "symbolic"
	SMT      Engine = "smt"
)

// The methods on a store with any number of records. A report names them as engines, but they cannot be forced.
const (
	Induction Engine = "induction"
	Backward  Engine = "backward"
	Forward   Engine = "forward"
)

// The budgets of the zero Options.
const (
	DefaultTimeout   = 50 * time.Second
	DefaultMaxStates = 200_000_000
	DefaultMaxMemory = 2 << 30
)

// Options tunes a run. A zero stands for the default.
type Options struct {
	Threads   int           // every core by default
	Timeout   time.Duration // for the whole run
	MaxStates int64         // that one explicit search may visit
	MaxMemory int64         // bytes, for the whole run
	Engine    Engine        // forces one engine, for tests and benchmarks
	Z3        string        // the solver's program; z3 on the PATH by default
	// Delivery, if it is finding.AsyncDelivery, verifies every trigger and spawn as asynchronous.
	Delivery finding.Delivery
	// EntityOnly skips the checks that involve other records. Report.NotChecked then names each of them.
	EntityOnly bool
	// Certificate, if set, is given the SMT-LIB script that justifies each proved check that needed lemmas. It is called
	// from any goroutine, and its error ends the run.
	Certificate func(check finding.Check, script []byte) error
	// Progress, if set, is called now and then from any goroutine, one at a time.
	Progress func(Progress)
}

// Resolved returns the options with the default in place of each budget that is zero, or says what is wrong with them.
func (o Options) Resolved() (Options, error) {
	if !slices.Contains([]Engine{Auto, BFS, Symbolic, SMT}, o.Engine) {
		return o, fmt.Errorf("there is no engine %q", o.Engine)
	}
	if o.Delivery != finding.DeclaredDelivery && o.Delivery != finding.AsyncDelivery {
		return o, fmt.Errorf("there is no delivery mode %q", o.Delivery)
	}
	if o.Threads < 0 || o.Timeout < 0 || o.MaxStates < 0 || o.MaxMemory < 0 {
		return o, errors.New("threads and budgets cannot be negative")
	}
	o.Threads, o.Timeout = cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), cmp.Or(o.Timeout, DefaultTimeout)
	o.MaxStates, o.MaxMemory = cmp.Or(o.MaxStates, DefaultMaxStates), cmp.Or(o.MaxMemory, DefaultMaxMemory)
	return o, nil
}

// Progress says how far a run has got.
type Progress struct {
	Done, Total int    // models
	Model       string // one that is being searched
	States      int64  // states or nodes of that search so far
}
