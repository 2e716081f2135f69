package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
)

// errOutsideStatusNeeded returns a command to its caller, so that Options.Outside never runs under the writer lock.
var errOutsideStatusNeeded = errors.New("the status of a record outside the store is needed")

// outsideCache holds the answers of Options.Outside for one command.
type outsideCache struct {
	statuses map[Ref]string
	missing  []Ref
}

func (c *outsideCache) fetchMissing(ctx context.Context, options *Options) (err error) {
	if c.statuses == nil {
		c.statuses = map[Ref]string{}
	}
	for _, ref := range c.missing {
		if _, found := c.statuses[ref]; found {
			continue
		}
		if c.statuses[ref], err = options.fetchOutsideStatus(ctx, ref.Entity, ref.ID); err != nil {
			return err
		}
	}
	c.missing = nil
	return nil
}

func (o *Options) fetchOutsideStatus(ctx context.Context, entity, id string) (string, error) {
	fetch := o.Outside[entity]
	if fetch == nil {
		return "", fmt.Errorf("Options.Outside has no function for the type %s", entity)
	}
	status, err := fetch(ctx, id)
	if err != nil {
		//nolint:errorlint // another host's refusal must not be taken for this one's
		return "", fmt.Errorf("looking up %s %q: %v", entity, id, err)
	}
	return status, nil
}

func (x *execution) getOutsideStatus(_ context.Context, entity, id string) (string, error) {
	cache := &x.command.outside
	if status, found := cache.statuses[Ref{Entity: entity, ID: id}]; found {
		return status, nil
	}
	cache.missing = append(cache.missing, Ref{Entity: entity, ID: id})
	// A condition on a list reads each of its ids. Asking for all of them now saves a restart for each.
	for _, stored := range x.records {
		if stored.record == nil {
			continue
		}
		for _, link := range jitraw.Node(stored.record.Entity()).Links {
			if link.Type != entity || link.Field == ir.None {
				continue
			}
			if ids := jitraw.Get(stored.record, link.Field).Items(); slices.Contains(ids, id) {
				for _, other := range ids {
					cache.missing = append(cache.missing, Ref{Entity: entity, ID: other})
				}
			}
		}
	}
	return "", errOutsideStatusNeeded
}

// newTransactionOptions returns options that read the types outside the tables through getStatus.
func newTransactionOptions(getStatus func(ctx context.Context, entity, id string) (string, error)) *transaction.Options {
	return &transaction.Options{
		OutsideStatus: getStatus,
		OutsideExists: func(ctx context.Context, entity, id string) (bool, error) {
			status, err := getStatus(ctx, entity, id)
			return status != "", err
		},
	}
}
