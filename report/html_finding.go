package report

import (
	"slices"
	"strings"

	"github.com/temper/temper/finding"
)

// findingCard is one finding of the HTML report.
type findingCard struct {
	*group
	Anchor    int
	Accepted  bool // by the baseline
	Quotation *quotation
	Rows      []htmlRow
	Lanes     []lane // one for each record of the trace, in order of appearance
}

// htmlRow is a row of a trace, with what the script needs to find it in a diagram.
type htmlRow struct {
	traceRow
	Lane     int  // -1 if the row acts on no record
	Block    int  // -1 if no block admits the status
	Selected bool // the card opens on this row
}

type lane struct {
	recordKey
	FirstRow int
}

// Label returns the record's id, after its type unless the id starts with that. Records of two types may share an id.
func (l lane) Label() string {
	if strings.HasPrefix(strings.ToLower(strings.ReplaceAll(l.ID, "_", "")), strings.ToLower(l.Entity)) {
		return l.ID
	}
	return strings.TrimSpace(l.Entity + " " + l.ID)
}

type cardBuilder struct {
	*quoter
	blocks    blockIndex
	cardCount int
}

func (b *cardBuilder) buildCards(findings []finding.Finding, accepted bool) []*findingCard {
	var cards []*findingCard
	for _, g := range sortBySeverity(groupFindings(findings)) {
		b.cardCount++
		card := &findingCard{group: g, Anchor: b.cardCount, Accepted: accepted}
		if q, ok := b.quote(g.Position); ok {
			card.Quotation = &q
		}
		laneIndexes := map[recordKey]int{}
		for i, row := range buildTraceRows(g.Finding) {
			r := htmlRow{traceRow: row, Lane: -1}
			if row.hasRecord() {
				if _, ok := laneIndexes[row.Record]; !ok {
					laneIndexes[row.Record], card.Lanes = len(card.Lanes), append(card.Lanes, lane{row.Record, i})
				}
				r.Lane = laneIndexes[row.Record]
			}
			r.Block, _ = b.blocks.findBlock(&row)
			card.Rows = append(card.Rows, r)
		}
		if i := card.findViolation(); i >= 0 {
			card.Rows[i].Selected = true
		}
		cards = append(cards, card)
	}
	return cards
}

// findViolation returns the index of the row that best shows the finding, or -1. It is in the last transaction or a
// creation after it: the refusal of the finding's trigger or timer, or else a step of its entity, or else the last step.
func (c *findingCard) findViolation() int {
	for _, matches := range []func(*htmlRow) bool{
		func(r *htmlRow) bool {
			return r.Refused && r.Trigger == c.Name && (c.Status == "" || r.From == c.Status)
		},
		func(r *htmlRow) bool { return (r.Refused || r.Skipped) && r.Trigger == c.Name },
		func(r *htmlRow) bool { return r.Refused && r.Action == c.Name },
		func(r *htmlRow) bool { return r.Record.Entity == c.Entity && !r.Skipped && !r.Queued },
		func(r *htmlRow) bool { return !r.Skipped },
	} {
		for i := range slices.Backward(c.Rows) {
			row := &c.Rows[i]
			if row.hasRecord() && matches(row) {
				return i
			}
			if row.Kind == transactionRow {
				break
			}
		}
	}
	return -1
}

// entityNames returns each entity that has a finding in the card's group.
func (c *findingCard) entityNames() []string {
	names := []string{c.Entity}
	for _, f := range c.others {
		names = append(names, f.Entity)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
