package jit

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

// binding is what a link stands for while one test is evaluated.
type binding struct {
	link   ir.LinkID
	exists bool
	status string
	record *Record // nil if it does not exist, or its type is not loaded
}

func (s *scope) binding(link ir.LinkID) *binding {
	if s.bindings > 0 && s.first.link == link {
		return &s.first
	}
	for i := range s.more {
		if s.more[i].link == link {
			return &s.more[i]
		}
	}
	return nil
}

// unboundLink returns the first link under e that stands for no record yet, or None.
func (s *scope) unboundLink(e *ir.Expr) ir.LinkID {
	for _, arg := range e.Args {
		if arg.Op.IsRelated() && s.binding(arg.Link) == nil {
			return arg.Link
		}
		if len(arg.Args) > 0 {
			if link := s.unboundLink(arg); link != ir.None {
				return link
			}
		}
	}
	return ir.None
}

// holdsForEach evaluates a test once for each id of a reference, or once with null if it has none.
func (s *scope) holdsForEach(e *ir.Expr, link ir.LinkID) bool {
	var one [1]string
	ids := idsOf(s.reference(link), one[:0])
	if len(ids) == 0 {
		return s.holdsWith(e, binding{link: link})
	}
	for _, id := range ids {
		b := s.lookUp(link, id)
		if s.seesTombstone(e, link, id) {
			b.exists, b.status = true, spec.DeletedStatus
		}
		if !s.holdsWith(e, b) {
			return false
		}
	}
	return true
}

func (s *scope) seesTombstone(test *ir.Expr, link ir.LinkID, id string) bool {
	entity := s.record.entity
	if !entity.tables.program.ComparesWithDeleted(entity.node, test) {
		return false
	}
	tombstones, ok := s.world.(Tombstones)
	return ok && tombstones.Deleted(entity.node.Links[link].Type, id)
}

func (s *scope) holdsWith(e *ir.Expr, b binding) bool {
	if s.bindings == 0 {
		s.first = b
	} else {
		s.more = append(s.more, b)
	}
	s.bindings++
	holds := s.holds(e)
	s.bindings--
	s.more = s.more[:max(s.bindings-1, 0)]
	return holds
}

func (s *scope) lookUp(link ir.LinkID, id string) binding {
	b, node := binding{link: link}, &s.record.entity.node.Links[link]
	switch {
	case s.err != nil:
	case node.Target == ir.None:
		if outside, ok := s.world.(Outside); ok {
			b.status, s.err = outside.Status(node.Type, id)
			b.exists = b.status != ""
		}
	default:
		b.record, s.err = find(s.world, s.self, s.record.entity.tables.entities[node.Target], id)
		if b.record != nil {
			b.exists, b.status = true, b.record.Status()
		}
	}
	return b
}

// reference returns the field or the parameter that holds a link's ids.
func (s *scope) reference(link ir.LinkID) value.Value {
	if param := s.record.entity.node.Links[link].Param; param != "" {
		return s.block.param(s.params, s.block.action.paramsBy[param])
	}
	return s.record.reference(link)
}

// reference returns the value that holds the ids of a link that reads no parameter.
func (r *Record) reference(link ir.LinkID) value.Value {
	node := &r.entity.node.Links[link]
	if node.Field == ir.None {
		return value.OfString(node.Static)
	}
	return r.fields[node.Field].value()
}

// idsOf returns the strings in a reference that are not empty. The result may use buffer.
func idsOf(v value.Value, buffer []string) []string {
	items := v.Items()
	switch {
	case v.Kind() == value.String && v.Text() != "":
		return append(buffer, v.Text())
	case v.Kind() == value.Other && strings.HasPrefix(v.Text(), "["):
		// An array with a number in it must not hide its ids from a guard.
		var mixed []jsontext.Value
		_ = json.Unmarshal([]byte(v.Text()), &mixed) // it is canonical JSON
		for _, item := range mixed {
			var id string
			_ = json.Unmarshal(item, &id) // any other item is no id
			items = append(items, id)
		}
	}
	if slices.Contains(items, "") {
		return slices.DeleteFunc(slices.Clone(items), func(id string) bool { return id == "" })
	}
	return items
}
