package induction

import (
	"strings"
	"testing"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/testutil/spectest"
)

const testWork = 1_000_000

// newTestProver returns a prover for the type T, with the states A, B and C. Semicolons separate the lines of body.
func newTestProver(t *testing.T, body string) (*Prover, *encode.Entity) {
	t.Helper()
	text := `[automaton]; name = "T"; states = ["A", "B", "C"]; initial = "A"; ` + body
	schema := encode.NewSchema(ir.Compile(spectest.Of(t, strings.ReplaceAll(text, ";", "\n"))), false)
	return NewProver(query.NewContext(t.Context(), schema, schema.Entities)), schema.Entities[0]
}

func addInvariant(p *Prover, entity *encode.Entity, index int) *Lemma {
	invariant := &entity.Invariants[index]
	return p.AddInvariant(entity, invariant.Text, func(r encode.Record) term.Term { return p.Terms.Not(r.Holds(invariant.Assert)) })
}

func isProved(p *Prover, lemma *Lemma) bool {
	return p.Prove(lemma, Statuses, testWork).Proof != nil || p.Prove(lemma, Arithmetic, testWork).Proof != nil
}

func TestProverProvesOnlyTrueInvariants(t *testing.T) {
	t.Parallel()
	const (
		counters = `[[state]]; name = "n"; type = "counter"; [[state]]; name = "m"; type = "counter"; `
		// Each Add also counts on the record that `other` names, which may be the sender.
		addToBoth = counters + `[[action]]; name = "Count"; senders = ["T"]; effect = ["m += 1"]
			[[action]]; name = "Add"; params = [{ name = "other", type = "ref", entity_type = "T" }]; effect = ["n += 1"]
			[[action.triggers]]; name = "count"; kind = "entity"; target_entity = "T"; target_action = "Count"
			resolve_target = { kind = "field", id_field = "other" }; `
		link = `[[state]]; name = "r"; type = "string"; [[action]]; name = "Close"; from = ["A"]; to = "C"
			[[action]]; name = "Link"; from = ["A"]; to = "B"; params = ["r"]; guard = "T[params.r].status == 'C'"; `
		move = `[[action]]; name = "Move"; from = ["B"]; effect = ["r = 'other'"]; `
		// The reaction goes to the sender, through another term for its id.
		stepBoth = counters + `[[action]]; name = "Go"; from = ["A"]; to = "B"; params = ["other"]; guard = "params.other == Id"; effect = ["n += 1"]
			[[action.triggers]]; name = "bump"; kind = "entity"; target_entity = "T"; target_action = "Bump"
			resolve_target = { kind = "field", id_field = "other" }
			[[action]]; name = "Bump"; senders = ["T"]; from = ["B"]; effect = ["m += 2"]; `
	)
	for _, c := range []struct {
		name, body, assert string
		want               bool
	}{
		{"an equation with a constant is a lemma", `[[state]]; name = "n"; type = "counter"; initial = 3; [[state]]; name = "m"; type = "counter"
			[[state]]; name = "k"; type = "counter"; [[action]]; name = "Go"; effect = ["n += 1", "m += 1"]; [[action]]; name = "Copy"; effect = ["k = n - m"]; `,
			"k <= 3", true},
		{"two sums stay equal when the records alias", addToBoth, "sum(t in T: t.n) == sum(t in T: t.m)", true},
		{"two counters of one record do not", addToBoth, "n == m", false},
		{"a record that two ids name is summed once", stepBoth, "sum(t in T: t.n) == count(t in T where t.status == 'B') && sum(t in T: t.m) == 2 * sum(t in T: t.n)", true},
		{"a reference that stays keeps the status", link, "status == 'B' => T[r].status == 'C'", true},
		{"a reference that moves does not", link + move, "status == 'B' => T[r].status == 'C'", false},
		{"a lemma about unused ids must hold in the empty store", "", "Id != 'root'", false},
		{"an overflow proves nothing", counters + `[[action]]; name = "Go"; effect = ["n += 1152921504606846976"]; `, "16 * n <= 5", false},
	} {
		p, entity := newTestProver(t, c.body+`[[invariant]]; name = "I"; assert = "`+c.assert+`"`)
		if got := isProved(p, addInvariant(p, entity, 0)); got != c.want {
			t.Errorf("%s: proved is %t, want %t", c.name, got, c.want)
		}
	}
}

func TestProverDoesNotAssumeAFalseInvariant(t *testing.T) {
	t.Parallel()
	p, entity := newTestProver(t, `[[action]]; name = "First"; from = ["A"]; to = "B"; [[action]]; name = "Second"; from = ["B"]; to = "C"
		[[invariant]]; name = "NeverB"; assert = "status != 'B'"; [[invariant]]; name = "NeverC"; assert = "status != 'C'"`)
	addInvariant(p, entity, 0)
	if isProved(p, addInvariant(p, entity, 1)) {
		t.Error("NeverC is proved from NeverB, which is false")
	}
}

func TestProverSeesATimerWhoseActionAClientMaySend(t *testing.T) {
	t.Parallel()
	const body = `[[action]]; name = "Tick"; from = ["A"]; [[state_timeout]]; state = "A"; after_seconds = 1; on_timeout = "Tick"; `
	for resetOn, want := range map[string]bool{`reset_on = ["Tick"]`: true, "": false} {
		p, entity := newTestProver(t, body+resetOn)
		staysArmed := p.AddInvariant(entity, "timer_armed", func(r encode.Record) term.Term {
			return p.Terms.And(r.StatusIn(entity.Initial), p.Terms.Not(r.IsTrue(entity.Armed)))
		})
		if got := isProved(p, staysArmed); got != want {
			t.Errorf("with %q: proved is %t, want %t", resetOn, got, want)
		}
	}
}
