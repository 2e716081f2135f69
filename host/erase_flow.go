package host

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
)

// An erasure changes a record outside any step, so a proof survives only if no transaction can observe it. This file is
// a flow-insensitive data-flow analysis with an allowlist. A value may go to an integration, or be copied unchanged to a
// variable that accepts every value of its source and is itself safe. Every other read is an unsafe use.
//
// A destination must accept the original value as well as its replacement, since a proof may rely on a refusal too.

// divergence says how a variable may differ from the value that it would have without the erasure.
type divergence uint8

const (
	inJournalOnly  divergence = iota // only past events differ
	mayBeEmpty                       // '' or []
	mayBeNull                        // an argument is then left out
	mayBeArbitrary                   // any value of its type
)

// copyKind says how a value reaches another variable.
type copyKind uint8

const (
	assignmentCopy copyKind = iota
	argumentCopy            // null is left out, so the field that stores the parameter keeps an older value
	updateCopy              // the result also depends on the destination's value, as in append
)

type variableCopy struct {
	to           variable
	kind         copyKind
	isSameRecord bool
}

// propagate returns the divergence of the destination.
func (c variableCopy) propagate(source divergence) divergence {
	if c.kind == updateCopy && source != inJournalOnly || c.kind == argumentCopy && source == mayBeNull {
		return mayBeArbitrary
	}
	return source
}

type divergentVariable struct {
	variable
	divergence divergence
}

// dataFlow is a graph of variables.
type dataFlow struct {
	rules      *rules
	copies     map[variable][]variableCopy
	unsafeUses map[variable]string // the description of one use
}

// checkErasable refuses names whose erasure could change behaviour, or would leave a copy in the same record.
func (r *rules) checkErasable(e *entityRules, ref Ref, names []string) error {
	if len(names) == 0 {
		return newRefusal(Invalid, ref, "", "no name to erase is given")
	}
	flow, visited := r.buildDataFlow(), map[divergentVariable]bool{}
	for _, name := range names {
		if slices.Contains([]string{"", "id", "Id", "status", "Status"}, name) {
			return newRefusal(NotErasable, ref, name, "%q is not a field or parameter", name)
		}
		for _, source := range e.listErasedVariables(name) {
			switch used, use := flow.findUnsafeUse(source, visited); {
			case use == "":
			case used.entity == e.id && used.name == name:
				return newRefusal(NotErasable, ref, name, "%s cannot be erased: it is used by %s", name, use)
			default:
				return newRefusal(NotErasable, ref, name, "%s cannot be erased: it is copied to %s.%s, which is used by %s",
					name, r.entities[used.entity].Name, used.name, use)
			}
		}
	}
	for _, name := range names {
		for _, source := range e.listErasedVariables(name) {
			for _, c := range flow.copies[source.variable] {
				if c.isSameRecord && !slices.Contains(names, c.to.name) {
					return newRefusal(NotErasable, ref, name, "%s is copied to %s; erase both", name, c.to.name)
				}
			}
		}
	}
	return nil
}

// listErasedVariables returns the field and the parameters of a name. Of the pending work that an erasure rewrites, only
// a timeout passes parameters to a later step.
func (e *entityRules) listErasedVariables(name string) (erased []divergentVariable) {
	if id := e.FindField(name); id != ir.None {
		field := divergentVariable{e.getFieldVariable(id), mayBeArbitrary}
		if initial := e.Fields[id].Initial; getValueType(initial) == nullType {
			field.divergence = mayBeNull
		} else if initial.Empty() {
			field.divergence = mayBeEmpty
		}
		erased = append(erased, field)
	}
	for _, timeout := range e.Timeouts {
		if slices.ContainsFunc(timeout.Args, func(arg ir.Arg) bool { return arg.Name == name }) {
			erased = append(erased, divergentVariable{variable{e.id, timeout.Action, name}, mayBeArbitrary})
		}
	}
	for i := range e.Actions {
		if slices.Contains(e.Actions[i].Params, name) {
			erased = append(erased, divergentVariable{variable{e.id, ir.ActionID(i), name}, inJournalOnly})
		}
	}
	return erased
}

