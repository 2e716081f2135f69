package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/value"
)

const (
	maxLoopLength  = 32 // steps
	minFoldedSteps = 8  // fewer are easier to read than a line that summarizes them
)

// rowKind is also the row's class in HTML.
type rowKind string

const (
	creationRow    rowKind = "creation"
	transactionRow rowKind = "transaction"
	reactionRow    rowKind = "reaction"
	detailRow      rowKind = "detail" // an assumed read, or why a transaction is refused
	markerRow      rowKind = "marker" // a folded loop, or a boundary of a lasso's cycle
)

type recordKey struct{ Entity, ID string }

// traceRow is one line of a counterexample. Every format renders a trace from these.
type traceRow struct {
	Kind   rowKind
	Number int // of a transactionRow, from 1
	Depth  int // of indentation
	Text   string
	Result string // the change of status, or why there is none

	// The remaining fields describe the record that a creation, transaction or reaction acts on.
	Record           recordKey
	Trigger, Action  string
	From, To         string
	Created, Queued  bool
	Refused, Skipped bool // Skipped: refused under drop_ok
}

// hasRecord reports whether the row acts on a record.
func (r *traceRow) hasRecord() bool { return r.Record.Entity != "" }

// String returns the row without its number and indentation.
func (r *traceRow) String() string { return strings.TrimRight(r.Text+"   "+r.Result, " ") }

// traceBuilder turns the counterexample of a finding into rows.
type traceBuilder struct {
	*finding.Finding
	firstIDs  map[string]string // by type
	ambiguous map[string]bool   // the types of which the trace has several records
	creations map[int][]finding.Record
}

// buildTraceRows returns the rows of a finding's counterexample, with the later iterations of each loop folded into one.
func buildTraceRows(f *finding.Finding) []traceRow {
	b := newTraceBuilder(f)
	// A step includes the creations and the marker before it, so no loop is folded across one.
	steps := make([][]traceRow, len(f.Trace))
	for i := range f.Trace {
		steps[i] = append(b.rowsBefore(i), b.transactionRows(&f.Trace[i])...)
	}
	var rows []traceRow
	for next := 0; next < len(steps); {
		length, iterations := findLeadingLoop(steps[next:])
		for i := next; i < next+length; i++ {
			rows = append(rows, b.numberStep(steps[i], i)...)
		}
		if iterations > 1 {
			rows = append(rows, newMarker("... from step %d again, %d more times, up to step %d", next+1, iterations-1, next+length*iterations))
		}
		next += length * iterations
	}
	rows = append(rows, b.rowsBefore(len(steps))...)
	switch {
	case f.CycleStart != nil && *f.CycleStart < len(steps):
		rows = append(rows, newMarker("... and from step %d again, forever", *f.CycleStart+1))
	case f.CycleStart != nil:
		rows = append(rows, newMarker("... and no further step has to happen, so the run can stay here forever"))
	case f.Trace != nil && len(steps) == 0:
		rows = append(rows, newMarker("a new record shows this, before any request"))
	}
	return rows
}

func newTraceBuilder(f *finding.Finding) *traceBuilder {
	b := &traceBuilder{f, map[string]string{}, map[string]bool{}, map[int][]finding.Record{}}
	addRecord := func(entity, id string) {
		if b.firstIDs[entity] = cmp.Or(b.firstIDs[entity], id); id != "" && id != b.firstIDs[entity] {
			b.ambiguous[entity] = true
		}
	}
	for _, record := range f.Setup {
		addRecord(record.Entity, record.ID)
		index := min(max(record.Before, 0), len(f.Trace))
		b.creations[index] = append(b.creations[index], record)
	}
	for i := range f.Trace {
		addRecord(f.Trace[i].Entity, f.Trace[i].ID)
		for _, reaction := range f.Trace[i].Reactions {
			addRecord(reaction.Entity, reaction.ID)
		}
	}
	return b
}

// recordKey identifies a record. If id is empty and the trace has one record of the type, it is that record.
func (b *traceBuilder) recordKey(entity, id string) recordKey {
	if id == "" && !b.ambiguous[entity] {
		id = b.firstIDs[entity]
	}
	return recordKey{entity, id}
}

func newMarker(format string, args ...any) traceRow {
	return traceRow{Kind: markerRow, Text: fmt.Sprintf(format, args...)}
}

// rowsBefore returns the creations that precede the trace entry at index, and the start of the cycle if it is there.
func (b *traceBuilder) rowsBefore(index int) []traceRow {
	var rows []traceRow
	for _, record := range b.creations[index] {
		text := strings.TrimSpace("new "+record.Entity+" "+record.ID+" "+formatArguments(record.Fields)) + formatCaller(record.Caller)
		if record.SameTransaction {
			text += ", in one transaction with the next step"
		}
		rows = append(rows, traceRow{Kind: creationRow, Record: recordKey{record.Entity, record.ID}, To: record.Status, Created: true, Text: text})
	}
	if b.CycleStart != nil && *b.CycleStart == index && index < len(b.Trace) {
		rows = append(rows, newMarker("cycle:"))
	}
	return rows
}

func formatCaller(parts map[string]string) (text string) {
	for _, source := range slices.Sorted(maps.Keys(parts)) {
		text += ", " + source + " = " + value.OfString(parts[source]).String()
	}
	return text
}

