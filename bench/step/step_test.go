package step

import (
	"context"
	"errors"
	"testing"
	"testing/fstest"

	"github.com/looplab/fsm"
	"github.com/qmuntal/stateless"

	"github.com/temper/temper/bench/sized"
	"github.com/temper/temper/jit"
)

// The machine is a door that counts its openings and closings, and moves only while the count is under a limit.
const (
	door = `
[automaton]
name = "Door"
states = ["Shut", "Open"]
initial = "Shut"

[[state]]
name = "moves"
type = "counter"
initial = 0

[[action]]
name = "Open"
from = ["Shut"]
to = "Open"
guard = "moves < 1000000000000"
effect = ["moves += 1"]

[[action]]
name = "Shut"
from = ["Open"]
to = "Shut"
guard = "moves < 1000000000000"
effect = ["moves += 1"]
`
	limit = 1_000_000_000_000
)

// A door is shut and opened by the events of these names, which lead to the states of these names.
var events = [2]string{"Open", "Shut"}

// checkStepCount fails the benchmark unless every step was accepted and had its effect.
func checkStepCount(b *testing.B, transitions int64) {
	if transitions != int64(b.N) {
		b.Fatalf("%d moves in %d steps", transitions, b.N)
	}
}

func BenchmarkTemper(b *testing.B) {
	entity := sized.Must(sized.Must(jit.Compile(fstest.MapFS{"door.ioa.toml": {Data: []byte(door)}})).Entity("Door"))
	actions := [2]*jit.Action{sized.Must(entity.Action(events[0])), sized.Must(entity.Action(events[1]))}
	record := sized.Must(entity.New("front", nil))
	b.ResetTimer()
	for i := range b.N {
		if result := actions[i&1].Step(record, nil, nil); !result.Accepted() {
			b.Fatal(result.Err())
		}
	}
	checkStepCount(b, record.Get("moves").Int())
}

func BenchmarkStateless(b *testing.B) {
	var transitions int64
	guard := func(context.Context, ...any) bool { return transitions < limit }
	effect := func(context.Context, ...any) error { transitions++; return nil }
	machine := stateless.NewStateMachineWithMode("Shut", stateless.FiringImmediate) // the faster mode
	machine.Configure("Shut").Permit("Open", "Open", guard).OnEntry(effect)
	machine.Configure("Open").Permit("Shut", "Shut", guard).OnEntry(effect)
	triggers := [2]stateless.Trigger{events[0], events[1]}
	b.ResetTimer()
	for i := range b.N {
		if err := machine.Fire(triggers[i&1]); err != nil {
			b.Fatal(err)
		}
	}
	checkStepCount(b, transitions)
}

func BenchmarkLooplab(b *testing.B) {
	var transitions int64
	machine := fsm.NewFSM("Shut",
		fsm.Events{{Name: "Open", Src: []string{"Shut"}, Dst: "Open"}, {Name: "Shut", Src: []string{"Open"}, Dst: "Shut"}},
		fsm.Callbacks{
			"before_event": func(_ context.Context, e *fsm.Event) {
				if transitions >= limit {
					e.Cancel()
				}
			},
			"enter_state": func(context.Context, *fsm.Event) { transitions++ },
		})
	b.ResetTimer()
	for i := range b.N {
		if err := machine.Event(context.Background(), events[i&1]); err != nil {
			b.Fatal(err)
		}
	}
	checkStepCount(b, transitions)
}

type switchMachine struct {
	status      int
	transitions int64
}

const (
	isShut, isOpen = 0, 1
	open, shut     = 0, 1
)

var errRefused = errors.New("refused")

// step is a call, as it would be in a service with more than two actions.
//
//go:noinline
func (d *switchMachine) step(event int) error {
	switch {
	case event == open && d.status == isShut && d.transitions < limit:
		d.status = isOpen
	case event == shut && d.status == isOpen && d.transitions < limit:
		d.status = isShut
	default:
		return errRefused
	}
	d.transitions++
	return nil
}

func BenchmarkSwitch(b *testing.B) {
	var d switchMachine
	for i := range b.N {
		if err := d.step(i & 1); err != nil {
			b.Fatal(err)
		}
	}
	checkStepCount(b, d.transitions)
}
