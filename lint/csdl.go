package lint

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

const helpCSDL = "change the spec or " + modelFile + ", so that clients are told what the spec does"

var csdlMismatch = &rule{
	Rule: warning("csdl-mismatch", "A spec and the model.csdl.xml beside it disagree, or that file cannot be read."),
	check: func(p *pass) {
		m := p.models[filepath.Dir(p.At.File)]
		if m == nil {
			return
		}
		t := m.types[p.Name]
		if t == nil {
			if !m.isPartial && m.missing[0] == p.Name {
				p.report(p.At, p.Name, "%s has no entity type %s", modelFile, formatNames(m.missing)).Help = helpCSDL
			}
			return
		}
		if !m.served[p.Name] {
			p.report(p.At, p.Name, "%s has no entity set of %s, so no client can reach one", modelFile, p.Name).
				Help = "add an <EntitySet> to its <EntityContainer>"
		}
		p.compareStates(p.At, "States", "the states of "+p.Name, textsOf(p.source.States), t.states("States"))
		p.compareStates(p.source.Initial.At, "InitialState", "the initial state of "+p.Name, []string{p.source.Initial.Text}, t.states("InitialState"))
		p.compareActions(m.actions[p.Name])
		p.compareRefs(m, t)
	},
}

// readModels reads the model of each directory that has one, and reports what belongs to no loaded entity.
func (r *run) readModels(allLoaded bool) {
	r.models = map[string]*dataModel{}
	report := func(at finding.Position, entity, message, help string) {
		f := csdlMismatch.At(at, entity, entity, message)
		f.Help = help
		r.findings = append(r.findings, f)
	}
	for _, dir := range r.set.Dirs {
		at := finding.Position{File: filepath.Join(dir.Path, modelFile)}
		m, err := readModel(dir.FS, &at)
		if err != nil {
			report(at, "", "cannot read "+modelFile+": "+err.Error(), "the specs are not compared with it until it is fixed")
		}
		if r.models[filepath.Clean(dir.Path)] = m; m == nil || !allLoaded {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(m.types)) {
			if len(m.types[name].states("States")) > 0 && r.set.Entity(name) == nil {
				report(at, name, modelFile+" gives "+name+" states, but it has no spec", "write its *.ioa.toml, or remove the annotation")
			}
		}
	}
	for _, e := range r.program.Entities {
		if m := r.models[filepath.Dir(e.At.File)]; m != nil && m.types[e.Name] == nil {
			m.missing = append(m.missing, e.Name)
		}
	}
}

// compareStates reports two lists that differ as sets. A model that lists nothing says nothing.
func (p *pass) compareStates(at finding.Position, name, what string, specNames, modelItem []string) {
	if len(modelItem) == 0 {
		return
	}
	onlyInSpec, onlyInModel := difference(specNames, modelItem), difference(modelItem, specNames)
	var differences string
	switch {
	case len(onlyInSpec) > 0 && len(onlyInModel) > 0:
		differences = "has " + formatNames(onlyInModel) + " in place of " + formatNames(onlyInSpec)
	case len(onlyInSpec) > 0:
		differences = "lacks " + formatNames(onlyInSpec)
	case len(onlyInModel) > 0:
		differences = "also has " + formatNames(onlyInModel)
	default:
		return
	}
	p.report(at, name, "for %s, %s %s", what, modelFile, differences).Help = helpCSDL
}

func difference(names, others []string) []string {
	seen := setOf(others)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		again := seen[name]
		seen[name] = true
		return again
	})
}

func (p *pass) compareActions(offered []*boundAction) {
	from, to := map[string][]string{}, map[string][]string{}
	for b := range p.blocks {
		name := b.action.Name
		for _, state := range ir.StatesOrAll(p.Entity, b.From) {
			from[name] = append(from[name], p.States[state].Name)
		}
		if to[name] == nil {
			for _, state := range p.endStates(b.action) {
				to[name] = append(to[name], p.States[state].Name)
			}
		}
	}
	var unknown []string
	for _, modelItem := range offered {
		name := modelItem.Name
		if from[name] == nil { // models often prefix an action with its type, to keep the names in a schema distinct
			name = strings.TrimPrefix(name, p.Name)
		}
		if from[name] == nil {
			unknown = append(unknown, modelItem.Name)
			continue
		}
		at := p.source.Action(name).At
		p.compareStates(at, name, "the `from` of "+name, from[name], modelItem.states("ValidFromStates"))
		p.compareStates(at, name, "the `to` of "+name, to[name], modelItem.states("TargetState"))
	}
	if len(unknown) > 0 {
		p.report(p.At, unknown[0], "%s offers actions that %s does not take: %s", modelFile, p.Name, formatNames(unknown)).Help = helpCSDL
	}
}

// compareRefs holds each ref variable to the navigation properties that are constrained by it.
func (p *pass) compareRefs(m *dataModel, t *entityType) {
	refs := map[string]*spec.Variable{}
	for _, v := range p.source.Variables {
		if v.Type == spec.Ref {
			refs[spec.SnakeCase(v.Name.Text)] = v
		}
	}
	for _, nav := range t.Navigations {
		for _, constraint := range nav.Constraints {
			v := refs[spec.SnakeCase(constraint.Property)]
			if v != nil && (nav.Type.name() != v.RefType.Text || !m.mayBeKey(v.RefType.Text, constraint.Referenced)) {
				p.report(v.At, v.Name.Text, "%#q holds the id of a %s, but in %s it stands for %s.%s",
					v.Name.Text, v.RefType.Text, modelFile, nav.Type.name(), constraint.Referenced).Help = helpCSDL
			}
		}
	}
}

// mayBeKey says yes for a type that another document describes, or that inherits its key.
func (m *dataModel) mayBeKey(entity, property string) bool {
	t := m.types[entity]
	if t == nil || len(t.Keys) == 0 {
		return true
	}
	for _, key := range t.Keys {
		if key.Name == property {
			return true
		}
	}
	return false
}
