package induction

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Level selects the templates of lemmas. Each level has those of the ones before it.
type Level uint8

// The levels.
const (
	// Statuses has the tests that a type makes of its own fields, and the status behind each reference.
	Statuses Level = iota
	// Counters adds bounds, comparisons and affine equations of the numbers that a type itself reads.
	Counters
	// Arithmetic adds the fields behind each reference, and counts and sums of the records that point at one.
	Arithmetic
	// Pairs adds two records of one type, and for each aggregate that is positive a record that contributes to it.
	Pairs
)

func (l Level) relatesRecords() bool { return l == Arithmetic || l == Pairs }

// The limits on the features of one view.
const (
	maxNumbers         = 40
	maxComparedNumbers = 8
	maxBounds          = 96
	maxFieldPairs      = 36
	maxRelatedTests    = 24
)

// feature is a predicate or a number of a view.
type feature struct {
	encode         func(records []encode.Record) term.Term
	text, negation string
	// internal is set if the spec language cannot express it.
	internal bool
	// byID is set if it depends on the id alone, so that it has a value where there is no record.
	byID bool
	// isRelated is set if it reads through a reference.
	isRelated bool
	template  term.Term
	arrays    []*encode.Array // that a predicate reads
}

func fieldExpr(field ir.FieldID) *ir.Expr       { return &ir.Expr{Op: ir.FieldRef, Field: field} }
func literalExpr(v value.Value) *ir.Expr        { return &ir.Expr{Op: ir.Literal, Value: v} }
func apply(op ir.Op, args ...*ir.Expr) *ir.Expr { return &ir.Expr{Op: op, Args: args} }
func compareTo(op ir.Op, x *ir.Expr, n int64) *ir.Expr {
	return apply(op, x, literalExpr(value.OfInt(n)))
}

func statusExpr(entity *encode.Entity, state ir.StateID) *ir.Expr {
	return apply(ir.Eq, apply(ir.Status), literalExpr(value.OfString(entity.States[state].Name)))
}

// visitTests calls visit for each part of each condition of a type, with the block whose guard it is in.
func visitTests(entity *encode.Entity, visit func(x *ir.Expr, in *ir.Block)) {
	walk := func(root *ir.Expr, in *ir.Block) { root.Walk(func(x *ir.Expr) { visit(x, in) }) }
	for a := range entity.Actions {
		for b := range entity.Actions[a].Blocks {
			for _, clause := range entity.Actions[a].Blocks[b].Guard {
				walk(clause.Cond, &entity.Actions[a].Blocks[b])
			}
		}
		for i := range entity.Actions[a].Triggers {
			walk(entity.Actions[a].Triggers[i].Guard, nil)
		}
	}
	for _, condition := range entity.AssertedConditions() {
		walk(condition, nil)
	}
	for i := range entity.Aggregates {
		walk(entity.Aggregates[i].Filter, nil)
	}
}

// localize returns an expression over the record's own fields and aggregates, or nil. A parameter becomes the field
// that stores it, or in a sum 0.
func localize(entity *encode.Entity, x *ir.Expr, block *ir.Block, inSum bool) *ir.Expr {
	switch {
	case x.Op.IsRelated() || x.Op == ir.AggregateRef && x.Entity == ir.None:
		return nil
	case x.Op == ir.ParamRef:
		if i := slices.IndexFunc(block.Params, func(p ir.Param) bool { return p.ID == x.Param }); i >= 0 && block.Params[i].Store != ir.None && entity.IsModelled(block.Params[i].Store) {
			return fieldExpr(block.Params[i].Store)
		}
		if inSum {
			return literalExpr(value.OfInt(0))
		}
		return nil
	case x.Op == ir.Add && x.Args[1].Op == ir.ParamRef:
		return localize(entity, x.Args[0], block, false)
	}
	local := *x
	local.Args = make([]*ir.Expr, len(x.Args))
	for i, arg := range x.Args {
		if local.Args[i] = localize(entity, arg, block, x.Op.IsArithmetic()); local.Args[i] == nil {
			return nil
		}
	}
	return &local
}

// listOwnTests returns the predicates of a type that read no other record, apart from aggregates.
func listOwnTests(entity *encode.Entity) []*ir.Expr {
	var tests []*ir.Expr
	for field := ir.IDField + 1; int(field) < len(entity.Fields); field++ {
		x := fieldExpr(field)
		switch kind := entity.Fields[field].Kind; {
		case !entity.IsModelled(field):
		case kind == ir.BoolField:
			tests = append(tests, apply(ir.IsTrue, x))
		case kind == ir.CounterField:
			tests = append(tests, compareTo(ir.Eq, x, 0))
		case kind == ir.IntField:
			tests = append(tests, compareTo(ir.Ge, x, 0))
		default:
			tests = append(tests, apply(ir.Empty, x))
		}
	}
	visitTests(entity, func(x *ir.Expr, in *ir.Block) {
		if x.Op.Class() == ir.TestClass && x.Args[0].Op != ir.Status {
			if local := localize(entity, x, in, false); local != nil {
				tests = append(tests, local)
			}
		}
	})
	for _, saved := range entity.SavedCallers() {
		tests = append(tests, listCallerTests(entity, saved)...)
	}
	return tests
}

