package lsp_test

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/temper/temper/internal/tool/lsp"
	"github.com/temper/temper/internal/tool/lsp/lsptest"
	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/verify"
)

const (
	order = `[automaton]
name = "Order"
states = ["Draft", "Placed"]
initial = "Draft"

[[state]]
name = "items"
type = "counter"
initial = 0

[[state]]
name = "note"
type = "string"
initial = ""

[[action]]
name = "Add"
from = ["Draft"]
params = ["note", "shop_id"]
effect = ["items += 1"]

[[action]]
name = "Place"
from = ["Draft"]
to = "Placed"
guard = "note != '🙂é' && items > 0 && Shop[shop_id].status == 'Open'"

[[action.triggers]]
name = "tell"
kind = "entity"
target_entity = "Shop"
target_action = "Sell"
resolve_target = { kind = "field", id_field = "shop_id" }
args = { count = "items" }
`
	shop = `[automaton]
name = "Shop"
states = ["Open", "Closed"]
initial = "Open"

[[action]]
name = "Sell"
from = ["Open"]
params = ["count"]

[[action]]
name = "Close"
from = ["Open"]
to = "Closed"
`
	orderFile, shopFile = "order.ioa.toml", "shop.ioa.toml"
)

// app is a directory on disk, with an editor and its server.
type app struct {
	*lsptest.Editor
	t          *testing.T
	dir        string
	texts      map[string]string // as the editor has them, by name
	served     chan error
	disconnect func() error
}

func connect(t *testing.T, files map[string]string, options verify.Options) *app {
	t.Helper()
	a := &app{t: t, dir: filepath.Join(t.TempDir(), "my spécs #1"), texts: maps.Clone(files), served: make(chan error, 1)}
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(a.path(name)), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(a.path(name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	go func() {
		a.served <- lsp.Serve(t.Context(), in, out, lsp.Options{PollInterval: 10 * time.Millisecond, Verify: func(project.Budgets) (verify.Options, error) { return options, nil }})
		out.Close()
	}()
	a.Editor, a.disconnect = lsptest.Connect(t, fromServer, toServer), toServer.Close
	return a
}

// start has the order open, and its first diagnostics read.
func start(t *testing.T) *app {
	t.Helper()
	a := connect(t, map[string]string{orderFile: order, shopFile: shop}, verify.Options{})
	a.Initialize()
	a.Open(a.path(orderFile), order)
	a.expect(orderFile)
	return a
}

func (a *app) path(name string) string { return filepath.Join(a.dir, name) }

// edit replaces the text of the order.
func (a *app) edit(text string) {
	a.texts[orderFile] = text
	a.Change(a.path(orderFile), text)
}

// expect waits for a file's diagnostics, and holds each to "CODE TEXT", where TEXT is what it underlines.
func (a *app) expect(name string, want ...string) []lsptest.Diagnostic {
	a.t.Helper()
	found := a.Diagnostics(a.path(name))
	var got []string
	for _, d := range found {
		got = append(got, d.Code+" "+a.textAt(name, d.Range))
	}
	if !slices.Equal(got, want) {
		a.t.Fatalf("%s: got %q, want %q\n%+v", name, got, want, found)
	}
	return found
}

func offsetOf(text string, p lsptest.Position) int {
	lines := strings.SplitAfter(text, "\n")
	return len(strings.Join(lines[:p.Line], "")) + len(string(utf16.Decode(utf16.Encode([]rune(lines[p.Line]))[:p.Character])))
}

func (a *app) textAt(name string, r lsptest.Range) string {
	return a.texts[name][offsetOf(a.texts[name], r.Start):offsetOf(a.texts[name], r.End)]
}

// at returns the parameters for a position in the order, which is given as the text around it with a ^ in it.
func (a *app) at(marked string) lsptest.Object {
	a.t.Helper()
	const name = orderFile
	left, right, _ := strings.Cut(marked, "^")
	before, _, found := strings.Cut(a.texts[name], left+right)
	if !found {
		a.t.Fatalf("%s does not hold %q", name, marked)
	}
	before += left
	p := lsptest.Position{Line: strings.Count(before, "\n"), Character: len(utf16.Encode([]rune(before[strings.LastIndex(before, "\n")+1:])))}
	return lsptest.Object{"textDocument": lsptest.Object{"uri": lsptest.URI(a.path(name))}, "position": p, "range": lsptest.Range{Start: p, End: p}}
}

func (a *app) ask(method string, params lsptest.Object, result any) {
	a.t.Helper()
	if err := a.Call("textDocument/"+method, params, result); err != nil {
		a.t.Fatalf("%s: %v", method, err)
	}
}

type workspaceEdit struct {
	Changes map[string][]struct {
		Range   lsptest.Range
		NewText string
	}
}

// applied returns the texts after an edit.
func (a *app) applied(edit workspaceEdit) map[string]string {
	texts := maps.Clone(a.texts)
	for name, text := range a.texts {
		for _, e := range slices.Backward(edit.Changes[lsptest.URI(a.path(name))]) {
			texts[name] = texts[name][:offsetOf(text, e.Range.Start)] + e.NewText + texts[name][offsetOf(text, e.Range.End):]
		}
	}
	return texts
}
