package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec/expr"
)

// readParams takes binds set if the written types count.
func (r *reader) readParams(items []*node, b *Block, binds bool) {
	seen := uniqueNames{}
	for _, item := range items {
		p := r.readParam(item)
		if binds {
			r.warnOfUnknownType(item)
		}
		r.rejectReserved(p.Name)
		r.recordParam(b.Name.Text, p.Name, true)
		if _, again := seen[p.Name.Text]; (binds || !again) && r.declareUnique(seen, "the parameter", p.Name) {
			b.Params = append(b.Params, p)
		}
		if v := r.Entity.refNamed(p.Name.Text); v != nil && v.RefType.Text != p.RefType.Text {
			r.report(typeMismatch, p.Name.At, "the parameter %#q must be a ref to %s, like the variable", p.Name.Text, v.RefType.Text).
				Help = fmt.Sprintf(`write { name = %q, type = "ref", entity_type = %q }`, p.Name.Text, v.RefType.Text)
		}
	}
}

// refNamed returns the ref variable that stores a parameter, or nil.
func (e *Entity) refNamed(param string) *Variable {
	if v := e.variables[param]; len(e.refs) == 0 || v != nil && v.Type != Ref {
		return nil
	}
	return e.refs[SnakeCase(param)]
}

func (r *reader) warnOfUnknownType(param *node) {
	if name := r.name(param, "type"); name.Text != "" && !slices.Contains(variableTable.Key("type").Values, name.Text) {
		f := r.report(ignoredKey, name.At, "there is no type %#q, so the parameter takes any value", name.Text)
		r.suggest(f, name.Text, maps.Keys(typeNames))
	}
}

func (r *reader) readParam(item *node) Param {
	if item.Kind == tomltree.String {
		r.validateName(item)
		return Param{Name: r.nameIn(item)}
	}
	p := Param{Name: r.name(item, "name"), Type: typeNames[cmp.Or(text(item, "type"), "string")], Source: text(item, "source")}
	p.RefType, p.Nullable = r.refType(item, p.Type), flag(item, "nullable")
	if p.Source != "" && p.Nullable {
		r.report(badValue, r.keyAt(item.Get("nullable")), "a parameter with a `source` cannot be nullable")
	}
	if p.Source != "" && p.Type != String {
		r.report(typeMismatch, r.keyAt(item.Get("source")), "a parameter with a `source` must be a string")
	}
	if p.Source != "" {
		r.requireStrict(item, "source", "whoever creates a record could fill in the field")
	}
	return p
}

// checkNullableParams reports a nullable parameter that the block reads, since that makes it required.
func (r *reader) checkNullableParams(b *Block) {
	for _, p := range b.Params {
		if !p.Nullable {
			continue
		}
		if i := slices.IndexFunc(b.read, func(name Name) bool { return name.Text == p.Name.Text }); i >= 0 {
			r.report(badValue, b.read[i].At, "the parameter %#q is nullable, so no guard, constraint or effect may read it", p.Name.Text).
				Help = "remove `nullable`"
		}
	}
}

// minParamTypoLength keeps short names such as x and y from being taken for each other.
const minParamTypoLength = 4

// checkMisspelledParams reports a parameter that a guard reads and the block does not list, if it is at edit distance 1 from
// a listed one that nothing reads. Any other parameter is declared by being read.
func (r *reader) checkMisspelledParams(b *Block, tested []Name) {
	if len(tested) == 0 {
		return
	}
	listed, isRead := map[string]bool{}, map[string]bool{}
	for _, name := range b.read {
		isRead[name.Text] = true
	}
	var unread []string
	for _, p := range b.Params {
		listed[p.Name.Text] = true
		if !isRead[p.Name.Text] && len(unread) < maxSuggestions {
			unread = append(unread, p.Name.Text)
		}
	}
	for _, name := range tested {
		if listed[name.Text] {
			continue
		}
		if suggestion, distance := findNearest(name.Text, slices.Values(unread), 1); suggestion != "" && (distance == 0 || len(suggestion) >= minParamTypoLength) {
			f := r.report(unknownName, name.At, "%s has no parameter %#q", b.Name.Text, name.Text)
			f.Name = name.Text
			proposeFix(f, name.Text, suggestion)
		}
	}
}

// checkConstrainedTypes reports a constraint that no value of its parameter's written type could meet.
func (r *reader) checkConstrainedTypes(b *Block) {
	if len(b.Constraints) == 0 {
		return
	}
	written := map[string]Type{}
	for _, p := range b.Params {
		written[p.Name.Text] = p.Type
	}
	for _, test := range b.Constraints {
		param, expected := test.Args[0], String
		if v := r.Entity.variables[test.Args[len(test.Args)-1].Name]; test.Op == expr.Gt {
			expected = Int
		} else if v != nil && test.Op != expr.NonBlank {
			expected = v.Type.baseType()
		}
		if found := written[param.Name]; found != Untyped && expected != Untyped && expected != anyType && found.baseType() != expected {
			r.report(typeMismatch, param.At, "the constraint needs %s, but the parameter %#q is %s", expected.description(), param.Name, found.description())
		}
	}
}

// checkPassedParams reports a parameter that a trigger passes on and that no block of its action lists or reads.
func (r *reader) checkPassedParams(action *Action) {
	if len(action.passed) == 0 {
		return
	}
	declared := map[string]bool{}
	for _, b := range action.Blocks {
		for _, p := range b.Params {
			declared[p.Name.Text] = true
		}
		for _, name := range b.read {
			declared[name.Text] = true
		}
	}
	for _, name := range action.passed {
		if !declared[name.Text] {
			f := r.report(unknownName, name.At, "%s has no parameter %#q", action.Name.Text, name.Text)
			f.Name, f.Help = name.Text, "list it in the action's `params`"
			r.suggest(f, name.Text, maps.Keys(declared))
		}
	}
}
