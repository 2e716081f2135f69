package lsp_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/internal/tool/lsp/lsptest"
)

func TestDefinitionAndReferences(t *testing.T) {
	a := start(t)
	for _, c := range []struct{ method, marked, want string }{
		{"definition", "ite^ms > 0", "order:7:items"},
		{"definition", "items^ > 0", "order:7:items"},
		{"definition", "'Op^en'", "shop:3:Open"},
		{"definition", "^Shop[", "shop:2:Shop"},
		{"definition", `"Se^ll"`, "shop:7:Sell"},
		{"definition", "[sh^op_id]", "order:19:shop_id"},
		{"definition", "{ co^unt", "shop:9:count"},
		{"definition", "^[[state]]", ""},
		{"references", `"it^ems"`, "order:20:items order:26:items order:34:items"},
		{"references", "'Op^en'", "order:26:Open shop:4:Open shop:8:Open shop:13:Open"},
		{"references", "no^te !=", "order:19:note order:26:note"},
	} {
		var locations []struct {
			URI   string
			Range lsptest.Range
		}
		a.ask(c.method, a.at(c.marked), &locations)
		var got []string
		for _, l := range locations {
			name := path.Base(l.URI)
			got = append(got, fmt.Sprintf("%s:%d:%s", strings.TrimSuffix(name, ".ioa.toml"), l.Range.Start.Line+1, a.textAt(name, l.Range)))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s of %s: got %q, want %s", c.method, c.marked, got, c.want)
		}
	}
}

func TestHover(t *testing.T) {
	a := start(t)
	for marked, want := range map[string]string{
		"ite^ms > 0": "counter Order.items, at first 0\nwritten by: Add",
		"[sh^op_id]": "undeclared field Order.shop_id\nwritten by: Add",
		"'Op^en'":    "state Shop.Open, initial\nentered by: no action\ntakes: Sell, Close",
		"Sh^op[":     "entity Shop\nstates: Open, Closed",
		`"Se^ll"`:    "Shop.Sell(count): Open -> the same",
		`"Pla^ce"`:   "if items > 0",
		"gu^ard =":   "A condition that must hold",
	} {
		var hover struct{ Contents struct{ Kind, Value string } }
		if a.ask("hover", a.at(marked), &hover); !strings.Contains(hover.Contents.Value, want) || hover.Contents.Kind != "plaintext" {
			t.Errorf("%s: got %+v", marked, hover)
		}
	}
}

func (a *app) rename(marked, name string) (workspaceEdit, error) {
	var edit workspaceEdit
	params := a.at(marked)
	params["newName"] = name
	err := a.Call("textDocument/rename", params, &edit)
	return edit, err
}

func TestRename(t *testing.T) {
	a := start(t)
	for marked, old := range map[string]string{
		"ite^ms > 0": "items", "'Op^en'": "Open", "Sh^op[": "Shop", `"Se^ll"`: "Sell", "no^te !=": "note",
		"[sh^op_id]": "shop_id", "{ co^unt": "count",
	} {
		edit, err := a.rename(marked, "Fresh")
		word := regexp.MustCompile(`\b` + old + `\b`)
		want := map[string]string{orderFile: word.ReplaceAllString(order, "Fresh"), shopFile: word.ReplaceAllString(shop, "Fresh")}
		if diff := cmp.Diff(want, a.applied(edit)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", marked, err, diff)
		}
	}
}

func TestRenameRefuses(t *testing.T) {
	a := start(t)
	const spawn = "[[action]]\nname = 'Found'\nparams = ['count']\neffect = [\"spawn('Shop', 'Sell')\"]\n"
	for _, c := range []struct{ more, marked, name, want string }{
		{"", "ite^ms > 0", "two words", "is not a name"},
		{"", "ite^ms > 0", "status", "is not a name"},
		{"", "ite^ms > 0", "note", "already used"},
		{"", `"Pla^ce"`, "Add", "already used"},
		{"", "Sh^op[", "Order", "already used"},
		{"", "ite^ms > 0", "has_spec", "reserved"},
		{"", "^[[state]]", "x", "there is no"},
		{"[[action]]\nname = 'Bad'\nguard = 'items >'\n", "ite^ms > 0", "x", "fix it first"},
		{spawn, "['co^unt']", "amount", "would mean something else"},
	} {
		a.edit(order + c.more)
		if _, err := a.rename(c.marked, c.name); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s to %s: got %v, want %q", c.marked, c.name, err, c.want)
		}
	}
}

