package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tool/diff/product"
)

// setting is something that a host or a service acts on, and that is no part of a step.
type setting struct {
	changeRules
	name, title string // as in "Open" and "state_timeout Open"
	at          finding.Position
	values      values
}

// values holds the text of each key. An empty one was left out.
type values map[string]string

// changeRules gives the rule for adding, altering and removing a setting. Nil leaves that to the comparison of steps.
type changeRules struct{ added, altered, removed *finding.Rule }

var (
	neutralRules = changeRules{otherSetting, otherSetting, otherSetting}
	// attributeRules is for an attribute of something whose addition and removal are reported in another way.
	attributeRules = changeRules{altered: otherSetting}
	// restrictionRules is for a setting that surely refuses some requests.
	restrictionRules = changeRules{nowRefused, nowRefused, nowAccepted}
	// constraintRules is for a setting that may refuse a request, depending on other records.
	constraintRules = changeRules{undecided, undecided, nowAccepted}
	// endpointRules is for something that other systems call.
	endpointRules = changeRules{added, undecided, nowRefused}
	// sourceRules is for the `source` of a parameter, which supplies its value and refuses one that is sent.
	sourceRules = changeRules{nowRefused, endsDifferently, endsDifferently}
)

// settings is those of one entity, by title.
type settings struct {
	byTitle map[string]*setting
	counts  map[string]int
}

func (s *settings) add(rules changeRules, noun, name string, at finding.Position, values values) {
	title := strings.TrimSpace(noun + " " + name)
	if s.counts[title]++; s.counts[title] > 1 {
		title = fmt.Sprintf("%s (%d)", title, s.counts[title])
	}
	s.byTitle[title] = &setting{rules, cmp.Or(name, noun), title, at, values}
}

// listSettingChanges compares the settings of two versions of an entity.
func listSettingChanges(oldVersion, newVersion version, m *product.Mapping) []finding.Finding {
	var changes []finding.Finding
	report := func(rule *finding.Rule, s *setting, message string) {
		if rule == nil {
			return
		}
		f := rule.At(s.at, m.New.Name, s.name, message)
		if rule == undecided {
			f.Message += ", and it is not known whether that refuses a request that was accepted"
			f.Help = "check it against your stored records and your clients"
		}
		changes = append(changes, f)
	}
	oldVersion.variables, newVersion.variables = matchVariables(m)
	oldSettings, newSettings := oldVersion.collectSettings(newVersion), newVersion.collectSettings(oldVersion)
	for _, title := range slices.Sorted(maps.Keys(oldSettings)) {
		if old, s := oldSettings[title], newSettings[title]; s == nil {
			report(old.removed, old, m.New.Name+" no longer has the "+title)
		} else if difference := describeValueChanges(old.values, s.values); difference != "" {
			report(s.altered, s, fmt.Sprintf("in %s, the %s now has %s", m.New.Name, title, difference))
		}
	}
	for _, title := range slices.Sorted(maps.Keys(newSettings)) {
		if s := newSettings[title]; oldSettings[title] == nil {
			report(s.added, s, m.New.Name+" has the new "+title)
		}
	}
	return changes
}

// secretKeys holds the keys whose values may be credentials, so that no report shows them.
var secretKeys = map[string]bool{"config": true, "headers": true, "url": true, "body_template": true, "hmac_secret": true}

// describeValueChanges describes each key that differs. Settings of one title have the same keys.
func describeValueChanges(oldValues, newValues values) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(newValues)) {
		switch {
		case oldValues[key] == newValues[key]:
		case secretKeys[key]:
			parts = append(parts, "another value of "+key)
		default:
			parts = append(parts, fmt.Sprintf("%s = %s instead of %s", key, cmp.Or(newValues[key], "nothing"), cmp.Or(oldValues[key], "nothing")))
		}
	}
	return strings.Join(parts, ", and ")
}
