package family

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// In these families the records constrain each other, so the reachable states are not a product, and no variable order
// keeps all links short.

// statusOf reads the record of target that has the same id. The guards only protect the reactions if both ends of a
// link agree on it, so these families are wired by id.
func statusOf(target string) string { return target + "[Id].status" }

func hub(w *modelWriter) {
	var idleConditions, spinIdleConditions []string
	w.spin.declare("unsigned h : 2;\nbit dirty;")
	for i := range w.size {
		spoke(w, i)
		idleConditions = append(idleConditions, statusOf(w.name("Spoke%03d", i))+" != 'Working'")
		spinIdleConditions = append(spinIdleConditions, fmt.Sprintf("s%d != 1", i))
	}
	e := newEntity("Hub", "Open;Draining;Closed", "")
	e.flag("dirty")
	e.action(action{name: "Drain", from: "Open", to: "Draining"})
	e.action(action{name: "Report", from: "Open;Draining", effect: "dirty = true"})
	e.action(action{name: "Flush", from: "Draining", guard: "dirty", effect: "dirty = false"})
	e.action(action{name: "Close", from: "Draining", to: "Closed", guard: conjoin("!dirty", conjoin(idleConditions...))})
	e.action(action{name: "Reopen", from: "Closed", to: "Open"})
	e.invariant("ClosedIsClean", "status == 'Closed' => !dirty")
	w.add(e)
	w.spin.step("h == 0", "h = 1")
	w.spin.step("h != 2", "dirty = 1")
	w.spin.step("h == 1 && dirty", "dirty = 0")
	w.spin.step(conjoin("h == 1 && !dirty", conjoin(spinIdleConditions...)), "h = 2")
	w.spin.step("h == 2", "h = 0")
}

func spoke(w *modelWriter, i int) {
	e := newEntity(w.name("Spoke%03d", i), "Idle;Working;Done", "")
	e.counter("rounds")
	e.action(action{name: "Start", from: "Idle", to: "Working", guard: conjoin("rounds < 2", w.guardUnlessBuggy(i, statusOf("Hub")+" == 'Open'")), effect: "rounds += 1"})
	e.action(action{name: "Finish", from: "Working", to: "Done"})
	e.trigger("report", "Hub", "Report", sameID)
	e.action(action{name: "Rest", from: "Done", to: "Idle"})
	e.action(action{name: "Refill", from: "Idle", guard: statusOf("Hub") + " == 'Closed'", effect: "rounds = 0"})
	e.invariant("FewRounds", "rounds <= 2")
	w.add(e)
	s, r := fmt.Sprint("s", i), fmt.Sprint("r", i)
	w.spin.declare("unsigned %s : 2;\nunsigned %s : 2;", s, r)
	w.spin.step(conjoin(s+" == 0", r+" < 2", w.guardUnlessBuggy(i, "h == 0")), s+" = 1; "+r+"++")
	w.spin.step(s+" == 1", s+" = 2; dirty = (h != 2)")
	w.spin.step(s+" == 2", s+" = 0")
	w.spin.step(s+" == 0 && h == 2", r+" = 0")
}

// links is the other members that a node deals with.
type links struct {
	rival    int // never runs at the same time, and is told when the node has finished
	supplier int // must not be running when the node resets
	listener int // is woken when the node resets
}

func ring(w *modelWriter) {
	nodes := make([]links, w.size)
	for i := range nodes {
		next, previous := (i+1)%w.size, (i+w.size-1)%w.size
		nodes[i] = links{rival: next, supplier: previous, listener: previous}
	}
	network(w, "Seat%03d", nodes)
}

func random(w *modelWriter) {
	source := rand.New(rand.NewPCG(2, uint64(w.size)))
	nodes := make([]links, w.size)
	for i := range nodes {
		other := func() int { return (i + 1 + source.IntN(w.size-1)) % w.size }
		nodes[i] = links{other(), other(), other()}
	}
	network(w, "Node%03d", nodes)
}

func network(w *modelWriter, format string, nodes []links) {
	rivals := make([][]int, len(nodes))
	for i, node := range nodes {
		if !slices.Contains(rivals[i], node.rival) {
			rivals[i], rivals[node.rival] = append(rivals[i], node.rival), append(rivals[node.rival], i)
		}
	}
	for i, node := range nodes {
		var free, spinFree []string
		for _, rival := range rivals[i] {
			free = append(free, w.guardUnlessBuggy(i, statusOf(w.name(format, rival))+" != 'Running'"))
			spinFree = append(spinFree, w.guardUnlessBuggy(i, fmt.Sprintf("s%d != 1", rival)))
		}
		rival, listener := w.name(format, node.rival), w.name(format, node.listener)
		e := newEntity(w.name(format, i), "Idle;Running;Done", "")
		e.flag("told")
		e.flag("woken")
		e.action(action{name: "Start", from: "Idle", to: "Running", guard: conjoin(free...), effect: "told = false"})
		e.action(action{name: "Finish", from: "Running", to: "Done", guard: "woken", effect: "woken = false"})
		e.trigger("tell", rival, "Tell", sameID)
		e.action(action{name: "Reset", from: "Done", to: "Idle", guard: statusOf(w.name(format, node.supplier)) + " != 'Running'"})
		e.trigger("wake", listener, "Wake", sameID)
		e.action(action{name: "Tell", from: "Idle;Done", effect: "told = true"})
		e.action(action{name: "Wake", from: "Idle;Running;Done", effect: "woken = true"})
		e.invariant("RunningIsNotTold", "status == 'Running' => !told")
		w.add(e)
		spinNode(w, i, node, conjoin(spinFree...))
	}
}

func spinNode(w *modelWriter, i int, node links, free string) {
	s, told, woken := fmt.Sprint("s", i), fmt.Sprint("t", i), fmt.Sprint("w", i)
	w.spin.declare("unsigned %s : 2;\nbit %s;\nbit %s;", s, told, woken)
	w.spin.step(conjoin(s+" == 0", free), s+" = 1; "+told+" = 0")
	w.spin.step(s+" == 1 && "+woken, fmt.Sprintf("%s = 2; %s = 0; t%d = (s%[3]d != 1)", s, woken, node.rival))
	w.spin.step(fmt.Sprintf("%s == 2 && s%d != 1", s, node.supplier), fmt.Sprintf("%s = 0; w%d = 1", s, node.listener))
	w.spin.step(s+" != 1 && !"+told, told+" = 1") // Spin leaves a variable that nothing reads out of its states
	w.spin.step("true", woken+" = 1")
}
