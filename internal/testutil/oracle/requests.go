package oracle

import (
	"slices"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// clientIDs are the ids that clients give to records. All types share them, so that `same_id` can find a record.
var clientIDs = [MaxRecords]string{"a", "b", "c"}

const (
	danglingID   = "z"
	validTime    = "2030-01-01T00:00:00Z"
	maxParamSets = 48 // of one block or creation; a larger product is sampled
)

// paramQuery identifies the parameter sets of a block, or with no block the inputs of a creation.
type paramQuery struct {
	entity   ir.EntityID
	block    *ir.Block
	extraIDs string // the other ids in the store, separated by spaces
}

// listExtraIDs returns the ids of a store that are not in clientIDs.
func (o *oracle) listExtraIDs(s *state) string {
	var ids []string
	for entity := range o.program.Entities {
		for _, record := range s.store.Records(ir.EntityID(entity)) {
			if !slices.Contains(clientIDs[:], record.ID()) {
				ids = append(ids, record.ID())
			}
		}
	}
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), " ")
}

func (s *search) listCreations(from *state) []transaction.Request {
	var requests []transaction.Request
	extraIDs := s.listExtraIDs(from)
	for i, entity := range s.program.Entities {
		id := ir.EntityID(i)
		if len(from.store.Records(id)) >= s.bound[id] {
			continue
		}
		isUnused := func(recordID string) bool { return from.store.Lookup(transaction.Ref{Entity: id, ID: recordID}) == nil }
		recordIDs := slices.Clone(s.staticIDs[entity.Name])
		if next := slices.IndexFunc(clientIDs[:], isUnused); next >= 0 {
			recordIDs = append(recordIDs, clientIDs[next])
		}
		if s.createsDangling {
			recordIDs = append(recordIDs, danglingID)
		}
		for _, recordID := range recordIDs {
			for _, inputs := range s.listParamSets(paramQuery{id, nil, extraIDs}, nil) {
				if isUnused(recordID) {
					requests = append(requests, transaction.Create(id, recordID, inputs))
				}
			}
		}
	}
	return requests
}

// listCreationsWithActions returns each creation that is refused alone, together with each action that a client may
// send in its transaction. Any other creation with an action equals the two in separate transactions.
func (s *search) listCreationsWithActions(from *state) []transaction.Request {
	var requests []transaction.Request
	if !slices.ContainsFunc(s.program.Entities, hasConstraints) {
		return nil
	}
	extraIDs := s.listExtraIDs(from)
	for _, creation := range s.listCreations(from) {
		entity := s.program.Entities[creation.Entity]
		if !hasConstraints(entity) {
			continue
		}
		result, err := from.store.Clone().Run(creation)
		if err != nil || result.Committed() || result.Refusal.Reason == transaction.BadReference && !s.createsByReaction() {
			continue
		}
		for id := range ir.ActionID(len(entity.Actions)) {
			action := &entity.Actions[id]
			if block := action.SelectBlock(entity.Initial); block != nil && action.AllowsClient() {
				for _, params := range s.listParamSets(paramQuery{creation.Entity, block, extraIDs}, action) {
					creation.Action, creation.Params = id, params
					requests = append(requests, creation)
				}
			}
		}
	}
	if len(requests) > maxParamSets { // so that they leave most of the budget to other requests
		s.rng.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
		requests = requests[:maxParamSets]
	}
	return requests
}

func hasConstraints(entity *ir.Entity) bool {
	return len(entity.FieldInvariants)+len(entity.CrossInvariants)+len(entity.Keys)+len(entity.RefFields) > 0
}

func (o *oracle) createsByReaction() (creates bool) {
	for _, entity := range o.program.Entities {
		ir.EachReaction(entity, func(_ ir.ActionID, trigger *ir.Trigger) { creates = creates || trigger.Resolver != ir.ByLink })
	}
	return creates
}

// listSteps returns the requests other than bare creations. Those of one action and sender are adjacent.
func (s *search) listSteps(from *state) []transaction.Request {
	var requests []transaction.Request
	extraIDs := s.listExtraIDs(from)
	listParams := func(ref transaction.Ref, record *jit.Record, id ir.ActionID) []value.Object {
		action := &s.program.Entities[ref.Entity].Actions[id]
		if block := action.SelectBlock(jitraw.Status(record)); block != nil {
			return s.listParamSets(paramQuery{ref.Entity, block, extraIDs}, action)
		}
		return nil
	}
	for i, entity := range s.program.Entities {
		for _, record := range from.store.Records(ir.EntityID(i)) {
			ref := transaction.Ref{Entity: ir.EntityID(i), ID: record.ID()}
			for id := range ir.ActionID(len(entity.Actions)) {
				if entity.Actions[id].AllowsClient() {
					for _, params := range listParams(ref, record, id) {
						requests = append(requests, transaction.Send(ref.Entity, ref.ID, id, params))
					}
				}
			}
		}
	}
	for _, p := range from.store.AllPending() {
		if p.Kind != transaction.Call {
			requests = append(requests, transaction.Fire(p))
			continue
		}
		requests = append(requests, transaction.Fail(p, "failed"), transaction.Succeed(p, ir.None, nil))
		for id, action := range s.program.Entities[p.Entity].Actions {
			if slices.Contains(p.Call.OnSuccess, action.Name) || len(p.Call.OnSuccess) == 0 && action.AllowsIntegration() {
				for _, reply := range listParams(p.Ref, from.store.Lookup(p.Ref), ir.ActionID(id)) {
					requests = append(requests, transaction.Succeed(p, ir.ActionID(id), reply))
				}
			}
		}
	}
	return append(requests, s.listCreationsWithActions(from)...)
}

