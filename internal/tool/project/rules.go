package project

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/lint"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

var (
	badAllow = &finding.Rule{Name: "bad-allow", Severity: finding.Warning,
		Summary: "A comment that should silence a warning is malformed, has no reason, or names no warning."}
	unusedAllow = &finding.Rule{Name: "unused-allow", Severity: finding.Warning,
		Summary: "A comment silences a warning that is not there."}
	staleBaseline = &finding.Rule{Name: "stale-baseline", Severity: finding.Warning,
		Summary: "The baseline accepts a finding that is no longer there."}
	retiredRule = &finding.Rule{Name: "retired-rule", Severity: finding.Warning,
		Summary: "temper.toml, a comment or the baseline names a rule that no longer exists."}
)

// retiredRules maps each rule that was removed to the error that now covers its cases.
var retiredRules = map[string]string{
	"dead-when-linked": "dead-transition", "stuck-when-linked": "liveness-violated", "recursive-cascade": "cascade-too-deep",
}

func isRetired(rule string) bool { return retiredRules[rule] != "" }

func describeRetired(rule string) string {
	return fmt.Sprintf("the rule %s is retired; the error %s covers its cases", rule, retiredRules[rule])
}

func newRetiredWarning(rule string, at finding.Position, help string) finding.Finding {
	warning := retiredRule.At(at, "", rule, describeRetired(rule))
	warning.Help = help
	return warning
}

var rulesByName = sync.OnceValue(func() map[string]*finding.Rule {
	byName := map[string]*finding.Rule{}
	for _, rule := range slices.Concat(spec.Rules, lint.Rules, verify.Rules, []*finding.Rule{badAllow, unusedAllow, staleBaseline, retiredRule}) {
		byName[rule.Name] = rule
	}
	return byName
})

// Rules returns every rule, sorted by name.
func Rules() []*finding.Rule {
	return slices.SortedFunc(maps.Values(rulesByName()), func(a, b *finding.Rule) int { return strings.Compare(a.Name, b.Name) })
}

// FindRule returns the rule of a name.
func FindRule(name string) (*finding.Rule, error) {
	if rule := rulesByName()[name]; rule != nil {
		return rule, nil
	}
	if isRetired(name) {
		return nil, errors.New(describeRetired(name))
	}
	return nil, fmt.Errorf("there is no rule %q; temper explain lists the rules", name)
}

func needsSearch(rule string) bool { return slices.Contains(verify.Rules, rulesByName()[rule]) }

func isLoadError(f *finding.Finding) bool {
	rule := rulesByName()[f.Rule]
	return slices.Contains(spec.Rules, rule) && rule.Severity == finding.Error
}
