package jit_test

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

var update = flag.Bool("update", false, "rewrite the table file of the present format")

const tableFile = "testdata/tables-v1.json"

func TestTheStoredTableFileStillOpens(t *testing.T) {
	compiled := must(jit.Compile(os.DirFS("testdata"), "everything"))
	if *update {
		assertEqual(t, os.WriteFile(tableFile, append(must(json.Marshal(compiled)), '\n'), 0o600), nil)
	}
	tables := must(jit.ReadTables(must(os.ReadFile(tableFile))))
	assertEqual(t, tables.Digest(), compiled.Digest())
	w := &world{t: t, tables: tables}
	shelf := w.put("Shelf", "s", "Open", "")
	w.run(shelf, "Stock", `"count": "2", "label": "tea"`, "[0] Stock new1 accepted", "[0 0] tell_shelf s accepted", "[1] audit not-sent")
	assertRecord(t, shelf, "Open", `"items": 2, "labels": ["tea"], "last_crate": "new1", "counted": true`)
}

func TestTablesRoundTrip(t *testing.T) {
	for _, dir := range []string{"testdata/everything", "testdata/format-2", "../specs"} {
		tables := must(jit.Compile(os.DirFS(dir)))
		written := must(json.Marshal(tables))
		read := must(jit.ReadTables(written))
		assertEqual(t, read.Digest(), tables.Digest())
		assertEqual(t, bytes.Equal(must(json.Marshal(read)), written), true)
	}
}

func TestInvalidTablesJSONIsRejected(t *testing.T) {
	for text, want := range map[string]string{
		`{"format": 3, "entities": 7}`: "format 3", `{}`: "format 0", `null`: "format 0", `{"format": 1`: "unexpected EOF",
		`{"format": 1}`: "entity is missing", `{"format": 1, "entities": [null]}`: "entity is missing",
		`{"format": 1, "entities": [{"name": "T"}]}`: `bad state in "T"`, `{"format": 1, "entities": [{"strikt": true}]}`: "strikt",
	} {
		_, err := jit.ReadTables([]byte(text))
		assertErrorContains(t, err, want)
	}
}

// exercise does all that can be done with tables, if they can be read.
func exercise(data []byte) (read bool) {
	tables, err := jit.ReadTables(data)
	if err != nil {
		return false
	}
	tables.Digest()
	for _, e := range tables.Entities() {
		r, w := must(e.New("r", nil)), new(jit.Memory)
		for _, a := range e.Actions() {
			for _, params := range []string{``, `"count": 2, "label": "x", "index": 0`} {
				if _, err := a.Run(r, a.Params(values(params)), w); err != nil {
					_ = err.Error()
				}
				_, _ = r.Clone().Apply(&jit.Event{Action: a.Name(), To: r.Status(), Params: values(params)})
				must(r.Enabled(w))
				must(r.Check(a, w))
			}
		}
	}
	return true
}

func TestDamagedTablesNeverPanic(t *testing.T) {
	checkDamagedTables(t, must(os.ReadFile(tableFile)))
	checkDamagedTables(t, must(json.Marshal(must(jit.Compile(os.DirFS("testdata/format-2"))))))
}

func checkDamagedTables(t *testing.T, data []byte) {
	t.Helper()
	refused := 0
	for pattern, corruptions := range map[string][]string{
		`"(?:initial|to|id|store|field|param|link|target|action|as|place|first|later|state|then|block|entity|aggregate|key)":(-?\d+)`: {"-1", "99"},
		`"op":("\w+")`:   {`"literal"`, `"not"`, `"aggregate"`},
		`\[(\d+)[\d,]*]`: {"99"},
	} {
		for _, at := range regexp.MustCompile(pattern).FindAllSubmatchIndex(data, -1) {
			for _, corruption := range corruptions {
				if !exercise(slices.Concat(data[:at[2]], []byte(corruption), data[at[3]:])) {
					refused++
				}
			}
		}
	}
	if refused < 100 {
		t.Errorf("only %d damaged files were refused", refused)
	}
}

