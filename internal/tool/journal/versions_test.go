package journal

import (
	"database/sql"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

const shopSpec = `automaton = {name = "Shop", states = ["Open", "Shut"], initial = "Open"}
state = [{name = "sold", type = "counter", initial = 0}, {name = "owner", type = "string", initial = ""}]
[[action]]
name = "Sell"
from = ["Open"]
guard = "sold < 9"
effect = ["sold += 1"]
[[action]]
name = "Claim"
params = ["owner"]
guard = "params.owner == 'ann'"
[[action]]
name = "Close"
from = ["Open"]
to = "Shut"
guard = "sold >= 2"
`

// inspectorSpec reads the shops through an aggregate and a reference.
const inspectorSpec = `automaton = {name = "Inspector", states = ["Idle"], initial = "Idle"}
[[action]]
name = "Inspect"
params = ["shop"]
guard = "sum(s in Shop where s.owner == params.name: s.sold) >= 2 && Shop[params.shop].sold >= 2"
`

// compileShop compiles both specs after replacing each pair of strings.
func compileShop(replacements ...string) *jit.Tables {
	replacer := strings.NewReplacer(replacements...)
	return must(jit.Compile(spectest.Files(replacer.Replace(shopSpec), replacer.Replace(inspectorSpec))))
}

var renameSold = []string{`name = "sold"`, `name = "booked", renamed_from = "sold"`, "sold", "booked"}

// shopHistory writes an SQLite file through a host.
type shopHistory struct {
	*host.Host
	t    *testing.T
	path string
}

func newShopHistory(t *testing.T, tables *jit.Tables) *shopHistory {
	path := filepath.Join(t.TempDir(), "a.db")
	s := must(sqlite.Open(t.Context(), path))
	t.Cleanup(func() { s.Close() })
	return &shopHistory{must(host.Open(t.Context(), s, tables, host.Options{Unproved: true})), t, path}
}

func (h *shopHistory) send(id string, actions ...string) {
	for _, action := range actions {
		request := host.Request{Entity: "Shop", ID: id, Action: action}
		switch action {
		case "Create":
			must(h.Create(h.t.Context(), host.Request{Entity: "Shop", ID: id}))
			continue
		case "Claim":
			request.Params = host.Values{"owner": value.OfString("ann")}
		}
		must(h.Dispatch(h.t.Context(), request))
	}
}

func (h *shopHistory) inspect(id, shop string) {
	params := host.Values{"name": value.OfString("ann"), "shop": value.OfString(shop)}
	must(h.Create(h.t.Context(), host.Request{Entity: "Inspector", ID: id, Action: "Inspect", Params: params}))
}

func (h *shopHistory) swap(tables *jit.Tables) {
	must(h.SwapWith(h.t.Context(), tables, nil, host.SwapOptions{AllowRollback: true, Discard: []string{"Shop.note"}}))
}

func (h *shopHistory) tamper(statement string) {
	db := must(sql.Open("sqlite", h.path))
	defer db.Close()
	if must(must(db.Exec(statement)).RowsAffected()) == 0 {
		h.t.Fatal("no row is changed by ", statement)
	}
}

func (h *shopHistory) listLines() string {
	var lines strings.Builder
	for event, err := range host.Journal(h.t.Context(), open(h.t, h.path).Store, host.Ref{}) {
		fmt.Fprintf(&lines, "%s\n", must(json.Marshal(must(event, err))))
	}
	return lines.String()
}

func (h *shopHistory) assertAudits(tables *jit.Tables, wantOfStore, wantOfLines string) {
	h.t.Helper()
	if got := summarizeAuditOf(h.t, open(h.t, h.path), tables); got != wantOfStore {
		h.t.Errorf("the database:\n got %s\nwant %s", got, wantOfStore)
	}
	if got := summarizeAuditOf(h.t, Journal{Lines: strings.NewReader(h.listLines()), Complete: true}, tables); got != wantOfLines {
		h.t.Errorf("its lines:\n got %s\nwant %s", got, wantOfLines)
	}
}

func TestNoSwapCausesADivergence(t *testing.T) {
	const sell, lastVariable = `name = "Sell"`, `initial = ""}`
	addNote := []string{lastVariable, lastVariable + `, {name = "note", type = "counter", initial = 4}`, `"sold += 1"`, `"sold += 1", "note += 1"`}
	const carry = `carry = [{from = "Open", to = "Trading"}, {from = "Shut", to = "Closed", set = {sold = "sold + 5"}}]` + "\nstate = "
	for name, test := range map[string]struct {
		before, after []string
		wantOfLines   string
	}{
		"renamed variable": {after: renameSold, wantOfLines: "pass"},
		"rollback":         {before: renameSold, wantOfLines: "pass"},
		"added variable":   {after: addNote, wantOfLines: "pass"},
		"removed variable": {before: addNote, wantOfLines: "pass"},
		"carried statuses": {after: []string{"Open", "Trading", "Shut", "Closed", "state = ", carry}, wantOfLines: "incomplete"},
		"initial value":    {after: []string{"initial = 0", "initial = 1"}, wantOfLines: "incomplete"},
		"effect":           {before: []string{"+= 1", "+= 2", "sold < 9", "sold != 1"}, after: []string{"< 9", "!= 3"}, wantOfLines: "incomplete"},
		"guard":            {after: []string{`guard = "sold >= 2"`, `guard = "sold >= 3"`}, wantOfLines: "incomplete"},
		"removed action":   {after: []string{`"Claim"`, `"Own"`}, wantOfLines: "incomplete"},
		"senders":          {after: []string{`name = "Claim"`, "name = \"Claim\"\nsenders = [\"timer\"]"}, wantOfLines: "incomplete"},
		"index":            {after: []string{"initial = 0", "initial = 0, query_indexed = true"}, wantOfLines: "pass"},
		"added action":     {after: []string{sell, "name = \"Wait\"\n[[action]]\n" + sell}, wantOfLines: "pass"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, after := newShopHistory(t, compileShop(test.before...)), compileShop(test.after...)
			h.send("a", "Create", "Claim", "Sell", "Sell")
			h.send("b", "Create", "Sell", "Sell", "Close")
			h.inspect("early", "a")
			h.swap(after)
			if got := summarizeAuditOf(t, open(t, h.path), after); got != "pass" {
				t.Error("with no request after the swap: ", got)
			}
			h.inspect("late", "b")
			h.send("a", "Sell", "Sell", "Close")
			h.assertAudits(after, "pass", test.wantOfLines)
		})
	}
}

