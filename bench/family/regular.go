package family

import "fmt"

func checklist(w *modelWriter) {
	e := newEntity("Checklist", "Draft;Review;Published;Archived", "Archived")
	w.spin.declare("unsigned s : 2;\nbit approved;")
	var flags, checked []string
	for i := range w.size {
		flag := w.name("item%d", i)
		flags, checked = append(flags, flag), append(checked, w.guardUnlessBuggy(i, flag))
		e.flag(flag)
		w.spin.declare("bit %s;", flag)
	}
	e.flag("approved")
	for _, flag := range flags {
		e.action(action{name: "Do_" + flag, from: "Draft;Review", effect: flag + " = true;approved = false"})
		e.action(action{name: "Undo_" + flag, from: "Draft", guard: flag, effect: flag + " = false"})
		w.spin.step("s <= 1", flag+" = 1; approved = 0")
		w.spin.step("s == 0 && "+flag, flag+" = 0")
	}
	e.action(action{name: "Submit", from: "Draft", to: "Review"})
	e.action(action{name: "Return", from: "Review", to: "Draft", effect: "approved = false"})
	e.action(action{name: "Approve", from: "Review", guard: conjoin(checked...), effect: "approved = true"})
	e.action(action{name: "Publish", from: "Review", to: "Published", guard: "approved"})
	e.action(action{name: "Archive", from: "Draft;Published", to: "Archived"})
	e.invariant("PublishedIsComplete", "status == 'Published' => "+conjoin(flags...))
	w.add(e)
	w.spin.step("s == 0", "s = 1")
	w.spin.step("s == 1", "s = 0; approved = 0")
	w.spin.step(conjoin("s == 1", conjoin(checked...)), "approved = 1")
	w.spin.step("s == 1 && approved", "s = 2")
	w.spin.step("s == 0 || s == 2", "s = 3")
}

func pipeline(w *modelWriter) {
	for i := range w.size {
		before := w.name("Stage%03d", max(i-1, 0))
		e := newEntity(w.name("Stage%03d", i), "Idle;Running;Done;Failed", "")
		e.counter("tries")
		e.flag("acked")
		e.action(action{name: "Start", from: "Idle", to: "Running", guard: textIf(i > 0, before+"[before_id].status in ['Running', 'Done']")})
		e.action(action{name: "Finish", from: "Running", to: "Done", guard: textIf(i > 0, w.guardUnlessBuggy(i, before+"[before_id].status == 'Done'"))})
		if i > 0 {
			e.trigger("ack", before, "Ack", byField("before_id"))
		}
		e.action(action{name: "Fail", from: "Running", to: "Failed"})
		e.action(action{name: "Retry", from: "Failed", to: "Idle", guard: "tries < 3", effect: "tries += 1"})
		e.action(action{name: "Ack", from: "Done", effect: "acked = true"})
		e.action(action{name: "Reopen", from: "Done", to: "Idle", guard: "acked", effect: "acked = false;tries = 0"})
		e.invariant("AckedIsDone", "acked => status == 'Done'")
		e.invariant("FewTries", "tries <= 3")
		w.add(e)
		spinStage(w, i)
	}
}

func spinStage(w *modelWriter, i int) {
	s, t, a, before := fmt.Sprint("s", i), fmt.Sprint("t", i), fmt.Sprint("a", i), fmt.Sprint("s", i-1)
	ack := fmt.Sprintf("; a%d = 1", i-1)
	if i == w.buggyMember {
		ack = fmt.Sprintf("; a%d = (%s == 2)", i-1, before)
	}
	w.spin.declare("unsigned %s : 2;\nunsigned %s : 2;\nbit %s;", s, t, a)
	w.spin.step(conjoin(s+" == 0", textIf(i > 0, "("+before+" == 1 || "+before+" == 2)")), s+" = 1")
	w.spin.step(conjoin(s+" == 1", textIf(i > 0, w.guardUnlessBuggy(i, before+" == 2"))), s+" = 2"+textIf(i > 0, ack))
	w.spin.step(s+" == 1", s+" = 3")
	w.spin.step(s+" == 3 && "+t+" < 3", s+" = 0; "+t+"++")
	w.spin.step(s+" == 2", a+" = 1")
	w.spin.step(s+" == 2 && "+a, s+" = 0; "+a+" = 0; "+t+" = 0")
}

func quota(w *modelWriter) {
	for i := range w.size {
		parent := w.name("Account%03d", max(i-1, 0))
		gate := textIf(i > 0, w.guardUnlessBuggy(i, parent+"[parent_id].status == 'Open'"))
		e := newEntity(w.name("Account%03d", i), "Open;Closed", "Closed")
		e.counter("used")
		e.counter("limit")
		e.action(action{name: "Raise", from: "Open", effect: "limit += params.n", params: "n"})
		e.action(action{name: "Use", from: "Open", guard: conjoin("used + params.n <= limit", gate), effect: "used += params.n", params: "n"})
		if i > 0 {
			e.trigger("touch", parent, "Touch", byField("parent_id"))
		}
		e.action(action{name: "Free", from: "Open", effect: "used -= params.n", params: "n"})
		e.action(action{name: "Touch", from: "Open"})
		e.action(action{name: "Close", from: "Open", to: "Closed", guard: "used == 0"})
		e.invariant("WithinLimit", "used <= limit")
		e.invariant("ClosedIsEmpty", "status == 'Closed' => used == 0")
		w.add(e)
	}
}

func fleet(w *modelWriter) {
	for i := range w.size {
		maxTries := 2 + i%9
		e := newEntity(w.name("Job%04d", i), "Queued;Running;Done;Dead", "Done")
		e.counter("tries")
		e.flag("checked")
		e.action(action{name: "Run", from: "Queued", to: "Running", guard: fmt.Sprint("tries < ", maxTries), effect: "tries += 1"})
		e.action(action{name: "Check", from: "Running", effect: "checked = true"})
		e.action(action{name: "Finish", from: "Running", to: "Done", guard: w.guardUnlessBuggy(i, "checked")})
		e.action(action{name: "Requeue", from: "Running", to: "Queued", effect: "checked = false"})
		e.action(action{name: "Kill", from: "Queued", to: "Dead"})
		e.invariant("DoneIsChecked", "status == 'Done' => checked")
		e.invariant("Bounded", fmt.Sprint("tries <= ", maxTries))
		w.add(e)
	}
}
