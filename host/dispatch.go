package host

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

// Create makes a record and, if the request has an Action, sends it that in the same transaction.
func (h *Host) Create(ctx context.Context, request Request) (*Result, error) {
	return h.serve(ctx, &clientRequest{Request: request, Create: true})
}

// Dispatch sends an action to a record that exists. The step, its whole cascade, their journal events and the pending work
// that they start are committed together or not at all.
func (h *Host) Dispatch(ctx context.Context, request Request) (*Result, error) {
	return h.serve(ctx, &clientRequest{Request: request})
}

// Check returns what [Host.Dispatch] would now, under every rule, and changes nothing. Call it before storing a large
// payload elsewhere. It reserves nothing: another request may still come between the two.
func (h *Host) Check(ctx context.Context, request Request) (*Result, error) {
	return h.serve(ctx, &clientRequest{Request: request, isDryRun: true})
}

// CheckCreate is to [Host.Create] what [Host.Check] is to [Host.Dispatch].
func (h *Host) CheckCreate(ctx context.Context, request Request) (*Result, error) {
	return h.serve(ctx, &clientRequest{Request: request, Create: true, isDryRun: true})
}

// clientRequest is a request with its mode and its outcome.
type clientRequest struct {
	Request
	Create   bool `json:"create,omitzero"`
	isDryRun bool

	result        *Result
	storedReceipt []byte // instead of result, if the key has been used
}

func (h *Host) serve(ctx context.Context, r *clientRequest) (result *Result, err error) {
	observation := Observation{Kind: Requested, Record: r.getRef(), Name: r.Action, Start: time.Now()}
	if r.isDryRun {
		observation.Kind = Checked
	}
	if err = r.validate(); err == nil {
		result, observation.Conflicts, err = h.submitRequest(ctx, r)
	}
	if observation.Result, observation.Err = result, err; result != nil {
		observation.Record = result.Record.Ref()
	}
	h.observe(ctx, observation)
	return result, err
}

func (h *Host) submitRequest(ctx context.Context, r *clientRequest) (result *Result, restartCount int, err error) {
	c := newCommand(r.getRef(), r.execute)
	c.detach = func() { r.Params, r.Inputs = maps.Clone(r.Params), maps.Clone(r.Inputs) }
	c.exclusive = r.BeforeCommit != nil && !r.isDryRun
	if r.Create && r.ID == "" {
		c.subject.ID = h.options.NewID()
		if c.generatedIDs = []string{c.subject.ID}; validateName(c.subject.ID) != nil {
			return nil, 0, validateName(c.subject.ID)
		}
	}
	if r.Key != "" {
		c.receipt = &store.ReceiptID{Ref: r.getRef(), Key: r.Key}
	}
	if err := h.runCommands(ctx, []*command{c}); err != nil {
		return nil, 0, err
	}
	switch {
	case c.err != nil:
		return nil, c.restartCount, c.err
	case r.storedReceipt != nil:
		result, err = h.repeatResult(ctx, r)
		return result, c.restartCount, err
	}
	return r.result, c.restartCount, nil
}

func (r *clientRequest) execute(x *execution) error {
	receiptID := x.command.receipt
	if receiptID != nil {
		if r.storedReceipt = x.receipts[*receiptID]; r.storedReceipt != nil {
			return nil
		}
	}
	if err := r.checkVersion(x); err != nil {
		return err
	}
	request, err := x.rules.convertRequest(x.ctx, x, &r.Request, r.Create)
	if err != nil {
		return err
	}
	p, err := x.prepare(request)
	if err != nil {
		return err
	}
	if r.result = x.buildResult(p.Result); r.isDryRun {
		return nil
	}
	x.apply(p, Detail{Key: r.Key})
	if receiptID != nil {
		x.putReceipt(*receiptID, r.encodeReceipt())
	}
	if r.BeforeCommit == nil {
		x.records[r.result.Record.Ref()].snapshot = &r.result.Record
		return nil
	}
	return r.BeforeCommit(x.ctx, x.tx, r.result)
}

func (r *clientRequest) checkVersion(x *execution) error {
	if r.IfVersion == 0 {
		return nil
	}
	if r.Create {
		return newRefusal(Invalid, r.getRef(), "", "IfVersion needs a record that exists")
	}
	_, stored, err := x.loadExisting(r.getRef())
	if err == nil && stored.Version != r.IfVersion {
		return newRefusal(VersionMismatch, r.getRef(), "", "%s is at version %d, not %d", r.getRef(), stored.Version, r.IfVersion)
	}
	return err
}

// convertRequest resolves the names of a client's request.
func (r *rules) convertRequest(ctx context.Context, in transaction.Store, request *Request, create bool) (transaction.Request, error) {
	e, err := r.findEntity(request.getRef())
	if err != nil {
		return transaction.Request{}, err
	}
	converted := transaction.Send(e.id, request.ID, r.engine.ActionID(e.id, request.Action), request.Params)
	converted.Caller, converted.Create, converted.Inputs = transaction.Caller(request.Caller), create, request.Inputs
	if converted.Action != ir.None || request.Action == "" {
		ref := request.getRef()
		return converted, cmp.Or(validateIDs(ref, e.idFields, request.Inputs), e.validateIDParams(ref, converted.Action, request.Params))
	}
	if !create {
		if record, err := in.Record(ctx, converted.Ref); record == nil {
			return converted, cmp.Or(err, error(newNotFound(request.getRef())))
		}
	}
	_, err = e.handle.Action(request.Action)
	refusal := newRefusal(StepRefused, request.getRef(), request.Action, "%v", err)
	refusal.Step, _ = errors.AsType[*jit.Refusal](err)
	return converted, refusal
}
