package spec

import (
	"cmp"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"strings"
	"unicode"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

type node = tomltree.Node

// reader turns one file into an entity. It goes on after an error, and treats an invalid value as absent.
type reader struct {
	File
	fsys         fs.FS
	base         string
	expectedName string // set if the file is misnamed
	source       *tomltree.Source
	typeName     string // known for most files that do not load, too

	findings    []*finding.Finding
	failed      bool
	ignoredKeys map[*Key]ignoredKeyUse
	invalidKeys map[invalidKey]bool
	// These are resolved once all files are read.
	foreign    []foreignName
	aggregates []expr.AggregateParts
	senders    []Sender

	counters        []*Variable // those that are declared as such
	quotedCounter   bool        // one of them has a quoted `initial`
	crossInvariants []CrossInvariant
	relations       []Relation
}

// invalidKey is a key that was removed from its table, because its value was wrong.
type invalidKey struct {
	table *node
	key   string
}

func (r *reader) report(rule *finding.Rule, at finding.Position, format string, args ...any) *finding.Finding {
	f := rule.At(at, "", "", fmt.Sprintf(format, args...))
	if len(r.findings) < maxFindings {
		r.findings = append(r.findings, &f)
	} else if len(r.findings) == maxFindings {
		last := tooLarge.At(at, "", "", fmt.Sprintf("the file has more than %d findings, and the rest are not shown", maxFindings))
		r.findings, r.failed = append(r.findings, &last), true
	}
	r.failed = r.failed || rule.Severity == finding.Error
	return &f
}

func (r *reader) keyAt(n *node) finding.Position { return r.source.Position(n.KeyAt) }

func (r *reader) valueAt(n *node) finding.Position { return r.source.Position(n.At) }

func (r *reader) nameIn(n *node) Name {
	if n == nil {
		return Name{}
	}
	return Name{n.Text, r.source.Within(n)(0, len(n.Text))}
}

func (r *reader) name(t *node, keys ...string) Name { return r.nameIn(firstValue(t, keys...)) }

func (r *reader) names(t *node, key string) []Name {
	var names []Name
	for _, item := range t.List(key) {
		names = append(names, r.nameIn(item))
	}
	return names
}

func (r *reader) named(t *node) Named {
	name := t.Get("name")
	if name == nil {
		return Named{At: r.valueAt(t)}
	}
	return Named{Name: r.nameIn(name), At: r.keyAt(name)}
}

// firstValue returns the value of the first of some spellings of a key that a table has.
func firstValue(t *node, keys ...string) *node {
	for _, key := range keys {
		if n := t.Get(key); n != nil {
			return n
		}
	}
	return nil
}

func text(t *node, keys ...string) string {
	if n := firstValue(t, keys...); n != nil {
		return n.Text
	}
	return ""
}

func flag(t *node, key string) bool { return text(t, key) == "true" }

func count(t *node, key string, otherwise int64) int64 {
	if n := t.Get(key); n != nil {
		return n.Int()
	}
	return otherwise
}

// mapOf returns nil for a table that is missing or empty.
func mapOf[T any](entries []*node, read func(*node) T) map[string]T {
	if len(entries) == 0 {
		return nil
	}
	m := make(map[string]T, len(entries))
	for _, entry := range entries {
		m[entry.Key] = read(entry)
	}
	return m
}

func textOf(n *node) string { return n.Text }

func (r *reader) number(t *node, key string) *expr.Node {
	at := t
	if n := t.Get(key); n != nil {
		at = n
	}
	return literal(value.OfInt(count(t, key, 0)), r.valueAt(at))
}

// parseExpression returns the tree of a string, or nil if it is missing or does not parse.
func parseExpression[T any](r *reader, n *node, parse func(string, expr.Locator) (*T, *expr.Error)) *T {
	if n == nil {
		return nil
	}
	tree, err := parse(n.Text, r.source.Within(n))
	switch {
	case err == nil:
	case err.TooLarge:
		r.report(tooLarge, err.At, "%s", err.Message)
	default:
		r.report(syntax, err.At, "%s", err.Message).Help = err.Help
	}
	return tree
}

func (r *reader) symbol(kind SymbolKind, name string) Symbol {
	return Symbol{Kind: kind, Entity: r.typeName, Name: name}
}

func (r *reader) recordOccurrence(symbol Symbol, at finding.Position, declares bool) {
	if symbol.Name != "" {
		r.Names = append(r.Names, Occurrence{Symbol: symbol, At: at, Declares: declares})
	}
	if (symbol.Kind == FieldSymbol || symbol.Kind == ParamSymbol) && r.Entity != nil && symbol.Entity == r.typeName {
		r.Entity.mentioned[symbol.Name] = true
	}
}

func (r *reader) recordParam(action string, name Name, declares bool) {
	r.recordOccurrence(Symbol{Kind: ParamSymbol, Entity: r.typeName, Action: action, Name: name.Text}, name.At, declares)
}

// resolve notes a use of a state, variable or action of e, and reports it if e has none of that name.
func (r *reader) resolve(e *Entity, kind SymbolKind, name Name) Name {
	r.recordOccurrence(Symbol{Kind: kind, Entity: e.Name.Text, Name: name.Text}, name.At, false)
	var known bool
	var candidates iter.Seq[string]
	switch kind {
	case StateSymbol:
		// With no states at all, the error is in `states`.
		known, candidates = e.states[name.Text] || len(e.states) == 0, maps.Keys(e.states)
	case FieldSymbol:
		known, candidates = e.variables[name.Text] != nil, maps.Keys(e.variables)
	case ActionSymbol:
		known, candidates = e.actions[name.Text] != nil, maps.Keys(e.actions)
	case EntitySymbol, ParamSymbol:
		known = true
	}
	if !known && name.Text != "" {
		f := r.report(unknownName, name.At, "%s has no %s %#q", cmp.Or(e.Name.Text, "this entity"), kind, name.Text)
		f.Name = name.Text
		r.suggest(f, name.Text, candidates)
		if kind == FieldSymbol && e.states[name.Text] && f.Fix == nil {
			f.Help = "a state is written in single quotes: '" + name.Text + "'"
		}
	}
	return name
}

func (r *reader) resolveKey(kind SymbolKind, t *node, key string) Name {
	return r.resolve(r.Entity, kind, r.name(t, key))
}

func (r *reader) resolveList(kind SymbolKind, t *node, key string) []Name {
	names := r.names(t, key)
	for _, name := range names {
		r.resolve(r.Entity, kind, name)
	}
	return names
}

// recordFieldUse notes a use of a field that need not be declared.
func (r *reader) recordFieldUse(name Name) Name {
	r.recordOccurrence(r.symbol(FieldSymbol, name.Text), name.At, false)
	return name
}

// uniqueNames remembers where each name was first given.
type uniqueNames map[string]finding.Position

// declareUnique reports a name that was given before, and returns whether it is new.
func (r *reader) declareUnique(seen uniqueNames, what string, name Name) bool {
	earlier, taken := seen[name.Text]
	if !taken {
		seen[name.Text] = name.At
	} else if name.Text != "" {
		r.report(duplicateName, name.At, "%s %#q is already declared on line %d", what, name.Text, earlier.Line).Name = name.Text
	}
	return !taken
}

// SnakeCase turns a name such as FileVersion into file_version.
func SnakeCase(name string) string {
	var snake strings.Builder
	letters := []rune(name)
	for i, c := range letters {
		if i > 0 && unicode.IsUpper(c) && letters[i-1] != '_' &&
			(!unicode.IsUpper(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(c))
	}
	return snake.String()
}
