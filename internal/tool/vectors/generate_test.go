package vectors

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/temper/temper/internal/testutil/specgen"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// edited compiles testdata with one text replaced.
func compileEdited(t testing.TB, old, replacement string) *jit.Tables {
	t.Helper()
	return compileEditedDir(t, "testdata", old, replacement)
}

func compileEditedDir(t testing.TB, dir, old, replacement string) *jit.Tables {
	t.Helper()
	files, found := fstest.MapFS{}, 0
	for _, path := range must(filepath.Glob(dir + "/*.toml")) {
		name, text := filepath.Base(path), string(must(os.ReadFile(path)))
		found += strings.Count(text, old)
		files[name] = &fstest.MapFile{Data: []byte(strings.Replace(text, old, replacement, 1))}
	}
	if old != "" && found != 1 {
		t.Fatalf("%q stands %d times", old, found)
	}
	return must(jit.Compile(files))
}

func generateFile(t testing.TB, tables *jit.Tables) []byte {
	var out bytes.Buffer
	if err := Generate(t.Context(), tables, ChooseProtocol(tables)).Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func listFailures(file *File, tables *jit.Tables) (names []string) {
	engine := transaction.NewEngine(tables)
	for _, v := range file.Vectors {
		if got, err := v.computeOutcome(engine, file.Format); err != nil || listDifferences(&v.Expect, got) != nil {
			names = append(names, v.Name)
		}
	}
	return names
}

func TestEverySmallFaultFailsAVector(t *testing.T) {
	right := compileEdited(t, "", "")
	text := generateFile(t, right)
	file := must(Read(bytes.NewReader(text)))
	if wrong := listFailures(file, right); wrong != nil || file.Uncovered != nil || !bytes.Equal(text, generateFile(t, right)) {
		t.Fatalf("failed %q, uncovered %q, or the file varies", wrong, file.Uncovered)
	}
	for _, failure := range [][2]string{
		{"> 40", "> 39"}, {"> 40", "> 41"}, {"<= quota", "< quota"}, {"<= quota", "<= quota + 1"},
		{"used += params.size", "used += 1"}, {"rush || ", ""}, {">= 70000", ">= 69999"}, {">= 70000", ">= 70001"},
		{"used -= 3", "used -= 2"}, {`, "remove(tags, params.tag)"`, ""}, {`["Open", "Held"]`, `["Open"]`},
		{`from = ["Held"]`, `from = ["Held", "Sent"]`}, {`to = "Held"`, `to = "Sent"`}, {"params.by != author && ", ""},
		{"len(tags) >= 3", "len(tags) >= 2"}, {"len(tags) >= 3", "len(tags) >= 4"}, {" && 'paid' in tags", ""},
		{"['Up', 'Slow']", "['Up']"}, {"in ['Up', 'Slow']", "!= null"}, {"!= 'Closed'", "in ['Idle', 'Ready']"},
		{"used >= 500", "used >= 499"}, {"used >= 500", "used >= 501"}, {`args = { weight = "weight" }`, ""},
		{"crew >= 12", "crew > 12"}, {"> 300", ">= 300"},
	} {
		if listFailures(file, compileEdited(t, failure[0], failure[1])) == nil {
			t.Errorf("no vector tells %q from %q", failure[1], failure[0])
		}
	}
}

func TestEverySmallFaultInATransactionFailsAVector(t *testing.T) {
	const dir = "testdata/transactions"
	tables := compileEditedDir(t, dir, "", "")
	file := must(Read(bytes.NewReader(generateFile(t, tables))))
	if failed := listFailures(file, tables); failed != nil || file.Uncovered != nil || file.Format != TransactionProtocol {
		t.Fatalf("failed %q, uncovered %q, format %d", failed, file.Uncovered, file.Format)
	}
	for _, edit := range [][2]string{
		{`senders = ["Booking"]`, ""}, {`senders = ["timer"]`, `senders = ["timer", "integration"]`}, {`on_refusal = "rollback"`, "drop_ok = true"},
		{`on_refusal = "rollback"`, ""}, {`delivery = "async"`, ""}, {"cancel_on_exit = true", ""}, {"after_seconds = 60", "after_seconds = 61"},
		{`reset_on = ["Extend"]`, ""}, {`on_failure = "Decline"`, ""}, {`on_success = "Pay"`, ""}, {"schedule('Remind', 30)", "schedule('Remind', 31)"},
		{`properties = ["code"]`, `properties = ["code", "event_id"]`}, {") < 5", ") < 4"}, {") < 5", ") < 6"}, {" && b.status == 'Held'", ""},
		{"sold + 2 * params.seats", "sold + params.seats"}, {"== 'Open'", "!= null"}, {"sold += params.seats", "sold += 1"},
		{"seats = params.count", "seats = 1"},
	} {
		if listFailures(file, compileEditedDir(t, dir, edit[0], edit[1])) == nil {
			t.Errorf("no vector distinguishes %q from %q", edit[1], edit[0])
		}
	}
}

func TestVectorsOfGeneratedSpecsPassOnTheRuntime(t *testing.T) {
	for seed := range uint64(25) {
		tables := must(jit.Compile(specgen.Generate(seed, nil).Files))
		for _, protocol := range []Protocol{CascadeProtocol, TransactionProtocol} {
			var text bytes.Buffer
			if err := Generate(t.Context(), tables, protocol).Write(&text); err != nil {
				t.Fatal(err)
			}
			if failed := listFailures(must(Read(&text)), tables); failed != nil {
				t.Errorf("seed %d, protocol %d: failed %q", seed, protocol, failed)
			}
		}
	}
}

func TestAFileOfTheFirstReleasePasses(t *testing.T) {
	file, tables := must(Read(bytes.NewReader(must(os.ReadFile("testdata/format1.jsonl"))))), compileEdited(t, "", "")
	if failed := listFailures(file, tables); failed != nil || len(file.Vectors) == 0 || file.Digest != tables.Digest() {
		t.Errorf("failed %q of %d vectors, digest %s", failed, len(file.Vectors), file.Digest)
	}
}

func TestActionsAfterTheTimeoutAreUncovered(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	file := Generate(ctx, compileEdited(t, "", ""), TransactionProtocol)
	if file.Count != 0 || len(file.Uncovered) != 5 || file.Uncovered[0] != "Depot.Load: the timeout expired" {
		t.Errorf("got %d vectors, uncovered %q", file.Count, file.Uncovered)
	}
}

func TestWhatCannotBeCoveredIsListed(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"rush || used >= 70000", "used > 5 && used < 5", "Order.Drop: acceptance from Open"},
		{"rush || used >= 70000", "used > 5 && used > 4", "Order.Drop: refusal by used > 4"},
		{"used >= 500", "used < 10", "Order.Send: the reaction load"},
		{`target_entity = "Depot"`, `target_entity = "Yard"`, "Order.Send: the reaction load, since Yard is not loaded"},
	} {
		if got := Generate(t.Context(), compileEdited(t, c.old, c.replacement), CascadeProtocol).Uncovered; !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: %q", c.replacement, got)
		}
	}
}

