package transaction

import (
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/value"
)

// fixture runs requests that are written as text.
type fixture struct {
	testing.TB
	*Memory
	last *Result
}

func compileSpecs(t testing.TB, specs ...string) *ir.Program {
	t.Helper()
	return ir.Compile(spectest.Of(t, specs...))
}

func newFixture(t testing.TB, program *ir.Program) *fixture {
	return &fixture{TB: t, Memory: NewMemory(NewEngine(jitraw.New(program)))}
}

// parseRequest reads "new TYPE ID", "TYPE ID ACTION", "fire N", "fail N" or "succeed N [ACTION]", each optionally
// followed by a JSON object.
func (f *fixture) parseRequest(text string) Request {
	var values value.Object
	text, object, hasObject := strings.Cut(text, " {")
	if hasObject {
		if err := json.Unmarshal([]byte("{"+object), &values); err != nil {
			f.Fatal(err)
		}
	}
	words := append(strings.Fields(text), "")
	number, _ := strconv.Atoi(words[1])
	p := f.Pending(number)
	if number > 0 && p == nil {
		f.Fatalf("%s: it is not pending", text)
	}
	switch words[0] {
	case "new":
		return Create(f.engine.entityIDs[words[1]], words[2], values)
	case "fire":
		return Fire(p)
	case "fail":
		return Fail(p, "oops")
	case "succeed":
		return Succeed(p, f.engine.ActionID(p.Entity, words[2]), values)
	}
	entity := f.engine.entityIDs[words[0]]
	return Send(entity, words[1], f.engine.ActionID(entity, words[2]), values)
}

// run runs requests that are separated by ";", and returns the reason for which the last is refused, or "". The others
// must commit.
func (f *fixture) run(requests string) Reason {
	f.Helper()
	f.last = nil
	for text := range strings.SplitSeq(requests, ";") {
		if f.last != nil && !f.last.Committed() {
			f.Fatalf("%s: %s", requests, f.last.Refusal.Message)
		}
		var err error
		if f.last, err = f.Run(f.parseRequest(strings.TrimSpace(text))); err != nil {
			f.Fatal(err)
		}
	}
	if f.last.Committed() {
		return ""
	}
	return f.last.Refusal.Reason
}

func (f *fixture) expect(requests string, want Reason) {
	f.Helper()
	if got := f.run(requests); got != want {
		f.Errorf("%s: got %q (%+v), want %q", requests, got, f.last.Refusal, want)
	}
}

// formatRecords lists every record as "id:status".
func (f *fixture) formatRecords() string {
	var parts []string
	for entity := range f.tables {
		for _, r := range f.Records(ir.EntityID(entity)) {
			parts = append(parts, r.ID()+":"+r.Status())
		}
	}
	return strings.Join(parts, " ")
}

// formatPending lists the pending work as "number:name".
func (f *fixture) formatPending() string {
	var parts []string
	for _, p := range f.AllPending() {
		name := p.Name()
		if name == "" {
			name = f.engine.ActionName(p.Entity, p.Action)
		}
		parts = append(parts, fmt.Sprintf("%d:%s", p.Number, name))
	}
	return strings.Join(parts, " ")
}

func assertEqual[T comparable](t testing.TB, label string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", label, got, want)
	}
}
