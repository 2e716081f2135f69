package specgen

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/internal/testutil/spectest"
)

func TestSetsLoadAndUseEveryConstruct(t *testing.T) {
	missing := []string{
		"senders", "rollback", "drop_ok", `"required"`, `"async"`, "count(", "sum(", "exists(", "all(", "[params.", "2 * ", "spawn(", "copy(",
		`"create"`, "create_if_missing", "static", "same_id", "state_timeout", "reset_on", "fire_now_on", "schedule(", "schedule_at(", "on_success",
		"on_failure", "cancel_on_exit", "eventually", "fairness", "reaches", "can_reach", "has_actions", "entry_rule", "ordering(",
		"no_further_transitions", "terminal", "[[key]]", "field_invariant", "related(", `"ref"`, "source", "as = ", "constraints", "'Deleted'",
		unloadedType, "append(", "remove(", "remove_at(", `"int"`, "[rs]",
	}
	for seed := range uint64(500) {
		set := Generate(seed, nil)
		spectest.Load(t, set.Files)
		for _, file := range set.Files {
			missing = slices.DeleteFunc(missing, func(text string) bool { return strings.Contains(string(file.Data), text) })
		}
	}
	if len(missing) > 0 {
		t.Errorf("no set has %q", missing)
	}
}

func TestASeedGivesOneSet(t *testing.T) {
	if !reflect.DeepEqual(Generate(1, nil), Generate(1, nil)) || reflect.DeepEqual(Generate(1, nil), Generate(2, nil)) {
		t.Error("the set must depend on the seed and on nothing else")
	}
}

func TestMixFixesFeatures(t *testing.T) {
	mix, err := ParseMix("only,timers,calls,-calls")
	if got := Generate(1, mix).Features; err != nil || !slices.Equal(got, []Feature{Timers}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := ParseMix("timer"); err == nil {
		t.Error("an unknown feature is accepted")
	}
}
