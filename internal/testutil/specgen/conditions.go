package specgen

import (
	"fmt"
	"strings"
)

// scope says what a condition may read.
type scope struct {
	*entity
	block   *block // whose parameters it may read; nil for none
	related bool   // the statuses and fields of other records
	keyed   bool   // aggregates with a key
	unkeyed bool   // aggregates with none
}

func (s scope) pickOrder() string    { return s.pickText(" < ", " <= ", " == ", " != ", " >= ", " > ") }
func (s scope) pickEquality() string { return s.pickText(" == ", " != ") }

func (s scope) generateCondition(depth int) string {
	switch {
	case depth > 0 && s.oneIn(3):
		format := s.pickText("(%s) && (%s)", "(%s) || (%s)", "(%s) || (%s)", "(%s) => (%s)", "!(%s) || !(%s)")
		return fmt.Sprintf(format, s.generateCondition(depth-1), s.generateCondition(depth-1))
	case s.keyed && s.uses(Aggregates, 2):
		return s.generateAggregateTest()
	case s.related && s.oneIn(3):
		return s.generateRelatedTest()
	case len(s.variables) == 0 || s.oneIn(5):
		return s.generateStatusTest("status")
	}
	return s.generateFieldTest(s.pickText(s.variables...))
}

func (s scope) generateStatusTest(subject string) string {
	if s.oneIn(5) {
		return subject + s.pickText(" in ", " not in ") + s.pickText("['A', 'B']", "['B', 'C']", "['A', 'C']")
	}
	return fmt.Sprintf("%s%s'%s'", subject, s.pickEquality(), s.pickState())
}

func (s scope) generateFieldTest(name string) string {
	readsParam := s.block != nil && s.oneIn(3)
	switch name {
	case "b":
		return s.pickText("b", "!b")
	case "n", "m", "x":
		other := s.pickText(s.filterDeclared("n", "m", "x")...)
		switch {
		case readsParam:
			return s.block.addParam("k") + s.pickOrder() + name
		case other != name:
			return s.pickText(name+s.pickOrder()+other, name+s.pickText(" + ", " - ", " + 2 * ")+other+s.pickOrder()+s.formatNumber(s.IntN(4)))
		}
		return name + s.pickOrder() + s.formatNumber(s.IntN(4))
	case "xs", "rs":
		item := s.pickText(append(s.filterDeclared("s", "r"), "'x'", "Id")...)
		if readsParam {
			item = s.block.addParam("w")
		}
		return s.pickText(item+" in "+name, item+" not in "+name, "empty("+name+")", "len("+name+")"+s.pickOrder()+"1")
	}
	if readsParam {
		return s.block.addParam("w") + s.pickEquality() + s.pickText(name, name, "Id")
	}
	other := s.pickText(append(s.filterDeclared("s", "t", "r", "q"), "'x'", "''", "Id")...)
	return s.pickText(name+s.pickEquality()+other, "empty("+name+")", "!empty("+name+")")
}

func (s scope) generateRelatedTest() string {
	references := append(s.listReferences(), s.filterDeclared("rs", "rs")...)
	if len(references) == 0 || s.oneIn(10) {
		references = []string{"Id"}
	}
	reference := s.pickText(references...)
	if s.block != nil && s.uses(Related, 4) {
		reference = s.block.addParam("w")
	}
	record := s.target.name + "[" + reference + "]"
	test := s.generateStatusTest(record + ".status")
	switch {
	case s.uses(Outside, 2):
		test = s.pickText(unloadedType+"["+reference+"].status"+s.pickEquality()+"'Up'", record+".status"+s.pickEquality()+"'Deleted'")
	case s.uses(Related, 2) && len(s.target.variables) > 0:
		test = s.generateRelatedFieldTest(record)
	case s.oneIn(8):
		test = record + ".status" + s.pickEquality() + "null"
	}
	if s.declares(reference) && s.oneIn(3) {
		return "empty(" + reference + ") || " + test
	}
	return s.pickText(test, test, test, "!("+test+")")
}

func (s scope) generateRelatedFieldTest(record string) string {
	name := s.pickText(s.target.variables...)
	switch read := record + "." + name; name {
	case "b":
		return read + " == " + s.pickText("true", "false")
	case "n", "m", "x":
		return read + s.pickOrder() + s.pickText(append(s.filterDeclared("n"), "1", "2")...)
	case "xs", "rs":
		return read + " != null"
	default:
		return read + s.pickEquality() + s.pickText(append(s.filterDeclared("s", "r"), "Id", "Id")...)
	}
}

func (s scope) generateAggregateTest() string {
	over := pick(s.generator, s.entities...)
	var conjuncts []string
	if keys := over.listReferences(); len(keys) > 0 && (!s.unkeyed || !s.oneIn(4)) {
		group := "Id"
		if references := s.listReferences(); len(references) > 0 && over.target != s.entity {
			group = s.pickText(references...)
		}
		if s.block != nil && s.oneIn(5) {
			group = s.block.addParam("w")
		}
		conjuncts = append(conjuncts, "v."+s.pickText(keys...)+" == "+group)
	} else if !s.unkeyed {
		return s.generateStatusTest("status")
	}
	generateFilter := func() string {
		if tests := over.filterDeclared("b", "n"); len(tests) > 0 && s.oneIn(3) {
			return map[string]string{"b": "v.b", "n": "v.n > 0"}[s.pickText(tests...)]
		}
		return s.generateStatusTest("v.status")
	}
	if !s.oneIn(4) {
		conjuncts = append(conjuncts, generateFilter())
	}
	domain := "v in " + over.name
	if conjuncts != nil {
		domain += " where " + strings.Join(conjuncts, " && ")
	}
	bound := s.pickText(" <= 1", " <= 1", " < 3", " == 0", " > 0", s.pickOrder()+s.pickText(append(s.filterDeclared("n"), "2")...))
	switch terms := over.filterDeclared("n", "m", "x"); {
	case len(terms) > 0 && s.oneIn(3):
		return "sum(" + domain + ": v." + s.pickText(terms...) + ")" + bound
	case s.oneIn(4):
		return "all(" + domain + ": " + generateFilter() + ")"
	case s.oneIn(3):
		return s.pickText("", "!") + "exists(" + domain + ")"
	}
	return "count(" + domain + ")" + bound
}
