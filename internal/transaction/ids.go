package transaction

import (
	"maps"
	"strconv"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// MaxIDBytes is the length of the longest id that a durable store holds. No derived id is longer.
const MaxIDBytes = 512

// idCounters holds, by prefix, the number in the last generated id. It is immutable, so clones share it.
type idCounters map[string]int

const idSeparator = "@"

// GeneratedID returns the id that a [Memory] gives to the nth record that it generates of a type, as in "task@1". All
// types that are not loaded share the prefix "outside".
func (e *Engine) GeneratedID(entity ir.EntityID, n int) string {
	return e.idPrefix(entity) + idSeparator + strconv.Itoa(n)
}

func (e *Engine) idPrefix(entity ir.EntityID) string {
	if entity == ir.None {
		return "outside"
	}
	return strings.ToLower(e.entities[entity].Name)
}

// GenerateID implements [Store]. A refused transaction uses up no id.
func (m *Memory) GenerateID(entity ir.EntityID, _ []int) string {
	prefix := m.engine.idPrefix(entity)
	for n := m.idCounters[prefix] + 1; ; n++ {
		if id := m.engine.GeneratedID(entity, n); entity == ir.None || m.Lookup(Ref{entity, id}) == nil {
			m.setIDCounter(prefix, n)
			return id
		}
	}
}

func (m *Memory) setIDCounter(prefix string, n int) {
	counters := idCounters{}
	maps.Copy(counters, m.idCounters)
	counters[prefix], m.idCounters = n, counters
}

// reserveIDs advances the counters past each id of the generated form in a request, because a generated id must equal
// no value that came before it.
func (m *Memory) reserveIDs(request *Request) {
	m.reserveID(request.ID)
	for _, values := range [...]value.Object{request.Inputs, request.Params} {
		for _, v := range values {
			m.reserveID(v.Text())
			for _, item := range v.Items() {
				m.reserveID(item)
			}
		}
	}
}

func (m *Memory) reserveID(text string) {
	if prefix, suffix, found := strings.Cut(text, idSeparator); found {
		if n, err := strconv.ParseInt(suffix, 10, 31); err == nil && int(n) > m.idCounters[prefix] {
			m.setIDCounter(prefix, int(n))
		}
	}
}