// listCallerTests returns the comparisons of a saved caller with each field that can hold it, and the tests that guards
// make of it through a parameter. For a pending delivery those are the guards of its source.
func listCallerTests(entity *encode.Entity, saved encode.SavedCaller) (tests []*ir.Expr) {
	for field := ir.IDField + 1; field < saved.Last; field++ {
		if entity.Fields[field].Kind == ir.AnyField && entity.IsModelled(field) {
			tests = append(tests, apply(ir.Eq, fieldExpr(field), fieldExpr(saved.Last)))
		}
	}
	readSaved := func(string) *ir.Expr { return fieldExpr(saved.Last) }
	owner := entity
	if entity.Queue != nil {
		owner = entity.Queue.Source
	}
	readsRecord := func(x *ir.Expr) bool { return x.Op != ir.Literal && x.Op != ir.ParamRef }
	for _, param := range owner.HostParams {
		block := &owner.Actions[param.Action].Blocks[param.Block]
		for _, clause := range block.Guard {
			clause.Cond.Walk(func(x *ir.Expr) {
				if param.Source != saved.Source || x.Op.Class() != ir.TestClass || owner != entity && slices.ContainsFunc(x.Args, readsRecord) {
					return
				}
				if local := localize(entity, owner.SubstituteSources(x, param.Action, readSaved), &ir.Block{}, false); local != nil && readsGhost(entity, local) {
					tests = append(tests, local)
				}
			})
		}
	}
	return tests
}

func readsGhost(entity *encode.Entity, x *ir.Expr) (found bool) {
	x.Walk(func(x *ir.Expr) { found = found || x.Op == ir.FieldRef && entity.IsGhost(x.Field) })
	return found
}

// isByID reports whether an expression reads only aggregates that the record's id selects.
func isByID(x *ir.Expr) bool {
	if x.Op == ir.FieldRef || x.Op == ir.Status {
		return x.Op == ir.FieldRef && x.Field == ir.IDField
	}
	if x.Op == ir.AggregateRef && len(x.Args) == 0 {
		return false // the view of the whole store has it
	}
	return !slices.ContainsFunc(x.Args, func(arg *ir.Expr) bool { return !isByID(arg) })
}

// viewBuilder collects the features of a view.
type viewBuilder struct {
	*Prover
	*view
	formatter
	seen map[term.Term]bool
	// compared holds the numbers that are compared with each other and with constants.
	compared []*feature
}

func (p *Prover) buildView(key viewKey) *view {
	v := &view{viewKey: key, modes: map[int]*sampleSet{}}
	b := &viewBuilder{Prover: p, view: v, formatter: formatter{p.Schema, key.entity, ""}, seen: map[term.Term]bool{term.True: true, term.False: true}}
	switch key.arity {
	case 0:
		b.addGlobalFeatures()
	case 2:
		b.addPairFeatures()
	default:
		b.addOwnFeatures()
		b.addStatusFeatures()
		if key.level != Statuses {
			b.addNumbers()
			b.addComparisons()
		}
		if key.level.relatesRecords() {
			b.addRelatedFeatures()
		}
	}
	v.literals = make([]sampleSet, 2*len(v.predicates))
	return v
}

// isNew sets the template of a feature, and reports whether the view lacks it.
func (b *viewBuilder) isNew(f *feature) bool {
	f.template = f.encode(b.selectRecords(b.view, b.Pre(), b.placeholders[:]))
	isNew := !b.seen[f.template]
	b.seen[f.template] = true
	return isNew
}

func (b *viewBuilder) addPredicate(f *feature) {
	if b.isNew(f) {
		if b.seen[b.Terms.Not(f.template)] = true; f.negation == "" {
			f.negation = "!(" + f.text + ")"
		}
		f.internal = f.internal || b.view.entity != nil && b.view.entity.Queue != nil
		f.arrays, b.predicates = b.FindInfluence(f.template).Arrays, append(b.predicates, f)
	}
}

func (b *viewBuilder) addTest(test *ir.Expr) {
	b.addPredicate(&feature{
		encode: func(records []encode.Record) term.Term { return records[0].Holds(test) },
		text:   b.format(test), negation: b.formatNegation(test), internal: readsGhost(b.view.entity, test), byID: isByID(test),
	})
}

func (b *viewBuilder) addOwnFeatures() {
	entity := b.view.entity
	for _, test := range listOwnTests(entity) {
		b.addTest(test)
	}
	for field := ir.IDField + 1; int(field) < len(entity.Fields); field++ {
		if entity.Fields[field].Kind != ir.AnyField || !entity.IsModelled(field) {
			continue
		}
		b.addTest(apply(ir.Eq, fieldExpr(field), literalExpr(value.OfNull())))
		b.addPredicate(&feature{
			encode: func(records []encode.Record) term.Term { return records[0].IsString(field) },
			text:   "is_string(" + entity.Fields[field].Name + ")", internal: true,
		})
	}
}

func (b *viewBuilder) addPairFeatures() {
	entity := b.view.entity
	for field := ir.IDField + 1; int(field) < len(entity.Fields); field++ {
		if name := entity.Fields[field].Name; entity.IsModelled(field) && entity.Fields[field].Kind != ir.ListField && (!entity.IsGhost(field) || entity.Queue != nil) {
			b.addPredicate(&feature{
				encode: func(records []encode.Record) term.Term { return records[0].FieldEquals(field, records[1], field) },
				text:   "a." + name + " == b." + name, negation: "a." + name + " != b." + name, internal: true,
			})
		}
	}
}
