package host_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/specs"
	"github.com/temper/temper/value"
)

// A reservation holds a bike, and lets it go after 15 minutes. Here must panics on an error.
func Example() {
	ctx, now := context.Background(), time.Now()
	h := must(host.Open(ctx, memory.New(), must(jit.Compile(specs.Files)), host.Options{
		Unproved: true, // a service gives a Proof
		Now:      func() time.Time { return now },
	}))
	must(h.Create(ctx, host.Request{Entity: "Bike", ID: "b1"}))
	must(h.Create(ctx, host.Request{Entity: "Rider", ID: "ann", Action: "AddCard"}))
	must(h.Create(ctx, host.Request{Entity: "Trip", ID: "t1", Action: "Plan", Params: host.Values{
		"rider_id": value.OfString("ann"), "bike_id": value.OfString("b1"),
	}}))

	reserve := host.Request{Entity: "Trip", ID: "t1", Action: "Reserve"}
	_, err := h.Dispatch(ctx, reserve)
	if refusal, ok := errors.AsType[*host.Refusal](err); ok {
		fmt.Println(refusal.Reason, refusal.Step.Reason())
	}

	must(h.Dispatch(ctx, host.Request{Entity: "Rider", ID: "ann", Action: "Activate", Params: host.Values{
		"email": value.OfString("ann@example.com"),
	}}))
	for _, reaction := range must(h.Dispatch(ctx, reserve)).Reactions {
		fmt.Println(reaction.Target, reaction.Action, reaction.Outcome)
	}

	now = now.Add(15 * time.Minute)
	must(h, h.RunDue(ctx))
	fmt.Println(must(h.Get(ctx, "Trip", "t1")).Status, must(h.Get(ctx, "Bike", "b1")).Status)
	// Output:
	// step-refused needs Rider status in [Active], found Applicant
	// Bike "b1" Hold accepted
	// Cancelled Available
}
