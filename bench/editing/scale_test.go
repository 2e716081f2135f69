package editing

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/temper/temper/bench/sized"
	"github.com/temper/temper/internal/tool/lsp"
	"github.com/temper/temper/internal/tool/lsp/lsptest"
	"github.com/temper/temper/lint"
	"github.com/temper/temper/spec"
)

// connect starts a server in this process, so the editor's own time is counted too.
func connect(b *testing.B, options lsp.Options) *lsptest.Editor {
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	go func() { _ = out.CloseWithError(lsp.Serve(b.Context(), in, out, options)) }()
	editor := lsptest.Connect(b, fromServer, toServer)
	editor.Initialize()
	return editor
}

func BenchmarkScale(b *testing.B) {
	sized.Each(b, func(b *testing.B, app sized.App) {
		dir, specs, yesterday := b.TempDir(), app.Specs(), time.Now().AddDate(0, 0, -1)
		sized.Must(dir, os.CopyFS(dir, specs))
		for name := range specs {
			sized.Must(name, os.Chtimes(filepath.Join(dir, name), yesterday, yesterday))
		}
		path, text := filepath.Join(dir, sized.MainFile), string(specs[sized.MainFile].Data)
		editor, edits := connect(b, lsp.Options{}), 0
		defer editor.Quit()
		run := func(name string, work func()) {
			b.Run(name, func(b *testing.B) {
				editor.Open(path, text)
				editor.Diagnostics(path)
				sized.Measure(b, work)
			})
		}
		// request sends a request for the position just after the first match of mark.
		request := func(method, text, mark string) func() {
			before := text[:strings.Index(text, mark)+len(mark)]
			at := lsptest.Position{Line: strings.Count(before, "\n"), Character: len(before) - strings.LastIndex(before, "\n") - 1}
			params := lsptest.Object{"textDocument": lsptest.Object{"uri": lsptest.URI(path)}, "position": at, "newName": "other"}
			return func() {
				var result any
				if err := editor.Call("textDocument/"+method, params, &result); err != nil || result == nil {
					panic(fmt.Sprint(method, " gave no answer: ", err))
				}
			}
		}
		set := sized.Must(spec.Load(spec.Dir{FS: specs}))
		run("lint", func() { lint.Run(set) })
		run("open", func() {
			other := connect(b, lsp.Options{})
			other.Open(path, text)
			other.Diagnostics(path)
			other.Quit()
		})
		run("edit", func() {
			edits++
			editor.Change(path, fmt.Sprintln(text, "#", edits))
			editor.Diagnostics(path)
		})
		for _, method := range []string{"hover", "definition", "rename"} {
			run(method, request(method, text, `guard = "n`))
		}
		const typed = `effect = ["n`
		unfinished := text + "[[action]]\nname = \"New\"\n" + typed
		complete := request("completion", unfinished, "New\"\n"+typed)
		run("completion", func() {
			editor.Change(path, unfinished)
			complete()
			editor.Diagnostics(path)
		})
		b.Run("idle", func(b *testing.B) { sized.Measure(b, func() { time.Sleep(time.Second) }) }) // one poll of the disk
	})
}
