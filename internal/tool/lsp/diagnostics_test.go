package lsp_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/temper/temper/internal/tool/lsp"
	"github.com/temper/temper/internal/tool/lsp/lsptest"
	"github.com/temper/temper/verify"
	"github.com/temper/temper/verify/search"
)

func TestEditsAreLintedUnsaved(t *testing.T) {
	a := start(t)
	misspelt := strings.Replace(order, "items > 0", "itemz > 0", 1)
	for _, text := range []string{misspelt, "\ufeff" + strings.ReplaceAll(misspelt, "\n", "\r\n")} {
		a.edit(text)
		a.expect(orderFile, "unknown-name itemz")
	}
	a.edit("\ufeff[automatn]\n")
	if d := a.Diagnostics(a.path(orderFile)); a.textAt(orderFile, d[len(d)-1].Range) != "automatn" {
		t.Errorf("after a byte order mark: %+v", d)
	}
	a.edit(strings.Replace(order, "items > 0", "items >= 0", 1))
	if d := a.expect(orderFile, "redundant-clause items >= 0"); d[0].Severity != 2 || !strings.Contains(d[0].Message, "help: ") {
		t.Errorf("got %+v", d)
	}
	a.NotifyFile("didClose", a.path(orderFile))
	a.expect(orderFile)
}

func TestAnEditShowsInOtherFiles(t *testing.T) {
	a := start(t)
	a.Open(a.path(shopFile), strings.Replace(shop, `"Sell"`, `"Vend"`, 1))
	a.expect(orderFile, "unknown-name Sell")
	a.Change(a.path(shopFile), shop)
	a.expect(orderFile)
}

func TestAChangeOnDiskIsSeen(t *testing.T) {
	a := start(t)
	young, old := time.Now().Add(time.Hour), time.Now().Add(-time.Hour)
	for i, modified := range []time.Time{young, young, old, old.Add(time.Second)} {
		state := fmt.Sprint("Shut", i)
		err := os.WriteFile(a.path(shopFile), []byte(strings.ReplaceAll(shop, "Closed", state)), 0o600)
		if err = errors.Join(err, os.Chtimes(a.path(shopFile), modified, modified)); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			var hover struct{ Contents struct{ Value string } }
			if a.ask("hover", a.at("Sh^op["), &hover); !strings.Contains(hover.Contents.Value, state) {
				t.Errorf("no %s in %q", state, hover.Contents.Value)
			}
		}
	}
	a.edit(strings.Replace(order, "items > 0", "itemz > 0", 1))
	a.expect(orderFile, "unknown-name itemz")
}

func TestAFileThatWasNeverSaved(t *testing.T) {
	a := start(t)
	const name = "new/folder/shop.ioa.toml"
	a.texts[name] = strings.Replace(shop, `to = "Closed"`, `to = "Shut"`, 1)
	a.Open(a.path(name), a.texts[name])
	a.expect(name, "unknown-name Shut")
	a.NotifyFile("didClose", a.path(name))
	a.expect(name)
}

var unguarded = strings.Replace(order, " && Shop[shop_id].status == 'Open'", "", 1)

func TestASaveIsVerified(t *testing.T) {
	a := start(t)
	a.edit(unguarded)
	a.expect(orderFile)
	a.NotifyFile("didSave", a.path(orderFile))
	a.expect(orderFile)
	if d := a.expect(orderFile, "dropped-reaction name", "missing-target name"); !strings.Contains(d[0].Message, "Shop.Close") {
		t.Errorf("no trace in %q", d[0].Message)
	}
	a.Open(a.path(shopFile), shop)
	a.expect(orderFile, "dropped-reaction name", "missing-target name") // to look at another file changes nothing
	a.edit(unguarded + "\n")
	a.expect(orderFile)
}

func TestAnEditCancelsTheVerification(t *testing.T) {
	searching, resume := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(searching); <-resume })
	a := connect(t, map[string]string{orderFile: unguarded, shopFile: shop}, verify.Options{Progress: func(search.Progress) { hold() }})
	a.Initialize()
	a.Open(a.path(orderFile), unguarded)
	a.NotifyFile("didSave", a.path(orderFile))
	<-searching
	a.edit(order + "[[invariant]]\nname = 'Few'\nassert = 'items < 2'\n")
	a.expect(orderFile)
	close(resume)
	a.NotifyFile("didSave", a.path(orderFile))
	next := a.WaitUntil(func(n lsptest.Notification) bool { return len(n.Diagnostics) > 0 })
	if len(next.Diagnostics) != 1 || next.Diagnostics[0].Code != "invariant-violated" {
		t.Errorf("got %+v", next)
	}
}

