package spec

import (
	"slices"

	"github.com/temper/temper/spec/expr"
)

const authenticatedSubject = "authenticated_subject"

// readActingUser reads the key `as`, which names the variable that holds the user to act for.
func (r *reader) readActingUser(t *node) Name {
	name := r.variableOfType(t, "as", String)
	if r.Entity.variables[name.Text] != nil {
		r.requireStrict(t, "as", "whoever creates a record could choose the user")
		r.Entity.identities[name.Text] = true
	}
	return name
}

func (r *reader) requireStrict(t *node, key, otherwise string) {
	if !r.Entity.Strict {
		r.report(badValue, r.keyAt(t.Get(key)), "%#q needs `strict_action_params`: without it, %s", key, otherwise).
			Help = "set strict_action_params = true in [automaton]"
	}
}

// rejectIdentityWrite reports a write to a field of e if an `as` names it: the writer could act for any user.
func (r *reader) rejectIdentityWrite(e *Entity, field Name) {
	if e != nil && e.identities[field.Text] {
		f := r.report(badValue, field.At, "%#q holds the user that %s acts for, and this could set it to anyone", field.Text, e.Name.Text)
		f.Name, f.Help = field.Text, "only a parameter with source = \""+authenticatedSubject+"\", or `= ''`, may write a variable that `as` names"
	}
}

func (b *Block) hasSubjectParam(name string) bool {
	return slices.ContainsFunc(b.Params, func(p Param) bool { return p.Name.Text == name && p.Source == authenticatedSubject })
}

func isEmptyLiteral(n *expr.Node) bool { return n.Op == expr.Literal && n.Value.Empty() }

// checkIdentities looks at what an entity writes to its own fields.
func (r *reader) checkIdentities() {
	e := r.Entity
	if len(e.identities) == 0 {
		return
	}
	for _, action := range e.Actions {
		for _, b := range action.Blocks {
			r.rejectUnauthenticatedWrite(e, b)
			for _, s := range b.Effects {
				if s.Field != nil && (s.Verb == expr.Spawn || s.Verb == expr.Set && !isEmptyLiteral(s.Arg)) {
					r.rejectIdentityWrite(e, nameOf(s.Field))
				}
			}
		}
	}
	for _, timeout := range e.Timeouts {
		for _, arg := range timeout.Args {
			r.rejectIdentityWrite(e, arg.Name)
		}
	}
	for _, carry := range e.Carries {
		for _, set := range carry.Set {
			if !isEmptyLiteral(set.From) {
				r.rejectIdentityWrite(e, set.Name)
			}
		}
	}
}

// rejectUnauthenticatedWrite looks at the parameters of b, listed or read, as writes to a record of e.
func (r *reader) rejectUnauthenticatedWrite(e *Entity, b *Block) {
	seen := map[string]bool{}
	check := func(name Name) {
		if e.identities[name.Text] && !seen[name.Text] && !b.hasSubjectParam(name.Text) {
			seen[name.Text] = true
			r.rejectIdentityWrite(e, name)
		}
	}
	for _, p := range b.Params {
		check(p.Name)
	}
	for _, name := range b.read {
		check(name)
	}
}

// checkPassedIdentities looks at what the triggers and spawns of an entity pass to other records.
func (l *linker) checkPassedIdentities(r *reader) {
	if r.Entity == nil {
		return
	}
	for _, action := range r.Entity.Actions {
		for _, trigger := range action.Triggers {
			for _, arg := range trigger.Args {
				r.rejectIdentityWrite(l.loaded[trigger.Type.Text], arg.Name)
			}
		}
		for _, b := range action.Blocks {
			for _, s := range b.Effects {
				if s.Verb == expr.Spawn {
					r.checkSpawnedIdentities(l.loaded[nameOf(s.Type).Text], b, s)
				}
			}
		}
	}
}

func (r *reader) checkSpawnedIdentities(child *Entity, b *Block, spawn *expr.Statement) {
	if child == nil || len(child.identities) == 0 {
		return
	}
	r.rejectUnauthenticatedWrite(child, b)
	for _, field := range spawn.Copy {
		if !r.Entity.identities[field.Name] { // the parent's own is as well guarded as the child's
			r.rejectIdentityWrite(child, nameOf(field))
		}
	}
	for _, field := range []string{"parent_type", "parent_id", SnakeCase(r.typeName) + "_id"} {
		r.rejectIdentityWrite(child, Name{field, spawn.At})
	}
}
