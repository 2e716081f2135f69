package host

import (
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// migration takes a store to new tables, in one transaction. Each of its passes streams the rows a page at a time.
type migration struct {
	*overlay
	SwapOptions
	old, next *rules
	proof     *finding.Report
	history   []store.Tables

	// isReindex is set if only the layout changes. The tables mean the same, so nothing is checked against them.
	isReindex    bool
	rebuildsKeys bool
	clearedIndex bool
	fieldChanges map[string]*fieldChanges // by type
	carryHistory carryHistory
	carryPlans   map[string]*carryPlan // by type

	misfits      MisfitError
	carriedCount int
}

func (m *migration) run() error {
	m.hasLoaded, m.now = true, m.options.Now().UnixMicro() // the versions have been read under the lock
	passes := []func() error{m.loadOldRules, m.planCarries, m.rewriteRecords, m.migrateJobs, m.checkRecords}
	if len(m.history) == 0 {
		passes = []func() error{func() error { return checkJournalEmpty(m.ctx, m.tx) }}
	}
	for _, pass := range passes {
		if err := pass(); err != nil {
			return err
		}
		if m.misfits.Count > 0 {
			return &m.misfits
		}
	}
	m.batch.Install = &store.Tables{Version: m.next.version, Digest: m.next.tables.Digest(), Layout: m.next.layout, JSON: encodeJSON(m.next.tables)}
	return m.flush()
}

func (m *migration) loadOldRules() error {
	stored := getNewestVersion(m.history)
	tables, err := readTables(m.ctx, m.tx, stored.Version)
	if err != nil {
		return err
	}
	m.old = newRules(tables)
	m.isReindex, m.clearedIndex = stored.Digest == m.next.tables.Digest(), stored.Layout != m.old.layout
	m.fieldChanges = compareTables(m.old, m.next, m.Discard)
	for _, old := range m.old.entities {
		if next := m.next.lookupEntity(old.Name); next != nil {
			m.rebuildsKeys = m.rebuildsKeys || !maps.EqualFunc(listKeyFields(old.Entity), listKeyFields(next.Entity), slices.Equal)
		}
	}
	return nil
}

func listKeyFields(e *ir.Entity) map[string][]string {
	fields := map[string][]string{}
	for _, key := range e.Keys {
		for _, id := range key.Fields {
			fields[key.Name] = append(fields[key.Name], e.Fields[id].Name)
		}
	}
	return fields
}

// scanRecords visits the stored records of a type in pages, in the order of their ids. The cache is empty at each page.
func (m *migration) scanRecords(entity string, visit func([]store.Record) error) error {
	for after := ""; ; {
		if err := m.flushAndEvict(); err != nil {
			return err
		}
		rows, err := m.tx.Records(m.ctx, entity, after, scanPageSize)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := visit(rows); err != nil {
			return err
		}
		after = rows[len(rows)-1].ID
	}
}

// keyClaim is a key that a record takes in the swap.
type keyClaim struct {
	id     store.KeyID
	holder Ref
}

// rewriteRecords applies renames, discards and carries, and updates the keys, the index and the timeouts to match.
func (m *migration) rewriteRecords() error {
	m.batch.ClearKeys, m.batch.ClearIndex = m.rebuildsKeys, m.clearedIndex
	for _, old := range m.old.entities {
		err := m.scanRecords(old.Name, func(rows []store.Record) error {
			if err := m.loadTimeouts(old, rows); err != nil {
				return err
			}
			var claims []keyClaim
			for _, row := range rows {
				if err := m.rewriteRecord(old, row, &claims); err != nil {
					m.misfits.add(row.Ref, "%v", err)
				}
			}
			return m.claimKeys(claims)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rewriteRecord returns why the record does not fit, if it does not. It reads nothing from the store.
func (m *migration) rewriteRecord(old *entityRules, row store.Record, claims *[]keyClaim) error {
	carry := m.carryPlans[row.Entity].takeNextChoice(row.Status)
	stored, err := decodeRecord(row)
	if err != nil {
		return err
	}
	before, err := stored.restore(m.old.tables)
	if err != nil {
		return fmt.Errorf("it does not fit the old tables either: %w", err)
	}
	next := m.next.lookupEntity(row.Entity)
	if next == nil {
		return fmt.Errorf("there is no type %s any more", row.Entity)
	}
	migrated, err := m.fieldChanges[row.Entity].apply(stored)
	if err != nil {
		return err
	}
	if carry != nil {
		if err := m.carryPlans[row.Entity].applyCarry(carry, &migrated); err != nil {
			return err
		}
	}
	after, err := migrated.In(m.next.tables)
	if err != nil {
		return err
	}
	cached := &cachedRecord{Record: row, record: after, isStored: true}
	if fields := Values(after.Fields()); carry != nil || !maps.EqualFunc(fields, stored.Fields, value.Value.Equal) {
		m.appendEvent(cached, &Event{Kind: Carried, From: row.Status, To: after.Status(), Fields: fields})
	}
	if carry != nil {
		m.carriedCount++
		m.scheduleCarryAction(next, cached, carry)
	}
	m.renewTimeout(old, next, cached)
	if m.clearedIndex {
		m.replaceTerms(row.Ref, nil, next.listTerms(after))
	} else if cached.isDirty || m.old.layout != m.next.layout {
		m.replaceTerms(row.Ref, old.listTerms(before), next.listTerms(after))
	}
	if m.rebuildsKeys {
		before = nil
	}
	m.moveKeys(old, next, before, after, claims)
	return nil
}

// moveKeys releases the keys that a record no longer has, and adds the new ones to claims. Unless before is nil, both
// tables have the same keys.
func (m *migration) moveKeys(old, next *entityRules, before, after *jit.Record, claims *[]keyClaim) {
	for i := range next.Keys {
		held, needed := "", transaction.FormatKey(after, &next.Keys[i])
		if j := slices.IndexFunc(old.Keys, func(key ir.Key) bool { return key.Name == next.Keys[i].Name }); j >= 0 {
			held = transaction.FormatKey(before, &old.Keys[j])
		}
		if held != needed && held != "" {
			m.setKey(m.next.toKeyID(transaction.Key{Entity: next.id, Index: i, Text: held}), "")
		}
		if held != needed && needed != "" {
			*claims = append(*claims, keyClaim{m.next.toKeyID(transaction.Key{Entity: next.id, Index: i, Text: needed}), getRef(after)})
		}
	}
}

func (m *migration) claimKeys(claims []keyClaim) error {
	if len(claims) == 0 {
		return nil
	}
	for _, claim := range claims {
		m.requested.Keys = append(m.requested.Keys, claim.id)
	}
	if err := m.loadRequestedRows(); err != nil {
		return err
	}
	for _, claim := range claims {
		if holder := m.keys[claim.id]; holder != "" {
			m.misfits.add(claim.holder, "it has the same values for the key %s as %s", claim.id.Name, Ref{Entity: claim.holder.Entity, ID: holder})
		}
		m.setKey(claim.id, claim.holder.ID)
	}
	return nil
}

// listAggregates returns the ids of the aggregates of r, or only of those with a key, which a store keeps between swaps.
func (r *rules) listAggregates(onlyKeyed bool) (ids []store.AggregateID) {
	for _, e := range r.entities {
		for i, aggregate := range e.aggregates {
			if !onlyKeyed || e.Aggregates[i].Key != ir.None {
				ids = append(ids, aggregate.id)
			}
		}
	}
	return ids
}

// buildAggregates replaces the stored groups with those of every aggregate of m.rules.
func (m *migration) buildAggregates() error {
	m.batch.ClearAggregates = m.old.listAggregates(true)
	for _, e := range m.rules.entities {
		if len(e.Aggregates) == 0 {
			continue
		}
		err := m.scanRecords(e.Name, func(rows []store.Record) error {
			var deltas []transaction.Delta
			for _, row := range rows {
				record, err := m.restore(row)
				if err != nil {
					return err
				}
				deltas = append(deltas, e.engine.Contributions(e.id, record)...)
			}
			if err := m.loadGroups(deltas); err != nil {
				return err
			}
			m.addDeltas(deltas)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return m.flushAndEvict()
}