func TestCompletion(t *testing.T) {
	a := start(t)
	const action = "[[action]]\nname = \"New\"\nparams = [\"size\"]\n"
	const trigger = "[[action.triggers]]\nname = \"t\"\nkind = \"entity\"\n"
	for _, c := range []struct{ typed, has, lacks string }{
		{action + `from = ["^"]`, "Draft Placed", "Open items"},
		{action + `from = ["Draft", "Pl^`, "Placed", "Open"},
		{action + "from = [\n  \"^\n  \"Draft\",\n]", "Placed", "Open"},
		{action + `guard = "note == 'é🙂' && it^"`, "items note shop_id Shop status", "Draft"},
		{action + `guard = "params.^`, "size", "items"},
		{action + `guard = "status in ['Draft', '^"`, "Placed", "Open"},
		{action + `guard = "Shop[shop_id].status == '^'"`, "Open Closed", "Draft"},
		{action + "guard = \"\"\"\nitems > 0 &&\nShop[^\"\"\"", "shop_id Id", "Shop"},
		{action + `guard = "Shop[shop_id].^"`, "status count", "items"},
		{action + `guard = "Shop[params.size].status == '^"`, "Open", "Draft"},
		{action + `guard = "items > 0 && ^"`, "count sum exists all", "Draft"},
		{action + `guard = "exists(s in ^"`, "Shop Order", "items"},
		{action + `guard = "exists(s in Shop where s.^"`, "status count", "items"},
		{action + `guard = "exists(s in Shop where s.count == Id && s.status == '^"`, "Open", "Draft"},
		{action + `senders = ["^"]`, "client timer integration Shop", "Sell"},
		{action + `senders = ["Shop.^"]`, "Sell", "client Add"},
		{action + trigger + `delivery = "^"`, "async", "rollback"},
		{action + trigger + `args = { count = "params.^" }`, "size", "items"},
		{action + `guard = "note == '^'"`, "", "items Draft"},
		{action + `guard = [{ type = "^`, "min_count is_true", "increment"},
		{action + `guard = [{ type = "cross_entity_state", required_status = ["^"], entity_type = "Shop" }]`, "Open", "Draft"},
		{action + `effect = ["^"]`, "items append spawn", "status"},
		{action + `effect = ["spawn('Shop', '^"]`, "Sell Close", "Add"},
		{action + `effect = ["spawn('^"]`, "Shop Order", "Add"},
		{action + `effect = ["schedule('^"]`, "Add New", "Sell"},
		{action + `effect = [{ type = "increment", var = "^" }]`, "items", "Draft"},
		{action + `kind = "^"`, "input output", "entity"},
		{action + `gu^`, "guard from", "name params states"},
		{action + `# from = ["^"]`, "", "Draft from"},
		{action + `hint = "^"`, "", "Draft items"},
		{action + `[[^`, "action invariant", "guard"},
		{action + `[[action.^]]`, "triggers", "invariant"},
		{action + trigger + "target_entity = \"^\"", "Shop Order", "Sell"},
		{action + trigger + "target_action = \"^\"\ntarget_entity = \"Shop\"", "Sell Close", "Add"},
		{action + trigger + "args = { count = \"^\" }", "items Id", "Draft"},
		{action + trigger + "^", "target_entity drop_ok", "module timeout_secs"},
	} {
		// The line is typed in the middle of the file, so that some names are declared after it.
		head, tail, _ := strings.Cut(order, "[[action]]")
		a.edit(head + strings.Replace(c.typed, "^", "", 1) + "\n\n[[action]]" + tail)
		var items []struct{ Label string }
		a.ask("completion", a.at(c.typed), &items)
		for label := range strings.FieldsSeq(c.has + " " + c.lacks) {
			offered := slices.Contains(items, struct{ Label string }{label})
			if offered != slices.Contains(strings.Fields(c.has), label) {
				t.Errorf("%s\n%s offered: %v, in %v", c.typed, label, offered, items)
			}
		}
	}
}

const aggregateAction = `
[[action]]
name = "Audit"
senders = ["Shop.Close"]
guard = "sum(o in Order where o.shop_id == shop_id && o.status == 'Placed': o.items) < 9"
`

func TestHoverOverAggregatesAndSenders(t *testing.T) {
	a := start(t)
	a.edit(order + aggregateAction)
	for position, want := range map[string]string{
		"su^m(": "sum(x in Type where", "o.it^ems": "counter Order.items", `"Au^dit"`: `senders = ["Shop.Close"]`, "Shop.Cl^ose": "Open -> Closed",
	} {
		var hover struct{ Contents struct{ Value string } }
		if a.ask("hover", a.at(position), &hover); !strings.Contains(hover.Contents.Value, want) {
			t.Errorf("%s: got %+v, want %q", position, hover, want)
		}
	}
}

func TestRenameInAggregatesAndSenders(t *testing.T) {
	a := start(t)
	a.edit(order + aggregateAction)
	for position, old := range map[string]string{
		"o.it^ems": "items", "o.sh^op_id": "shop_id", "'Pla^ced'": "Placed", "in Ord^er": "Order", "Shop.Cl^ose": "Close", "Sh^op.Close": "Shop",
	} {
		edit, err := a.rename(position, "Fresh")
		word := regexp.MustCompile(`\b` + old + `\b`)
		want := map[string]string{orderFile: word.ReplaceAllString(order+aggregateAction, "Fresh"), shopFile: word.ReplaceAllString(shop, "Fresh")}
		if diff := cmp.Diff(want, a.applied(edit)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", position, err, diff)
		}
	}
}
