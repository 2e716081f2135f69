package journal

import (
	"bytes"
	"database/sql"
	"encoding/json/v2"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/postgres"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/internal/testutil/pgtest"
)

// createDatabase returns an SQLite file with one ride, on which some SQL has been run.
func createDatabase(t testing.TB, tamper string) string {
	path := filepath.Join(t.TempDir(), "my app é.db")
	s := must(sqlite.Open(t.Context(), path))
	runRide(t, s, 1)
	db := must(sql.Open("sqlite", path))
	must(db.Exec(tamper))
	if db.Close() != nil || s.Close() != nil {
		t.Fatal("cannot close the database")
	}
	return path
}

func open(t testing.TB, name string) Journal {
	j, closer, err := Open(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { closer.Close() })
	return j
}

func TestATamperedDatabaseDivergesAtTheRightEvent(t *testing.T) {
	const set = "UPDATE temper_events SET "
	for tamper, want := range map[string]string{
		"SELECT 1": "pass",
		set + `to_status = 'Cancelled' WHERE action = 'Start'`:              "fail; 9 t1: Start   Reserved -> Riding",
		set + `detail = '{"params":{"minutes":0}}' WHERE action = 'End'`:    "fail; 11 t1: refused: needs params.minutes > 0, found 0",
		set + `detail = replace(detail, '12', '13') WHERE action = 'Issue'`: "fail; 13 i1: its events give minutes = 13",
		set + `detail = '{' WHERE action = 'Lock'`:                          "fail; 14 bad: it is not JSON: unexpected EOF, at byte 1",
		`DELETE FROM temper_events WHERE action = 'AddCard'`:                "fail; 3 r1: event 2 should come here, not event 3",
		`DELETE FROM temper_events WHERE action = 'Lock'`:                   "fail; 10 b1: the journal has 3",
		`DELETE FROM temper_events WHERE id = 'i1'`:                         "fail; 0 i1: the journal has 0",
		`UPDATE temper_records SET status = 'Paid' WHERE id = 'i1'`:         "fail; 13 i1: its events leave it Due",
	} {
		path := createDatabase(t, tamper)
		before := must(os.ReadFile(path))
		if got := summarizeAudit(t, open(t, path)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", tamper, got, want)
		}
		if !bytes.Equal(before, must(os.ReadFile(path))) {
			t.Error("the audit changed the database")
		}
	}
}

func TestAStoreAndItsListingTellTheSame(t *testing.T) {
	j := open(t, createDatabase(t, "SELECT 1"))
	var want, got []host.Event
	for event, err := range host.Journal(t.Context(), j.Store, host.Ref{}) {
		want = append(want, must(event, err))
	}
	var listing strings.Builder
	err := j.Each(t.Context(), Filter{}, &Tally{}, func(e *host.Event) error {
		e.Params, e.Fields = maps.Clone(e.Params), maps.Clone(e.Fields)
		got = append(got, *e)
		listing.Write(append(must(json.Marshal(e)), '\n'))
		return nil
	})
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("the fast decoder differs from the host's: %v\n%s", err, diff)
	}
	if got := summarizeAudit(t, Journal{Lines: strings.NewReader(listing.String()), Complete: true}); got != "pass" {
		t.Error(got)
	}
	stored, listed := must(j.Rebuild(t.Context(), nil, Filter{})), must(text(listing.String()).Rebuild(t.Context(), app, Filter{}))
	if diff := cmp.Diff(stored, listed); diff != "" || len(stored.Records) != 4 {
		t.Errorf("%d records\n%s", len(stored.Records), diff)
	}
}

func TestOneRecordIsRebuiltFromItsOwnEventsAlone(t *testing.T) {
	j := open(t, createDatabase(t, "SELECT 1"))
	byID := must(j.Rebuild(t.Context(), nil, Filter{ID: "b1"}))
	byRef := must(j.Rebuild(t.Context(), nil, Filter{Entity: "Bike", ID: "b1"}))
	if len(byRef.Records) != 1 || !cmp.Equal(byID.Records, byRef.Records) || byRef.Events != byRef.Records[0].Version {
		t.Errorf("got %+v and %+v", byID, byRef)
	}
}

func TestAuditOfPostgreSQL(t *testing.T) {
	connection := pgtest.Start(t).Empty(t)
	s := must(postgres.Open(t.Context(), connection))
	defer s.Close()
	runRide(t, s, 1)
	query := url.Values{}
	for pair := range strings.FieldsSeq(connection) {
		key, value, _ := strings.Cut(pair, "=")
		query.Set(key, strings.Trim(value, "'"))
	}
	j := open(t, "postgres:///?"+query.Encode())
	if got := summarizeAudit(t, j); got != "pass" {
		t.Error(got)
	}
	pgtest.Exec(t, connection, `UPDATE temper_events SET to_status = 'Cancelled' WHERE action = 'Start'`)
	if got := summarizeAudit(t, j); got != "fail; 9 t1: Start   Reserved -> Riding" {
		t.Error(got)
	}
}
