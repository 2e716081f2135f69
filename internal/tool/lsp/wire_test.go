package lsp_test

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/temper/temper/internal/tool/lsp"
	"github.com/temper/temper/internal/tool/lsp/lsptest"
	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/verify"
)

const (
	initialize = `{"id":0,"method":"initialize","params":{"capabilities":{}}}`
	shutdown   = `{"id":"last","method":"shutdown"}`
)

func framed(contents ...string) (stream string) {
	for _, content := range contents {
		stream += fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(content), content)
	}
	return stream
}

var withoutVerification = lsp.Options{Verify: func(project.Budgets) (verify.Options, error) { return verify.Options{}, errors.New("no search") }}

func messagesIn(t *testing.T, output []byte) (all []lsptest.Message) {
	t.Helper()
	for in := bufio.NewReader(bytes.NewReader(output)); ; {
		m, err := lsptest.ReadMessage(in)
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil || m.ID != nil && (m.Result == nil) == (m.Error == nil) {
			t.Fatalf("%v in %s", err, output)
		}
		all = append(all, m)
	}
}

// outcomes gives each response as its id and its error code.
func outcomes(all []lsptest.Message) string {
	var texts []string
	for _, m := range all {
		if m.Error != nil {
			texts = append(texts, fmt.Sprintf("%s:%d", m.ID, m.Error.Code))
		} else if m.ID != nil {
			texts = append(texts, string(m.ID))
		}
	}
	return strings.Join(texts, " ")
}

func TestInvalidMessageGetsAnErrorResponse(t *testing.T) {
	const ask = `{"id":1,"method":"x"}`
	for stream, want := range map[string]string{
		framed(`{"id":1,`): "null:-32700", framed(""): "null:-32700", framed(ask + "x"): "null:-32700",
		framed(`[` + ask + `]`): "null:-32600", framed(`null`): "null:-32600", framed(`{"id":{},"method":"x"}`): "null:-32600",
		framed(`{"id":1,"method":2}`): "1:-32600", framed(initialize): "0:-32600",
		framed(`{"id":-1,"method":"$/x"}`):                         "-1:-32601",
		framed(`{"id":1,"method":"textDocument/didSave"}`):         "1:-32601",
		framed(`{"id":1,"method":"textDocument/hover"}`):           "1:-32602",
		framed(`{"id":7,"result":null}`, ask):                      "1:-32601",
		framed(ask + strings.Repeat(" ", 9000)):                    "1:-32601",
		strings.ToLower(framed(ask)):                               "1:-32601",
		"Content-Type: a; charset=utf8\r\n" + framed(ask):          "1:-32601",
		"Content-Type: a/b; charset=\"UTF-8\"\r\n" + framed(ask):   "1:-32601",
		"Content-Type: a/b; charset=latin1\r\n" + framed(shutdown): `"last":-32600`,
		framed(`{"id":1,"method":"x","params":{"range":"a"}}`):     "1:-32601",
	} {
		var out bytes.Buffer
		err := lsp.Serve(t.Context(), strings.NewReader(framed(initialize)+stream+framed(shutdown, ask)), &out, withoutVerification)
		if got := outcomes(messagesIn(t, out.Bytes())); err != nil || got != "0 "+want+` "last" 1:-32600` {
			t.Errorf("%.80q: got %s and %v, want %s", stream, got, err, want)
		}
	}
}

func TestInvalidFramingEndsTheServer(t *testing.T) {
	for stream, want := range map[string]string{
		"hello\n": `not "hello\n"`, "Content-Length: -1\r\n\r\n": "gives no length", "A: b\r\n\r\n{}": "a Content-Length",
		"Content-Length: 9\r\n\r\n": "unexpected EOF", "Content-Length: 99999999999\r\n\r\n{}": "unexpected EOF",
		strings.Repeat("x", 9000): "too-large",
	} {
		if err := lsp.Serve(t.Context(), strings.NewReader(stream), io.Discard, withoutVerification); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", stream, err, want)
		}
	}
}

// deferredOutput is a stream whose output waits until all of its input has been read.
type deferredOutput struct {
	in       io.Reader
	out      bytes.Buffer
	finished sync.WaitGroup
}

func (h *deferredOutput) Read(p []byte) (int, error) {
	n, err := h.in.Read(p)
	if err != nil {
		h.finished.Done()
	}
	return n, err
}

func (h *deferredOutput) Write(p []byte) (int, error) {
	h.finished.Wait()
	return h.out.Write(p)
}

