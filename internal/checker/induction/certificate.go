package induction

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

const certificateHeader = `; The answer must be unsat. Each obligation below is a way in which the proof could fail: a lemma is false in the empty
; store, a transaction that writes what a lemma reads breaks it, or the lemmas allow what the check forbids.
; A function maps an id to one part of a record. Strings, statuses and null are numbers that name them.
(set-logic QF_UFLIA)
`

const justificationWork = 1_000_000

// Justify tries to prove by induction a lemma that another method has proved, so that it has a proof of its own.
func (p *Prover) Justify(lemma *Lemma, work int64) *Proof {
	if !lemma.assumed {
		return &Proof{p, lemma}
	}
	lemma.proved, lemma.hasPlan = false, false
	for _, level := range [...]Level{Statuses, Arithmetic} {
		if proof := p.Prove(lemma, level, work).Proof; proof != nil {
			lemma.assumed = false
			return proof
		}
	}
	lemma.Assume()
	return nil
}

// certificateWriter writes SMT-LIB. It names everything by numbers, so that text from a spec occurs in comments only.
type certificateWriter struct {
	*Prover
	out     bytes.Buffer
	arrays  map[*encode.Array]string
	names   map[term.Term]string
	values  map[term.Var]string
	numbers map[*Lemma]int
}

// WriteCertificate returns an SMT-LIB script that is unsatisfiable if the proof is right. The prover must have had
// KeepsQueries set.
func (p *Proof) WriteCertificate(check *finding.Check) []byte {
	for tried := map[*Lemma]bool{}; ; {
		lemmas := p.listLemmas()
		i := slices.IndexFunc(lemmas, func(l *Lemma) bool { return l.assumed && !tried[l] })
		if i < 0 {
			break
		}
		tried[lemmas[i]] = true
		p.prover.Justify(lemmas[i], justificationWork)
	}
	w := &certificateWriter{
		Prover: p.prover, arrays: map[*encode.Array]string{}, names: map[term.Term]string{}, values: map[term.Var]string{}, numbers: map[*Lemma]int{},
	}
	w.comment("Certificate of the %s %s of %s.", check.Kind, check.Name, check.Entity)
	w.out.WriteString(certificateHeader)
	lemmas := p.listLemmas()
	for number, lemma := range lemmas {
		if w.numbers[lemma] = number; lemma.violation != nil {
			w.defineLemma(lemma)
		}
	}
	var obligations []string
	for _, lemma := range lemmas {
		obligations = append(obligations, w.writeObligations(lemma)...)
	}
	fmt.Fprintf(&w.out, "(assert (or false\n  %s))\n(check-sat)\n", strings.Join(obligations, "\n  "))
	return w.out.Bytes()
}

func (w *certificateWriter) comment(format string, args ...any) {
	quoted := strconv.QuoteToASCII(fmt.Sprintf(format, args...))
	fmt.Fprintf(&w.out, "; %s\n", quoted[1:len(quoted)-1])
}

func (w *certificateWriter) defineLemma(lemma *Lemma) {
	entity := w.Types[0]
	described := describeLemmas([]*Lemma{lemma}, entity)[0]
	body := "true" // each instance of a lemma with a havoc variable has variables of its own, and is written out
	if w.IsDetermined(lemma.template) {
		body = "(not " + w.formatInline(lemma.template) + ")"
	}
	w.comment("%s: %s", described.Entity, described.Assert)
	if lemma.assumed {
		w.comment("This lemma is a premise: a search of all states of one record has proved it.")
	}
	fmt.Fprintf(&w.out, "(define-fun lemma_%d ((x Int) (y Int)) Bool %s)\n", w.numbers[lemma], body)
}

func (w *certificateWriter) writeObligations(lemma *Lemma) (names []string) {
	define := func(description string, conjuncts []string) {
		names = append(names, fmt.Sprintf("obligation_%d_%d", w.numbers[lemma], len(names)))
		w.comment("%s", description)
		fmt.Fprintf(&w.out, "(define-fun %s () Bool (and true %s))\n", names[len(names)-1], strings.Join(conjuncts, " "))
	}
	if lemma.violation != nil && lemma.arity > 0 && !lemma.assumed && (lemma.view == nil || lemma.mode != absentMode) {
		exists := w.Pre().Record(lemma.entity, w.placeholders[0]).Exists()
		define("initiation", []string{"(not " + w.format(exists) + ")", w.format(lemma.template)})
	}
	for _, o := range lemma.obligations {
		if len(o.formulas) == 0 { // it simplifies to false
			continue
		}
		var conjuncts []string
		for _, formula := range o.formulas {
			conjuncts = append(conjuncts, w.format(formula))
		}
		for _, instance := range o.instances {
			conjuncts = append(conjuncts, w.formatInstance(instance))
		}
		define(describeObligation(lemma, o.Transaction), conjuncts)
	}
	return names
}

func describeObligation(lemma *Lemma, t *encode.Transaction) string {
	switch {
	case t == nil && lemma.violation != nil:
		return "initiation"
	case t == nil:
		return "the property"
	case t.Kind == encode.Creation:
		return "the creation of a " + t.Entity.Name
	case t.Creates:
		return "the creation of a " + t.Entity.Name + " with " + t.Entity.Actions[t.Action].Name
	case t.Refused || t.Action == ir.None:
		return "pending work of " + t.Entity.Name + " that takes no step"
	}
	return t.Entity.Name + "." + t.Entity.Actions[t.Action].Name + senderNames[t.Kind]
}

