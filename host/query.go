package host

import (
	"context"
	"slices"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// DefaultPageSize is the limit of a [Query] or of [Host.Feed] that gives none.
const DefaultPageSize = 100

// Query selects a page of the records of one type, in the order of their ids. Each filter is optional.
type Query struct {
	Entity string
	Status string
	// Field is a reference, or a variable with query_indexed = true. It must equal Value, or be a list that holds it.
	Field string
	Value value.Value

	After string // empty for the first page, and then the last id of the previous page
	Limit int    // DefaultPageSize if it is 0
}

// Query returns the records that match. It reads only those, from an index. A page shorter than the limit is the last.
func (h *Host) Query(ctx context.Context, query Query) ([]Record, error) {
	rules := h.rules.Load()
	if err := query.validate(rules); err != nil {
		return nil, err
	}
	if query.Limit == 0 {
		query.Limit = DefaultPageSize
	}
	if query.Status == "" && query.Field == "" {
		return decodeRecords(h.store.Records(ctx, query.Entity, query.After, query.Limit))
	}
	rows, err := h.store.IndexedRecords(ctx, query.Entity, formatTerm(query.Status, query.Field, query.Value), query.After, query.Limit)
	if err == nil && len(rows) == 0 {
		err = h.checkIndexLayout(ctx, rules)
	}
	return decodeRecords(rows, err)
}

// ListIndexedFields returns, by type, the names that [Query.Field] may have on a host of the given tables.
func ListIndexedFields(tables *jit.Tables) map[string][]string {
	names := map[string][]string{}
	for _, e := range newRules(tables).entities {
		for _, id := range e.indexedFields {
			names[e.Name] = append(names[e.Name], e.Fields[id].Name)
		}
	}
	return names
}

// checkIndexLayout keeps an index that another process has dropped from reading as empty.
func (h *Host) checkIndexLayout(ctx context.Context, rules *rules) error {
	if next, err := h.store.Tables(ctx, rules.version+1); err != nil || next.Version == 0 && !rules.hasOtherLayout {
		return err // there has been no swap, and listing the versions costs time for each
	}
	versions, err := h.store.Versions(ctx)
	if layout := getNewestVersion(versions).Layout; err == nil && layout != rules.layout && layout != h.rules.Load().layout {
		return ErrTablesReplaced
	}
	return err
}

func (q *Query) validate(rules *rules) error {
	ref := Ref{Entity: q.Entity}
	e, err := rules.findEntity(ref)
	if err != nil {
		return err
	}
	switch {
	case q.Limit < 0:
		return newRefusal(Invalid, ref, "", "the limit %d is negative", q.Limit)
	case q.Status != "" && !e.hasState(q.Status):
		return newRefusal(Invalid, ref, q.Status, "%s has no status %.80q", q.Entity, q.Status)
	case q.Field == "" && q.Value.Kind() != value.Absent:
		return newRefusal(Invalid, ref, "", "the query has a Value and no Field")
	case q.Field != "" && !slices.Contains(e.indexedFields, e.FindField(q.Field)):
		return newRefusal(Invalid, ref, q.Field, "the field %.80q of %s is not indexed; declare it with query_indexed = true", q.Field, q.Entity)
	case q.Field != "" && (q.Value.Empty() || q.Value.Kind() == value.List):
		return newRefusal(Invalid, ref, q.Field, "the Value for %s must be one value that is not empty", q.Field)
	}
	if err := validateName(q.After); err != nil {
		return err
	}
	return validateValues(ref, Values{q.Field: q.Value})
}

// List returns a page of up to limit records of a type: it is a [Query] with no filter.
func (h *Host) List(ctx context.Context, entity, after string, limit int) ([]Record, error) {
	page, err := h.Query(ctx, Query{Entity: entity, After: after, Limit: max(limit, 1)})
	return page[:min(len(page), max(limit, 0))], err
}

func decodeRecords(rows []store.Record, err error) ([]Record, error) {
	page := make([]Record, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		page[i], err = decodeRecord(rows[i])
	}
	if err != nil {
		return nil, err
	}
	return page, nil
}
