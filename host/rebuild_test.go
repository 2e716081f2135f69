package host_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/sqlite"
)

func TestRebuildHonoursWhatWasStored(t *testing.T) {
	s := startFileService(t, "")
	s.send("File/f Upload", `"size": 7`)
	s.send("File/f Touch", "")
	s.send("Folder/d Freeze", "") // the guard of Touch is false now
	must(s.swap(folderSpec, strings.Replace(formatFileSpec(""), `to = "Ready"`, `to = "Empty"`, 1), scanSpec))
	before := s.listEvents()
	s.assertRecord("File/f", "Ready", `"scan_id": "new1"`)
	assertEqual(t, s.generatedCount.Load(), 1)
	assertEqual(t, s.listEvents(), before)
}

func (s *service) useSQLite(path string) *service {
	db := must(sqlite.Open(s.t.Context(), path))
	s.t.Cleanup(func() { assertNoError(s.t, db.Close()) })
	s.store = db
	return s
}

func TestRebuildNamesTheBadEvent(t *testing.T) {
	for corruption, want := range map[string]string{
		`DELETE FROM temper_events WHERE seq = 2`:                   "event 2 should come here",
		`DELETE FROM temper_events WHERE seq = 3`:                   "lacks event 3",
		`DELETE FROM temper_events`:                                 "lacks event 1",
		`UPDATE temper_events SET detail = '{"par' WHERE seq = 2`:   `event 2 of Tally "a", at position 2: it cannot be decoded`,
		`UPDATE temper_events SET kind = 'x' WHERE seq = 2`:         `event 2 of Tally "a", at position 2: its kind "x"`,
		`UPDATE temper_events SET action = 'x' WHERE seq = 2`:       "no action x",
		`UPDATE temper_events SET to_status = 'Shut' WHERE seq = 2`: "event 3",
		`UPDATE temper_events SET kind = 'stepped' WHERE seq = 1`:   "first event",
		`UPDATE temper_events SET tables = 9 WHERE seq = 3`:         "no tables of version 9",
	} {
		path := filepath.Join(t.TempDir(), "a.db")
		s := newService(t, host.Options{}).useSQLite(path).open(formatTallySpec(1, ""))
		s.create("Tally/a Add", "")
		s.send("Tally/a Add", "")
		db := must(sql.Open("sqlite", path))
		must(db.Exec(corruption))
		assertNoError(t, db.Close())
		_, err := s.Rebuild(t.Context(), "Tally", "a")
		assertErrorContains(t, err, want)
	}
}
