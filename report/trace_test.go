package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/value"
)

// newTrace returns a request for each letter. A lower-case letter gives the request of the upper-case one, with a reaction.
func newTrace(letters string) []finding.Request {
	var trace []finding.Request
	for letter := range strings.SplitSeq(letters, "") {
		request := finding.Request{Entity: "T", Action: strings.ToUpper(letter)}
		if letter != request.Action {
			request.Reactions = []finding.Reaction{{Trigger: "tell", Entity: "U", Depth: 1}}
		}
		trace = append(trace, request)
	}
	return trace
}

func TestALoopIsShownOnce(t *testing.T) {
	for letters, want := range map[string][]string{
		"X" + strings.Repeat("Ab", 20) + "AY": {
			" 1. T.X", " 2. T.A", " 3. T.B", "      tell -> U", "    ... from step 2 again, 19 more times, up to step 41", "42. T.A", "43. T.Y",
		},
		strings.Repeat("AB", 5) + strings.Repeat("aB", 5): {
			" 1. T.A", " 2. T.B", "    ... from step 1 again, 4 more times, up to step 10",
			"11. T.A", "      tell -> U", "12. T.B", "    ... from step 11 again, 4 more times, up to step 20",
		},
		strings.Repeat("AB", 4): {"1. T.A", "2. T.B", "3. T.A", "4. T.B", "5. T.A", "6. T.B", "7. T.A", "8. T.B"},
	} {
		if diff := cmp.Diff(want, formatCounterexample(&finding.Finding{Trace: newTrace(letters)})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", letters, diff)
		}
	}
}

