package host_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/host"
	"github.com/temper/temper/internal/ir"
)

func TestEraseAdmitsOnlySafeUses(t *testing.T) {
	// declare reads "name type" or "name type initial".
	declare := func(variables ...string) string {
		var tables []string
		for _, variable := range variables {
			parts := strings.Fields(variable)
			tables = append(tables, fmt.Sprintf("{ name = %q, type = %q%s }", parts[0], parts[1], strings.Join(slices.Concat([]string{""}, parts[2:]), ", initial = ")))
		}
		return "state = [" + strings.Join(tables, ", ") + "]\n"
	}
	act := func(keys string) string { return `action = [{ name = "Go", ` + keys + " }]\n" }
	send := func(argument, keys string) string {
		return act(keys + ` triggers = [{ name = "tell", kind = "entity", target_entity = "B", target_action = "Go",
			resolve_target = { kind = "create" }, args = { q = "` + argument + `" } }]`)
	}
	timeout := func(argument string) string {
		return `state_timeout = [{ state = "On", after_seconds = 5, on_timeout = "Go", args = { x = "` + argument + `" } }]` + "\n"
	}
	key := func(field string) string { return `key = [{ name = "unique", properties = ["` + field + `"] }]` + "\n" }
	const stores, assigns = `params = ["x"],`, `effect = ["x = params.x"],`
	var (
		text        = declare("x string")
		takesAny    = act(`params = ["q"]`)
		takesCount  = declare("total counter") + act(`effect = ["total = params.q"]`)
		takesString = declare("items list") + act(`effect = ["append(items, params.q)"]`)
		takesRef    = act(`params = [{ name = "q", type = "ref", entity_type = "A" }]`)
		storesInKey = declare("q string") + key("q") + takesAny
	)
	const claimsKey, refusesNull = "the key unique, and the erasure could give it another value", "q of B.Go, which may be refused if it is null"
	for name, c := range map[string]struct{ a, b, names, want string }{
		"key that starts empty":           {text + key("x") + act(`effect = ["x = params.x"]`), "", "x", ""},
		"undeclared key":                  {key("x") + act(`params = ["x"]`), "", "x", ""},
		"empty copy to a key":             {declare("x string", "y string") + key("y") + act(`effect = ["y = x"]`), "", "x y", ""},
		"initial value copied to a key":   {declare(`x string "u"`, "y string") + key("y") + act(`effect = ["y = x"]`), "", "x y", claimsKey},
		"client's parameter in a key":     {declare("y string") + key("y") + act(`effect = ["y = params.x"]`), "", "x y", ""},
		"timeout's placeholder in a key":  {declare("y string") + key("y") + act(`effect = ["y = params.x"]`) + timeout("''"), "", "x y", claimsKey},
		"list in a key":                   {declare("x list") + key("x"), "", "x", ""},
		"edited list in a key":            {declare("x list") + key("x") + act(`effect = ["append(x, 'a')"]`), "", "x", claimsKey},
		"empty argument in a key":         {text + send("x", stores), storesInKey, "x", ""},
		"omitted argument in a key":       {send("x", stores), storesInKey, "x", claimsKey},
		"release of a key in a proof":     {text + send("x", stores), declare(`q string "u"`) + key("q") + takesAny, "x", "its initial value is not empty"},
		"optional argument":               {send("x", stores), takesAny, "x", ""},
		"required argument":               {text + send("x", assigns), takesString, "x", ""},
		"null for a required argument":    {send("x", stores), takesString, "x", refusesNull},
		"original value that is refused":  {text + send("x", stores), takesString, "x", "q of B.Go, which may be refused"},
		"empty string for a ref":          {text + send("x", assigns), takesRef, "x", "refused if it is a string"},
		"counter for a count":             {declare("x counter") + send("x", `effect = ["x += 1"],`), takesCount, "x", ""},
		"int for a count":                 {declare("x int -1") + send("x", stores), takesCount, "x", "refused if it is a negative integer"},
		"string for a count":              {text + send("x", `effect = ["x = '5'"],`), takesCount, "x", "refused if it is a string"},
		"computed argument":               {declare("x counter", "y counter") + send("x - y", ""), takesAny, "x", "a computed value in the argument q of B.Go"},
		"other computed argument":         {declare("x counter", "y counter") + send("y + 1", ""), takesAny, "x", ""},
		"timeout's parameter, optional":   {send("params.x", stores) + timeout("'ops'"), takesAny, "x", ""},
		"timeout's parameter, required":   {send("params.x", stores) + timeout("'ops'"), takesString, "x", refusesNull},
		"timeout's placeholder":           {text + act(`effect = ["x = params.x"]`) + timeout("'a'"), "", "x", ""},
		"timeout's parameter is refused":  {declare("x int", "y string") + act(`params = ["x"]`) + timeout("y"), "", "x", "the timeout of A.On"},
		"copy of one type":                {declare("x counter", "y counter") + act(`effect = ["y = x"]`), "", "x y", ""},
		"conversion":                      {declare("x int", "y counter") + act(`effect = ["y = x"]`), "", "x y", "a conversion in the effect `y = x` of A.Go"},
		"computed assignment":             {declare("x counter", "y counter") + act(`effect = ["y = x + 1"]`), "", "x y", "a computed value in the effect"},
		"increment":                       {declare("x counter", "y counter") + act(`effect = ["y += x"]`), "", "x y", "the effect `y += x` of A.Go"},
		"destination of an increment":     {declare("x counter", "y counter") + act(`effect = ["y += x"]`), "", "y", ""},
		"item that is added and removed":  {declare("y list") + act(`effect = ["remove(y, params.x)", "append(y, params.x)"]`), "", "x y", ""},
		"parameter that a spawn forwards": {act(stores + ` effect = ["spawn('B', 'Go')"]`), act(`params = ["x"]`), "x", ""},
		"spawn's parameter in a guard":    {text + act(`effect = ["x = params.x", "spawn('B', 'Go')"]`), act(`guard = "params.x != 'a'"`), "x", "a guard of B.Go"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startService(t, formatSpec("A On", c.a), formatSpec("B On", c.b))
			s.create("A/a", "")
			if _, err := s.Erase(t.Context(), "A", "a", strings.Fields(c.names)...); c.want == "" {
				assertNoError(t, err)
			} else {
				assertErrorContains(t, new(assertRefusal(t, err, host.NotErasable)), c.want)
			}
		})
	}
}

