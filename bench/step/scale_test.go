package step

import (
	"encoding/json/v2"
	"testing"

	"github.com/temper/temper/bench/sized"
	"github.com/temper/temper/jit"
)

func BenchmarkScale(b *testing.B) {
	sized.Each(b, func(b *testing.B, app sized.App) {
		specs, world := app.Specs(), new(jit.Memory)
		tables := sized.Must(jit.Compile(specs))
		entity := sized.Must(tables.Entity("Main"))
		r := sized.Must(entity.New("main", nil))
		sized.Must(world, world.Add(sized.Must(sized.Must(tables.Entity("Peer1")).New("peer", nil))))
		run := func(name string, work func()) { b.Run(name, func(b *testing.B) { sized.Measure(b, work) }) }
		step := func(name string) func() {
			action := sized.Must(entity.Action(name))
			return func() { sized.Must(r, action.Step(r, nil, world).Err()) }
		}
		written, fan, blocked := sized.Must(json.Marshal(tables)), sized.Must(entity.Action("Fan")), sized.Must(entity.Action("Blocked"))

		run("compile", func() { sized.Must(jit.Compile(specs)) })
		run("read", func() { sized.Must(jit.ReadTables(written)) })
		run("step", step("Guarded"))
		run("list", step("Rotate"))
		run("cascade", func() { sized.Must(fan.Run(r, nil, world)) })
		run("refusal", func() { _ = blocked.Step(r, nil, world).Err().Error() })
		run("enabled", func() { sized.Must(r.Enabled(world)) })
		run("json", func() { sized.Must(tables.ReadRecord(sized.Must(r.MarshalJSON()))) })
	})
}
