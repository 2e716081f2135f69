package journal

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/temper/temper/host"
	"github.com/temper/temper/jit"
)

// Rebuilt is the records that a journal gives, sorted by type and id.
type Rebuilt struct {
	Tally
	Records []host.Record `json:"records"`
}

// Rebuild applies the events of the chosen records and checks no guard. Lines need tables. A store does not: it keeps
// those that each event was made under.
func (j Journal) Rebuild(ctx context.Context, tables *jit.Tables, filter Filter) (*Rebuilt, error) {
	result, rebuild := &Rebuilt{Records: []host.Record{}}, j.rebuildLines
	if j.Store != nil {
		rebuild = j.rebuildStore
	}
	err := rebuild(ctx, tables, filter, result)
	slices.SortFunc(result.Records, func(a, b host.Record) int { return compareRefs(a.Ref(), b.Ref()) })
	return result, err
}

func (j Journal) rebuildStore(ctx context.Context, _ *jit.Tables, filter Filter, result *Rebuilt) error {
	b := host.NewRebuilder(j.Store)
	err := j.Each(ctx, filter, &result.Tally, func(e *host.Event) error { return b.Apply(ctx, e) })
	result.Records = slices.AppendSeq(result.Records, b.Records())
	return err
}

func (j Journal) rebuildLines(ctx context.Context, tables *jit.Tables, filter Filter, result *Rebuilt) error {
	rs := newRecords(tables)
	// A host's event that does not fit the tables is not bad if a later swap gives its record's whole state.
	type misfit struct {
		position, version int64
		err               error
	}
	misfits := map[host.Ref][]misfit{}
	err := j.Each(ctx, filter, &result.Tally, func(e *host.Event) error {
		t, key := rs.registerEvent(e)
		if key == repeatedRequest {
			result.Repeated++
			return nil
		}
		if t.deleted {
			return errors.New("its record has been deleted")
		}
		if err := t.apply(e); err != nil {
			if e.Tables != 0 {
				misfits[e.Ref()], err = append(misfits[e.Ref()], misfit{e.Position, e.Tables, err}), nil
			}
			return err
		}
		t.events++
		if earlier := misfits[e.Ref()]; e.Kind == host.Carried && len(earlier) > 0 {
			misfits[e.Ref()] = slices.DeleteFunc(earlier, func(m misfit) bool { return m.version < e.Tables })
			t.events += int64(len(earlier) - len(misfits[e.Ref()]))
		}
		return nil
	})
	remaining := slices.Concat(slices.Collect(maps.Values(misfits))...)
	slices.SortFunc(remaining, func(a, b misfit) int { return cmp.Compare(a.position, b.position) })
	for _, m := range remaining {
		result.bad(m.position, m.err)
	}
	for ref, t := range rs.states {
		if t.events > 0 && t.record != nil && !t.deleted {
			result.Records = append(result.Records, host.Record{
				Entity: ref.Entity, ID: ref.ID, Version: t.events, Status: t.record.Status(), Fields: t.record.Fields(),
			})
		}
	}
	return err
}
