package specgen

import "fmt"

func (g *generator) hasProtocol() bool { return g.has(Ledger) || g.has(Mutex) }

// isKept reports whether to keep one part of a correct protocol.
func (g *generator) isKept() bool { return !g.oneIn(10) }

// addLedger makes the parent keep a total over its children. Each part of a correct ledger is omitted in some seeds.
func (g *generator) addLedger(parent, child *entity) {
	parent.variables, child.variables = append(parent.variables, "total"), append(child.variables, "owner", "amount")
	add := &action{name: "Add", blocks: []*block{{params: []string{"k"}, effects: []string{"total += params.k"}}}, restricted: g.isKept()}
	subtract := &action{name: "Subtract", blocks: []*block{{params: []string{"k"}, effects: []string{"total -= params.k"}}}, restricted: g.isKept()}
	if g.oneIn(2) {
		add.blocks[0].guards = []string{"total + params.k <= 2"}
	}
	if g.oneIn(2) {
		subtract.blocks[0].guards = []string{"total >= params.k"}
	}
	join := &action{name: "Join", blocks: []*block{{params: []string{"owner"}, guards: []string{"amount == 0"}, effects: []string{"amount = 1"}}}}
	leave := &action{name: "Leave", blocks: []*block{{guards: []string{"amount > 0"}}}}
	total := "count(v in " + child.name + " where v.owner == Id && v.amount > 0)"
	if b := join.blocks[0]; g.oneIn(2) {
		b.effects, total = []string{"amount = " + b.addParam("k")}, "sum(v in "+child.name+" where v.owner == Id: v.amount)"
	}
	if b := leave.blocks[0]; g.isKept() {
		b.effects = []string{"amount -= 1"}
	}
	if !g.isKept() {
		join.blocks[0].guards = nil
	}
	if g.oneIn(2) {
		join.blocks[0].guards = append(join.blocks[0].guards, parent.name+"[params.owner].status != null")
	}
	if !g.isKept() {
		leave.blocks[0].guards = nil
	}
	const resolver = `{ kind = "field", id_field = "owner" }`
	onRefusal, delivery := "on_refusal = \"rollback\"\n", ""
	if !g.isKept() {
		onRefusal = g.pickText("", "drop_ok = true\n")
	}
	if g.uses(Async, 2) {
		delivery = "delivery = \"async\"\n"
	}
	join.triggers = []string{formatTrigger("add", parent.name, add.name, resolver) + "args = { k = \"amount\" }\n" + onRefusal}
	leave.triggers = []string{formatTrigger("subtract", parent.name, subtract.name, resolver) + "args = { k = \"1\" }\n" + delivery}
	add.addSender(child.name)
	subtract.addSender(child.name + ".Leave")
	parent.actions, child.actions = append(parent.actions, add, subtract), append(child.actions, join, leave)
	parent.addTable("[[invariant]]\nname = \"Ledger\"\nassert = %q\n", total+g.pickText(" == total", " <= total", " <= 2"))
	if g.oneIn(2) {
		child.addTable("[[invariant]]\nname = \"Covered\"\nassert = %q\n", "amount > 0 && !empty(owner) => "+parent.name+"[owner].total >= amount")
	} else {
		child.addTable("[[invariant]]\nname = \"Conserved\"\nassert = %q\n",
			fmt.Sprintf("sum(v in %s where !empty(v.owner): v.amount) == sum(v in %s: v.total)", child.name, parent.name))
	}
}

// addMutex makes workers share locks. Each part of a correct protocol is omitted in some seeds.
func (g *generator) addMutex(lock, worker *entity) {
	keep := func(guards ...string) []string {
		if g.isKept() {
			return guards
		}
		return nil
	}
	lock.variables, worker.variables = append(lock.variables, "held", "holder"), append(worker.variables, "working", "lock")
	acquire := &action{name: "Acquire", restricted: g.isKept(), blocks: []*block{
		{params: []string{"holder"}, guards: keep("!held"), effects: []string{"held = true"}},
	}}
	release := &action{name: "Release", restricted: g.isKept(), blocks: []*block{
		{params: []string{"w"}, guards: keep("params.w == holder"), effects: []string{"held = false"}},
	}}
	start := &action{name: "Start", blocks: []*block{
		{params: []string{"lock"}, guards: append(keep("!working"), keep("params.lock != ''")...), effects: []string{"working = true"}},
	}}
	stop := &action{name: "Stop", blocks: []*block{{guards: keep("working"), effects: []string{"working = false"}}}}
	const resolver = `{ kind = "field", id_field = "lock" }`
	onRefusal, delivery := "on_refusal = \"rollback\"\n", ""
	if g.oneIn(3) {
		onRefusal = g.pickText("", "drop_ok = true\n")
		start.blocks[0].guards = append(start.blocks[0].guards, keep(lock.name+"[params.lock].held == false")...)
	}
	if g.uses(Async, 2) {
		delivery = "delivery = \"async\"\n"
	}
	start.triggers = []string{formatTrigger("acquire", lock.name, acquire.name, resolver) + "args = { holder = \"Id\" }\n" + onRefusal}
	stop.triggers = []string{formatTrigger("release", lock.name, release.name, resolver) + "args = { w = \"Id\" }\n" + delivery}
	acquire.addSender(worker.name)
	release.addSender(worker.name)
	if g.uses(Timers, 3) {
		acquire.blocks[0].effects = append(acquire.blocks[0].effects, "schedule('Expire', 60)")
		lock.actions = append(lock.actions, &action{name: "Expire", restricted: true, senders: []string{"timer"}, blocks: []*block{{
			guards: keep("!exists(v in " + worker.name + " where v.lock == Id && v.working)"), effects: []string{"held = false"},
		}}})
	}
	lock.actions, worker.actions = append(lock.actions, acquire, release), append(worker.actions, start, stop)
	lock.addTable("[[invariant]]\nname = \"Exclusive\"\nassert = %q\n", "count(v in "+worker.name+" where v.lock == Id && v.working) <= 1")
	if g.oneIn(2) {
		worker.addTable("[[invariant]]\nname = \"Holds\"\nassert = %q\n", "working => "+lock.name+"[lock].holder == Id")
	}
}
