package portfolio

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// comparison holds a store of the model against the run of the same transactions.
type comparison struct {
	*storeModel
	store *query.Store
	run   *replay.Run
}

// matchesRun reports whether a run has the records and the pending work of a store, so that what is proved from the
// store holds of the run. A havoc variable can make them differ.
func (s *storeModel) matchesRun(store *query.Store, run *replay.Run) bool {
	c := comparison{s, store, run}
	return !slices.ContainsFunc(s.Types, func(entity *encode.Entity) bool {
		if entity.Queue != nil {
			return !c.matchesDeliveries(entity)
		}
		return !c.matchesRecords(entity)
	})
}

func (c comparison) resolve(tag, number int64) value.Value {
	return c.run.Resolve(c.DecodeValue(tag, number))
}

func (c comparison) matchesRecords(entity *encode.Entity) bool {
	ids := c.store.IDs(entity)
	return len(ids) == len(c.run.Memory.Records(entity.ID)) && !slices.ContainsFunc(ids, func(id int64) bool {
		ref := transaction.Ref{Entity: entity.ID, ID: c.resolve(id, 0).Text()}
		record := c.run.Memory.Lookup(ref)
		return record == nil || entity.FindState(c.store.Read(query.Location{Array: entity.Status, Index: id})) != jitraw.Status(record) ||
			!c.matchesFields(entity, id, func(f ir.FieldID) value.Value { return c.run.ReadField(ref, f) })
	})
}

func (c comparison) matchesDeliveries(queue *encode.Entity) bool {
	unmatched := slices.DeleteFunc(slices.Clone(c.run.Memory.AllPending()), func(p *transaction.Pending) bool { return p.Trigger != queue.Queue.Trigger })
	for _, id := range slices.Compact(slices.Sorted(slices.Values(c.store.IDs(queue)))) {
		if c.store.Read(query.Location{Array: queue.Status, Index: id}) == encode.NullTag {
			continue // it has been delivered
		}
		i := slices.IndexFunc(unmatched, func(p *transaction.Pending) bool {
			return c.matchesFields(queue, id, func(f ir.FieldID) value.Value {
				if f == encode.QueueSource {
					return value.OfString(p.Source.ID)
				}
				if f == encode.QueueTarget {
					return value.OfString(p.ID)
				}
				if saved := queue.FindSavedCaller(f); saved != nil {
					return replay.ReadCaller(p, saved.Source)
				}
				return replay.ReadArgument(p, queue.Fields[f].Name)
			})
		})
		if i < 0 {
			return false
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	return len(unmatched) == 0
}

// matchesFields compares each modelled field of a record for which read returns a value that is not absent.
func (c comparison) matchesFields(entity *encode.Entity, id int64, read func(ir.FieldID) value.Value) bool {
	for f := ir.IDField + 1; int(f) < len(entity.Fields); f++ {
		if !entity.IsModelled(f) {
			continue
		}
		if actual := read(f); actual.Kind() != value.Absent && !c.matchesField(entity, id, f, actual) {
			return false
		}
	}
	return true
}

func (c comparison) matchesField(entity *encode.Entity, id int64, f ir.FieldID, actual value.Value) bool {
	tags, numbers, counts := entity.Arrays(f)
	var number int64
	if numbers != nil {
		number = c.store.Read(query.Location{Array: numbers, Index: id})
	}
	if tags != nil {
		expected := c.resolve(c.store.Read(query.Location{Array: tags, Index: id}), number)
		return expected.Equal(actual) || len(actual.Items()) > 0 && len(expected.Items()) == len(actual.Items())
	}
	return number == actual.Int()+int64(len(actual.Items())) && (counts == nil || !slices.ContainsFunc(c.store.ListItems(counts, id), func(item int64) bool {
		others := slices.DeleteFunc(slices.Clone(actual.Items()), func(text string) bool { return text == c.resolve(item, 0).Text() })
		return int64(len(actual.Items())-len(others)) != c.store.Read(query.Location{Array: counts, Index: id, Item: item})
	}))
}
