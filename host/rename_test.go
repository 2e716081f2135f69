package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/temper/temper/host"
)

// formatFieldsSpec returns a type with the given fields. "b" is an int, "b<a" one that is renamed from a, and "?b" an
// undeclared field. The action Set writes each of them.
func formatFieldsSpec(fields string) string {
	var variables, params []string
	for field := range strings.FieldsSeq(fields) {
		name, previous, isRenamed := strings.Cut(strings.TrimPrefix(field, "?"), "<")
		params = append(params, fmt.Sprintf("%q", name))
		if isRenamed {
			variables = append(variables, fmt.Sprintf(`{ name = %q, type = "int", initial = 0, renamed_from = %q }`, name, previous))
		} else if field == name {
			variables = append(variables, fmt.Sprintf(`{ name = %q, type = "int", initial = 0 }`, name))
		}
	}
	return formatSpec("Row Open", fmt.Sprintf("state = [%s]\naction = [{ name = \"Set\", params = [%s] }]",
		strings.Join(variables, ", "), strings.Join(params, ", ")))
}

func TestSwapMovesStoredValues(t *testing.T) {
	for name, test := range map[string]struct {
		old, next      string
		inputs, params string
		discarded      string // the field that the swap is refused for, unless Discard lists it
		want           string
	}{
		"rename":                              {old: "a", next: "b<a", params: `"a": 1`, want: `"b": 1`},
		"rename of an undeclared field":       {old: "?a", next: "b<a", params: `"a": 1`, want: `"b": 1`},
		"rename of an unmentioned input":      {old: "x", next: "x b<a", inputs: `"a": 1`, want: `"x": 0, "b": 1`},
		"renamed_from names no stored field":  {old: "b", next: "b<a", params: `"b": 1`, want: `"b": 1`},
		"renamed_from stays in the spec":      {old: "b<a ?a", next: "b<a ?a x", params: `"a": 1, "b": 2`, want: `"a": 1, "b": 2, "x": 0`},
		"renamed_from is removed":             {old: "b<a", next: "b", params: `"b": 1`, want: `"b": 1`},
		"new variable with the previous name": {old: "b<a", next: "a b", params: `"b": 1`, want: `"a": 0, "b": 1`},
		"second rename":                       {old: "b<a", next: "c<b a", params: `"b": 1`, want: `"a": 0, "c": 1`},
		"rename over a variable":              {old: "a b", next: "b<a", params: `"a": 1, "b": 2`, discarded: "b", want: `"b": 1`},
		"rename to the previous name of a removed variable": {
			old: "b<a x", next: "a<x", params: `"b": 1, "x": 2`, discarded: "b", want: `"a": 2`,
		},
		"rename of an undeclared field to the previous name of a removed variable": {
			old: "b<a ?x", next: "a<x", params: `"b": 1, "x": 2`, discarded: "b", want: `"a": 2`,
		},
		"removal beside an undeclared field with the previous name": {
			old: "b<a ?a", next: "?a", params: `"a": 1, "b": 2`, discarded: "b", want: `"a": 1`,
		},
		"rollback":                        {old: "b<a", next: "a", params: `"b": 1`, want: `"a": 1`},
		"rollback to an undeclared field": {old: "b<a", next: "?a", params: `"b": 1`, want: `"a": 1`},
		"rollback of a second rename":     {old: "c<b", next: "b<a", inputs: `"a": 2`, params: `"c": 1`, want: `"a": 2, "b": 1`},
		"rollback of a second rename beside an undeclared field": {
			old: "c<b ?a", next: "b<a ?a", params: `"a": 2, "c": 1`, want: `"a": 2, "b": 1`,
		},
		"rollback to specs that store a parameter under the new name": {old: "b<a", next: "a ?b", params: `"b": 1`, want: `"a": 1`},
		"rollback from specs that store a parameter under the old name": {
			old: "b<a ?a", next: "a", params: `"a": 2, "b": 1`, discarded: "a", want: `"a": 1`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := startService(t, formatFieldsSpec(test.old))
			s.create("Row/r", test.inputs)
			s.send("Row/r Set", test.params)
			var options host.SwapOptions
			if test.discarded != "" {
				options.Discard = []string{"Row." + test.discarded}
				assertMisfit(t, s.swapWith(host.SwapOptions{}, formatFieldsSpec(test.next)), options.Discard...)
			}
			assertNoError(t, s.swapWith(options, formatFieldsSpec(test.next)))
			s.assertRecord("Row/r", "Open", "")
			assertEqual(t, must(s.Get(t.Context(), "Row", "r")).Fields, parseValues(test.want))
		})
	}
}

func TestEraseFollowsARenameThatARollbackUndid(t *testing.T) {
	s := startService(t, formatFieldsSpec("a"))
	s.create("Row/r", "")
	must(s.swap(formatFieldsSpec("a ?unused"))) // it leaves no event
	must(s.swap(formatFieldsSpec("b<a")))
	s.send("Row/r Set", `"b": 918273645`)
	assertNoError(t, s.swapWith(host.SwapOptions{AllowRollback: true}, formatFieldsSpec("a")))
	assertEqual(t, must(s.Erase(t.Context(), "Row", "r", "a")), []string{"a"})
	assertEqual(t, strings.Contains(s.dumpStore(), "918273645"), false)
}
