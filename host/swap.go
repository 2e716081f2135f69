package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/jit"
)

// Versions describes a swap. The store's first tables are version 1; the same tables again keep their version.
type Versions struct {
	Old, New int64
	Carried  int // records that a [[carry]] moved
}

// SwapOptions permits what a swap refuses by default.
type SwapOptions struct {
	// AllowRollback permits tables that the store has run before, and has since replaced.
	AllowRollback bool
	// Discard lists, as "Type.name", the variables whose stored values the swap may delete or overwrite.
	Discard []string
}

// ErrRollback is in the error for tables that the store has already replaced: see [SwapOptions].
var ErrRollback = errors.New("the store has already replaced these tables")

// Swap installs other tables, at one moment for every process on the store: each request runs wholly under the old or
// under the new. Commits wait while every stored record and all pending work is checked. If any would not fit, the error
// is a [*MisfitError] and nothing changes. Proof is needed unless Options.Unproved is set.
func (h *Host) Swap(ctx context.Context, tables *jit.Tables, proof *finding.Report) (Versions, error) {
	return h.SwapWith(ctx, tables, proof, SwapOptions{})
}

// SwapWith is [Host.Swap] with options.
func (h *Host) SwapWith(ctx context.Context, tables *jit.Tables, proof *finding.Report, options SwapOptions) (versions Versions, err error) {
	observation := Observation{Kind: Swapped, Name: tables.Digest(), Start: time.Now()}
	defer func() {
		observation.Err = err
		h.observe(ctx, observation)
	}()
	if proof != nil || !h.options.Unproved {
		if err := checkProof(tables, proof); err != nil {
			return Versions{}, err
		}
	}
	next := newRules(tables)
	if err := checkEnforceable(next, &h.options); err != nil {
		return Versions{}, err
	}
	if err := h.swapLock.Acquire(ctx, 1); err != nil {
		return Versions{}, err
	}
	defer h.swapLock.Release(1)
	if versions, err = h.installTables(ctx, &migration{next: next, proof: proof, SwapOptions: options}); err != nil {
		return Versions{}, err
	}
	h.setRules(next, versions.New)
	h.committed.notify()
	return versions, nil
}

// setRules needs swapLock held.
func (h *Host) setRules(next *rules, version int64) {
	next.version = version
	h.tablesCache.Store(version, next.tables)
	if previous := h.rules.Swap(next); previous != nil {
		close(previous.superseded)
	}
}

// getNewestVersion returns the zero Tables for an empty store.
func getNewestVersion(versions []store.Tables) store.Tables {
	if len(versions) == 0 {
		return store.Tables{}
	}
	return versions[len(versions)-1]
}

// installTables makes m.next the store's newest tables.
func (h *Host) installTables(ctx context.Context, m *migration) (Versions, error) {
	var newest store.Tables
	readHistory := func(from store.Reader) (isInstalled bool, err error) {
		m.history, err = from.Versions(ctx)
		newest = getNewestVersion(m.history)
		return m.next.matches(newest), err
	}
	isInstalled, err := readHistory(h.store)
	if !isInstalled && err == nil {
		err = m.findEarlierCarries(ctx, h.store)
	}
	if !isInstalled && err == nil {
		err = h.store.Update(ctx, func(tx store.Tx) (err error) {
			if isInstalled, err = readHistory(tx); isInstalled || err != nil { // another process may have been faster
				return err
			}
			if err := m.checkDirection(); err != nil {
				return err
			}
			m.next.version = newest.Version + 1
			m.overlay = newOverlay(ctx, tx, m.next, &h.options)
			return m.run()
		})
	}
	// A read-only store of format 1 has no index, but everything else can be read.
	if isInstalled || errors.Is(err, store.ErrReadOnly) && newest.Digest == m.next.tables.Digest() {
		m.next.hasOtherLayout = !isInstalled
		return Versions{Old: newest.Version, New: newest.Version}, nil
	}
	return Versions{Old: newest.Version, New: m.next.version, Carried: m.carriedCount}, err
}

// checkDirection keeps an old program that restarts from swapping the store back.
func (m *migration) checkDirection() error {
	newest, digest := getNewestVersion(m.history), m.next.tables.Digest()
	i := slices.IndexFunc(m.history, func(stored store.Tables) bool {
		return m.next.matches(stored) || stored.Layout == "" && stored.Digest == digest && newest.Digest != digest
	})
	if i < 0 || m.AllowRollback {
		return nil
	}
	return fmt.Errorf("%w: they are its version %d, and it is at version %d; to go back, set AllowRollback", ErrRollback, m.history[i].Version, newest.Version)
}

// checkJournalEmpty keeps a store that has lost its tables from passing for a new one, whose records need no check.
func checkJournalEmpty(ctx context.Context, from store.Reader) error {
	events, err := from.EventsAfter(ctx, 0, 1)
	if len(events) > 0 {
		return cmp.Or(err, errors.New("the store has a journal, and no tables that it was made under"))
	}
	return err
}

// MisfitError refuses a swap. Proofs start from the empty store, so they say nothing of stored records.
type MisfitError struct {
	Count   int
	Misfits []Misfit // the first 20
}

// Misfit is a stored record that new tables cannot take, or whose pending work they would orphan.
type Misfit struct {
	Record Ref
	Why    string
}

func (e *MisfitError) add(ref Ref, format string, args ...any) {
	const maxListed = 20
	if e.Count++; e.Count <= maxListed {
		e.Misfits = append(e.Misfits, Misfit{ref, fmt.Sprintf(format, args...)})
	}
}

func (e *MisfitError) Error() string {
	text := fmt.Sprintf("the new tables do not fit %d of the stored records; move them on first, or add a [[carry]]", e.Count)
	for _, misfit := range e.Misfits {
		text += fmt.Sprintf("\n  %s: %s", misfit.Record, misfit.Why)
	}
	return text
}