func TestSettings(t *testing.T) {
	const name = "orders/" + orderFile
	weak := strings.Replace(order, "items > 0", "items >= 0", 1)
	a := connect(t, map[string]string{
		name: weak, "shops/" + shopFile: shop, "other/temper.toml": "specs = 1", "other/" + shopFile: shop,
		"temper.toml": "specs_dirs = ['orders', './shops/']\n[rules]\nredundant-clause = 'error'\n",
	}, verify.Options{})
	a.Initialize()
	a.Open(a.path(name), weak)
	if d := a.expect(name, "redundant-clause items >= 0"); d[0].Severity != 1 {
		t.Errorf("got %+v", d)
	}
	a.Open(a.path("other/"+shopFile), shop)
	a.WaitUntil(func(n lsptest.Notification) bool { return strings.Contains(n.Message, "unknown key specs") })
	a.expect("other/" + shopFile)
}

func TestASetThatCannotBeRead(t *testing.T) {
	const name = "orders/" + orderFile
	a := connect(t, map[string]string{name: order, "temper.toml": "specs_dirs = ['orders', 'gone']"}, verify.Options{})
	a.Initialize()
	a.Open(a.path(name), order)
	if d := a.Diagnostics(a.path(name)); len(d) != 1 || !strings.Contains(d[0].Message, "gone") {
		t.Errorf("got %+v", d)
	}
}

func TestQuickFix(t *testing.T) {
	a := start(t)
	a.edit(strings.Replace(order, "items > 0", "itemz > 0", 1))
	var actions []struct{ Edit workspaceEdit }
	if a.ask("codeAction", a.at("ite^mz"), &actions); len(actions) != 1 || a.applied(actions[0].Edit)[orderFile] != order {
		t.Errorf("got %+v", actions)
	}
	if a.ask("codeAction", a.at("[auto^maton]"), &actions); len(actions) > 0 {
		t.Errorf("on another line: %+v", actions)
	}
}

func TestProtocol(t *testing.T) {
	a := connect(t, map[string]string{orderFile: order}, verify.Options{})
	refused := func(code int, method string, params any) {
		t.Helper()
		if err, ok := errors.AsType[*lsptest.Error](a.Call(method, params, nil)); !ok || err.Code != code {
			t.Errorf("%s: got %v, want code %d", method, err, code)
		}
	}
	refused(-32002, "textDocument/hover", a.at("^name"))
	a.Initialize()
	a.Notify("$/cancelRequest", lsptest.Object{"id": 1})
	refused(-32601, "textDocument/formatting", lsptest.Object{})
	refused(-32602, "textDocument/hover", lsptest.Object{"position": "here"})
	for _, uri := range []string{lsptest.URI(a.path(orderFile)), lsptest.URI(a.path("Cargo.toml")), "untitled:1.ioa.toml"} {
		for _, line := range []int{-5, 9000} {
			for _, method := range []string{"hover", "definition", "references"} {
				var result any
				params := lsptest.Object{"textDocument": lsptest.Object{"uri": uri}, "position": lsptest.Position{Line: line, Character: line}}
				if a.ask(method, params, &result); result != nil {
					t.Errorf("%s at %s:%d: got %v", method, uri, line, result)
				}
			}
		}
	}
	a.Quit()
	if err := <-a.served; err != nil {
		t.Error(err)
	}
}

func TestDisconnectWithoutShutdown(t *testing.T) {
	a := start(t)
	if err := errors.Join(a.disconnect(), <-a.served); !errors.Is(err, lsp.ErrNoShutdown) {
		t.Errorf("got %v", err)
	}
}

func TestChangeOnDiskIsPublished(t *testing.T) {
	a := start(t)
	write := func(name, text string) {
		t.Helper()
		if err := os.WriteFile(a.path(name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	waitUntil := func(code string, isPresent bool) {
		t.Helper()
		a.WaitUntil(func(n lsptest.Notification) bool {
			return n.URI == lsptest.URI(a.path(orderFile)) &&
				slices.ContainsFunc(n.Diagnostics, func(d lsptest.Diagnostic) bool { return d.Code == code }) == isPresent
		})
	}
	write(shopFile, strings.Replace(shop, `"Sell"`, `"Purchase"`, 1))
	waitUntil("unknown-name", true)
	if err := os.Remove(a.path(shopFile)); err != nil {
		t.Fatal(err)
	}
	waitUntil("unknown-type", true)
	write("temper.toml", "[rules]\nunknown-type = \"off\"\n")
	waitUntil("unknown-type", false)
}
