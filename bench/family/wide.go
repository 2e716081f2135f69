package family

import (
	"fmt"
	"strings"
)

// tracks has (size+1)^5 states among the valuations of 5*size flags: its states are wide, and far apart.
func tracks(w *modelWriter) {
	const count = 5
	e := newEntity("Project", "Open", "")
	milestones := make([][]string, count)
	for track := range milestones {
		for i := range w.size {
			flag := fmt.Sprint("track", track, w.name("_step%d", i))
			milestones[track] = append(milestones[track], flag)
			e.flag(flag)
			w.spin.declare("bit %s;", flag)
		}
	}
	for _, flags := range milestones {
		for i, flag := range flags {
			guard := conjoin("!"+flag, textIf(i > 0, w.guardUnlessBuggy(i, flags[max(i-1, 0)])))
			e.action(action{name: "Reach_" + flag, from: "Open", guard: guard, effect: flag + " = true"})
			w.spin.step(guard, flag+" = 1")
		}
		last := flags[w.size-1]
		e.action(action{name: "Restart_" + last, from: "Open", guard: last, effect: strings.Join(flags, " = false;") + " = false"})
		w.spin.step(last, strings.Join(flags, " = 0; ")+" = 0")
	}
	for track, flags := range milestones {
		e.invariant(fmt.Sprint("InOrder", track), flags[w.size-1]+" => "+conjoin(flags[:w.size-1]...))
	}
	w.add(e)
}
