package memory_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/host/storetest"
)

func TestContract(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return memory.New() })
}

func Example() {
	ctx, s, bike := context.Background(), memory.New(), store.Ref{Entity: "Bike", ID: "b1"}
	err := s.Update(ctx, func(tx store.Tx) error {
		return tx.Apply(ctx, &store.Batch{Inserts: []store.Record{{Ref: bike, Version: 1, Status: "Available"}}})
	})
	row, _ := s.Record(ctx, bike)
	fmt.Println(err, row.Status)
	// Output: <nil> Available
}
