package lint_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/temper/temper/lint"
	"github.com/temper/temper/spec"
)

func ExampleRun() {
	set, err := spec.Load(spec.Dir{FS: fstest.MapFS{"lift.ioa.toml": {Data: []byte(`
[automaton]
name = "Lift"
states = ["Idle"]
initial = "Idle"

[[state]]
name = "riders"
type = "counter"
initial = 0

[[action]]
name = "Board"
guard = "riders < 8 && riders < 10"
effect = ["riders += 1"]
`)}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range lint.Run(set) {
		fmt.Printf("%s:%d: %s\n", f.File, f.Line, f.Message)
	}
	// Output: lift.ioa.toml:14: in the guard of Board, `riders < 10` follows from `riders < 8`
}
