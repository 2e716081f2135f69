package project

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/temper/temper/finding"
)

const directivePrefix = "temper:"

var directivePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*allow\s+([\w-]+)(?:\(([^)]+)\))?\s*:\s*(\S.*?)\s*$`)
})

// suppression is a comment of the form "# temper: allow RULE(NAME): REASON", in which the name may be left out.
type suppression struct {
	comment
	rule, name, reason string
	used               bool
}

// scope is the file, rule and optional name that a suppression applies to.
type scope struct{ file, rule, name string }

// suppressionIndex holds the suppressions of each scope, sorted by line.
type suppressionIndex map[scope][]*suppression

// add expects suppressions in source order, and skips one whose lines an earlier one covers.
func (index suppressionIndex) add(a *suppression) {
	s := scope{a.at.File, a.rule, a.name}
	if list := index[s]; list == nil || list[len(list)-1].last < a.last {
		index[s] = append(list, a)
	}
}

// findCovering returns the first suppression that covers a finding, or nil.
func (index suppressionIndex) findCovering(f *finding.Finding) (first *suppression) {
	for _, name := range []string{"", f.Name} {
		list := index[scope{f.File, f.Rule, name}]
		i, _ := slices.BinarySearchFunc(list, f.Line, func(a *suppression, line int) int { return cmp.Compare(a.last, line) })
		if f.Severity == finding.Warning && i < len(list) && list[i].first <= f.Line && (first == nil || list[i].at.Line < first.at.Line) {
			first = list[i]
		}
	}
	return first
}

// applySuppressions moves the warnings that a comment allows to r.Silenced, and warns of comments that allow nothing.
func applySuppressions(r *finding.Report, sources map[string][]byte, covered coverage) {
	var suppressions []suppression
	for _, file := range slices.Sorted(maps.Keys(sources)) {
		if bytes.Contains(sources[file], []byte(directivePrefix)) {
			more, diagnostics := parseSuppressions(parseComments(file, sources[file]))
			suppressions, r.Findings = append(suppressions, more...), append(r.Findings, diagnostics...)
		}
	}
	index := suppressionIndex{}
	for i := range suppressions {
		index.add(&suppressions[i])
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		a := index.findCovering(&f)
		if a != nil {
			a.used = true
			r.Silenced = append(r.Silenced, finding.Silenced{Finding: f, Reason: a.reason})
		}
		return a != nil
	})
	for _, a := range suppressions {
		if !a.used && covered.isComplete(a.rule, "") {
			unused := unusedAllow.At(a.at, "", a.rule, "there is no "+a.rule+" warning here to silence")
			unused.Help = "remove the comment, or put it just above the line or table that the warning points at"
			r.Findings = append(r.Findings, unused)
		}
	}
}

func parseSuppressions(comments []comment) (suppressions []suppression, diagnostics []finding.Finding) {
	for _, c := range comments {
		text, ok := strings.CutPrefix(strings.TrimLeft(c.text, "# \t"), directivePrefix)
		if !ok {
			continue
		}
		if a, err := parseSuppression(c, text); isRetired(a.rule) {
			diagnostics = append(diagnostics, newRetiredWarning(a.rule, c.at, "remove the comment"))
		} else if err == nil {
			suppressions = append(suppressions, a)
		} else {
			diagnostic := badAllow.At(c.at, "", "", "this comment silences nothing: "+err.Error())
			diagnostic.Help = "write # temper: allow RULE: REASON, where RULE is a warning"
			diagnostics = append(diagnostics, diagnostic)
		}
	}
	return suppressions, diagnostics
}

func parseSuppression(c comment, text string) (suppression, error) {
	parts := directivePattern().FindStringSubmatch(text)
	if parts == nil {
		return suppression{}, fmt.Errorf("%q is not a rule with a reason", strings.TrimSpace(text))
	}
	rule, err := FindRule(parts[1])
	if err == nil && rule.Severity == finding.Error {
		err = fmt.Errorf("%s is an error", rule.Name)
	}
	return suppression{comment: c, rule: parts[1], name: parts[2], reason: parts[3]}, err
}
