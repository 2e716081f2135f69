package spec

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/temper/temper/spec/expr"
)

// foreignName is a use of a state, field or action of another type, or a read of that type itself.
type foreignName struct {
	entity string
	kind   SymbolKind
	name   Name
}

// recordTypeUse notes the name of a type that need not be loaded.
func (r *reader) recordTypeUse(entity Name) Name {
	r.recordOccurrence(Symbol{Kind: EntitySymbol, Entity: entity.Text, Name: entity.Text}, entity.At, false)
	return entity
}

func (r *reader) recordTypeRead(entity Name) {
	r.foreign = append(r.foreign, foreignName{entity: r.recordTypeUse(entity).Text, kind: EntitySymbol, name: entity})
}

func (r *reader) recordActionUse(entity, action Name) {
	r.foreign = append(r.foreign, foreignName{entity: r.recordTypeUse(entity).Text, kind: ActionSymbol, name: action})
}

// minTypoLength is the shortest name of a type in which an edit distance of 1 is taken for a misspelling, not for another type.
const minTypoLength = 6

// linker resolves names across files. It looks only into files that have no error of their own, so that an error in
// one file causes none in another.
type linker struct {
	loaded      map[string]*Entity
	names       []string        // of loaded, in the order of the files
	failed      map[string]bool // the types of the other files, as normalizeTypeName gives them
	suggestions map[string]string
	stored      map[Symbol]bool
	readers     []*reader
	hasUnparsed bool // nothing is known of some spec file
}

func link(readers []*reader) {
	l := &linker{readers: readers, loaded: map[string]*Entity{}, failed: map[string]bool{}, suggestions: map[string]string{}}
	owners := map[string]*reader{}
	for _, r := range readers {
		if owner := owners[r.typeName]; owner == nil {
			owners[r.typeName] = r
		} else if r.typeName != "" && r.Entity != nil {
			r.report(duplicateName, r.Entity.Name.At, "the entity type %s is already declared in %s", r.typeName, owner.Path).Name = r.typeName
		}
		l.hasUnparsed = l.hasUnparsed || r.Entity == nil && r.base != crossInvariantsFile
		switch {
		case r.failed && r.typeName == "":
			l.failed[normalizeTypeName(strings.TrimSuffix(cmp.Or(r.expectedName, r.base), specSuffix))] = true
		case r.failed && owners[r.typeName] == r:
			l.failed[normalizeTypeName(r.typeName)] = true
		case !r.failed && r.Entity != nil:
			l.loaded[r.typeName], l.names = r.Entity, append(l.names, r.typeName)
		}
	}
	for _, r := range readers {
		l.checkAggregates(r)
		l.resolve(r)
		l.checkSenders(r)
		l.checkPassedIdentities(r)
	}
}

// normalizeTypeName makes the name of a type equal to the usual name of its file.
func normalizeTypeName(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

// DeletedStatus is the status that upstream's server gives to a deleted record. A related status may be compared with
// it, whether or not the type declares it.
const DeletedStatus = "Deleted"

// lookUp returns the type of a name as the file of r sees it, or nil.
func (l *linker) lookUp(r *reader, name string) *Entity {
	if name == r.typeName && r.Entity != nil {
		return r.Entity
	}
	return l.loaded[name]
}

func (l *linker) resolve(r *reader) {
	seen, warned := map[foreignName]bool{}, map[string]bool{}
	for _, use := range r.foreign {
		if seen[use] || use.name.Text == "" { // one table may stand for several reads
			continue
		}
		seen[use] = true
		e := l.lookUp(r, use.entity)
		symbol := Symbol{Kind: use.kind, Entity: use.entity, Name: use.name.Text}
		switch {
		case use.kind == EntitySymbol:
			if e == nil {
				l.reportMissingType(r, use.name, warned)
			}
		case e == nil || use.kind == FieldSymbol && l.mayBeStored(symbol):
			r.recordOccurrence(symbol, use.name.At, false)
		case use.kind == StateSymbol && use.name.Text == DeletedStatus && !e.states[DeletedStatus]:
			r.report(nonportable, use.name.At, "%s has no state %#q: only the Rust temper's server gives it to a deleted record", e.Name.Text, DeletedStatus).
				Help = "no record is deleted here, and proofs assume that this comparison may go either way"
		default:
			r.resolve(e, use.kind, use.name)
		}
	}
}

func (l *linker) reportMissingType(r *reader, entity Name, warned map[string]bool) {
	if l.failed[normalizeTypeName(entity.Text)] {
		return // its own file has the error
	}
	if suggestion := l.findMisspelledType(entity.Text); suggestion != "" {
		f := r.report(unknownName, entity.At, "there is no entity type %#q", entity.Text)
		f.Name = entity.Text
		proposeFix(f, entity.Text, suggestion)
		return
	}
	if warned[entity.Text] {
		return
	}
	warned[entity.Text] = true
	f := r.report(unknownType, entity.At, "the type %s is not loaded, so its records may have any status", entity.Text)
	f.Name, f.Help = entity.Text, "add the directory that holds its spec with another --specs-dir"
}

// findMisspelledType returns the loaded type that a name is a mistake for, or "".
func (l *linker) findMisspelledType(name string) string {
	suggestion, known := l.suggestions[name]
	if !known {
		var distance int
		suggestion, distance = findNearest(name, slices.Values(l.names), 1)
		if distance > 0 && utf8.RuneCountInString(suggestion) < minTypoLength {
			suggestion = ""
		}
		l.suggestions[name] = suggestion
	}
	return suggestion
}

// mayBeStored reports whether a parameter, an argument or a spawn writes a field, declared or not. A file that does not
// parse may pass any field.
func (l *linker) mayBeStored(field Symbol) bool {
	if l.stored == nil {
		l.stored = map[Symbol]bool{}
		for _, r := range l.readers {
			if r.Entity == nil {
				continue
			}
			for _, action := range r.Entity.Actions {
				l.addStored(r.Entity, action)
			}
		}
	}
	return l.stored[field] || l.hasUnparsed
}

func (l *linker) addStored(e *Entity, action *Action) {
	add := func(entity, name string) { l.stored[Symbol{Kind: FieldSymbol, Entity: entity, Name: name}] = true }
	for _, trigger := range action.Triggers {
		for _, arg := range trigger.Args {
			add(trigger.Type.Text, arg.Name.Text)
		}
	}
	for _, b := range action.Blocks {
		for _, p := range b.Params {
			add(e.Name.Text, p.Name.Text)
		}
		for _, s := range b.Effects {
			if s.Verb == expr.Spawn && s.Field != nil {
				add(e.Name.Text, s.Field.Name)
			}
		}
	}
}
