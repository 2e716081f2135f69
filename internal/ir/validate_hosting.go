package ir

func (v *validator) actionIDs(ids ...ActionID) bool {
	ok := true
	for _, id := range ids {
		ok = ok && v.require(inRange(id, v.entity.Actions), "action")
	}
	return ok
}

func (v *validator) hosting() {
	h := &v.entity.Hosting
	for i := range h.Timeouts {
		t := &h.Timeouts[i]
		v.states(t.State)
		v.require(t.Seconds > 0, "timeout")
		if v.actionIDs(t.Action) && v.actionIDs(t.ResetOn...) && v.actionIDs(t.FireNowOn...) {
			v.args(t.Args, v.entity.Actions[t.Action].Params)
		}
	}
	for i := range h.FieldInvariants {
		v.condition(h.FieldInvariants[i].Assert)
	}
	for i := range h.CrossInvariants {
		inv := &h.CrossInvariants[i]
		v.require(inv.Action == None || inRange(inv.Action, v.entity.Actions), "action")
		v.condition(inv.Assert)
	}
	for _, ref := range h.RefFields {
		v.writableField(ref.Field, AnyField)
	}
	for _, p := range h.HostParams {
		if v.actionIDs(p.Action) {
			a := &v.entity.Actions[p.Action]
			v.require(p.Block >= 0 && p.Block < len(a.Blocks) && inRange(p.Param, a.Params), "parameter")
		}
	}
	for _, key := range h.Keys {
		for _, id := range key.Fields {
			v.field(id)
		}
	}
	for i := range h.Carries {
		v.carry(&h.Carries[i])
	}
	for i := range h.Webhooks {
		v.actionIDs(h.Webhooks[i].Action)
	}
}

func (v *validator) carry(c *Carry) {
	v.states(c.To)
	if c.Guard != nil {
		v.condition(c.Guard)
	}
	v.require(c.Then == None || inRange(c.Then, v.entity.Actions), "action")
	v.require(c.As == None || inRange(c.As, v.entity.Fields), "field")
	for _, s := range c.Set {
		v.writableField(s.Field)
		if s.From != nil {
			v.argument(s.From)
			continue
		}
		v.require(inRange(s.Field, v.entity.Fields) && v.entity.Fields[s.Field].Kind.Holds(s.Value), "value of a carry")
	}
}
