package host

import (
	"context"
	"errors"

	"github.com/temper/temper/internal/ir"
)

// Integration makes an outside call. It runs after the commit that asked for it, at least once: after a crash it runs
// again with the same [Call.ID]. It must return when ctx ends.
type Integration func(ctx context.Context, call Call) (Reply, error)

// Call is what an integration is asked to do.
type Call struct {
	ID      string // globally unique, and the same in each attempt: pass it on as the other side's idempotency key
	Attempt int    // from 1
	Name    string // of the trigger or [[integration]]
	Record  Record // as the step left it
	Action  string // of that step
	Params  Values // those that the step declares
	Caller  Caller
	Config  Values // as the spec has it; the host fills in no {secret:key}

	// The parts of a trigger of the kind webhook.
	URL, Method, BodyTemplate string
	Headers                   map[string]string
}

// Reply is the answer of an integration.
type Reply struct {
	Params Values // for the action that is sent back
	Action string // sent back only if the spec has no on_success; may be empty
}

// getIntegrationName returns the key of a call's function in o.Integrations: the name of its module, adapter or hook, or
// else its own. Call may be nil.
func (o *Options) getIntegrationName(call *ir.OutsideCall) string {
	switch {
	case call == nil:
		return ""
	case o.Integrations[call.Handler] != nil:
		return call.Handler
	}
	return call.Name
}

// Transient marks an integration's error as one that another attempt may not get. The only others that are tried again
// are those that wrap context.DeadlineExceeded: an error's text never decides.
func Transient(err error) error {
	if err == nil {
		return nil
	}
	return transientError{err}
}

type transientError struct{ error }

func (t transientError) Unwrap() error { return t.error }

func isTransient(err error) bool {
	return errors.As(err, &transientError{}) || errors.Is(err, context.DeadlineExceeded)
}