func checkCounterexample(t *testing.T, f finding.Finding, want string) {
	t.Helper()
	if diff := cmp.Diff(want, "\n"+strings.Join(formatCounterexample(&f), "\n")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTraceShowsCreationsInPositionAndAmbiguousIDs(t *testing.T) {
	checkCounterexample(t, finding.Finding{
		Setup: []finding.Record{
			{Entity: "Account", ID: "account1"},
			{Entity: "Account", ID: "account2", Before: 1},
			{Entity: "Transfer", ID: "transfer1", Before: 1, Fields: map[string]value.Value{"to_id": value.OfString("account2")}},
			{Entity: "Audit", ID: "audit1", Before: 2},
		},
		Trace: []finding.Request{
			{Entity: "Account", ID: "account1", Action: "Pay", Repeat: 1000, From: "Open", To: "Open"},
			{
				Entity: "Transfer", ID: "transfer1", Action: "Send", Repeat: 1, From: "New", To: "Sent", Refusal: "credit is lost",
				Params: map[string]value.Value{"n": value.OfInt(2), "a": value.OfBool(true)},
				Reads:  []finding.Read{{Entity: "Bank", Reference: "bank_id", Status: "Up"}, {Entity: "Hold", Reference: "hold_id"}},
				Reactions: []finding.Reaction{
					{Depth: 1, Trigger: "log", Entity: "Entry", ID: "entry1", Created: true, Action: "Add", Outcome: finding.Accepted, From: "New", To: "Kept"},
					{Depth: 2, Trigger: "warn", Entity: "Account", ID: "account1", Action: "Warn", Outcome: finding.TooDeep},
					{Depth: 1, Trigger: "tip", Entity: "Account", ID: "account1", Action: "Tip", Outcome: finding.Refused, DropOK: true, Reason: "shut"},
					{Depth: 1, Trigger: "credit", Entity: "Account", ID: "account2", Action: "Credit", Outcome: finding.Refused, Reason: "full"},
				},
			},
		},
	}, `
   new Account account1
1. Account[account1].Pay, 1000 times   Open -> Open
   new Account account2
   new Transfer transfer1 (to_id = "account2")
2. Transfer.Send(a = true, n = 2)      New -> Sent
     given Bank[bank_id].status = Up
     given Hold[hold_id].status = null
     log -> new Entry[entry1].Add   New -> Kept
       warn -> Account[account1].Warn   not sent: the cascade is too deep
     tip -> Account[account1].Tip   skipped (drop_ok): shut
     credit -> Account[account2].Credit   refused: full
   new Audit audit1`)
}

func TestTraceMarksACreationThatSharesATransaction(t *testing.T) {
	checkCounterexample(t, finding.Finding{
		Setup: []finding.Record{{Entity: "Note", ID: "note1", SameTransaction: true}},
		Trace: []finding.Request{{Entity: "Note", ID: "note1", Action: "File", Repeat: 1, From: "New", To: "Filed"}},
	}, `
   new Note note1, in one transaction with the next step
1. Note.File   New -> Filed`)
}

func TestTraceNamesTimersCallsAndDeliveries(t *testing.T) {
	queued := []finding.Reaction{{Depth: 1, Trigger: "reserve", Entity: "Stock", Action: "Take", Outcome: finding.Queued}}
	checkCounterexample(t, finding.Finding{Trace: []finding.Request{
		{Entity: "Order", Action: "Retry", From: "A", To: "B", Sender: finding.TimerSender, Pending: 1, Reactions: queued},
		{Entity: "Order", Action: "Fail", From: "B", To: "A", Sender: finding.IntegrationSender, Pending: 3, Trigger: "pay", Failed: true},
		{Entity: "Order", From: "A", To: "A", Sender: finding.IntegrationSender, Pending: 4, Trigger: "mail"},
		{Entity: "Stock", Action: "Take", From: "Out", Sender: finding.DeliverySender, Pending: 2, Trigger: "reserve", Refusal: "needs n > 0"},
		{Entity: "Order", Action: "Retry", From: "A", To: "B", Sender: finding.TimerSender, Refusal: "duplicate key", Reactions: queued},
	}}, `
1. timer fires: Order.Retry                        A -> B
     reserve -> Stock.Take   queued
2. call #3 pay fails: Order.Fail                   B -> A
3. call #4 mail succeeds: Order gets no callback
4. deliver reserve: Stock.Take                     refused: needs n > 0
5. timer fires: Order.Retry                        A -> B
     reserve -> Stock.Take   queued
     the transaction is refused: duplicate key`)
}

func TestLassoIsAPrefixAndACycle(t *testing.T) {
	checkCounterexample(t, finding.Finding{Trace: newTrace(strings.Repeat("AB", 7)), CycleStart: new(12)}, `
 1. T.A
 2. T.B
    ... from step 1 again, 5 more times, up to step 12
    cycle:
13. T.A
14. T.B
    ... and from step 13 again, forever`)
	checkCounterexample(t, finding.Finding{Trace: newTrace("A"), CycleStart: new(1)}, `
1. T.A
   ... and no further step has to happen, so the run can stay here forever`)
}

func TestInductionFailureMayHaveNoTransaction(t *testing.T) {
	checkCounterexample(t, finding.Finding{Induction: &finding.InductionFailure{State: []string{"Account 'a': n == 3"}}}, `
induction fails from this state, which may be unreachable:
  Account 'a': n == 3`)
}

func TestLaneLabelNamesTheTypeUnlessTheIDDoes(t *testing.T) {
	for record, want := range map[recordKey]string{
		{"LineItem", "line_item1"}: "line_item1", {"Page", "search1"}: "Page search1", {"Page", ""}: "Page",
	} {
		if got := (lane{recordKey: record}).Label(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCardOpensOnTheTransactionThatBreaksAnInvariant(t *testing.T) {
	f := finding.Finding{Entity: "Booking", Name: "EventIsOnSale", Trace: []finding.Request{
		{Entity: "Booking", Action: "Confirm"}, {Entity: "Event", Action: "Cancel"},
	}}
	card := (&cardBuilder{quoter: newQuoter(nil)}).buildCards([]finding.Finding{f}, false)[0]
	if card.Rows[0].Selected || !card.Rows[1].Selected {
		t.Errorf("got %+v", card.Rows)
	}
}
