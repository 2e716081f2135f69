package specgen

import (
	"fmt"
	"slices"
)

func (e *entity) declareVariables() {
	index := slices.Index(e.entities, e)
	e.target = e.entities[(index+1+e.IntN(max(len(e.entities)-1, 1)))%len(e.entities)]
	if e.oneIn(8) {
		e.target = e
	}
	e.strict, e.terminal = e.uses(Strict, 2), e.oneIn(5)
	var optional []string
	for _, v := range []struct {
		name    string
		feature Feature
		odds    int
	}{
		{"n", Counters, 1}, {"m", Counters, 4}, {"x", Ints, 1}, {"s", Strings, 1}, {"t", Strings, 4}, {"xs", Lists, 1},
		{"rs", ListsOfIDs, 1}, {e.refName(), Refs, 1}, {"kid", Creation, 2},
	} {
		if e.uses(v.feature, v.odds) {
			optional = append(optional, v.name)
		}
	}
	if e.oneIn(3) {
		optional = append(optional, "b")
	}
	if e.oneIn(8) {
		optional = append(optional, "q")
	}
	e.Shuffle(len(optional), func(i, j int) { optional[i], optional[j] = optional[j], optional[i] })
	e.variables = optional[:min(len(optional), 4-len(e.entities), 3)]
	if !e.oneIn(4) && (len(e.entities) > 1 || e.oneIn(2)) && !e.declares(e.refName()) {
		e.variables = append(e.variables, "r")
	}
	if e.strict && e.oneIn(3) {
		e.variables = append(e.variables, "user")
	}
}

func (e *entity) generateActions() {
	actionCount := 3 + e.IntN(2)
	if e.hasProtocol() {
		actionCount = 2 + e.IntN(2)
	}
	for i, name := range actionNames[:actionCount] {
		a := &action{name: name, blocks: []*block{e.generateBlock(i)}, restricted: e.uses(Senders, 1) && !e.oneIn(4)}
		if !e.strict && e.oneIn(10) {
			a.blocks = append(a.blocks, e.generateBlock(len(actionNames)))
		}
		if e.oneIn(6) {
			a.addSender("client")
		}
		e.actions = append(e.actions, a)
	}
}

func (e *entity) generateBlock(position int) *block {
	b := &block{}
	switch {
	case position < 2 && !e.oneIn(5): // a path through all states, so that most are reached
		b.from, b.to = []string{stateNames[position]}, stateNames[position+1]
	case e.oneIn(2):
		b.from, b.to = e.pickStates(), e.pickState()
	case !e.oneIn(5):
		b.from = e.pickStates()
	}
	if e.oneIn(2) && (position > 0 || e.oneIn(2)) {
		b.guards = append(b.guards, "("+scope{entity: e, block: b, related: true, keyed: true}.generateCondition(1)+")")
	}
	for _, name := range e.variables {
		isReference := slices.Contains(e.listReferences(), name)
		if isReference && (position == 0 && !e.oneIn(6) || e.oneIn(8)) || !isReference && e.oneIn(2) {
			e.generateWrite(b, name)
		}
	}
	if e.strict && e.oneIn(3) {
		e.generateParamConstraint(b)
	}
	return b
}

func (e *entity) generateParamConstraint(b *block) {
	param, rest := "w", `kind = "param_nonempty"`
	switch equality := e.pickText("param_equals_field", "param_not_equals_field"); {
	case e.declares("n"):
		param, rest = "k", fmt.Sprintf(`kind = %q, field = "n"`, e.pickText(equality, "param_greater_than_field"))
	case e.oneIn(2):
		rest = fmt.Sprintf(`kind = %q, field = %q`, equality, e.pickText(append(e.filterDeclared("s", "r"), "Id")...))
	}
	b.addParam(param)
	b.constraints = append(b.constraints, fmt.Sprintf("{ param = %q, %s }", param, rest))
}

// generateWrite adds a write to a variable, usually with a guard that keeps the variable small.
func (e *entity) generateWrite(b *block, name string) {
	effect, guard := "", ""
	switch name {
	case "b":
		if effect = "b = " + e.pickText("true", "true", "false"); e.oneIn(6) {
			effect = "b = " + b.addParam("f")
		}
	case "n", "m":
		effect, guard = e.generateCounterWrite(b, name)
	case "xs", "rs":
		effect, guard = e.generateListWrite(b, name)
	case "s", "t":
		if e.oneIn(2) {
			b.addParam(name)
		} else {
			effect = name + " = " + e.pickText(append(e.filterDeclared("s", "t", "r"), "'x'", "''", "Id")...)
		}
	case "kid":
		effect = e.pickText("", "kid = ''")
	case "r", "q":
		if e.oneIn(8) {
			effect = name + " = " + e.pickText(append(e.filterDeclared("r", "q"), "''")...)
		} else if param := b.addParam(name); e.uses(Related, 2) {
			guard = fmt.Sprintf("%s[%s].status %s", e.target.name, param, e.pickText("== 'A'", "== 'B'", "!= null"))
		}
	default:
		b.addParam(name)
	}
	if effect != "" {
		b.effects = append(b.effects, effect)
	}
	if guard != "" && !e.oneIn(5) {
		b.guards = append(b.guards, guard)
	}
}

func (e *entity) generateCounterWrite(b *block, name string) (effect, guard string) {
	switch kind := e.IntN(8); {
	case kind < 3:
		return name + " += " + e.pickText(e.formatNumber(1), "1", "1", "2"), name + " < " + e.formatNumber(3)
	case kind == 3:
		return name + " -= " + e.pickText("1", "1", "2", e.formatNumber(1)), e.pickText("", name+" > 0")
	case kind == 4:
		other := e.pickText(e.filterDeclared("n", "m")...)
		return name + e.pickText(" = 0", " = "+other, " = "+other+" - 1", " = 2 * "+other, " -= "+other, " += "+other+" - 1"), other + " < 3"
	case kind == 5:
		return name + " += " + b.addParam("k"), name + " + params.k <= " + e.formatNumber(3)
	case kind == 6:
		return name + " -= " + b.addParam("k"), "params.k <= " + name
	}
	return name + " = " + b.addParam("k") + e.pickText("", "", " + 1"), "params.k <= " + e.formatNumber(2)
}

func (e *entity) generateListWrite(b *block, name string) (effect, guard string) {
	kind := e.IntN(6)
	if kind == 0 {
		return "remove_at(" + name + ", " + b.addParam("k") + ")", ""
	}
	item := "'x'"
	if name == "rs" || !e.oneIn(3) {
		item = b.addParam("w")
	} else if e.declares("s") && e.oneIn(2) {
		item = "s"
	}
	if kind < 3 {
		return "remove(" + name + ", " + item + ")", ""
	}
	return "append(" + name + ", " + item + ")", "len(" + name + ") < 2"
}