func TestADivergenceOnEitherSideOfASwapIsReported(t *testing.T) {
	const toShut = `UPDATE temper_events SET to_status = 'Shut' WHERE seq = `
	for tamper, want := range map[string][2]string{
		toShut + "2":            {"fail; 2 a: Sell   Open -> Open", "incomplete"},
		toShut + "4":            {"fail; 4 a: Sell   Open -> Open", "fail; 4 a: Sell   Open -> Open"},
		toShut + "2 OR seq = 4": {"fail; 2 a: Sell   Open -> Open", "fail; 4 a: Sell   Open -> Open"},
		`DELETE FROM temper_events WHERE seq = 2`:                      {"fail; 3 a: event 2 should come here, not event 3", "fail; 2 a: event 2 should come here, not event 3"},
		`UPDATE temper_records SET fields = '{"booked":7,"owner":""}'`: {"fail; 4 a: its events give booked = 2", "pass"},
	} {
		h, after := newShopHistory(t, compileShop()), compileShop(renameSold...)
		h.send("a", "Create", "Sell")
		h.swap(after)
		h.send("a", "Sell")
		h.tamper(tamper)
		h.assertAudits(after, want[0], want[1])
		if audit := must(open(t, h.path).Audit(t.Context(), after, host.Ref{})); audit.EarlierEvents != audit.Events-2 {
			t.Errorf("%d of %d events were judged by earlier tables", audit.EarlierEvents, audit.Events)
		}
	}
}

func TestSpecsThatAreNotDeployedStandForTheNewestTables(t *testing.T) {
	h := newShopHistory(t, compileShop("< 9", "< 8"))
	h.send("a", "Create", "Sell", "Sell", "Close")
	h.swap(compileShop())
	h.send("b", "Create", "Sell", "Sell")
	h.assertAudits(compileShop(renameSold...), "pass", "pass")
	h.assertAudits(compileShop("< 9", "< 1"), "fail; 7 b: refused: needs sold < 1, found 1", "fail; 7 b: refused: needs sold < 1, found 1")
	h.assertAudits(compileShop("+= 1", "+= 2"), "fail; 7 b: its events give sold = 4", "pass")
	h.assertAudits(compileShop("Shut", "Closed"), `fail; 4 a: Shop has no status "Shut"`, "incomplete")
}

func TestAnErasedValueThatEarlierTablesReadIsUndecided(t *testing.T) {
	withoutKey := []string{"s.owner == params.name", "s.Id == params.name"}
	h := newShopHistory(t, compileShop(withoutKey...))
	h.send("a", "Create", "Claim")
	after := compileShop(append(withoutKey, `guard = "params.owner == 'ann'"`, "")...)
	h.swap(after)
	must(h.Erase(t.Context(), "Shop", "a", "owner"))
	h.send("a", "Sell")
	h.assertAudits(after, "incomplete", "pass")
	h.tamper(`UPDATE temper_events SET action = 'Close' WHERE action = 'Sell'`)
	const want = "fail; 4 a: refused: needs sold >= 2, found 0"
	h.assertAudits(after, want, want)
}

func TestLinesAreRebuiltAcrossACarry(t *testing.T) {
	h := newShopHistory(t, compileShop())
	h.send("a", "Create", "Sell")
	lines := h.listLines()
	after := compileShop("Open", "Trading", "state = ", `carry = [{from = "Open", to = "Trading"}]`+"\nstate = ")
	if got := must(text(lines).Rebuild(t.Context(), after, Filter{})); got.BadCount != 2 {
		t.Errorf("with no carried event: %+v", got)
	}
	h.swap(after)
	h.send("a", "Sell")
	stored, listed := must(open(t, h.path).Rebuild(t.Context(), nil, Filter{})), must(text(h.listLines()).Rebuild(t.Context(), after, Filter{}))
	if diff := cmp.Diff(stored, listed); diff != "" {
		t.Error(diff)
	}
}

func TestAuditOfASwapInFormat1(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	if err := os.WriteFile(path, must(os.ReadFile("../../../host/testdata/format-1.db")), 0o600); err != nil {
		t.Fatal(err)
	}
	j := open(t, path)
	newest := must(host.NewRebuilder(j.Store).Tables(t.Context(), 2))
	if audit := must(j.Audit(t.Context(), newest, host.Ref{})); audit.Verdict != "pass" || audit.EarlierEvents == 0 {
		t.Errorf("got %+v", audit)
	}
}
