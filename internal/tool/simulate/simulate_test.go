package simulate

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
	"github.com/temper/temper/verify"
)

func compileDir(t testing.TB, dir string) *jit.Tables {
	t.Helper()
	return jitraw.New(ir.Compile(spectest.Load(t, os.DirFS(dir))))
}

func compileShop(t testing.TB) *jit.Tables { return compileDir(t, "testdata/shop") }

// runScript returns the first failure or error of a script, and the invariants that its last command found broken.
func runScript(t testing.TB, s *Session, script ...string) (problem string, broken []string) {
	for _, line := range script {
		step, err := s.Do(t.Context(), line)
		switch {
		case err != nil:
			return "error: " + err.Error(), nil
		case step != nil && step.Failure != "":
			return step.Failure, nil
		case step != nil:
			broken = step.Broken
		}
	}
	return "", broken
}

func TestExpectationsAndInvalidLines(t *testing.T) {
	tables := compileShop(t)
	const place = "send Order o Place stock_id=s buyer_id=b"
	for script, want := range map[string]string{
		"send Stock s Close -> Closed # a comment":          "",
		"send Stock s Close -> Open":                        "expected the status Open, found Closed",
		"send Stock s Close times 2":                        "expected it to be accepted",
		"send Stock s Close times 2 -> refused":             "",
		"send Stock s Fly -> refused unknown_action":        "",
		"send Stock s Close -> refused":                     "expected a refusal",
		"send Stock s Close -> refused is_true":             "expected a refusal",
		"send Stock s Ship -> refused is_true":              "expected a refusal of the kind is_true, found bad-sender",
		"send Stock s Ship by Order -> Open":                "",
		"send Stock s Ship by Order.Pay times 2":            "",
		"send Stock s Reserve by Order.Place":               "",
		"send Stock s Reserve by Order.Pay -> refused":      "",
		"send Stock s Reserve by timer -> refused":          "",
		"send Stock s Reserve by Order.Plaice":              "error: the sender",
		"send Stock s Close;reacted audit accepted":         "",
		"send Stock s Close;reacted audit refused":          "expected refused, found accepted",
		"send Stock s Close;reacted ship accepted":          "the last request did not come",
		"send Stock s Close;expect Audit new-1 status=Open": "",
		"expect Order o status=Draft receipt=null":          "",
		"expect Order o status=Paid":                        `expected status = "Paid", found "Draft"`,
		"expect Order o invoice=null":                       "error: Order has no field",
		`new Order "a b";expect Order "a b" declines=0`:     "",
		`expect Order o declines="0"`:                       `expected declines = "0", found 0`,
		"new Order p declines=1":                            "error: a new Order cannot be given",
		"new Order o":                                       `error: Order "o" exists`,
		"new Order o -> refused exists":                     "",
		"restore Order o Paid":                              `error: Order "o" exists`,
		"send Order p Place":                                `error: there is no Order "p"`,
		"send Stock s Close times 0":                        "error: times takes an integer above 0",
		"send Stock s Close times 1 times 1":                "error: usage: send",
		"send Stock s Close times 99999999999":              "error: too-large",
		"send Stock s Close ->":                             "error: after ->",
		"send Stock s Close x=[1":                           "error: the value of x: bad JSON",
		"send Stock s Close x=1 x=2":                        "error: x is given twice",
		"send Stock":                                        "error: usage: send",
		"x=1":                                               "error: a line starts with",
		"model joint":                                       `error: the commands "model" and "pin" no longer exist`,
		"pin Order o stock_id Stock s":                      `error: the commands "model" and "pin" no longer exist`,
		"delivery async":                                    "error: delivery must come before",
		"given Stock s Closed":                              "error: Stock is loaded",
		"given Seller x Banned":                             "error: no spec reads",
		"broken Stock ReservedForPaying":                    "expected ReservedForPaying to be false",
		"broken Stock Other":                                "error: Stock has no invariant",

		"given Buyer b Banned;" + place + " -> refused;" + place:                                         "",
		"given Buyer other Banned;" + place:                                                              "",
		"send Stock s Close;" + place + " -> refused rollback":                                           "",
		"send Order o Place stock_id=x buyer_id=b -> refused missing-target;expect Order o status=Draft": "",

		"fire Order o Expire":                                                              "expected it to be accepted",
		"fire Order o Expire -> refused":                                                   "expected the work to be pending",
		"restore Order p Paying;fire Order p Expire -> Cancelled":                          "",
		place + ";fire Order o Expire number 2":                                            "expected it to be accepted",
		place + ";fire Order o Expire number 1;fail Order o charge -> refused not-pending": "",
		place + ";fail Order o charge error=late;expect Order o declines=1 error=late":     "",
		place + ";succeed Order o charge with Decline":                                     "error: the call charge has on_success",
		place + ";succeed Order o charge receipt=r -> Paid;reacted ship queued;expect Stock s reserved=1;" +
			"deliver Stock s ship;expect Stock s reserved=0;deliver Stock s ship -> refused not-pending": "",
	} {
		got, _ := runScript(t, New(tables), strings.Split("new Stock s;new Order o;"+script, ";")...)
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestSettingsChangeDeliveryAndIDs(t *testing.T) {
	problem, _ := runScript(t, New(compileShop(t)), "delivery async", "ids by-type", "new Stock s", "send Stock s Close",
		"reacted audit queued", "deliver Audit audit@1 audit -> Open")
	if problem != "" {
		t.Error(problem)
	}
}

func TestACreationWithAnActionIsOneTransaction(t *testing.T) {
	const dir = "../../../testdata/cases/references/creation-with-action"
	tables := compileDir(t, dir)
	for line, want := range map[string]string{
		"new Note n box_id=b with File title=t -> Filed":                    "",
		"new Note n box_id=b -> refused field-invariant":                    "",
		`new Note n box_id=b with File title="" -> refused field-invariant`: "",
		"new Note n with File box_id=b title=t":                             "expected it to be accepted",
		"new Note n title=t with File":                                      "error: a new Note cannot be given",
		"new Note n with Fly":                                               `error: Note has no action "Fly"`,
		"new Note n with":                                                   "error: usage: new",
		"new Box with":                                                      "",
	} {
		if got, _ := runScript(t, New(tables), "new Box b", line); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	report, err := verify.Run(t.Context(), spectest.Load(t, os.DirFS(dir)), verify.Options{})
	if err != nil {
		t.Fatal(err)
	}
	script := Script(tables, &report.Findings[0], report.Delivery)
	problem, _ := runScript(t, New(tables), script...)
	if problem != "" || !slices.Contains(script, `new Note note1 box_id="box1" with File title="a" -> Filed`) {
		t.Errorf("got %q for\n%s", problem, strings.Join(script, "\n"))
	}
}

type expectedError struct {
	Rule   string `json:"rule"`
	Entity string `json:"entity"`
	Name   string `json:"name"`
}

func TestScriptsShowTheErrorsOfTheAggregateCases(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(spectest.SharedDir(t, "acceptance/aggregates"), "*", "expected.json"))
	for _, file := range files {
		var expected struct {
			Errors []expectedError `json:"errors"`
		}
		if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &expected) != nil {
			t.Fatalf("%s cannot be read: %v", file, err)
		}
		if len(expected.Errors) == 0 {
			continue
		}
		script, err := os.ReadFile(filepath.Join("testdata/aggregates", filepath.Base(filepath.Dir(file))+".sim"))
		if err != nil {
			t.Fatal(err)
		}
		if problem, _ := runScript(t, New(compileDir(t, filepath.Dir(file))), strings.Split(string(script), "\n")...); problem != "" {
			t.Errorf("%s: %s", file, problem)
		}
		for _, e := range expected.Errors {
			want := "broken " + e.Entity + " " + e.Name
			if e.Rule == "dropped-reaction" {
				want = "refused lost-reaction\nreacted " + e.Name + " refused"
			}
			if !strings.Contains(string(script), want) {
				t.Errorf("%s: the script lacks %q", file, want)
			}
		}
	}
}

func TestEveryTraceOfTheVerifierRunsAsAScript(t *testing.T) {
	dirs, _ := filepath.Glob(filepath.Join(spectest.SharedDir(t, "acceptance"), "[aft]*", "*"))
	corpus, _ := filepath.Glob(filepath.Join(spectest.SharedDir(t, "corpus/fairness"), "*"))
	traceCount, lassoCount := 0, 0
	for _, dir := range slices.Concat(dirs, corpus, []string{"testdata/shop"}) {
		if filepath.Base(filepath.Dir(dir)) == "aggregates" {
			continue // they have scripts of their own
		}
		set, err := spec.LoadDirs(dir)
		if err != nil {
			continue // it holds no specs
		}
		report, err := verify.Run(t.Context(), set, verify.Options{Z3: "no-such-program", MaxStates: 200_000})
		if err != nil {
			t.Fatal(err)
		}
		tables := jitraw.New(ir.Compile(set))
		for _, f := range report.Findings {
			if f.Trace == nil {
				continue
			}
			if traceCount++; f.CycleStart != nil {
				lassoCount++
			}
			script := Script(tables, &f, report.Delivery)
			if problem, _ := runScript(t, New(tables), script...); problem != "" {
				t.Errorf("%s: %s in\n%s", dir, problem, strings.Join(script, "\n"))
			}
		}
	}
	if traceCount < 5 || lassoCount == 0 {
		t.Errorf("found only %d traces, of which %d are lassos", traceCount, lassoCount)
	}
}

func TestBrokenInvariantsAreNamed(t *testing.T) {
	for script, want := range map[string][]string{
		"restore Stock s Open reserved=1;restore Order o Paying stock_id=s":                           nil,
		"new Stock s;restore Order o Paying stock_id=s":                                               {"Stock.ReservedForPaying"},
		"new Stock s;new Order o;send Order o Place stock_id=s buyer_id=b":                            nil,
		"new Stock s;new Order o;send Order o Place stock_id=s buyer_id=b;send Stock s Ship by Order": {"Stock.ReservedForPaying"},
	} {
		if problem, got := runScript(t, New(compileShop(t)), strings.Split(script, ";")...); problem != "" || !slices.Equal(got, want) {
			t.Errorf("%s: got %v %s, want %v", script, got, problem, want)
		}
	}
}

func TestRulesOnStepsAndHistoryAreNamed(t *testing.T) {
	tables := jitraw.New(ir.Compile(spectest.Of(t, `automaton = {name = "T", states = ["A", "B", "C"], initial = "A"}
state = [{name = "ok", type = "bool"}]
action = [{name = "Skip", from = ["A"], to = "C"}, {name = "Allow", from = ["A"], effect = ["ok = true"]},
  {name = "Enter", from = ["A"], to = "B"}, {name = "Leave", from = ["B", "C"], to = "C"}]
entry_rule = [{name = "Entry", place = "B", assert = "ok"}]
invariant = [{name = "Order", assert = "ordering(B, C)"}, {name = "Final", when = ["C"], assert = "no_further_transitions"}]`)))
	for actions, want := range map[string][]string{
		"Skip": {"T.Order"}, "Enter": {"T.Entry"}, "Allow Enter": nil, "Enter Leave": nil, "Enter Leave Leave": {"T.Final"},
	} {
		script := []string{"new T t"}
		for action := range strings.FieldsSeq(actions) {
			script = append(script, "send T t "+action)
		}
		if problem, got := runScript(t, New(tables), script...); problem != "" || !slices.Equal(got, want) {
			t.Errorf("%s: got %v %s, want %v", actions, got, problem, want)
		}
	}
}

func TestWalkCommitsAndFollowsItsSeed(t *testing.T) {
	const requestCount = 300
	walk := func(seed uint64) (script string) {
		s := New(compileShop(t))
		for line := range s.Walk(seed, requestCount) {
			if problem, broken := runScript(t, s, line); problem != "" || broken != nil {
				t.Fatalf("%s: %s %v", line, problem, broken)
			}
			script += line + "\n"
		}
		return script
	}
	first := walk(1)
	if strings.Count(first, "\n")-strings.Count(first, "new ") != requestCount || first != walk(1) || first == walk(2) {
		t.Error("a seed must give one walk, of the requested length")
	}
	for _, verb := range []string{"send", "fire", "succeed", "fail", "deliver"} {
		if !strings.Contains(first, "\n"+verb+" ") {
			t.Errorf("the walk has no %q", verb)
		}
	}
}

func TestWalkFindsTheOneEnabledActionAmongThousands(t *testing.T) {
	var text strings.Builder
	text.WriteString("automaton = {name = 'A', states = ['S'], initial = 'S'}\naction = [{name = 'Open'}")
	for i := range 3000 {
		fmt.Fprintf(&text, ", {name = 'Shut%d', guard = 'false'}", i)
	}
	s, sentCount := New(jitraw.New(ir.Compile(spectest.Of(t, text.String()+"]")))), 0
	for line := range s.Walk(1, 10) {
		runScript(t, s, line)
		sentCount += strings.Count(line, "Open")
	}
	if sentCount != 10 {
		t.Errorf("the walk ended after %d requests", sentCount)
	}
}

func TestITFHasAStateForEachTransactionAndALoop(t *testing.T) {
	s := New(compileShop(t))
	s.ITF = &ITF{}
	runScript(t, s, "new Stock s", "new Order o", "send Stock s Ship -> refused", "cycle", "send Order o Place stock_id=s buyer_id=b note=null")
	var out strings.Builder
	var trace struct {
		Loop   int              `json:"loop"`
		States []jsontext.Value `json:"states"`
	}
	if err := s.ITF.Write(&out); err != nil || json.Unmarshal([]byte(out.String()), &trace) != nil || len(trace.States) != 3 || trace.Loop != 1 {
		t.Fatalf("%v: %s", err, &out)
	}
	const want = `{"#meta":{"index":2},"mbt::actionTaken":"Place","mbt::nondetPicks":{"entity":"Order","id":"o",` +
		`"params":{"buyer_id":"b","note":{"#unserializable":"null"},"stock_id":"s"},"refused":false,"sender":"client"},` +
		`"pending":[{"entity":"Order","id":"o","kind":"timeout","name":"Expire"},{"entity":"Order","id":"o","kind":"call","name":"charge"}],` +
		`"records":{"#map":[[{"#tup":["Stock","s"]},{"fields":{"reserved":{"#bigint":"1"}},"status":"Open"}],` +
		`[{"#tup":["Order","o"]},{"fields":{"buyer_id":"b","declines":{"#bigint":"0"},"stock_id":"s"},"status":"Paying"}]]}}`
	if got := string(trace.States[2]); got != want {
		t.Errorf("got %s", got)
	}
}

func TestITFEscapesReservedNames(t *testing.T) {
	one := value.OfString("1")
	got := marshal(encodeValues(value.Object{"tag": one, "_tag": one, "#bigint": one, "tags": value.OfList(), "_x": one}))
	if want := `{"_#bigint":"1","__tag":"1","_tag":"1","_x":"1","tags":[]}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func FuzzScript(f *testing.F) {
	f.Add("new Stock s\nnew Order o\ngiven Buyer b Ok\nsend Order o Place stock_id=s buyer_id=b\nsucceed Order o charge\ndeliver Stock s ship\nshow")
	f.Add("delivery async\nnew Order \"->\"\ncycle\nsend Order \"->\" Place \"a b\"={\"x\":1.5} by timer -> refused x\nfire Order o Expire number 1")
	tables := compileShop(f)
	f.Fuzz(func(t *testing.T, script string) {
		s := New(tables)
		for line := range strings.Lines(script) {
			if c, err := parseCommand(line); err == nil {
				if again, err := parseCommand(c.String()); err != nil || again.String() != c.String() {
					t.Fatalf("%q is written as %q, which reads as %q: %v", line, c, again, err)
				}
			}
			if strings.Contains(line, "times") {
				continue // a long run adds no coverage
			}
			if step, _ := s.Do(t.Context(), line); step != nil && strings.ContainsAny(strings.Join(step.Lines(), ""), "\x1b\n") {
				t.Fatalf("unsafe output: %q", step.Lines())
			}
		}
	})
}