// A new part of the IR that names a variable must be added to buildDataFlow, and then to this list.
func TestEraseAnalysisCoversTheIR(t *testing.T) {
	uses := []reflect.Type{reflect.TypeFor[ir.Expr](), reflect.TypeFor[ir.FieldID](), reflect.TypeFor[ir.ParamID](), reflect.TypeFor[ir.Arg]()}
	var got []string
	visited := map[reflect.Type]bool{}
	var visitStruct func(reflect.Type)
	visitStruct = func(parent reflect.Type) {
		visited[parent] = true
		for field := range parent.Fields() {
			element := field.Type
			for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, element.Kind()) {
				element = element.Elem()
			}
			if slices.Contains(uses, element) {
				got = append(got, parent.Name()+"."+field.Name)
			}
			if element.Kind() == reflect.Struct && !visited[element] {
				visitStruct(element)
			}
		}
	}
	visitStruct(reflect.TypeFor[ir.Program]())
	slices.Sort(got)
	assertEqual(t, got, strings.Fields(`Aggregate.Filter Aggregate.Key Aggregate.Term Arg.From Arg.Param Carry.As Carry.Guard Clause.Cond
		CrossInvariant.Assert Effect.Arg Effect.Field EntryRule.Assert Expr.Args Expr.Field Expr.Param FieldInvariant.Assert HostParam.Param
		Invariant.Assert Key.Fields Link.Field Liveness.Goal Param.ID Param.Store RefField.Field Setting.Field Setting.From Timeout.Args
		Trigger.Args Trigger.As Trigger.Guard`))
}
