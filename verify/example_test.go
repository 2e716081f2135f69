package verify_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

func loadCart() *spec.Set {
	set, err := spec.Load(spec.Dir{FS: fstest.MapFS{"cart.ioa.toml": {Data: []byte(`
		automaton = { name = "Cart", states = ["Open", "Paid"], initial = "Open" }
		state = [{ name = "items", type = "counter", initial = 0 }]
		action = [
		  { name = "Add", from = ["Open"], guard = "items <= 100", effect = ["items += 1"] },
		  { name = "Pay", from = ["Open"], to = "Paid", guard = "items > 0" },
		]
		invariant = [{ name = "AtMostAHundred", assert = "items <= 100" }]`)}}})
	if err != nil {
		log.Fatal(err)
	}
	return set
}

func ExampleRun() {
	report, err := verify.Run(context.Background(), loadCart(), verify.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict)
	for _, f := range report.Findings {
		fmt.Println(f.Rule, f.Name)
		for _, request := range f.Trace {
			fmt.Println(request.Action, "times", request.Repeat)
		}
	}
	// Output:
	// fail
	// invariant-violated AtMostAHundred
	// Add times 101
}

// A cart is open with 0 to 3 items, or paid with 1 to 3.
func ExampleExplore() {
	fmt.Println(verify.Explore(context.Background(), loadCart(), 3, verify.Options{}))
	// Output: 7 <nil>
}
