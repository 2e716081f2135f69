package journal

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/host"
	"github.com/temper/temper/value"
)

const (
	issue   = "Invoice i Issue Draft Due"
	decline = "Invoice i Decline Due Due"
	giveUp  = "Invoice i GiveUp Due Overdue"
	hold    = "Bike b Hold Available Held"
	planned = `Trip t Plan Draft Planned "params":{"rider_id":"r","bike_id":"b"}`
	reserve = "Trip t Reserve Planned Reserved"
	breaks  = "Bike b ReportFault Available Broken"
	opens   = `Repair p Open Draft Queued "params":{"bike_id":"b"}`
)

func TestAudit(t *testing.T) {
	active := jsonl("Rider r AddCard Applicant Applicant", `Rider r Activate Applicant Active "params":{"email":"x"}`)
	keyed := decline + ` "idempotency_key":"k"`
	for name, c := range map[string]struct{ journal, want string }{
		"agrees":                     {jsonl(issue, decline, decline, decline, giveUp), "pass"},
		"as saved on Windows":        {"\ufeff" + strings.ReplaceAll(jsonl(issue, decline), "\n", "\r\n\r\n"), "pass"},
		"empty":                      {"", "incomplete"},
		"an event is gone":           {jsonl(issue, decline, decline, giveUp), "fail; 4 i: refused: needs declines >= 3, found 2"},
		"only the first of a record": {jsonl(issue, giveUp, giveUp, hold, hold), "fail; 2 i: refused: needs declines >= 3, found 0; 5 b: the record is Held here"},
		"another status":             {jsonl("Invoice i Issue Draft Paid"), "fail; 1 i: Issue   Draft -> Due"},
		"another type":               {jsonl("Boat b Sail A B"), "fail; 1 b: the specs have no type Boat"},
		"a key counts once":          {jsonl(issue, keyed, decline, keyed, decline, giveUp), "pass"},
		"a key is of one record":     {jsonl(issue, keyed, hold+` "idempotency_key":"k"`, "Bike b Unlock Held InUse"), "pass"},
		"a gap":                      {jsonl(issue+` "seq":1`, decline+` "seq":3`), "fail; 2 i: event 2 should come here, not event 3"},
		"related, and true":          {jsonl(breaks, opens), "pass"},
		"related, and false":         {active + jsonl(hold, planned, reserve), "fail; 5 t: refused: needs Bike status in [Available], found Held"},
		"related, and not told":      {jsonl(opens, "Repair p Finish Queued Done"), "incomplete"},
		"related, and told too late": {jsonl(breaks+` "timestamp":"2027-01-02T00:00:00Z"`, opens+`,"timestamp":"2027-01-01T00:00:00Z"`), "incomplete"},
		"not told, yet wrong":        {jsonl(planned, "Trip t Reserve Planned Riding"), "fail; 2 t: Reserve   Planned -> Reserved"},
		"created elsewhere":          {jsonl("Bike b Created  Held"), "fail; 1 b: a new record is Available"},
		"created twice":              {jsonl(hold, "Bike b Created  Available"), "fail; 2 b: the record exists already"},
		"created with a card":        {jsonl(`Rider r Created  Applicant "params":{"has_card":true}`), "fail; 1 r: has_card is false, and only an action can change it"},
		"created with a note":        {jsonl(`Rider r Created  Applicant "params":{"Id":"r","note":1}`), "pass"},
		"a note is edited":           {jsonl(issue, `Invoice i FieldsUpdated Due Due "params":{"note":1}`), "pass"},
		"a counter is edited":        {jsonl(issue, `Invoice i FieldsUpdated Due Due "params":{"declines":3}`), "fail; 2 i: declines is 0, and only an action can change it"},
		"after its end":              {jsonl(issue, "Invoice i Deleted Due Deleted", decline), "fail; 3 i: the record has been deleted"},
		"torn":                       {jsonl(issue) + `{"entity":"Inv`, "fail; 2 bad: the last line is torn: it is not JSON: unexpected EOF, at byte 14"},
		"a quoted number":            {jsonl(issue + ` "seq":"1"`), `fail; 1 bad: "seq": expected a whole number, with no quotes or point`},
		"no last line break":         {strings.TrimSpace(jsonl(issue)), "pass"},
		"bad, and it goes on":        {"[]\n" + jsonl(issue+` "params":3`, hold, hold), `fail; 4 b: the record is Held here; 1 bad: it is not a JSON object; 2 bad: "params": expected an object`},
		"too long":                   {strings.Repeat("x", MaxLine+1) + "\n" + jsonl(hold), "fail; 1 bad: too-large: a line may have up to 4194304 bytes"},
		"too deep":                   {`{"params":{"a":` + strings.Repeat("[", maxDepth), "fail; 1 bad: too-large: values may be nested 10000 deep"},
		"a key twice":                {jsonl(issue + ` "id":"j"`), "fail; 1 bad: it is not JSON: duplicate object member name, at byte 86"},
		"Latin-1":                    {"{\"id\":\"\xe9\"}", "fail; 1 bad: it is not UTF-8"},
	} {
		if got := summarizeAudit(t, text(c.journal)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestKeysAreRememberedForAWindow(t *testing.T) {
	var events []string
	for i := range keyWindow + 1 {
		events = append(events, fmt.Sprintf(`Rider r AddCard Applicant Applicant "idempotency_key":"k%d"`, i))
	}
	for i, want := range []int64{0, 1} {
		if got := must(text(jsonl(append(events, events[i])...)).Audit(t.Context(), app, host.Ref{})).Repeated; got != want {
			t.Errorf("key %d: %d repeated", i, got)
		}
	}
}

func TestRebuildChecksNoGuard(t *testing.T) {
	keyed := decline + ` "idempotency_key":"k"`
	got := must(text(jsonl(issue, keyed, keyed, giveUp, `Invoice i FieldsReplaced Overdue Overdue "params":{"note":"x"}`,
		"Invoice i Pay Overdue Lost", hold, "Bike b Deleted Held Deleted")).Rebuild(t.Context(), app, Filter{}))
	want := &Rebuilt{
		Tally{Events: 8, Repeated: 1, BadCount: 1, BadEvents: []BadEvent{{6, `Invoice has no status "Lost"`}}},
		[]host.Record{{Entity: "Invoice", ID: "i", Version: 4, Status: "Overdue", Fields: host.Values{"declines": value.OfInt(1), "note": value.OfString("x")}}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// repeatingReader repeats a text, and measures the heap each time that it has given some megabytes.
type repeatingReader struct {
	text   string
	rest   strings.Reader
	rounds int
	heap   []uint64
	stop   func()
}

func (e *repeatingReader) Read(p []byte) (int, error) {
	if e.rest.Len() == 0 {
		if e.rounds++; e.rounds%10 == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			if e.heap = append(e.heap, stats.HeapAlloc); len(e.heap) == 6 {
				e.stop()
			}
		}
		e.rest.Reset(e.text)
	}
	return e.rest.Read(p)
}

func TestMemoryDoesNotGrowWithEvents(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	source := &repeatingReader{text: strings.Repeat(jsonl(hold, "Bike b Release Held Available", giveUp)+"bad\n", 500), stop: stop}
	if _, err := (Journal{Lines: source}).Audit(ctx, app, host.Ref{}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if grown := int64(source.heap[5]) - int64(source.heap[0]); grown > 400_000 {
		t.Errorf("100,000 events took %d bytes", grown)
	}
}

func TestAReadErrorIsNoBadEvent(t *testing.T) {
	from, to := io.Pipe()
	to.CloseWithError(io.ErrNoProgress)
	if _, err := (Journal{Lines: from}).Audit(t.Context(), app, host.Ref{}); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %v", err)
	}
}

func FuzzLines(f *testing.F) {
	f.Add(jsonl(issue+` "params":{"a":[1,"\u00e9"],"b":1.50,"c":-3,"d":9223372036854775808,"e":"\ud83d\ude00"}`, planned, reserve))
	f.Add(jsonl(`Rider r Created  Applicant "params":{"x":null},"seq":1,"timestamp":"2027-01-02T00:00:00Z"`) + `{"torn`)
	f.Fuzz(func(t *testing.T, journal string) {
		first, err := text(journal).Audit(t.Context(), app, host.Ref{})
		if again, _ := text(journal).Audit(t.Context(), app, host.Ref{}); !cmp.Equal(first, again) {
			t.Fatalf("two audits differ: %v", err)
		}
		_, _ = text(journal).Rebuild(t.Context(), app, Filter{})
		for line := range strings.Lines(journal) {
			if _, err := (&decoder{}).event([]byte(line), &host.Event{}); err == nil && !jsontext.Value(line).IsValid() {
				t.Fatalf("read %q, which is no JSON", line)
			}
		}
	})
}