func FuzzReadTables(f *testing.F) {
	f.Add(must(os.ReadFile(tableFile)))
	f.Add(must(json.Marshal(must(jit.Compile(specs, "testdata/orders")))))
	f.Fuzz(func(_ *testing.T, data []byte) { exercise(data) })
}

func TestRecordsRoundTrip(t *testing.T) {
	w := newWorld(t, entity("T", "A B", variable("n", "counter", "3"), variable("s", "string", `"x"`), action("Note", `params = ["note"]`)))
	const text = `{"format":1,"entity":"T","id":"t","status":"B","fields":{"dropped":[1.50],"n":9223372036854775807,"s":null}}`
	r := must(w.tables.ReadRecord([]byte(text)))
	assertEqual(t, string(must(json.Marshal(r))), text)
	assertRecord(t, w.put("T", "older", "A", ""), "A", `"n": 3`)

	for corruption, want := range map[[2]string]string{
		{`"format":1`, `"format":2`}: "format 2", {`"T"`, `"U"`}: "unknown entity", {`"B"`, `"C"`}: "no status", {`"t"`, `""`}: "needs an id",
		{`9223372036854775807`, `-1`}: "cannot hold", {`9223372036854775807`, `null`}: "cannot hold", {`"s"`, `"id"`}: "the id of",
		{`"fields"`, `"fieldz"`}: "fieldz", {`null}}`, `null},"id":"u"}`}: "duplicate", {`{"dropped":[1.50],"n":9223372036854775807,"s":null}`, `null`}: `no "fields"`,
		{`"t"`, "\"\xff\""}: "invalid UTF-8", {`}}`, `}}}`}: "after top-level value",
	} {
		_, err := w.tables.ReadRecord(bytes.Replace([]byte(text), []byte(corruption[0]), []byte(corruption[1]), 1))
		assertErrorContains(t, err, want)
	}
}

// FuzzReadRecord asks that a record that is read keep each field that was written, and can be stepped and written again.
func FuzzReadRecord(f *testing.F) {
	tables := must(jit.ReadTables(must(os.ReadFile(tableFile))))
	for _, e := range tables.Entities() {
		f.Add(must(json.Marshal(must(e.New("r", nil)))))
	}
	f.Add([]byte(`{"format":1,"entity":"Shelf","id":"s","status":"Open","fields":{"items":9223372036854775807,"labels":["x","é"],"last_crate":[1.5e3,"c"]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := tables.ReadRecord(data)
		if err != nil {
			return
		}
		var written struct {
			Fields jsontext.Value `json:"fields"`
		}
		var fields map[string]value.Value
		assertEqual(t, errors.Join(json.Unmarshal(data, &written), json.Unmarshal(written.Fields, &fields)), nil)
		for name, v := range fields {
			assertEqual(t, r.Get(name).Equal(v), true)
		}
		w := new(jit.Memory)
		for _, a := range r.Entity().Actions() {
			assertEqual(t, must(tables.ReadRecord(must(json.Marshal(r)))).Equal(r), true)
			if _, err := a.Run(r, a.Params(values(`"count": 2, "label": "x", "index": 0`)), w); err != nil {
				assertEqual(t, err.Error() != "", true)
			}
			must(r.Enabled(w))
			must(r.Check(a, w))
		}
	})
}

func TestRealTablesRoundTrip(t *testing.T) {
	dirs := map[string]bool{}
	for _, pattern := range []string{"corpus/*/*", "cases/*/*"} {
		for _, file := range must(filepath.Glob("../../shared/" + pattern + "/*.ioa.toml")) {
			dirs[filepath.Dir(file)] = true
		}
	}
	if len(dirs) == 0 {
		t.Skip("../shared is missing")
	}
	for dir := range dirs {
		tables, err := jit.Compile(os.DirFS(dir))
		if err != nil {
			continue // some are there to show load errors
		}
		if read, err := jit.ReadTables(must(json.Marshal(tables))); err != nil || read.Digest() != tables.Digest() {
			t.Errorf("%s changed: %v", dir, err)
		}
	}
}
