package host_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/jit"
)

// readFormat1Fixture has two versions of the tables, a key, a receipt, a timer and a call.
var readFormat1Fixture = sync.OnceValue(func() []byte { return must(os.ReadFile("testdata/format-1.db")) })

// readStoredTables returns the two versions of the tables in the fixture.
func readStoredTables(t testing.TB) []*jit.Tables {
	db := must(sqlite.Open(t.Context(), writeDatabase(t, readFormat1Fixture())))
	defer db.Close()
	past := host.NewRebuilder(db)
	return []*jit.Tables{must(past.Tables(t.Context(), 1)), must(past.Tables(t.Context(), 2))}
}

func writeDatabase(t testing.TB, file []byte) string {
	path := filepath.Join(t.TempDir(), "a.db")
	assertNoError(t, os.WriteFile(path, file, 0o600))
	return path
}

func executeSQL(path, statement string, args ...any) error {
	db := must(sql.Open("sqlite", path+"?_pragma=synchronous(OFF)"))
	_, err := db.Exec(statement, args...)
	return errors.Join(err, db.Close())
}

// readEveryRow has a host read every row of a copy of the fixture. It returns every result, and every error.
func readEveryRow(t testing.TB, path string, tables []*jit.Tables) (output string, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	db, err := sqlite.Open(ctx, path)
	if err != nil {
		return "", err
	}
	defer db.Close()
	h, err := host.Open(ctx, db, tables[1], host.Options{
		Unproved: true, Logger: discardLogger, Integrations: map[string]host.Integration{"renderer": newReplyingIntegration("Finish")},
		Now: func() time.Time { return time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC) },
	})
	if err != nil {
		return "", err
	}
	note := func(answer any, fault error) {
		output, err = output+string(must(json.Marshal(answer, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)))), errors.Join(err, fault)
	}
	keyed := parseRequest("Tally/a Add", `"by": "ann"`)
	keyed.Key = "k"
	note(h.Dispatch(ctx, keyed))
	note(h.Dispatch(ctx, parseRequest("Tally/a Add", "")))
	note(nil, h.RunDue(ctx))
	for _, name := range []string{"Tally/a", "Lease/l", "Job/j"} {
		r := parseRequest(name, "")
		note(h.List(ctx, r.Entity, "", 9))
		note(h.Events(ctx, r.Entity, r.ID))
		note(h.Rebuild(ctx, r.Entity, r.ID))
	}
	note(h.ShadowJournal(ctx, tables[0]))
	note(h.SwapWith(ctx, tables[0], nil, host.SwapOptions{AllowRollback: true}))
	if ctx.Err() != nil {
		t.Fatal("it did not end: ", err)
	}
	return output, err
}

func TestCorruptRowsAreNamed(t *testing.T) {
	tables := readStoredTables(t)
	_, err := readEveryRow(t, writeDatabase(t, readFormat1Fixture()), tables)
	assertNoError(t, err)
	for corruption, want := range map[string]string{
		`records SET fields = 'null'`:                                      "they are null",
		`records SET fields = replace(fields, '"n"', '"m"')`:               `lack the variable "n"`,
		`records SET fields = replace(fields, 'ann', CAST(x'ff' AS TEXT))`: "invalid UTF-8",
		`records SET version = 0`:                                          "at version 0",
		`records SET version = CAST(version AS BLOB)`:                      "as its version",
		`events SET detail = replace(detail, 'params', 'parems')`:          `name "parems"`,
		`events SET detail = '' WHERE seq = 1`:                             `lack the variable "n"`,
		`events SET at = 1 << 62`:                                          "in the year",
		`events SET at = -1 << 62`:                                         "in the year",
		`jobs SET body = '{}' WHERE queue = 'timers'`:                      "what is to be done",
		`jobs SET queue = 'timers'`:                                        "what is to be done",
		`jobs SET seq = CAST(seq AS BLOB)`:                                 "as its seq",
		`receipts SET body = '{"result":{}}'`:                              "cannot be decoded",
		`tables SET tables = '{"format": 1, "En'`:                          "reading tables",
		`tables SET tables = replace(tables, '"value":10', '"value":90')`:  "do not have the digest",
		`tables SET version = version - 1`:                                 "at version 0",
		`format SET version = 'one'`:                                       "as its version",
	} {
		t.Run(corruption, func(t *testing.T) {
			path := writeDatabase(t, readFormat1Fixture())
			assertNoError(t, executeSQL(path, "UPDATE temper_"+corruption))
			_, err := readEveryRow(t, path, tables)
			assertErrorContains(t, err, want)
		})
	}
	path := writeDatabase(t, readFormat1Fixture())
	assertNoError(t, executeSQL(path, `DELETE FROM temper_tables`))
	_, err = readEveryRow(t, path, tables)
	assertErrorContains(t, err, "no tables that it was made under")
}

func TestTruncatedFileIsRefused(t *testing.T) {
	for size, want := range map[int]string{1: "truncated", 50: "opening", 8192: "malformed", len(readFormat1Fixture()) - 1: "truncated"} {
		_, err := sqlite.Open(t.Context(), writeDatabase(t, readFormat1Fixture()[:size]))
		assertErrorContains(t, err, want)
	}
}

