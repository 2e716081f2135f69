package host

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// The query index lists each record under its status, and for each value of an indexed field under that value alone and
// together with the status. So every query is one range scan.

// selectIndexedFields sets the indexedFields of each type, and the layout.
func (r *rules) selectIndexedFields() {
	references, reverseLookups := r.collectReferences(), r.collectReverseLookups()
	var names []string
	for _, e := range r.entities {
		for i := range e.Fields {
			id, setting := ir.FieldID(i), e.Fields[i].QueryIndexed
			isIndexed := references[fieldKey{e.id, id}]
			if setting != nil {
				isIndexed = *setting
			}
			if id != ir.IDField && (isIndexed || reverseLookups[fieldKey{e.id, id}]) {
				e.indexedFields, names = append(e.indexedFields, id), append(names, fmt.Sprintf("%q.%q", e.Name, e.Fields[i].Name))
			}
		}
	}
	slices.Sort(names)
	r.layout = hashText(strings.Join(names, " "))
}

type fieldKey struct {
	entity ir.EntityID
	field  ir.FieldID
}

// collectReferences returns the references, and the fields in which a reaction stores the id of its source.
func (r *rules) collectReferences() map[fieldKey]bool {
	references := map[fieldKey]bool{}
	markStores := func(e *entityRules, action ir.ActionID, param ir.ParamID) {
		for _, block := range e.Actions[action].Blocks {
			for _, rule := range block.Params {
				if rule.ID == param {
					references[fieldKey{e.id, rule.Store}] = true
				}
			}
		}
	}
	for _, e := range r.entities {
		for _, id := range e.references {
			references[fieldKey{e.id, id}] = true
		}
		for _, param := range e.HostParams {
			if param.RefType != "" {
				markStores(e, param.Action, param.Param)
			}
		}
		ir.EachReaction(e.Entity, func(_ ir.ActionID, trigger *ir.Trigger) {
			for _, arg := range trigger.Args {
				if trigger.Action != ir.None && arg.From.Op == ir.FieldRef && arg.From.Field == ir.IDField {
					markStores(r.entities[trigger.Target], trigger.Action, arg.Param)
				}
			}
		})
	}
	return references
}

func hashText(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// encodeRowKey maps any text to one that fits a primary key. Distinct texts get distinct keys.
func encodeRowKey(text string) string {
	const maxLiteralBytes = 128
	if len(text) > maxLiteralBytes || strings.HasPrefix(text, "#") || validateName(text) != nil {
		return "#" + hashText(text)
	}
	return text
}

// formatTerm returns the term of a status, of a field's value, or of both. Status or field is empty if it is left out.
func formatTerm(status, field string, v value.Value) string {
	if field == "" {
		return encodeRowKey(strconv.Quote(status))
	}
	text := v.String()
	if v.Kind() == value.Fraction { // 1.50 equals 1.5, but 1.0 does not equal 1
		if exact, ok := new(big.Rat).SetString(text); ok {
			text = exact.String()
		}
	}
	return encodeRowKey(strconv.Quote(status) + strconv.Quote(field) + text)
}

// termSet is the terms of one record.
type termSet map[string]bool

// addValue lists a list under each of its items, and an empty value under nothing.
func (terms termSet) addValue(status, field string, v value.Value) {
	if v.Kind() == value.List {
		for _, item := range v.Items() {
			terms.addValue(status, field, value.OfString(item))
		}
	} else if !v.Empty() {
		terms[formatTerm("", field, v)], terms[formatTerm(status, field, v)] = true, true
	}
}

// listTerms returns the terms of a record, which may be nil.
func (e *entityRules) listTerms(record *jit.Record) termSet {
	if record == nil {
		return nil
	}
	terms := termSet{formatTerm(record.Status(), "", value.Value{}): true}
	for _, id := range e.indexedFields {
		terms.addValue(record.Status(), e.Fields[id].Name, jitraw.Get(record, id))
	}
	return terms
}

// updateIndex moves a record's entries from before, which is nil for a new record, to after.
func (o *overlay) updateIndex(e *entityRules, ref Ref, before, after *jit.Record) {
	if before == nil || before.Status() != after.Status() {
		o.replaceTerms(ref, e.listTerms(before), e.listTerms(after))
		return
	}
	for _, id := range e.indexedFields {
		was, now := jitraw.Get(before, id), jitraw.Get(after, id)
		if was.Equal(now) {
			continue
		}
		oldTerms, newTerms := termSet{}, termSet{}
		if prefix := was.Items(); len(prefix) > 0 && len(now.Items()) > len(prefix) && slices.Equal(prefix, now.Items()[:len(prefix)]) {
			now = value.OfList(now.Items()[len(prefix):]...) // an append adds only its items
		} else {
			oldTerms.addValue(before.Status(), e.Fields[id].Name, was)
		}
		newTerms.addValue(after.Status(), e.Fields[id].Name, now)
		o.replaceTerms(ref, oldTerms, newTerms)
	}
}

func (o *overlay) replaceTerms(ref Ref, before, after termSet) {
	for term := range before {
		if !after[term] {
			o.batch.Index = append(o.batch.Index, store.IndexChange{Ref: ref, Term: term, Remove: true})
		}
	}
	for term := range after {
		if !before[term] {
			o.batch.Index = append(o.batch.Index, store.IndexChange{Ref: ref, Term: term})
		}
	}
}
