package migrate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

// Reason says what stays in the table dialect, and why.
type Reason string

const (
	leftEmit        Reason = "`emit`: no expression announces an event"
	leftTrigger     Reason = "`trigger` for a call that is not among the action's own [[action.triggers]]"
	leftIntegration Reason = "[[integration]]: the expression dialect has only [[action.triggers]]"
	leftInvariant   Reason = "`no_further_transitions` or `ordering`: `terminal` would lose the invariant's name, and no expression says `ordering`"
	leftType        Reason = "a type that the expression dialect lacks"
	leftDerivedID   Reason = "`entity_id` in a [[key]]: the expression dialect derives no ids"
	leftSpawn       Reason = "effects with a spawn that `spawn(...)` cannot say: it needs an action, and `store_id_in` for an id"
	leftText        Reason = "a value or a name that no expression can hold, such as a fraction or a string with a ' in it"
	leftFile        Reason = "the whole file: in this layout of TOML, a rewrite would change its meaning or its comments"
)

// Change is a file with its new contents.
type Change struct {
	Path     string
	Old, New []byte
}

// Location is some lines of a file as it was.
type Location struct {
	Path  string
	Lines []int
}

// Plan is what a migration changes, and what it leaves in the table dialect. Files are in the order of their paths.
type Plan struct {
	Changes    []Change
	Unmigrated map[Reason][]Location
}

// Rewrite plans the migration of a set, given as the contents of each path. It leaves out the files that do not load.
// The set has the same digest after the changes, and after any part of them.
func Rewrite(sources map[string][]byte) (*Plan, error) {
	plan, before, rewritten := &Plan{Unmigrated: map[Reason][]Location{}}, spec.LoadSources(sources), maps.Clone(sources)
	for _, file := range before.Files {
		if file.Loaded && file.Entity != nil {
			rewritten[file.Path] = plan.add(file.Path, sources[file.Path], file.Entity)
		}
	}
	if len(plan.Changes) > 0 && !slices.Equal(semanticFingerprint(before), semanticFingerprint(spec.LoadSources(rewritten))) {
		return nil, errors.New("the rewritten specs would not mean the same, so none is rewritten; please report this")
	}
	return plan, nil
}

// add returns the new contents of a file.
func (p *Plan) add(path string, contents []byte, entity *spec.Entity) []byte {
	mark, old := cutByteOrderMark(contents)
	text, left, err := rewrite(old, entity)
	if err != nil || text != old && !equivalent(path, old, text) {
		text, left = old, map[Reason][]int{leftFile: {1}}
	}
	for reason, lines := range left {
		p.Unmigrated[reason] = append(p.Unmigrated[reason], Location{path, lines})
	}
	if text == old {
		return contents
	}
	p.Changes = append(p.Changes, Change{Path: path, Old: contents, New: []byte(mark + text)})
	return []byte(mark + text)
}

// rewrite first takes arrays out of strings, so that the second pass finds each table that the loader has read.
func rewrite(text string, entity *spec.Entity) (string, map[Reason][]int, error) {
	d, err := parse(text)
	if err != nil {
		return "", nil, err
	}
	for d.reshape(d.root, spec.FileSchema); len(d.edits) > 0; d.reshape(d.root, spec.FileSchema) {
		if text, err = d.edited(); err != nil {
			return "", nil, err
		}
		if d, err = parse(text); err != nil {
			return "", nil, err
		}
	}
	r := &rewriter{document: d, entity: entity, unmigrated: map[Reason][]int{}}
	r.rewrite()
	left := map[Reason][]int{}
	for reason, offsets := range r.unmigrated {
		left[reason] = linesAt(text, offsets)
	}
	text, err = d.edited()
	return text, left, err
}

func linesAt(text string, offsets []int) []int {
	var lines []int
	line, from := 1, 0
	for _, offset := range slices.Sorted(slices.Values(offsets)) {
		line, from = line+strings.Count(text[from:offset], "\n"), offset
		lines = append(lines, line)
	}
	return slices.Compact(lines)
}

func equivalent(path, old, rewritten string) bool {
	alone := func(text string) []string {
		return semanticFingerprint(spec.LoadSources(map[string][]byte{path: []byte(text)}))
	}
	return slices.Equal(alone(old), alone(rewritten)) && slices.Equal(comments(old), comments(rewritten))
}

// semanticFingerprint is the digest of a set, and what the digest leaves out: events, output actions and the names of invariants.
func semanticFingerprint(set *spec.Set) []string {
	facts := []string{ir.Compile(set).Digest()}
	for _, e := range set.Entities {
		for _, inv := range e.Invariants {
			facts = append(facts, fmt.Sprint(inv.Kind, inv.Name.Text))
		}
		for _, action := range e.Actions {
			for _, b := range action.Blocks {
				facts = append(facts, b.Name.Text, string(b.Kind))
				for _, s := range b.Effects {
					if s.Verb != expr.Call {
						facts = append(facts, s.String())
					}
				}
			}
		}
	}
	return facts
}

// comments returns those of a text, sorted.
func comments(text string) []string {
	d := document{text: text}
	var all []string
	for _, c := range tomltree.OutlineOf([]byte(text)).Comments {
		all = append(all, d.comment(c))
	}
	slices.Sort(all)
	return all
}
