package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
)

// maxListedPositions is how many positions of a repeated warning its note lists.
const maxListedPositions = 3

// group is what every format but JSON shows as one finding: the findings of one trigger for each status of its target,
// or the repetitions of one warning.
type group struct {
	*finding.Finding                    // the one with the shortest trace, or the first
	others           []*finding.Finding // in their original order
}

type groupKey struct {
	rule                 string
	severity             finding.Severity
	entity, action, name string
	position             finding.Position
	message, help        string
}

// isPerStatus reports whether f is one of several findings of a trigger that differ in the status of its target.
func isPerStatus(f *finding.Finding) bool { return f.Status != "" && f.Trace != nil }

// groupKeyOf returns the key that f shares with the rest of its group, and false if f always stands alone.
func groupKeyOf(f *finding.Finding) (groupKey, bool) {
	key := groupKey{rule: f.Rule, severity: f.Severity}
	if isPerStatus(f) {
		key.entity, key.action, key.name, key.position = f.Entity, f.Action, f.Name, f.Position
		return key, true
	}
	key.message, key.help = f.Message, f.Help
	return key, f.Severity == finding.Warning && f.Trace == nil && f.Line > 0
}

// groupFindings returns the groups of findings, in the order of their first members.
func groupFindings(findings []finding.Finding) []*group {
	var groups []*group
	byKey := map[groupKey]*group{}
	for i := range findings {
		key, foldable := groupKeyOf(&findings[i])
		g := byKey[key]
		if g == nil || !foldable {
			g = &group{}
			if groups = append(groups, g); foldable {
				byKey[key] = g
			}
		}
		g.others = append(g.others, &findings[i])
	}
	for _, g := range groups {
		shortest := 0
		for i, f := range g.others {
			if countSteps(f) < countSteps(g.others[shortest]) {
				shortest = i
			}
		}
		g.Finding = g.others[shortest]
		g.others = slices.Delete(g.others, shortest, shortest+1)
	}
	return groups
}

func countSteps(f *finding.Finding) (count int64) {
	for i := range f.Trace {
		count += max(f.Trace[i].Repeat, 1)
	}
	return count
}

// Note returns the line that stands for the other findings of the group, or "" if there are none.
func (g *group) Note() string {
	if len(g.others) == 0 {
		return ""
	}
	var items []string
	if isPerStatus(g.Finding) {
		for _, f := range g.others {
			items = append(items, f.Status)
		}
		return "also in status " + strings.Join(items, ", ")
	}
	for _, f := range g.others[:min(len(g.others), maxListedPositions)] {
		if filepath.Dir(f.File) == filepath.Dir(g.File) {
			items = append(items, formatShortPosition(f.Position))
		} else {
			items = append(items, formatPosition(f.Position))
		}
	}
	note := "also at " + strings.Join(items, ", ")
	if omitted := len(g.others) - len(items); omitted > 0 {
		note += fmt.Sprintf(" and %d more", omitted)
	}
	return note
}

// sortBySeverity sorts groups in place: errors, then undecided checks, then warnings.
func sortBySeverity(groups []*group) []*group {
	order := []finding.Severity{finding.Error, finding.Undecided, finding.Warning}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	return groups
}
