package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

// rule is a kind of finding with the function that looks for it in one entity.
type rule struct {
	finding.Rule
	check func(*pass)
	// needsWholeSet skips the rule while a file has errors, since that file may have what seems to be missing.
	needsWholeSet bool
	// verdict is the verifier's rule that says the same of the same name, if there is one.
	verdict string
}

var rules = []*rule{
	impossibleGuard, impossibleTrigger, redundantClause, overlappingBlocks, impossibleFieldInvariant,
	unwrittenVariable, unreadVariable, unknownField, undeclaredParameter, unstoredParameter,
	unsetReference, staleReference, missingType, refusedReaction, missingArgument, keyedSpawn,
	emptyListGate, unknownCall, unusedIntegration, noTimeout, csdlMismatch,
}

// Rules lists what [Run] can report.
var Rules = func() (list []*finding.Rule) {
	for _, r := range rules {
		list = append(list, &r.Rule)
	}
	return list
}()

func warning(name, summary string) finding.Rule {
	return finding.Rule{Name: name, Severity: finding.Warning, Summary: summary}
}

func optIn(name, summary string) finding.Rule {
	return finding.Rule{Name: name, Severity: finding.Warning, Summary: summary, OptIn: true}
}

// Run returns the findings of every rule, the opt-in ones too.
func Run(set *spec.Set) []finding.Finding {
	r := &run{set: set, program: ir.Compile(set)}
	allLoaded := !slices.ContainsFunc(set.Files, func(f *spec.File) bool { return !f.Loaded })
	r.readModels(allLoaded)
	for id, entity := range r.program.Entities {
		p := &pass{run: r, Entity: entity, id: ir.EntityID(id), source: set.Entity(entity.Name)}
		for _, p.rule = range rules {
			if allLoaded || !p.rule.needsWholeSet {
				p.rule.check(p)
			}
		}
	}
	return r.findings
}

// Beyond returns the lints that say something which the verifier's findings do not.
func Beyond(lints, verdicts []finding.Finding) []finding.Finding {
	type subject struct{ rule, entity, name string }
	reported := map[subject]bool{}
	for i := range verdicts {
		reported[subject{verdicts[i].Rule, verdicts[i].Entity, verdicts[i].Name}] = true
	}
	return slices.DeleteFunc(slices.Clone(lints), func(f finding.Finding) bool {
		return reported[subject{Verdict(f.Rule), f.Entity, f.Name}]
	})
}

// Verdict returns the verifier's rule in favour of which [Beyond] leaves out a lint, or "".
func Verdict(name string) string {
	if i := slices.IndexFunc(rules, func(r *rule) bool { return r.Name == name }); i >= 0 {
		return rules[i].verdict
	}
	return ""
}

// run is what the passes over all entities share.
type run struct {
	set      *spec.Set
	program  *ir.Program
	findings []finding.Finding
	models   map[string]*dataModel            // by directory
	read     map[spec.Symbol]bool             // see isRead
	uses     map[spec.Symbol]finding.Position // see firstUse
}

// pass is one entity under one rule after another.
type pass struct {
	*run
	*ir.Entity
	id     ir.EntityID
	source *spec.Entity
	rule   *rule
	guards []guard // see guardedBlocks
}

// report adds a finding, which stays valid until the next one.
func (p *pass) report(at finding.Position, name, format string, args ...any) *finding.Finding {
	p.findings = append(p.findings, p.rule.At(at, p.Name, name, fmt.Sprintf(format, args...)))
	return &p.findings[len(p.findings)-1]
}

// block is one block that can be a step, as it was compiled and as it was written.
type block struct {
	*ir.Block
	action *ir.Action
	source *spec.Block
}

func blocksOf(action *ir.Action, source *spec.Entity) []block {
	var blocks []block
	for _, written := range source.Action(action.Name).Blocks {
		if written.Kind != spec.Output {
			blocks = append(blocks, block{&action.Blocks[len(blocks)], action, written})
		}
	}
	return blocks
}

// blocks yields each block of the entity.
func (p *pass) blocks(yield func(block) bool) {
	for a := range p.Actions {
		for _, b := range blocksOf(&p.Actions[a], p.source) {
			if !yield(b) {
				return
			}
		}
	}
}

func (p *pass) stateNames(states []ir.StateID) string {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = p.States[state].Name
	}
	return formatNames(names)
}

// formatNames joins names for a message, and cuts a long list short.
func formatNames(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}

func textsOf(names []spec.Name) []string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = name.Text
	}
	return texts
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