// findUnsafeUse returns a variable that from reaches and its unsafe use, or "" if there is none.
func (f *dataFlow) findUnsafeUse(from divergentVariable, visited map[divergentVariable]bool) (used variable, use string) {
	if visited[from] {
		return variable{}, ""
	}
	visited[from] = true
	if use, found := f.unsafeUses[from.variable]; found {
		return from.variable, use
	}
	if use := f.describeUnsafeKey(from); use != "" {
		return from.variable, use
	}
	for _, c := range f.copies[from.variable] {
		if used, use := f.findUnsafeUse(divergentVariable{c.to, c.propagate(from.divergence)}, visited); use != "" {
			return used, use
		}
	}
	return variable{}, ""
}

// describeUnsafeKey returns "" unless v is a field of a key on which a proof may depend. An erasure may only release a
// key, and only through a field that starts empty, since the verifier relies on the uniqueness of no such key.
func (f *dataFlow) describeUnsafeKey(v divergentVariable) string {
	if v.action != ir.None || v.divergence == inJournalOnly {
		return ""
	}
	e := f.rules.entities[v.entity]
	field := e.FindField(v.name)
	switch i := slices.IndexFunc(e.Keys, func(key ir.Key) bool { return slices.Contains(key.Fields, field) }); {
	case i < 0:
	case !e.Fields[field].Initial.Empty():
		return fmt.Sprintf("the key %s, and its initial value is not empty", e.Keys[i].Name)
	case v.divergence == mayBeArbitrary:
		return fmt.Sprintf("the key %s, and the erasure could give it another value that is not empty", e.Keys[i].Name)
	}
	return ""
}

// buildDataFlow covers each part of the IR that names a variable, which a test enforces. A carry is not a transaction
// under these tables, and a swap checks its result.
func (r *rules) buildDataFlow() *dataFlow {
	f := &dataFlow{rules: r, copies: map[variable][]variableCopy{}, unsafeUses: map[variable]string{}}
	for _, e := range r.entities {
		for a := range e.Actions {
			for b := range e.Actions[a].Blocks {
				f.addBlock(e, ir.ActionID(a), &e.Actions[a].Blocks[b])
			}
		}
		ir.EachReaction(e.Entity, func(action ir.ActionID, trigger *ir.Trigger) { f.addReaction(e, action, trigger) })
		for i := range e.Timeouts {
			f.addTimeout(e, &e.Timeouts[i])
		}
		f.addConditions(e)
	}
	return f
}

// addUnsafeReads marks each variable that x, which may be nil, reads. Action is ir.None if x reads no parameter.
func (f *dataFlow) addUnsafeReads(e *entityRules, action ir.ActionID, x *ir.Expr, use string) {
	x.Walk(func(node *ir.Expr) {
		if param := e.ParamRead(node); param != ir.None && action != ir.None {
			f.unsafeUses[e.getParamVariable(action, param)] = use
		}
		if node.Op == ir.FieldRef {
			f.addUnsafeField(e, node.Field, use)
		}
		if node.Op == ir.RelatedField && node.Field != ir.None {
			f.addUnsafeField(f.rules.entities[e.Links[node.Link].Target], node.Field, use)
		}
	})
}

func (f *dataFlow) addUnsafeField(e *entityRules, field ir.FieldID, use string) {
	if field != ir.None {
		f.unsafeUses[e.getFieldVariable(field)] = use
	}
}

// addCopy adds the copy of x if that is a bare variable. The reads of any other expression are unsafe.
func (f *dataFlow) addCopy(e *entityRules, action ir.ActionID, x *ir.Expr, c variableCopy, use string) {
	var from variable
	switch {
	case x.Op == ir.FieldRef:
		from = e.getFieldVariable(x.Field)
	case x.Op == ir.ParamRef && action != ir.None:
		from = e.getParamVariable(action, x.Param)
	default:
		f.addUnsafeReads(e, action, x, "a computed value in "+use)
		return
	}
	f.copies[from] = append(f.copies[from], c)
}

func (f *dataFlow) addConditions(e *entityRules) {
	const lookup = "the lookup of a related record"
	for _, aggregate := range e.Aggregates {
		f.addUnsafeReads(e, ir.None, aggregate.Filter, "an aggregate")
		f.addUnsafeReads(e, ir.None, aggregate.Term, "an aggregate")
	}
	for _, id := range e.references {
		f.addUnsafeField(e, id, lookup)
	}
	for _, param := range e.HostParams {
		if param.RefType != "" {
			f.unsafeUses[e.getParamVariable(param.Action, param.Param)] = lookup
		}
	}
	for _, condition := range e.AssertedConditions() {
		f.addUnsafeReads(e, ir.None, condition, "an assertion of "+e.Name)
	}
	ir.EachCondition(e.Entity, func(condition *ir.Expr, action *ir.Action) {
		if action != nil {
			f.addUnsafeReads(e, e.engine.ActionID(e.id, action.Name), condition, "a guard of "+e.Name+"."+action.Name)
		}
	})
}