func (w *certificateWriter) formatInstance(instance instanceKey) string {
	// Writing the instance out also asserts the ranges of the cells that it reads.
	written := w.format(w.instantiate(instance.lemma, instance.ids))
	if !w.IsDetermined(instance.lemma.template) {
		return written
	}
	areIDs, arguments := term.True, []string{"0", "0"}
	for i, id := range instance.ids[:instance.lemma.arity] {
		areIDs, arguments[i] = w.Terms.And(areIDs, w.Terms.In(id, encode.IDTags)), w.format(id)
	}
	return fmt.Sprintf("(=> %s (lemma_%d %s))", w.format(areIDs), w.numbers[instance.lemma], strings.Join(arguments, " "))
}

// format returns a name for a term, which it defines on first use.
func (w *certificateWriter) format(x term.Term) string {
	if _, known := w.names[x]; !known {
		node := w.Terms.Node(x)
		text, sort := formatNode(node, w.format, w.formatVariable), "Bool"
		if node.Op == term.OpLinear || node.Op == term.OpIte {
			sort = "Int"
		}
		if w.names[x] = text; len(text) > 40 {
			w.names[x] = "t" + strconv.Itoa(int(x))
			fmt.Fprintf(&w.out, "(define-fun %s () %s %s)\n", w.names[x], sort, text)
		}
	}
	return w.names[x]
}

// formatInline writes a term over the placeholders, as the body of a function of x and y.
func (w *certificateWriter) formatInline(x term.Term) string {
	return formatNode(w.Terms.Node(x), w.formatInline, func(v term.Var) string {
		switch info := w.Info(v); {
		case v == w.placeholderVars[0]:
			return "x"
		case v == w.placeholderVars[1]:
			return "y"
		case info.Kind == encode.Defined:
			return w.formatInline(info.Definition)
		default:
			return w.formatCell(info, w.formatInline)
		}
	})
}

func (w *certificateWriter) formatCell(info *encode.VariableInfo, format func(term.Term) string) string {
	arguments, sorts := format(info.Index), "Int"
	if info.Array.Kind == encode.ItemArray {
		arguments, sorts = arguments+" "+format(info.Item), "Int Int"
	}
	if _, declared := w.arrays[info.Array]; !declared {
		w.arrays[info.Array] = "array_" + strconv.Itoa(len(w.arrays))
		w.comment("%s", info.Array.Name)
		fmt.Fprintf(&w.out, "(declare-fun %s (%s) Int)\n", w.arrays[info.Array], sorts)
	}
	return "(" + w.arrays[info.Array] + " " + arguments + ")"
}

func (w *certificateWriter) formatVariable(v term.Var) string {
	if _, known := w.values[v]; known {
		return w.values[v]
	}
	info, variable := *w.Info(v), w.Terms.Variable(v)
	switch info.Kind {
	case encode.Defined:
		w.values[v] = w.format(info.Definition)
		return w.values[v]
	case encode.Cell:
		w.values[v] = w.formatCell(&info, w.format)
	case encode.Choice, encode.Symbol, encode.Generated, encode.Havoc:
		w.values[v] = "v" + strconv.Itoa(int(v))
		w.comment("%s", variable.Name)
		fmt.Fprintf(&w.out, "(declare-const %s Int)\n", w.values[v])
	}
	fmt.Fprintf(&w.out, "(assert %s)\n", formatMembership(w.values[v], variable.Domain))
	return w.values[v]
}

func formatInteger(n int64) string {
	if n < 0 {
		return "(- " + strconv.FormatUint(uint64(-n), 10) + ")"
	}
	return strconv.FormatInt(n, 10)
}

func formatMembership(x string, set term.Set) string {
	options := make([]string, len(set))
	for i, interval := range set {
		low, high := formatInteger(interval.Lo), formatInteger(interval.Hi)
		switch {
		case interval.Lo == interval.Hi:
			options[i] = "(= " + x + " " + low + ")"
		case interval.Lo == term.MinusInfinity && interval.Hi == term.Infinity:
			options[i] = "true"
		case interval.Lo == term.MinusInfinity:
			options[i] = "(<= " + x + " " + high + ")"
		case interval.Hi == term.Infinity:
			options[i] = "(<= " + low + " " + x + ")"
		default:
			options[i] = "(<= " + low + " " + x + " " + high + ")"
		}
	}
	return formatApplication("or", options)
}

func formatApplication(operator string, operands []string) string {
	if len(operands) == 1 && operator != "not" {
		return operands[0]
	}
	return "(" + operator + " " + strings.Join(operands, " ") + ")"
}

func formatNode(node *term.Node, format func(term.Term) string, formatVariable func(term.Var) string) string {
	operands := make([]string, len(node.Args))
	for i, arg := range node.Args {
		operands[i] = format(arg)
	}
	switch node.Op {
	case term.OpFalse:
		return "false"
	case term.OpTrue:
		return "true"
	case term.OpIte:
		return formatApplication("ite", operands)
	case term.OpAnd:
		return formatApplication("and", operands)
	case term.OpOr:
		return formatApplication("or", operands)
	case term.OpNot:
		return formatApplication("not", operands)
	case term.OpIn:
		return formatMembership(operands[0], node.Set)
	case term.OpExists:
		panic("induction: a query has a quantifier")
	case term.OpLinear:
	}
	for _, monomial := range node.Monomials {
		if operands = append(operands, formatVariable(monomial.Var)); monomial.Coefficient != 1 {
			operands[len(operands)-1] = "(* " + formatInteger(monomial.Coefficient) + " " + operands[len(operands)-1] + ")"
		}
	}
	if node.Const != 0 || len(operands) == 0 {
		operands = append(operands, formatInteger(node.Const))
	}
	return formatApplication("+", operands)
}
