package jit_test

import (
	"embed"
	"errors"
	"fmt"
	"log"

	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

//go:embed testdata/orders
var specs embed.FS

func Example() {
	tables, err := jit.Compile(specs, "testdata/orders")
	if err != nil {
		log.Fatal(err)
	}
	// Look names up once. Each look-up fails only if the name is misspelt.
	orders, _ := tables.Entity("Order")
	add, _ := orders.Action("Add")
	place, _ := orders.Action("Place")
	order, _ := orders.New("o1", nil)

	if refusal, ok := errors.AsType[*jit.Refusal](place.Can(order, nil, nil).Err()); ok {
		fmt.Println(refusal.Kind, "-", refusal.Reason())
	}

	result := add.Step(order, add.Params(nil).Set("count", value.OfInt(2)), nil)
	fmt.Println(result.Accepted(), order.Get("items"))

	// Run also sends the reactions. New records go into the World.
	cascade, err := place.Run(order, nil, new(jit.Memory))
	if err != nil {
		log.Fatal(err)
	}
	for _, reaction := range cascade.Reactions {
		fmt.Println(reaction.Entity, reaction.Action, reaction.Outcome, reaction.Record.Get("order_id"))
	}
	// Output:
	// min_count - needs items >= 1, found 0
	// true 2
	// Invoice Issue accepted "o1"
}
