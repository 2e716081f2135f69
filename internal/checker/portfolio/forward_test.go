package portfolio

import (
	"testing"

	"github.com/temper/temper/internal/checker/liveness"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

func TestForwardSearchTakesOnlyPropertiesThatARunShows(t *testing.T) {
	shows := func(*replay.Run) bool { return true }
	events, when := []query.EventKey{{}}, func(query.Occurrence) term.Term { return term.True }
	for name, test := range map[string]struct {
		property Property
		want     bool
	}{
		"counterexample":           {Property{Events: events, When: when, Shows: shows}, true},
		"witness of a step":        {Property{Requirement: Witness, Events: events}, true},
		"warning of an event":      {Property{Requirement: BestEffort, Events: events, Shows: shows}, true},
		"no Shows":                 {Property{Events: events}, false},
		"escape":                   {Property{Escape: &liveness.Escape{}, Shows: shows}, false},
		"fair rule":                {Property{FairRule: &ir.Liveness{}, Shows: shows}, false},
		"single record":            {Property{SingleRecord: true, Shows: shows}, false},
		"witness with a condition": {Property{Requirement: Witness, Events: events, When: when}, false},
		"warning with a condition": {Property{Requirement: BestEffort, Events: events, When: when, Shows: shows}, false},
		"proof only":               {Property{Requirement: BestEffortProof, Events: events, Shows: shows}, false},
	} {
		if _, got := test.property.makeForwardGoal(); got != test.want {
			t.Errorf("%s: got applies = %t, want %t", name, got, test.want)
		}
	}
}
