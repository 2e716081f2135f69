package main

import (
	"context"
	"fmt"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/value"
)

func main() {
	order, _ := NewOrder("o1", nil)
	fmt.Println(order.CanPlace(nil))
	_, err := order.AddItems(nil, OrderAddItemsParams{Count: 2, Tag: "gift", Note: value.OfString("soon"), Priority: new(int64(-1))})
	fmt.Println(err, order.GetItems(), order.GetTags(), order.GetNote(), order.GetPriority())
	_, err = order.AddItems(nil, OrderAddItemsParams{Count: 1})
	fmt.Println(err, order.GetItems(), order.GetNote(), order.GetPriority())
	cascade, _ := order.Place(nil)
	fmt.Println(cascade.Action == OrderActionPlace, order.Status() == OrderStatusPlaced)

	odd, _ := NewOrderStatus("x", nil)
	_, err = odd.X(nil)
	_, isOrder := AsOrder(odd.Record)
	fmt.Println(err, odd.Status(), OrderStatusStatusInProgress_2, isOrder)

	approval, _ := NewApproval("a0", nil)
	directErr := approval.CanSign(nil, ApprovalSignParams{Signer: "ann", OrderID: "o1"})
	ctx := context.Background()
	h, _ := host.Open(ctx, memory.New(), Tables, host.Options{Unproved: true})
	_, _ = h.Create(ctx, host.Request{Entity: OrderEntity, ID: "o1"})
	_, hostErr := h.Create(ctx, host.Request{
		Entity: ApprovalEntity, ID: "a1", Action: ApprovalActionSign, Caller: host.Caller{Subject: "ann"},
		Params: ApprovalSignParams{OrderID: "o1"}.Values(),
	})
	approvals, err := QueryApprovalByOrderID(ctx, h, "o1", ApprovalQuery{Status: ApprovalStatusSigned})
	fmt.Println(directErr, hostErr, approvals[0].ID(), approvals[0].Status(), approvals[0].GetSigner(), err)
	approvals, err = QueryApproval(ctx, h, ApprovalQuery{After: "a1"})
	fmt.Println(len(approvals), err)
	approvals, err = QueryApprovalBySignatures(ctx, h, 1, ApprovalQuery{})
	fmt.Println(len(approvals), err)
}
