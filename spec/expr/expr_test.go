package expr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/temper/temper/spec/expr"
)

// conditions maps a text to its printed form, where that differs.
var conditions = map[string]string{
	"a || b && c => d => e":                                  "",
	"(a => b) => (c || d) && e":                              "",
	"a && (b && c)":                                          "",
	"((a))||(b&&c)":                                          "a || b && c",
	"!n > 0":                                                 "!(n > 0)",
	"!!a && !empty(x)":                                       "",
	"used+params.size-1<=quota":                              "used + params.size - 1 <= quota",
	"n - -1 != -9223372036854775808":                         "",
	"T[r].status not in ['A', 'é', null]":                    "",
	"T[Id].f == len(xs)":                                     "",
	"'x' in xs\n\t|| status in []":                           "'x' in xs || status in []",
	"is_true a && is_false b":                                "a && !b",
	"min n 2 || max n 3":                                     "n >= 2 || n < 3",
	"list_length_min xs 1":                                   "len(xs) >= 1",
	"list_contains tags very hot ":                           "'very hot' in tags",
	"never(Gone)":                                            "status != 'Gone'",
	"ordering(A, 'B c')":                                     "ordering('A', 'B c')",
	"3*a - b * -2 > T[params.p].f":                           "3 * a - b * -2 > T[params.p].f",
	"count > sum && all && exists":                           "",
	"count(x in T where true) == sum(x in T:x.a+2*len(x.b))": "count(x in T) == sum(x in T: x.a + 2 * len(x.b))",
	"!exists(x in T where x.k == params.k && (x.b || 'a' in x.tags))": "",
	"all(x in T where x.k == Id: x.Status == 'A' => empty(x.s))":      "all(x in T where x.k == Id: x.status == 'A' => empty(x.s))",
	"min in xs && max > len && empty":                                 "",
}

var statements = map[string]string{
	"n=m":                                 "n = m",
	"n -= params.p":                       "",
	"n += 2*m+len(xs)":                    "n += 2 * m + len(xs)",
	"remove_at(xs, len(xs) - 1)":          "",
	"set = true":                          "",
	"append(xs, 'a')":                     "",
	"remove(xs, params.x)":                "",
	"remove_at(xs, 0)":                    "",
	"schedule('A', 60)":                   "",
	"spawn('T', 'A')":                     "",
	"spawn('T', 'A', copy)":               "",
	"spawn('T', 'A', copy(a))":            "",
	"spawn('T', 'A', f, 'i', copy(a, b))": "",
	"increment n":                         "n += 1",
	"decrement n by p":                    "n -= params.p",
	"set b false":                         "b = false",
	"schedule_at due Expire":              "schedule_at('Expire', due)",
	"emit order.paid":                     "",
	"trigger send-mail":                   "",
}

func checkPrinted[T fmt.Stringer](t *testing.T, cases map[string]string, parse func(string, expr.Locator) (T, *expr.Error)) {
	for text, want := range cases {
		if want == "" {
			want = text
		}
		if tree, err := parse(text, nil); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if tree.String() != want {
			t.Errorf("%s: got %s, want %s", text, tree, want)
		}
	}
}

func TestConditions(t *testing.T) { checkPrinted(t, conditions, expr.ParseCondition) }

func TestStatements(t *testing.T) { checkPrinted(t, statements, expr.ParseStatement) }

func TestRelatedTests(t *testing.T) {
	checkPrinted(t, map[string]string{`related(Box, id).Colour not in ["a, b", 'c']`: "Box[id].Colour not in ['a, b', 'c']"}, expr.ParseRelatedTest)
}

func shape(n *expr.Node) string {
	var text strings.Builder
	n.Walk(func(n *expr.Node) { fmt.Fprintf(&text, "%d/%d %s %s,", n.Op, len(n.Args), n.Name, n.Value) })
	return text.String()
}

func TestPrecedence(t *testing.T) {
	for text, grouped := range map[string]string{
		"a || b && c": "a || (b && c)", "a => b => c": "a => (b => c)", "a || b => !c && d": "(a || b) => ((!c) && d)",
	} {
		a, _ := expr.ParseCondition(text, nil)
		b, _ := expr.ParseCondition(grouped, nil)
		if shape(a) != shape(b) {
			t.Errorf("%s is not %s", text, grouped)
		}
	}
}

// In each text, ^ precedes the position of the error.
func TestErrorPositions(t *testing.T) {
	check := func(marked string, err *expr.Error) {
		if err == nil || err.At.Column != strings.Index(marked, "^")+1 {
			t.Errorf("%s: got %+v", marked, err)
		}
	}
	for _, marked := range []string{
		"^", "a &&^", "a ^b", "(a^", "a < b ^< c", "a ^= 1", "3^", "status^", "a == ^'open", "a in ['x',^]", "a in [^b]",
		"n > 1^.5", "n > ^9223372036854775808", "(a) ^== b", "T[r]^", "params.^", "empty(^null)", "list_contains xs ^a && b",
	} {
		_, err := expr.ParseCondition(strings.Replace(marked, "^", "", 1), nil)
		check(marked, err)
	}
	for _, marked := range []string{"^", "n = m ^/ 2", "n = m ^* k", "set b ^yes", "emit^", "^push(xs, 1)", "spawn('T', 'A', f, 'i', ^g)", "schedule(^A, 1)"} {
		_, err := expr.ParseStatement(strings.Replace(marked, "^", "", 1), nil)
		check(marked, err)
	}
}

// What parses must print to a text that parses to the same tree.
func FuzzParse(f *testing.F) {
	for _, cases := range []map[string]string{conditions, statements} {
		for text := range cases {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = expr.ParseRelatedTest(text, nil)
		if s, err := expr.ParseStatement(text, nil); err == nil && !s.Worded {
			if again, err := expr.ParseStatement(s.String(), nil); err != nil || again.String() != s.String() {
				t.Errorf("%s reads back as %v, %v", s, again, err)
			}
		}
		// A worded test can hold a quote or a reserved word, which an expression cannot.
		n, err := expr.ParseCondition(text, nil)
		if err != nil || strings.Contains(text, "is_") || strings.Contains(text, "list_") || strings.Contains(text, "min") || strings.Contains(text, "max") {
			return
		}
		if again, err := expr.ParseCondition(n.String(), nil); err != nil && !err.TooLarge || err == nil && shape(again) != shape(n) {
			t.Errorf("%s reads back as %v, %v", n, again, err)
		}
	})
}

func ExampleParseCondition() {
	condition, _ := expr.ParseCondition("is_true paid && min items 1", nil)
	fmt.Println(condition)
	// Output: paid && items >= 1
}
