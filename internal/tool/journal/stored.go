package journal

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
)

// compareStored compares a store's records with what their events gave. It finds what no single event shows: a last
// event that is gone, or effects that are not those of the specs.
func (a *auditor) compareStored(ctx context.Context, from store.Reader) error {
	if err := a.reportMisfits(ctx); err != nil {
		return err
	}
	d := newReusingDecoder()
	for e := range prefetch(storedRecords(ctx, from, a.tables)) {
		if e.err != nil {
			return e.err
		}
		if err := a.compare(ctx, from, d, store.Record{Ref: e.Ref(), Version: e.Seq, Status: e.To, Fields: e.detail}); err != nil {
			return err
		}
	}
	return nil
}

// storedRecords streams a store's records, each as the entry that would leave it so.
func storedRecords(ctx context.Context, from store.Reader, tables *jit.Tables) iter.Seq[*entry] {
	const page = 1000
	return func(yield func(*entry) bool) {
		e := new(entry)
		for _, entity := range tables.Entities() {
			for after, more := "", true; more; {
				rows, err := from.Records(ctx, entity.Name(), after, page)
				if err != nil {
					yield(&entry{err: err})
					return
				}
				for _, row := range rows {
					*e = entry{Entity: row.Entity, ID: row.ID, Seq: row.Version, To: row.Status, detail: row.Fields, size: len(row.Fields)}
					if after = row.ID; !yield(e) {
						return
					}
				}
				more = len(rows) == page
			}
		}
	}
}

func (a *auditor) compare(ctx context.Context, from store.Reader, d *decoder, row store.Record) error {
	t := a.states[row.Ref]
	if t == nil {
		t = &recordState{}
	}
	if t.diverged {
		return nil
	}
	found := Divergence{Position: t.position, Ref: row.Ref, Event: t.events}
	switch {
	case row.Version != t.events:
		for event, err := range from.Events(ctx, row.Ref) {
			if err != nil || event.Seq > t.events {
				return err // or a service has moved the record on since the journal was read
			}
		}
		found.Journal, found.Specs = fmt.Sprintf("the stored record has had %d events", row.Version), fmt.Sprintf("the journal has %d", t.events)
	case t.record != nil:
		found.Journal, found.Specs = a.findDifference(d, row, t)
	}
	if found.Journal != "" {
		a.addDivergence(found)
	}
	return nil
}

func (a *auditor) findDifference(d *decoder, row store.Record, t *recordState) (stored, rebuilt string) {
	if row.Status != t.record.Status() {
		return "the stored record is " + row.Status, "its events leave it " + t.record.Status()
	}
	fields, err := d.storedFields(row.Fields)
	if err != nil {
		return "the stored fields cannot be read", "its events leave it " + t.record.Status()
	}
	fields = a.renameFields(row.Entity, fields)
	var differing []string
	for _, field := range jitraw.Node(t.entity).Fields[ir.IDField+1:] {
		if _, kept := fields[field.Name]; !kept && !field.Initial.Equal(t.record.Get(field.Name)) {
			differing = append(differing, field.Name)
		}
	}
	for name, v := range fields {
		if !v.Equal(t.record.Get(name)) {
			differing = append(differing, name)
		}
	}
	if differing == nil {
		return "", ""
	}
	name := slices.Min(differing)
	return fmt.Sprintf("the stored record has %s = %s", name, formatBrief(fields[name])),
		fmt.Sprintf("its events give %s = %s", name, formatBrief(t.record.Get(name)))
}
