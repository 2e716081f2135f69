package diff

import (
	"cmp"
	"context"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/rules"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify/search"
)

// Verdict is the result of a comparison.
type Verdict string

// The verdicts.
const (
	NoChange   Verdict = "no-change"
	Compatible Verdict = "compatible"
	Incomplete Verdict = "incomplete"
	Broken     Verdict = "breaking"
)

// Report is every change from one version to the next, the breaking ones first.
type Report struct {
	Verdict Verdict           `json:"verdict"`
	Changes []finding.Finding `json:"changes"`
	// Accepted holds the changes that a baseline accepts, and Warnings its entries that match none.
	Accepted []finding.Finding `json:"accepted,omitempty"`
	Warnings []finding.Finding `json:"warnings,omitempty"`
}

// Count returns the number of changes of one severity.
func (r *Report) Count(severity finding.Severity) int {
	return (&finding.Report{Findings: r.Changes}).Count(severity)
}

// Run compares two sets of specs that have loaded. What a budget leaves open is reported as undecided. Its error is
// about the options.
func Run(ctx context.Context, oldSet, newSet *spec.Set, options search.Options) (*Report, error) {
	session, err := rules.NewSession(ctx, options)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	c := NewComparison(session, ir.Compile(oldSet), ir.Compile(newSet))
	changes := c.listStepChanges()
	changes = append(changes, c.listStoredChanges(changes)...)
	for id, e := range c.Old.Entities {
		if m := c.Mappings[id]; m == nil {
			changes = append(changes, removedEntity.At(e.At, e.Name, e.Name, "the entity "+e.Name+" is gone"))
		} else {
			changes = append(changes, listDeclarationChanges(m)...)
			changes = append(changes, c.listNewlyLoadedTargets(m)...)
			changes = append(changes, c.listRefChanges(m)...)
		}
	}
	changes = append(changes, c.listCallerChanges()...)
	oldVersions := listVersions(oldSet, c.Old)
	for _, v := range listVersions(newSet, c.New) {
		if m := c.FindMapping(v.Name.Text); m == nil {
			changes = append(changes, added.At(v.At, v.Name.Text, v.Name.Text, "there is a new entity, "+v.Name.Text))
		} else {
			changes = append(changes, listSettingChanges(oldVersions[m.ID], v, m)...)
		}
	}
	return newReport(append(changes, c.listDeploymentChanges(changes)...)), nil
}

func newReport(changes []finding.Finding) *Report {
	order := []finding.Severity{Breaking, finding.Undecided, Changed, Allowed}
	slices.SortStableFunc(changes, func(a, b finding.Finding) int {
		return cmp.Or(slices.Index(order, a.Severity)-slices.Index(order, b.Severity), cmp.Compare(a.Entity, b.Entity), a.Line-b.Line)
	})
	r := &Report{Changes: append([]finding.Finding{}, changes...)}
	r.updateVerdict()
	return r
}

func (r *Report) updateVerdict() {
	switch {
	case r.Count(Breaking) > 0:
		r.Verdict = Broken
	case r.Count(finding.Undecided) > 0:
		r.Verdict = Incomplete
	case len(r.Changes)+len(r.Accepted) == 0:
		r.Verdict = NoChange
	default:
		r.Verdict = Compatible
	}
}

// ListFailing returns the changes that are breaking or undecided.
func (r *Report) ListFailing() []finding.Finding {
	return slices.DeleteFunc(slices.Clone(r.Changes), func(f finding.Finding) bool { return !isFailing(f) })
}

func isFailing(f finding.Finding) bool {
	return f.Severity == Breaking || f.Severity == finding.Undecided
}

// Accept moves the failing changes for which accepts returns true to Accepted, and updates the verdict.
func (r *Report) Accept(accepts func(finding.Finding) bool) {
	r.Changes = slices.DeleteFunc(r.Changes, func(f finding.Finding) bool {
		isAccepted := isFailing(f) && accepts(f)
		if isAccepted {
			r.Accepted = append(r.Accepted, f)
		}
		return isAccepted
	})
	r.updateVerdict()
}
