package journal

import (
	"context"
	"fmt"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
)

// tableVersions selects the tables that an audit judges each event by. The given tables stand for a store's newest
// version, and an earlier version is read from the store. JSON Lines have only the given tables.
type tableVersions struct {
	given  *jit.Tables
	stored *host.Rebuilder
	// current is the first version of the run that ends with the newest and has its digest, or 0.
	current int64
	// renames leads from the field names of the newest version to those of the given tables, by type.
	renames map[string][]ir.Rename
}

func readTableVersions(ctx context.Context, from store.Reader, given *jit.Tables) (*tableVersions, error) {
	v := &tableVersions{given: given, renames: map[string][]ir.Rename{}}
	if from == nil {
		return v, nil
	}
	versions, err := from.Versions(ctx)
	if err != nil || len(versions) == 0 {
		return v, err
	}
	newest := versions[len(versions)-1]
	v.stored = host.NewRebuilder(from)
	for i := len(versions) - 1; i >= 0 && versions[i].Digest == newest.Digest; i-- {
		v.current = versions[i].Version
	}
	if newest.Digest == given.Digest() {
		return v, nil
	}
	deployed, err := v.stored.Tables(ctx, newest.Version)
	if err != nil {
		return nil, err
	}
	for _, old := range deployed.Entities() {
		if next, err := given.Entity(old.Name()); err == nil {
			v.renames[old.Name()] = ir.ListRenames(jitraw.Node(old), jitraw.Node(next))
		}
	}
	return v, nil
}

func (v *tableVersions) selectTables(ctx context.Context, version int64) (*jit.Tables, error) {
	if version < v.current {
		return v.stored.Tables(ctx, version)
	}
	return v.given, nil
}

// renameFields returns stored fields under the names of the tables in use.
func (a *auditor) renameFields(entity string, fields host.Values) host.Values {
	if renames := a.versions.renames[entity]; len(renames) > 0 && a.tables == a.versions.given {
		return ir.RenameFields(fields, renames)
	}
	return fields
}

// advanceVersion follows a swap to a version of the tables. A swap writes a Carried event for each record that it changes,
// so every other record keeps its status and fields. One that does not fit stays under its old tables until that event.
func (a *auditor) advanceVersion(ctx context.Context, version int64) error {
	if version > 0 && (a.oldestVersion == 0 || version < a.oldestVersion) {
		a.oldestVersion = version
	}
	if version <= a.version {
		return nil
	}
	a.version = version
	tables, err := a.versions.selectTables(ctx, version)
	if err != nil || tables == a.tables {
		return err
	}
	a.tables, a.local = tables, nil
	clear(a.world.totals)
	clear(a.world.hasDiverged)
	for ref, t := range a.states {
		t.entity, _ = tables.Entity(ref.Entity)
		t.contributions = nil
		if t.diverged {
			a.world.hasDiverged[t.entity] = true
		} else if t.record != nil {
			if record, err := a.convertRecord(t); err == nil {
				t.record = record
				a.world.updateTotals(t)
			}
		}
	}
	return nil
}

// convertRecord returns a record of earlier tables as one of the tables in use.
func (a *auditor) convertRecord(t *recordState) (*jit.Record, error) {
	name := t.record.Entity().Name()
	if t.entity == nil {
		return nil, fmt.Errorf("the specs have no type %s", name)
	}
	return t.entity.Restore(t.record.ID(), t.record.Status(), a.renameFields(name, t.record.Fields()))
}

// reportMisfits ends the audit of a store under the given tables, and reports each record that they cannot hold.
func (a *auditor) reportMisfits(ctx context.Context) error {
	if err := a.advanceVersion(ctx, a.versions.current); err != nil {
		return err
	}
	for ref, t := range a.states {
		if t.diverged || !t.isMisfit() {
			continue
		}
		if _, err := a.convertRecord(t); err != nil {
			t.diverged = true
			a.addDivergence(Divergence{t.position, ref, t.events, "its events leave it " + t.record.Status(), err.Error()})
		}
	}
	return nil
}