// transactionRows returns a transaction with its assumed reads and its reactions. See also numberStep.
func (b *traceBuilder) transactionRows(request *finding.Request) []traceRow {
	row := traceRow{
		Kind: transactionRow, Record: b.recordKey(request.Entity, request.ID), Trigger: request.Trigger,
		Action: request.Action, From: request.From, To: request.To, Result: formatTransition(request.From, request.To),
	}
	if row.Text = b.formatTarget(&row) + formatArguments(request.Params) + formatCaller(request.Caller); request.Action == "" {
		row.Text, row.Result = row.Text+" gets no callback", ""
	}
	if request.Repeat > 1 {
		row.Text += fmt.Sprintf(", %d times", request.Repeat)
	}
	if request.Refusal != "" && len(request.Reactions) == 0 {
		row.Refused, row.Result = true, "refused: "+request.Refusal
	}
	rows := []traceRow{row}
	for _, read := range request.Reads {
		text := fmt.Sprintf("given %s[%s].status = %s", read.Entity, read.Reference, cmp.Or(read.Status, "null"))
		if detail := (traceRow{Kind: detailRow, Depth: 1, Text: text}); !slices.Contains(rows, detail) {
			rows = append(rows, detail)
		}
	}
	for i, unsent := 0, request.Unsent; i <= len(request.Reactions); i++ {
		for ; len(unsent) > 0 && unsent[0].Before <= i; unsent = unsent[1:] {
			text := fmt.Sprintf("%s is not sent: %s is empty", unsent[0].Trigger, unsent[0].Field)
			rows = append(rows, traceRow{Kind: detailRow, Depth: unsent[0].Depth, Text: text})
		}
		if i < len(request.Reactions) {
			rows = append(rows, b.newReactionRow(&request.Reactions[i]))
		}
	}
	if request.Refusal != "" && !slices.ContainsFunc(rows, func(r traceRow) bool { return r.Refused }) {
		rows = append(rows, traceRow{Kind: detailRow, Depth: 1, Text: "the transaction is refused: " + request.Refusal})
	}
	rows[0].Text = formatSender(request) + rows[0].Text
	return rows
}

// numberStep adds the numbers to the step at index. They differ in each iteration of a loop, so they come after folding.
func (b *traceBuilder) numberStep(step []traceRow, index int) []traceRow {
	step = slices.Clone(step)
	row := &step[slices.IndexFunc(step, func(r traceRow) bool { return r.Kind == transactionRow })]
	row.Number = index + 1
	// Only the number tells two calls of one trigger apart.
	if request := &b.Trace[index]; request.Sender == finding.IntegrationSender && request.Pending > 0 {
		row.Text = fmt.Sprintf("call #%d%s", request.Pending, strings.TrimPrefix(row.Text, "call"))
	}
	return step
}

func (b *traceBuilder) newReactionRow(reaction *finding.Reaction) traceRow {
	row := traceRow{
		Kind: reactionRow, Depth: reaction.Depth, Record: b.recordKey(reaction.Entity, reaction.ID), Trigger: reaction.Trigger,
		Action: reaction.Action, From: reaction.From, To: reaction.To, Created: reaction.Created,
	}
	row.Text = reaction.Trigger + " -> " + b.formatTarget(&row)
	switch reaction.Outcome {
	case finding.Accepted:
		row.Result = formatTransition(reaction.From, reaction.To)
	case finding.Queued:
		row.Queued, row.Result = true, "queued"
	case finding.TooDeep:
		row.Refused, row.Result = true, "not sent: the cascade is too deep"
	case finding.Refused:
		if row.Refused, row.Result = true, "refused: "+reaction.Reason; reaction.DropOK {
			row.Refused, row.Skipped, row.Result = false, true, "skipped (drop_ok): "+reaction.Reason
		}
	}
	return row
}

// formatTarget returns a row's record and action, as in `Account[account2].Credit`. It omits an id that the type implies.
func (b *traceBuilder) formatTarget(row *traceRow) string {
	text := row.Record.Entity
	if row.Record.ID != "" && (row.Created || b.ambiguous[text]) {
		text += "[" + row.Record.ID + "]"
	}
	if row.Created {
		text = "new " + text
	}
	if row.Action != "" {
		text += "." + row.Action
	}
	return text
}

// formatSender returns the prefix of a transaction that no client sends.
func formatSender(request *finding.Request) string {
	switch request.Sender {
	case finding.TimerSender:
		return "timer fires: "
	case finding.DeliverySender:
		return "deliver " + request.Trigger + ": "
	case finding.IntegrationSender:
		if request.Failed {
			return "call " + request.Trigger + " fails: "
		}
		return "call " + request.Trigger + " succeeds: "
	}
	return ""
}

// formatArguments returns values as in `(a = 1, b = "x")`, or "" if there are none.
func formatArguments(values map[string]value.Value) string {
	if len(values) == 0 {
		return ""
	}
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		assignments = append(assignments, name+" = "+values[name].String())
	}
	return "(" + strings.Join(assignments, ", ") + ")"
}

func formatTransition(from, to string) string {
	if from == "" || to == "" {
		return from + to
	}
	return from + " -> " + to
}

// findLeadingLoop returns the shortest loop worth folding that steps start with, or else one iteration of one step.
func findLeadingLoop(steps [][]traceRow) (length, iterations int) {
	for length = 1; length <= maxLoopLength; length++ {
		end := length
		for end < len(steps) && slices.Equal(steps[end], steps[end-length]) {
			end++
		}
		if iterations = end / length; iterations > 2 && (iterations-1)*length >= minFoldedSteps {
			return length, iterations
		}
	}
	return 1, 1
}