func (f *dataFlow) addBlock(e *entityRules, action ir.ActionID, block *ir.Block) {
	for _, param := range block.Params {
		if from := e.getParamVariable(action, param.ID); param.Store != ir.None {
			f.copies[from] = append(f.copies[from], variableCopy{e.getFieldVariable(param.Store), assignmentCopy, true})
		}
	}
	for _, effect := range block.Effects {
		use := fmt.Sprintf("the effect `%s` of %s.%s", effect.Text, e.Name, e.Actions[action].Name)
		switch effect.Op {
		case ir.Set:
			f.addCopy(e, action, effect.Arg, variableCopy{e.getFieldVariable(effect.Field), assignmentCopy, true}, use)
			// A parameter already has the kind of the field that it is assigned to.
			if effect.Arg.Op == ir.FieldRef && !fieldTypes[e.Fields[effect.Field].Kind].includes(e.inferFieldTypes(effect.Arg.Field)) {
				f.addUnsafeReads(e, action, effect.Arg, "a conversion in "+use)
			}
		case ir.Append, ir.Remove:
			f.addCopy(e, action, effect.Arg, variableCopy{e.getFieldVariable(effect.Field), updateCopy, true}, use)
		case ir.ScheduleAt:
			f.addUnsafeField(e, effect.Field, use)
		case ir.Increase, ir.Decrease, ir.RemoveAt, ir.Spawn, ir.Emit, ir.Schedule, ir.Call:
			f.addUnsafeReads(e, action, effect.Arg, use)
		}
		if effect.Op.WritesField() && effect.Op != ir.Set && effect.Op != ir.Spawn { // it reads the field's old value
			field := e.getFieldVariable(effect.Field)
			f.copies[field] = append(f.copies[field], variableCopy{field, updateCopy, true})
		}
	}
}

func (f *dataFlow) addReaction(e *entityRules, action ir.ActionID, trigger *ir.Trigger) {
	f.addUnsafeField(e, trigger.As, "the `as` of "+trigger.Name)
	if trigger.Action != ir.None {
		f.addArguments(e, action, trigger.Args, f.rules.entities[trigger.Target], trigger.Action)
	}
}

// addTimeout also marks each parameter that may be refused before or after redactParams replaces it in a pending timer.
func (f *dataFlow) addTimeout(e *entityRules, timeout *ir.Timeout) {
	f.addArguments(e, ir.None, timeout.Args, e, timeout.Action)
	action := &e.Actions[timeout.Action]
	for _, arg := range timeout.Args {
		types := e.inferTypes(ir.None, arg.From) | getValueType(getParamReplacement(action, arg.Name))
		if !e.getAcceptedTypes(action, arg.Param).includes(types) {
			f.unsafeUses[variable{e.id, timeout.Action, arg.Name}] = fmt.Sprintf(
				"the timeout of %s.%s, as a parameter that %s may refuse", e.Name, e.States[timeout.State].Name, action.Name)
		}
	}
}

// addArguments adds the arguments of a reaction or, if action is ir.None, of a timeout.
func (f *dataFlow) addArguments(e *entityRules, action ir.ActionID, args []ir.Arg, target *entityRules, targetAction ir.ActionID) {
	types := map[string]typeSet{} // of two arguments of one name, either may be sent
	for _, arg := range args {
		types[arg.Name] |= e.inferTypes(action, arg.From)
	}
	for _, arg := range args {
		use := fmt.Sprintf("the argument %s of %s.%s", arg.Name, target.Name, target.Actions[targetAction].Name)
		if rejected := types[arg.Name] &^ target.getAcceptedTypes(&target.Actions[targetAction], arg.Param); rejected != 0 {
			f.addUnsafeReads(e, action, arg.From, fmt.Sprintf("%s, which may be refused if it is %s", use, rejected.describeFirst()))
		}
		f.addCopy(e, action, arg.From, variableCopy{variable{target.id, targetAction, arg.Name}, argumentCopy, action == ir.None}, use)
	}
}
