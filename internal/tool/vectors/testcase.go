package vectors

import (
	"slices"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Every id names a record, unless it starts with one of these or the test case takes its status away.
const (
	textPrefix = "text-"
	newPrefix  = "new-"
)

// variable is one value that a vector states.
type variable struct {
	key         // of the record; empty for a parameter of the request
	name string // empty for the status
}

// testCase is a request to one block, with values for some variables. The others have their default values.
type testCase struct {
	*generator
	root   frame
	action *ir.Action
	block  *ir.Block
	states []ir.StateID // in which the block is the one that runs
	// nonZeroDefaults gives counters, bools and lists default values on which every effect shows.
	nonZeroDefaults bool
	chosen          map[variable]value.Value
	hints           []hint
	attemptLimit    int // if it is not maxAttempts
	budget          int
	evaluation      evaluation
}

// frame is where a condition is evaluated.
type frame struct {
	key
	node *ir.Entity
	// param gives the variables that make a parameter.
	param func(ir.ParamID) []variable
	// after is set if the request's own step has been taken.
	after bool
}

// defaultTarget returns the record that a link finds by default.
func (f frame) defaultTarget(link ir.LinkID) key {
	switch node := f.node.Links[link]; node.Field {
	case ir.None:
		if node.Param != "" {
			return key{node.Type, f.id + "/" + node.Param}
		}
		return key{node.Type, node.Static}
	case ir.IDField:
		return key{node.Type, f.id}
	default:
		return key{node.Type, f.id + "/" + f.node.Fields[node.Field].Name}
	}
}

func (s *testCase) value(v variable) value.Value {
	if chosen, ok := s.chosen[v]; ok {
		return chosen
	}
	return s.defaultValue(v)
}

func (s *testCase) defaultValue(v variable) value.Value {
	node := s.entities[v.entity]
	switch {
	case v.key == key{}:
		return s.defaultParamValue(s.rule(v.name))
	case v == variable{key: s.root.key}:
		return value.OfString(node.States[s.states[0]].Name)
	case v.entity == aggregateEntity:
		return value.OfInt(0)
	case node == nil:
		return value.OfNull()
	case v.name == "":
		return value.OfString(node.States[node.Initial].Name)
	}
	return s.defaultFieldValue(frame{key: v.key, node: node}, node.FindField(v.name))
}

func (s *testCase) rule(param string) *ir.Param {
	return &s.block.Params[slices.IndexFunc(s.block.Params, func(p ir.Param) bool { return s.action.Params[p.ID] == param })]
}

// reference returns the id that a field holds by default, if it is a reference.
func (f frame) reference(id ir.FieldID) (string, bool) {
	if id <= ir.IDField || f.node.Fields[id].Reference == ir.NoReference && !slices.ContainsFunc(f.node.Links, func(l ir.Link) bool { return l.Field == id }) {
		return "", false
	}
	return f.id + "/" + f.node.Fields[id].Name, true
}

func (s *testCase) defaultFieldValue(f frame, id ir.FieldID) value.Value {
	field := &f.node.Fields[id]
	target, isReference := f.reference(id)
	switch kind := field.Kind; {
	case kind == ir.AnyField && isReference:
		return value.OfString(target)
	case kind == ir.ListField && isReference:
		return value.OfList(target)
	case kind == ir.AnyField && field.Initial.Empty():
		return value.OfString(textPrefix + "old-" + field.Name)
	case !s.nonZeroDefaults || kind == ir.AnyField:
		return field.Initial
	case kind == ir.BoolField:
		return value.OfBool(!field.Initial.Bool())
	case kind == ir.ListField:
		return value.OfList(append(s.listRemovedItems(id), textPrefix+"a", textPrefix+"b", textPrefix+"c")...)
	}
	return value.OfInt(7)
}

// listRemovedItems returns, twice over, the items that the block's effects take from a list.
func (s *testCase) listRemovedItems(list ir.FieldID) (items []string) {
	for _, effect := range s.block.Effects {
		switch {
		case effect.Op != ir.Remove || effect.Field != list:
		case effect.Arg.Op == ir.Literal:
			items = append(items, effect.Arg.Value.Text())
		case effect.Arg.Op == ir.ParamRef:
			items = append(items, textPrefix+s.action.Params[effect.Arg.Param])
		}
	}
	return slices.Repeat(items, 2)
}

func (s *testCase) defaultParamValue(rule *ir.Param) value.Value {
	name := s.action.Params[rule.ID]
	text := textPrefix + name
	if rule.NonEmpty || slices.ContainsFunc(s.root.node.Links, func(l ir.Link) bool { return l.Param == name }) {
		text = s.root.id + "/" + name
	}
	for id := range s.root.node.Fields {
		target, isReference := s.root.reference(ir.FieldID(id))
		if isReference && slices.Contains(s.listWriters(ir.FieldID(id)), rule.ID) {
			text = target
		}
	}
	switch rule.Kind {
	case ir.IntParam, ir.CountParam:
		return value.OfInt(2)
	case ir.BoolParam:
		return value.OfBool(true)
	case ir.ListParam:
		return value.OfList(text)
	case ir.AnyParam, ir.StringParam, ir.NoParam:
	}
	return value.OfString(text)
}

// listWriters returns the parameters that the block puts into a field.
func (s *testCase) listWriters(field ir.FieldID) (params []ir.ParamID) {
	for _, rule := range s.block.Params {
		if rule.Store == field {
			params = append(params, rule.ID)
		}
	}
	for _, effect := range s.block.Effects {
		if effect.Op.WritesField() && effect.Op != ir.Spawn && effect.Field == field && effect.Arg.Op == ir.ParamRef {
			params = append(params, effect.Arg.Param)
		}
	}
	return params
}

// record is the source of the test case's world.
func (s *testCase) record(k key) (Record, bool) {
	status := s.value(variable{key: k})
	if status.Empty() || k != s.root.key && (strings.HasPrefix(k.id, textPrefix) || strings.HasPrefix(k.id, newPrefix)) {
		return Record{}, false
	}
	r := Record{k.entity, k.id, status.Text(), values{}}
	if node := s.entities[k.entity]; node != nil {
		for id := ir.IDField + 1; int(id) < len(node.Fields); id++ {
			v, chosen := s.chosen[variable{k, node.Fields[id].Name}]
			if !chosen {
				v = s.defaultFieldValue(frame{key: k, node: node}, id)
			}
			if v.Kind() != value.Null || node.Fields[id].Initial.Kind() != value.Null {
				r.Fields[node.Fields[id].Name] = v
			}
		}
	}
	return r, true
}

// chooseSender returns a sender that the action admits, or "" for a client.
func (s *testCase) chooseSender() string {
	if s.action.AllowsClient() || len(s.action.Senders.Names()) == 0 {
		return ""
	}
	return s.action.Senders.Names()[0]
}

func (s *testCase) request() *Request {
	request := &Request{Entity: s.root.entity, ID: s.root.id, Action: s.action.Name, Params: values{}}
	if s.Format == TransactionProtocol {
		request.Sender = s.chooseSender()
	}
	for _, rule := range s.block.Params {
		name := s.action.Params[rule.ID]
		if v := s.value(variable{name: name}); v.Kind() != value.Absent {
			request.Params[name] = v
		}
	}
	return request
}
