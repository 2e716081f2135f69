package diff

import "github.com/temper/temper/finding"

// The severities of a change, besides [finding.Undecided].
const (
	Breaking finding.Severity = "breaking"
	Allowed  finding.Severity = "allowed"
	Changed  finding.Severity = "changed" // neither breaking nor newly allowed
)

var (
	nowRefused        = &finding.Rule{Name: "now-refused", Severity: Breaking, Summary: "The new specs refuse a request or an input that the old ones accepted."}
	endsDifferently   = &finding.Rule{Name: "ends-differently", Severity: Breaking, Summary: "A request that both versions accept has another result."}
	startsDifferently = &finding.Rule{Name: "starts-differently", Severity: Breaking, Summary: "A new record has another initial state or initial value."}
	removedEntity     = &finding.Rule{Name: "removed-entity", Severity: Breaking, Summary: "The new specs lack an entity type of the old ones."}
	removedAction     = &finding.Rule{Name: "removed-action", Severity: Breaking, Summary: "The new specs lack an action of the old ones."}
	removedStatus     = &finding.Rule{Name: "removed-status", Severity: Breaking, Summary: "An old record can be in a state that the new specs lack."}
	retypedField      = &finding.Rule{Name: "retyped-field", Severity: Breaking, Summary: "A variable has another type."}
	discardedValue    = &finding.Rule{Name: "discarded-value", Severity: Breaking, Summary: "An old record can hold a value in a variable that the new specs lack."}
	brokenInvariant   = &finding.Rule{Name: "old-record-invalid", Severity: Breaking, Summary: "An old record can break an invariant of the new specs, at the swap or after it."}
	newDeadlock       = &finding.Rule{Name: "old-record-stuck", Severity: Breaking, Summary: "An old record that could take an action can take none under the new specs."}
	nowAccepted       = &finding.Rule{Name: "now-accepted", Severity: Allowed, Summary: "The new specs accept a request that the old ones refused."}
	added             = &finding.Rule{Name: "added", Severity: Allowed, Summary: "The new specs have a new entity, action, parameter, variable, input or webhook."}
	removedField      = &finding.Rule{Name: "removed-field", Severity: Changed, Summary: "The new specs no longer keep a field."}
	otherTasks        = &finding.Rule{Name: "other-tasks", Severity: Changed, Summary: "A request schedules, calls or emits something else."}
	otherSetting      = &finding.Rule{Name: "other-setting", Severity: Changed, Summary: "A setting that a host or a service acts on outside a step is new, gone or different."}
	undecided         = &finding.Rule{Name: "undecided", Severity: finding.Undecided}
)

// Rules lists what [Run] can report, apart from `undecided`, which it shares with the verifier.
var Rules = []*finding.Rule{
	nowRefused, endsDifferently, startsDifferently, removedEntity, removedAction, removedStatus, retypedField, discardedValue,
	brokenInvariant, newDeadlock, nowAccepted, added, removedField, otherTasks, otherSetting,
}
