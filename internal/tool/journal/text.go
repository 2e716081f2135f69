package journal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/temper/temper/host"
	"github.com/temper/temper/value"
)

// Describe returns an event as in `End(minutes = 12)   Riding -> Ended`.
func Describe(e *host.Event) string {
	text := cmp.Or(e.Action, string(e.Kind))
	if e.Kind == host.FailureDropped {
		text = string(e.Kind)
	}
	if e.Kind == host.TimerDropped || e.Kind == host.ReactionDropped || e.Kind == composite {
		text = string(e.Kind) + " " + e.Action
	}
	if values := Assignments(e.Params) + Assignments(e.Fields); values != "" {
		text += "(" + values + ")"
	}
	if e.To == "" {
		return text
	}
	return text + "   " + strings.TrimSpace(e.From+" -> "+e.To)
}

// Assignments returns values as in `a = 1, b = "x"`. A long one is truncated.
func Assignments(values host.Values) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, name+" = "+formatBrief(values[name]))
	}
	return strings.Join(parts, ", ")
}

func formatBrief(v value.Value) string {
	const width = 80
	text := v.String()
	if short := fmt.Sprintf("%.*s", width, text); short != text {
		return short + "..."
	}
	return text
}