// variable is a parameter or an input, with the values to try. The zero value leaves it out.
type variable struct {
	name   string
	values []value.Value
}

func (s *search) listParamSets(query paramQuery, action *ir.Action) []value.Object {
	sets, cached := s.paramSets[query]
	if cached {
		return sets
	}
	if action == nil {
		sets = s.enumerate(s.listInputs(query))
	} else {
		sets = s.enumerate(s.listParams(query, action))
	}
	s.paramSets[query] = sets
	return sets
}

func (s *search) listInputs(query paramQuery) []variable {
	var variables []variable
	for id, field := range s.program.Entities[query.entity].Fields {
		if !field.Input || !s.isObserved(query.entity, ir.FieldID(id)) {
			continue
		}
		kind := ir.AnyParam
		if field.Kind == ir.IntField {
			kind = ir.IntParam
		}
		values := slices.DeleteFunc(s.listValues(query, kind, ir.FieldID(id), false), func(v value.Value) bool {
			return v.Equal(field.Initial) || v.Empty() && field.Reference != ir.NoReference
		})
		variables = append(variables, variable{field.Name, append([]value.Value{{}}, values...)})
	}
	return variables
}

func (s *search) listParams(query paramQuery, action *ir.Action) []variable {
	var variables []variable
	entity := s.program.Entities[query.entity]
	for _, param := range query.block.Params {
		name := action.Params[param.ID]
		if !s.isRelevant(query.entity, action, query.block, param) {
			continue
		}
		isLink := slices.ContainsFunc(entity.Links, func(link ir.Link) bool { return link.Param == name })
		values := s.listValues(query, param.Kind, param.Store, isLink || param.NonEmpty)
		if !param.Required {
			values = append([]value.Value{{}}, values...)
		}
		variables = append(variables, variable{name, values})
	}
	return variables
}

// isRelevant reports whether a parameter can affect a transaction or a later one.
func (o *oracle) isRelevant(entity ir.EntityID, action *ir.Action, block *ir.Block, param ir.Param) bool {
	isRead := false
	check := func(x *ir.Expr) { isRead = isRead || x.Op == ir.ParamRef && x.Param == param.ID }
	for i := range block.Effects {
		block.Effects[i].Arg.Walk(check)
	}
	for _, trigger := range ir.Reactions(action, block) {
		for _, arg := range trigger.Args {
			arg.From.Walk(check)
		}
	}
	return isRead || param.Required || o.isObserved(entity, param.Store)
}

// listValues returns the values of a kind. Field, which may be ir.None, is where they are stored.
func (s *search) listValues(query paramQuery, kind ir.ParamKind, field ir.FieldID, isID bool) []value.Value {
	switch kind {
	case ir.CountParam:
		return slices.Clone(s.numbers)
	case ir.IntParam:
		return append(slices.Clone(s.numbers), value.OfInt(-1))
	case ir.BoolParam:
		return []value.Value{value.OfBool(false), value.OfBool(true)}
	case ir.ListParam:
		return []value.Value{value.OfList(), value.OfList(clientIDs[0]), value.OfList(clientIDs[0], clientIDs[1])}
	case ir.NoParam:
		return []value.Value{value.OfNull()}
	case ir.AnyParam, ir.StringParam:
	}
	entity, reference := s.program.Entities[query.entity], ir.NoReference
	if field != ir.None {
		reference = entity.Fields[field].Reference
	}
	var values []value.Value
	for _, id := range slices.Concat(clientIDs[:min(slices.Max(s.bound), MaxRecords)], strings.Fields(query.extraIDs), []string{danglingID, ""}) {
		values = append(values, value.OfString(id))
	}
	if reference == ir.MultiReference && kind == ir.AnyParam {
		values = append(values, value.OfList(clientIDs[0], clientIDs[1]))
	}
	if reference == ir.NoReference && !isID {
		values = append(values, s.texts...)
	}
	for effect := range entity.Effects() {
		if effect.Op == ir.ScheduleAt && effect.Field == field {
			return []value.Value{value.OfString(validTime), value.OfString("")}
		}
	}
	return values
}

// enumerate returns the Cartesian product of the variables' values, or a sample if that is too large.
func (s *search) enumerate(variables []variable) []value.Object {
	size := 1
	for _, v := range variables {
		size = min(size*len(v.values), maxParamSets+1)
	}
	sets := make([]value.Object, min(size, maxParamSets))
	for i := range sets {
		digits := i
		for _, v := range variables {
			choice := digits % len(v.values)
			if digits /= len(v.values); size > maxParamSets {
				choice = s.rng.IntN(len(v.values))
			}
			if v.values[choice].Kind() == value.Absent {
				continue
			}
			if sets[i] == nil {
				sets[i] = value.Object{}
			}
			sets[i][v.name] = v.values[choice]
		}
	}
	return sets
}
