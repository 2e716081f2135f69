package host

import (
	"context"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
)

// carryHistory says which stored tables had the carries of the next ones.
type carryHistory struct {
	lastVersions  map[*ir.Carry]int64 // the last version that had the carry, or 0
	searchedCount int                 // of the versions, from the oldest
}

type carryKey struct{ entity, signature string }

// listCarryKeys returns the keys of a carry. Two carries are the same if they share one.
func listCarryKeys(tables *jit.Tables, e *ir.Entity, carry *ir.Carry) (keys []carryKey) {
	for _, signature := range listSignatures(e, func(named *ir.Entity) string { return jitraw.Program(tables).CarrySignature(named, carry) }) {
		keys = append(keys, carryKey{e.Name, signature})
	}
	return keys
}

// findEarlierCarries updates m.carryHistory with the versions that it has not searched, from the newest back until it
// has found each carry. A new carry takes every version to be decoded, so a swap calls this before it takes the writer
// lock, and again under the lock.
func (m *migration) findEarlierCarries(ctx context.Context, from store.Reader) error {
	carries, carryCount := map[carryKey][]*ir.Carry{}, 0
	for _, e := range m.next.entities {
		for i := range e.Carries {
			if carry := &e.Carries[i]; e.hasState(carry.From) { // see carryApplies
				carryCount++
				for _, key := range listCarryKeys(m.next.tables, e.Entity, carry) {
					carries[key] = append(carries[key], carry)
				}
			}
		}
	}
	found := map[*ir.Carry]int64{}
	for i := len(m.history) - 1; i >= m.carryHistory.searchedCount && len(found) < carryCount; i-- {
		tables, err := readTables(ctx, from, m.history[i].Version)
		if err != nil {
			return err
		}
		for _, e := range jitraw.Program(tables).Entities {
			for j := range e.Carries {
				for _, key := range listCarryKeys(tables, e, &e.Carries[j]) {
					for _, carry := range carries[key] {
						found[carry] = max(found[carry], m.history[i].Version)
					}
				}
			}
		}
	}
	for carry, version := range m.carryHistory.lastVersions {
		found[carry] = max(found[carry], version)
	}
	m.carryHistory = carryHistory{found, len(m.history)}
	return nil
}
