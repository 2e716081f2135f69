package replay

import (
	"strconv"
	"strings"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// nameTable gives each placeholder a string that no spec mentions: "order1" for the id of an Order, and else "a", "b"...
type nameTable struct {
	schema  *encode.Schema
	names   map[string]string
	derived map[string]string // the placeholder of each derived id's source
	counts  map[string]int    // of the names with each prefix
	used    map[string]bool
}

func newNameTable(schema *encode.Schema) *nameTable {
	return &nameTable{schema, map[string]string{}, map[string]string{}, map[string]int{}, map[string]bool{}}
}

// nameRecords names the ids of the records that a client or a `create_if_missing` creates.
func (n *nameTable) nameRecords(steps []encode.Step) {
	generated := map[string]bool{}
	for i := range steps {
		for id, source := range steps[i].DerivedIDs {
			n.derived[id] = source
		}
		for _, id := range steps[i].GeneratedIDs {
			generated[id] = true
		}
	}
	for i := range steps {
		for _, record := range append([]encode.Target{{Entity: steps[i].Entity, ID: steps[i].ID}}, steps[i].Targets...) {
			if encode.IsPlaceholder(record.ID) && n.names[record.ID] == "" && n.derived[record.ID] == "" && !generated[record.ID] {
				n.names[record.ID] = n.makeName(strings.ToLower(n.schema.Entities[record.Entity].Name))
			}
		}
	}
}

// makeName returns the next unused name with a prefix, or with none the next of "a" to "z", "a1" and so on.
func (n *nameTable) makeName(prefix string) string {
	for {
		count := n.counts[prefix]
		n.counts[prefix]++
		name := prefix + strconv.Itoa(count+1)
		if last := len(prefix) - 1; prefix == "" {
			name = strings.TrimSuffix(string(rune('a'+count%26))+strconv.Itoa(count/26), strings.Repeat("0", 1-min(count/26, 1)))
		} else if prefix[last] >= '0' && prefix[last] <= '9' {
			name = prefix + "_" + strconv.Itoa(count+1)
		}
		if !n.used[name] && !n.schema.IsLiteral(name) {
			n.used[name] = true
			return name
		}
	}
}

func (n *nameTable) resolveString(text string) string {
	if !encode.IsPlaceholder(text) {
		return text
	}
	if source, isDerived := n.derived[text]; isDerived {
		delete(n.derived, text) // a model may derive an id from one that derives from it
		defer func() { n.derived[text] = source }()
		return n.resolveString(source) + "-derived"
	}
	if n.names[text] == "" {
		n.names[text] = n.makeName("")
	}
	return n.names[text]
}

func (n *nameTable) resolveValue(v value.Value) value.Value {
	if v.Kind() == value.String {
		return value.OfString(n.resolveString(v.Text()))
	}
	if len(v.Items()) == 0 {
		return v
	}
	items := make([]string, len(v.Items()))
	for i, item := range v.Items() {
		items[i] = n.resolveString(item)
	}
	return value.OfList(items...)
}

func (n *nameTable) resolveObject(object value.Object) value.Object {
	if len(object) == 0 {
		return nil
	}
	resolved := make(value.Object, len(object))
	for _, name := range sortedKeys(object) {
		resolved[name] = n.resolveValue(object[name])
	}
	return resolved
}

// Resolve replaces the placeholders in a value by the names that the run has given them.
func (r *Run) Resolve(v value.Value) value.Value { return r.names.resolveValue(v) }

// observeGeneratedIDs makes the next transaction of a store name the placeholders of the ids that it generates.
func (n *nameTable) observeGeneratedIDs(memory *transaction.Memory, step *encode.Step) {
	if len(step.GeneratedIDs) == 0 {
		return
	}
	memory.Options.GenerateID = func(entity ir.EntityID, route []int) string {
		id := memory.GenerateID(entity, route)
		if placeholder, known := step.GeneratedIDs[encode.RouteKey(route)]; known {
			n.names[placeholder] = id
		}
		return id
	}
}
