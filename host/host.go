package host

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/jit"
)

// Host runs one set of tables on one store. It is safe for concurrent use.
type Host struct {
	store       store.Store
	options     Options
	rules       atomic.Pointer[rules]
	tablesCache sync.Map            // see Rebuilder.tablesCache
	swapLock    *semaphore.Weighted // its holder may replace rules
	queue       commitQueue
	committed   broadcast // this process has appended events
}

// Open returns a host for the tables. If the store last ran other tables, it is a [Host.Swap] and may be refused as
// one. The caller still owns the store, and closes it.
func Open(ctx context.Context, s store.Store, tables *jit.Tables, options Options) (*Host, error) {
	h := &Host{store: s, options: options.withDefaults(), swapLock: semaphore.NewWeighted(1)}
	h.queue.commit = h.commitGroup
	if _, err := h.SwapWith(ctx, tables, options.Proof, options.SwapOptions); err != nil {
		return nil, err
	}
	return h, nil
}

// Tables returns the tables in use.
func (h *Host) Tables() *jit.Tables { return h.rules.Load().tables }

// Get returns a record.
func (h *Host) Get(ctx context.Context, entity, id string) (Record, error) {
	ref := Ref{Entity: entity, ID: id}
	if err := validateNames(ref); err != nil {
		return Record{}, err
	}
	row, err := h.store.Record(ctx, ref)
	if err != nil {
		return Record{}, err
	}
	if row.Version == 0 {
		return Record{}, newNotFound(ref)
	}
	return decodeRecord(row)
}

// Enabled lists the actions that a client may send to a record, with the reason for each that its status or guard would
// refuse now.
func (h *Host) Enabled(ctx context.Context, entity, id string) ([]jit.Option, error) {
	ref := Ref{Entity: entity, ID: id}
	if err := validateNames(ref); err != nil {
		return nil, err
	}
	var options []jit.Option
	c := newCommand(ref, func(x *execution) error {
		rules, stored, err := x.loadExisting(ref)
		if err != nil {
			return err
		}
		options, err = stored.record.Enabled(x.rules.engine.NewView(x.ctx, x, x.newOptions()))
		options = slices.DeleteFunc(options, func(option jit.Option) bool { return !rules.findAction(option.Action.Name()).AllowsClient() })
		return err
	})
	if err := h.runCommand(ctx, c); err != nil {
		return nil, err
	}
	return options, nil
}