func TestAWaitingRequestCanBeCancelled(t *testing.T) {
	const hover = `{"id":%s,"method":"textDocument/hover","params":{"textDocument":{"uri":"untitled:1"}}}`
	stream := &deferredOutput{in: strings.NewReader(framed(initialize, fmt.Sprintf(hover, `1`), fmt.Sprintf(hover, `"1"`),
		`{"method":"$/cancelRequest","params":{"id":1}}`, `{"method":"$/cancelRequest","params":{"id":9}}`, shutdown))}
	stream.finished.Add(1)
	err := lsp.Serve(t.Context(), stream, stream, withoutVerification)
	if got := outcomes(messagesIn(t, stream.out.Bytes())); err != nil || got != `0 1:-32800 "1" "last"` {
		t.Errorf("got %s and %v", got, err)
	}
}

// conversation opens a text in a directory, and then sends one more message, in which $URI stands for the file.
func conversation(dir, text, message string) string {
	uri := lsptest.URI(filepath.Join(dir, orderFile))
	open, _ := json.Marshal(lsptest.Object{
		"method": "textDocument/didOpen", "params": lsptest.Object{"textDocument": lsptest.Object{"uri": uri, "text": text}},
	}, jsontext.AllowInvalidUTF8(true))
	return framed(string(open), strings.ReplaceAll(message, "$URI", uri))
}

func TestClientCapabilitiesAreRespected(t *testing.T) {
	var out bytes.Buffer
	dir, misspelt := t.TempDir(), strings.Replace(order, "items > 0", "itemz > 0", 1)
	stream := framed(initialize) +
		conversation(dir, misspelt, `{"id":1,"method":"textDocument/codeAction","params":{"textDocument":{"uri":"$URI"},"range":{"end":{"line":99}}}}`) +
		conversation(dir, order, `{"id":2,"method":"textDocument/completion","params":{"textDocument":{"uri":"$URI"},"position":{"line":3,"character":11}}}`) +
		conversation(dir, order, `{"method":"textDocument/didChange","params":{"textDocument":{"uri":"$URI"},"contentChanges":[{"range":{},"text":"a"}]}}`)
	if err := lsp.Serve(t.Context(), strings.NewReader(stream+framed(shutdown)), &out, withoutVerification); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"codeActionProvider":false`, `"id":1,"result":null`, `"label":"Draft","kind":13`, "needs its whole text"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in %s", want, &out)
		}
	}
}

// FuzzMessages sends one message about a text, and then raw bytes.
func FuzzMessages(f *testing.F) {
	dir := f.TempDir()
	if err := os.WriteFile(filepath.Join(dir, shopFile), []byte(shop), 0o600); err != nil {
		f.Fatal(err)
	}
	for i, method := range []string{"hover", "completion", "definition", "references", "rename", "codeAction", "didChange", "didSave", "didClose"} {
		id := `"id":1,`
		if strings.HasPrefix(method, "did") {
			id = ""
		}
		f.Add(order, `{`+id+`"method":"textDocument/`+method+`","params":{"textDocument":{"uri":"$URI"},"position":{"line":LINE,"character":COLUMN},`+
			`"range":{"end":{"line":LINE}},"newName":"n","contentChanges":[{"text":""}]}}`, uint8(25), uint8(10+8*i), framed(shutdown, `{"method":"exit"}`))
	}
	literals := strings.Replace(initialize, "{}", `{"textDocument":{"codeAction":{"codeActionLiteralSupport":{}}}}`, 1)
	f.Fuzz(func(t *testing.T, text, message string, line, column uint8, raw string) {
		if sent := strings.ToLower(message + raw); strings.Contains(sent, "file") || strings.Contains(sent, `\u00`) ||
			strings.Contains(strings.ReplaceAll(message, `"$URI"`, ""), "$URI") {
			t.Skip("it may name another directory")
		}
		var out bytes.Buffer
		message = strings.NewReplacer("LINE", fmt.Sprint(line), "COLUMN", fmt.Sprint(column)).Replace(message)
		stream := framed(literals) + conversation(dir, text, message) + framed(`{"id":"after","method":"x"}`) + raw
		if err := lsp.Serve(t.Context(), strings.NewReader(stream), &out, withoutVerification); err != nil && !errors.Is(err, lsp.ErrNoShutdown) {
			t.Fatal(err)
		}
		answered := strings.Contains(outcomes(messagesIn(t, out.Bytes())), `"after":`) || strings.Contains(message, "exit")
		if !answered || strings.Contains(out.String(), "internal fault") {
			t.Fatal(&out)
		}
	})
}