func TestABadFileIsRefused(t *testing.T) {
	good := string(generateFile(t, compileEdited(t, "", "")))
	header, _, _ := strings.Cut(good, "\n")
	for text, want := range map[string]string{
		"":                                "no file of vectors",
		"[]":                              "no file of vectors",
		`{"format":3}`:                    "of format 3",
		header:                            "and it has 0",
		header + "\n{}":                   "line 2: a vector needs",
		header + "\n" + `{"expected":{}}`: "line 2: unknown key /expected",
		strings.TrimSuffix(good, "}}\n"):  "it is not JSON",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v", text, err)
		}
	}
}

func FuzzFileAndAdapter(f *testing.F) {
	tables := compileEdited(f, "", "")
	file := Generate(f.Context(), tables, TransactionProtocol)
	file.lines, file.Count = file.lines[len(file.lines)-2:], 2
	var seed strings.Builder
	if err := file.Write(&seed); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.String())
	f.Add(`{"protocol":1}` + "\n" + `{"name":"a","records":[{"entity":"Order","id":"o","status":"Open"}],"request":{"entity":"Order","id":"o","action":"Add"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		_ = Serve(tables, strings.NewReader(text), &bytes.Buffer{})
		if file, err := Read(strings.NewReader(text)); err == nil {
			for _, v := range file.Vectors {
				if _, _ = v.computeOutcome(transaction.NewEngine(tables), file.Format); listDifferences(&v.Expect, &v.Expect) != nil {
					t.Fatalf("%s differs from itself", v.Name)
				}
			}
		}
	})
}
