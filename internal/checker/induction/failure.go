package induction

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// failureWriter describes the last model. It names each string that no spec mentions by a letter.
type failureWriter struct {
	*Prover
	names    map[string]string
	subjects []string
	facts    map[string][]string
}

// describeFailure returns the cells that the counterexample to an obligation depends on, and its transaction.
func (p *Prover) describeFailure(lemma *Lemma, o *obligation) *finding.InductionFailure {
	formula, transaction := p.encodeObligation(lemma, o), o.Transaction
	w := &failureWriter{Prover: p, names: map[string]string{}, facts: map[string][]string{}}
	for _, atom := range p.FindImplicant(formula).Atoms {
		for _, monomial := range p.Terms.Node(p.Terms.Node(atom).Args[0]).Monomials {
			if info := p.Info(monomial.Var); info.Kind == encode.Cell && info.Array.Kind != encode.DerivedIDArray {
				w.addCell(p.LocateCell(p.Model(), info), p.Model().Number(p.Terms.Value(monomial.Var)))
			}
		}
	}
	failure := &finding.InductionFailure{}
	for _, subject := range w.subjects {
		failure.State = append(failure.State, subject+strings.Join(w.facts[subject], " && "))
	}
	if transaction != nil {
		var steps []string
		for _, step := range transaction.DecodeSteps(p.Model().Number, true) {
			steps = append(steps, w.describeStep(step))
		}
		failure.Transaction = strings.Join(steps, " with ")
	}
	return failure
}

func (w *failureWriter) formatValue(v value.Value) string {
	if !encode.IsPlaceholder(v.Text()) {
		return formatValue(v)
	}
	if w.names[v.Text()] == "" {
		w.names[v.Text()] = "'" + string(rune('a'+len(w.names)%26)) + "'"
	}
	return w.names[v.Text()]
}

func (w *failureWriter) formatTag(tag int64) string {
	if v := w.DecodeValue(tag, 0); v.Kind() == value.List && !v.Empty() {
		return "[...]"
	} else if v.Kind() != value.Int {
		return w.formatValue(v)
	}
	return "a number"
}

func (w *failureWriter) addCell(location query.Location, n int64) {
	array, id := location.Array, w.formatTag(location.Index)
	subject, text := array.Entity.Name+" "+id+": ", strconv.FormatInt(n, 10)
	if !array.Numeric {
		text = w.formatTag(n)
	}
	switch array.Kind {
	case encode.StatusArray:
		text = "status == " + text
	case encode.AggregateArray:
		subject, text = "", formatter{schema: w.Schema}.formatAggregate(array.Entity, array.Aggregate.Aggregate, id)+" == "+text
	case encode.ItemArray:
		text = fmt.Sprintf("%s holds %s %s times", array.Entity.Fields[array.Field].Name, w.formatTag(location.Item), text)
	case encode.FieldArray, encode.DerivedIDArray:
		name := array.Entity.Fields[array.Field].Name
		if array.Entity.Fields[array.Field].Kind == ir.ListField {
			name = "len(" + name + ")"
		}
		text = name + " == " + text
	}
	if !slices.Contains(w.subjects, subject) {
		w.subjects = append(w.subjects, subject)
	}
	if !slices.Contains(w.facts[subject], text) {
		w.facts[subject] = append(w.facts[subject], text)
	}
}

var senderNames = map[encode.Kind]string{
	encode.Timeout: " by a timeout", encode.ScheduledAction: " by a schedule", encode.CallSuccess: " by the success of a call",
	encode.CallFailure: " by the failure of a call", encode.Delivery: " by a delivery",
}

func (w *failureWriter) describeStep(step encode.Step) string {
	entity, action := w.Entities[step.Entity], "new"
	if step.Action != ir.None {
		action = entity.Actions[step.Action].Name
	} else if step.Kind != encode.Creation {
		action = "nothing"
	}
	var params []string
	for _, name := range slices.Sorted(maps.Keys(step.Params)) {
		params = append(params, name+" = "+w.formatValue(step.Params[name]))
	}
	if len(params) > 0 {
		action += "(" + strings.Join(params, ", ") + ")"
	}
	return fmt.Sprintf("%s[%s].%s%s", entity.Name, w.formatValue(value.OfString(step.ID)), action, senderNames[step.Kind])
}
