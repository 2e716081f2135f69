package diff_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
)

// loadEdited returns the specs of a file of testdata/hosted, with one text replaced.
func loadEdited(t *testing.T, name, old, now string) *spec.Set {
	t.Helper()
	text := string(must(os.ReadFile("testdata/hosted/" + name + ".txtar")))
	if old != "" && strings.Count(text, old) != 1 {
		t.Fatalf("%q occurs %d times", old, strings.Count(text, old))
	}
	set := must(spec.Load(spec.Dir{FS: must(txtar.FS(txtar.Parse([]byte(strings.Replace(text, old, now, 1)))))}))
	if (&finding.Report{Findings: set.Findings}).Count(finding.Error) > 0 {
		t.Fatalf("%+v", set.Findings)
	}
	return set
}

func TestEachSettingIsCompared(t *testing.T) {
	const same = "no-change"
	setting := func(name string) string { return "compatible; other-setting Order." + name }
	open := func(name string) string { return "incomplete; undecided Order." + name }
	before := loadEdited(t, "specs", "", "")
	for _, c := range []struct{ old, now, want string }{
		{`"emit Placed", "emit Billed"`, `"emit Placed"`, "compatible; other-tasks Order.Place 1"},
		{`"emit Placed", "emit Billed"`, `"emit Billed", "emit Placed"`, "compatible; other-tasks Order.Place 1"},
		{`after_seconds = 60`, `after_seconds = 90`, setting("Placed")},
		{`on_timeout = "Cancel"`, `on_timeout = "Ship"`, setting("Placed")},
		{`reset_on = ["Note", "Touch"]`, `reset_on = ["Note"]`, setting("Placed")},
		{`reset_on = ["Note", "Touch"]`, `reset_on = ["Touch", "Note"]`, same},
		{`reset_on = ["Note", "Touch"]`, `fire_now_on = ["Note", "Touch"]`, setting("Placed")},
		{`args = { why = "'late'" }`, `args = { why = "'slow'" }`, setting("Placed")},
		{`says = "gives up"`, `says = "stops"`, same},
		{"# more", "[[state_timeout]]\nstate = \"Shipped\"\nafter_seconds = 1\non_timeout = \"Touch\"", setting("Shipped")},

		{`drop_ok = true # can be dropped`, ``, "breaking; now-refused Order.take 2; other-setting Order.Ship -> Shelf.Take"},
		{`drop_ok = true # can be dropped`, "drop_ok = true\nliveness = \"required\"", "breaking; now-refused Order.take 2; other-setting Order.Ship -> Shelf.Take"},
		{`drop_ok = true # never dropped`, ``, setting("Cancel -> Shelf.Count")},
		{`principal = "clerk"`, "principal = \"clerk\"\ndrop_ok = true", "compatible; now-accepted Order.recount 2; other-setting Order.Touch -> Shelf.Count"},
		{`principal = "clerk"`, `principal = "boss"`, setting("Touch -> Shelf.Count")},
		{`name = "recount"`, `name = "count_again"`, setting("Touch -> Shelf.Count")},

		{`module = "mailer"`, `module = "pager"`, setting("Place -> mail")},
		{`on_failure = "Cancel"`, `on_failure = "Touch"`, setting("Place -> mail")},
		{`retries = 3`, `retries = "3"`, setting("Place -> mail")},
		{"# more", "[[integration]]\nname = \"archive\"\ntrigger = \"mail\"\ntype = \"wasm\"\nmodule = \"archive\"", setting("Place -> mail")},

		{`assert = "notes < 5"`, `assert = "notes < 3"`, "breaking; now-refused Order.FewNotes 3; other-setting Order.FewNotes"},
		{`assert = "notes < 5"`, `assert = "notes < 9"`, setting("FewNotes")},
		{`message = "too many"`, `message = "enough"`, setting("FewNotes")},
		{"# more", "[[field_invariant]]\nname = \"Unseen\"\nassert = \"!seen\"\n[[state]]\nname = \"seen\"\ntype = \"bool\"",
			"incomplete; added Order.seen; other-setting Order.Unseen; undecided Order.Unseen"},
		{`in ["Stocked"]`, `in ["Bare"]`, open("stocked")},
		{`on = "Order.Bundle"`, `on = "Order.*"`, open("stocked")},
		{`properties = ["code"]`, `properties = ["code", "model"]`, open("by_code")},
		{"[[key]]\nname = \"by_code\"\nproperties = [\"code\"]", "", "compatible; now-accepted Order.by_code"},
		{`path = "/paid"`, `path = "/payment"`, open("paid")},
		{"[[webhook]]\nname = \"paid\"\npath = \"/paid\"\naction = \"Ship\"\nentity_id = \"query.id\"", "", "breaking; now-refused Order.paid"},
		{"name = \"spare\"\ntype = \"string\"", "name = \"spare\"\ntype = \"ref\"\nentity_type = \"Shelf\"", "breaking; now-refused Order.spare"},
		{`type = "ref", entity_type = "Shelf"`, `type = "ref", entity_type = "Order"`, "breaking; now-refused Order.Note.about"},
		{`, source = "authenticated_subject"`, ``, "breaking; ends-differently Order.Note.author"},
		{`{ name = "why" }`, `{ name = "why", source = "authenticated_subject" }`, "breaking; now-refused Order.Cancel.why; now-refused Order.Place; now-refused Order.Touch"},

		{`to = "Draft" # carried`, `to = "Cancelled"`, setting("Old")},
		{`queue_depth = 10`, `queue_depth = 20`, setting("admission")},
		{`id_field = "shelf_id" # context`, `id_field = "spare"`, setting("shelf")},
		{`dims = 3`, `dims = 4`, setting("similar")},
		{`principal_record = true`, ``, setting("automaton")},
		{`query_indexed = false`, ``, setting("code")},
		{`resource = "this"`, `resource = "that"`, setting("Bundle")},
		{`generated_from = "lines"`, `generated_from = "rows"`, setting("Bundle")},
		{`kind = "composite"`, "kind = \"composite\"\nrecord_parent_event = false", setting("Bundle")},
		{`kind = "composite"`, "kind = \"composite\"\nhint = \"for callers\"", same},
	} {
		after := loadEdited(t, "specs", c.old, c.now)
		if got := strings.Join(summarize(t.Context(), before, after), "; "); got != c.want {
			t.Errorf("%s for %s:\n got %s\nwant %s", c.now, c.old, got, c.want)
		}
		if back := summarize(t.Context(), after, before); slices.Contains(back, same) != (c.want == same) {
			t.Errorf("%s for %s: got %v", c.old, c.now, back)
		}
	}
}
