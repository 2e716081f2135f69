package project

import (
	"context"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/lint"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

// LoadReport returns a report of the set's load errors and warnings alone.
func LoadReport(set *spec.Set) *finding.Report {
	r := &finding.Report{Findings: slices.Clone(set.Findings)}
	for _, entity := range set.Entities {
		r.Entities = append(r.Entities, entity.Name.Text)
	}
	r.Finalize()
	return r
}

// Lint returns the load findings and the lints of the set. With an error it may still return a report: the
// baseline could not be updated.
func Lint(ctx context.Context, set *spec.Set, config *Config) (*finding.Report, error) {
	return runChecks(ctx, set, config, false, func() (*finding.Report, error) {
		r := LoadReport(set)
		r.NotChecked = []string{"whatever needs a search; temper verify does that"}
		return r, nil
	})
}

// Verify returns the findings of Lint and those of the verifier, in the delivery mode of config. Its errors are as for Lint.
func Verify(ctx context.Context, set *spec.Set, config *Config, options verify.Options) (*finding.Report, error) {
	options.Delivery = config.Delivery.Mode()
	return runChecks(ctx, set, config, true, func() (*finding.Report, error) { return verify.Run(ctx, set, options) })
}

func runChecks(ctx context.Context, set *spec.Set, config *Config, searched bool, run func() (*finding.Report, error),
) (*finding.Report, error) {
	// A baseline that cannot be read should not cost a whole search.
	accepted, err := openBaseline(config)
	if err != nil {
		return nil, err
	}
	r, err := run()
	if err != nil {
		return nil, err
	}
	r.Findings = slices.Concat(r.Findings, lint.Beyond(lint.Run(set), r.Findings), config.Warnings)
	triggers := newTriggerIndex(set)
	triggers.assignActions(r.Findings)
	defer r.Finalize()
	covered := newCoverage(ctx, r, config, searched)
	applySuppressions(r, set.Sources, covered)
	config.setSeverities(r)
	r.Finalize()
	accepted.migrate(r.Findings, triggers)
	if config.UpdateBaseline {
		err = accepted.update(r, covered)
	}
	accepted.apply(r, covered)
	config.setSeverities(r) // for the baseline's own warnings
	return r, err
}

// severity returns the configured severity of the warnings of a rule.
func (c *Config) severity(rule string) finding.Severity {
	if severity, ok := c.Rules[rule]; ok {
		return severity
	}
	if known := rulesByName()[rule]; known != nil && known.OptIn {
		return off
	}
	return finding.Warning
}

func (c *Config) setSeverities(r *finding.Report) {
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Severity == finding.Warning {
			f.Severity = c.severity(f.Rule)
		}
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return f.Severity == off })
}

// coverage records which checks a run completed, and so whether the absence of a finding is conclusive.
type coverage struct {
	config      *Config
	loaded      bool // every file loaded
	interrupted bool
	searched    bool // the verifier ran
	// undecided holds the entities about which the verifier left something undecided. It may have left out their
	// warnings. The empty name stands for all.
	undecided map[string]bool
}

func newCoverage(ctx context.Context, r *finding.Report, config *Config, searched bool) coverage {
	c := coverage{config: config, loaded: true, interrupted: ctx.Err() != nil, searched: searched, undecided: map[string]bool{}}
	for i := range r.Findings {
		switch f := &r.Findings[i]; {
		case isLoadError(f):
			c.loaded = false
		case f.Rule == "undecided":
			c.undecided[f.Entity] = true
		}
	}
	return c
}

// isComplete reports whether the run would have had every finding of the rule about the entity.
func (c coverage) isComplete(rule, entity string) bool {
	switch {
	case !c.loaded || c.interrupted || c.config.severity(rule) == off:
		return false
	case !needsSearch(rule):
		return !c.searched || lint.Verdict(rule) == ""
	case rule == "undecided":
		return c.searched
	case entity == "":
		return c.searched && len(c.undecided) == 0
	}
	return c.searched && !c.undecided[entity] && !c.undecided[""]
}