func TestDeadlockRestartsATransactionABoundedNumberOfTimes(t *testing.T) {
	s, db := newService(t, host.Options{}), &hookedStore{Store: memory.New()}
	s.store = db
	s.open(leaseSpec).create("Lease/l", "")
	db.beforeUpdate = func() error { return store.ErrConflict }
	s.send("Lease/l Renew", "")
	assertEqual(t, s.listObservations(host.Requested)[1].Conflicts, 1)
	doomed := parseRequest("Lease/l Keep", "")
	doomed.BeforeCommit = func(context.Context, store.Tx, *host.Result) error { return store.ErrConflict }
	_, err := s.Dispatch(t.Context(), doomed)
	assertEqual(t, errors.Is(err, store.ErrConflict), true)
	s.assertRecord("Lease/l", "Held", "")
}

func TestNamesThatAStoreCannotKeep(t *testing.T) {
	for want, text := range map[string]string{
		"holds a NUL":  formatSpec("Tally Open Sh\x00ut", ""),
		"may have 512": formatTallySpec(1, `key = [{ name = "`+strings.Repeat("k", 513)+`", properties = ["by"] }]`),
	} {
		assertErrorContains(t, newService(t, host.Options{}).tryOpen(text), "cannot enforce", want)
	}
}

// cell is one value in a table.
type cell struct{ table, column, where, text string }

func listCells(t testing.TB, path string) (cells []cell) {
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	for table, key := range map[string]string{
		"format": "1", "tables": "version", "records": "id", "events": "position", "keys": "hash", "receipts": "key", "jobs": "id",
	} {
		var columns string
		assertNoError(t, db.QueryRow(`SELECT group_concat(name, ' ') FROM pragma_table_info(?)`, "temper_"+table).Scan(&columns))
		for column := range strings.FieldsSeq(columns) {
			var rows []byte
			var pairs [][2]string
			assertNoError(t, db.QueryRow(fmt.Sprintf(`SELECT json_group_array(json_array(quote(%s), '' || %s)) FROM temper_%s`, key, column, table)).Scan(&rows))
			assertNoError(t, json.Unmarshal(rows, &pairs))
			for _, pair := range pairs {
				cells = append(cells, cell{table: "temper_" + table, column: column, where: key + " = " + pair[0], text: pair[1]})
			}
		}
	}
	slices.SortFunc(cells, func(a, b cell) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return cells
}

func (c cell) holdsJSON() bool { return strings.HasPrefix(c.text, "{") }

// FuzzCorruptRows replaces part of one value. If that leaves no JSON object where there was one, an error must say so;
// if it is in the tables, which have a digest, then an error or the same answers.
func FuzzCorruptRows(f *testing.F) {
	tables, cells := readStoredTables(f), listCells(f, writeDatabase(f, readFormat1Fixture()))
	clean := must(readEveryRow(f, writeDatabase(f, readFormat1Fixture()), tables))
	for i, c := range cells {
		if c.holdsJSON() || i%16 == 0 {
			f.Add(uint16(i), uint16(len(c.text)/2), uint16(1), []byte("0"), i%32 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, which, at, cut uint16, insert []byte, asBlob bool) {
		c, path := cells[int(which)%len(cells)], writeDatabase(t, readFormat1Fixture())
		start := int(at) % (len(c.text) + 1)
		text := slices.Concat([]byte(c.text[:start]), insert, []byte(c.text[min(start+int(cut), len(c.text)):]))
		var v any = string(text)
		if asBlob {
			v = text
		}
		if executeSQL(path, fmt.Sprintf(`UPDATE %s SET %s = ? WHERE %s`, c.table, c.column, c.where), v) != nil {
			t.Skip("SQLite itself refuses that")
		}
		output, err := readEveryRow(t, path, tables)
		unreadable := len(text) > 0 && (!jsontext.Value(text).IsValid() || !utf8.Valid(text) || !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")))
		if err == nil && c.holdsJSON() && (unreadable || c.column == "tables" && output != clean) {
			t.Fatalf("no error for %q as the %s of %s", text, c.column, c.table)
		}
	})
}

// FuzzCorruptFile overwrites some bytes and cuts off the end. A file that is only cut must give an error. A changed
// byte may leave another sound database, so there it asks only for an end with no panic.
func FuzzCorruptFile(f *testing.F) {
	const page = 4096
	tables := readStoredTables(f)
	f.Add(uint8(0), int16(16), []byte{0xff, 0xff}, uint16(0))
	f.Add(uint8(1), int16(0), []byte{}, uint16(7))
	for i := range uint8(len(readFormat1Fixture()) / page) {
		f.Add(i, int16(3), []byte{0, 9}, uint16(0))
		f.Add(i, int16(-20), []byte{1}, uint16(0))
	}
	f.Fuzz(func(t *testing.T, pageNumber uint8, offset int16, noise []byte, cut uint16) {
		file := slices.Clone(readFormat1Fixture())
		copy(file[(int(pageNumber)*page+int(offset)%page+len(file))%len(file):], noise)
		if cut%2 == 1 {
			file = file[:len(file)-int(cut)%len(file)]
		}
		if _, err := readEveryRow(t, writeDatabase(t, file), tables); err == nil && len(noise) == 0 && cut%2 == 1 {
			t.Fatalf("no error for the first %d bytes", len(file))
		}
	})
}
