package spec_test

import (
	"fmt"
	"testing/fstest"

	"github.com/temper/temper/spec"
)

func ExampleLoad() {
	specs := fstest.MapFS{"door.ioa.toml": {Data: []byte(`[automaton]
name = "Door"
states = ["Closed", "Open"]
initial = "Closed"

[[action]]
name = "Open"
guard = "status != 'Opne'"
`)}}
	set, err := spec.Load(spec.Dir{FS: specs})
	if err != nil {
		panic(err)
	}
	for _, f := range set.Findings {
		fmt.Printf("%s:%d:%d: %s: %s\n", f.File, f.Line, f.Column, f.Message, f.Help)
	}
	// Output: door.ioa.toml:8:21: Door has no state `Opne`: did you mean `Open`?
}
