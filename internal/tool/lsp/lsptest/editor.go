package lsptest

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// responseTimeout ends a test whose server never answers.
const responseTimeout = time.Minute

// Object is a JSON object.
type Object = map[string]any

// Position counts lines and UTF-16 code units from 0.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range is a stretch of a document.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Diagnostic is one finding.
type Diagnostic struct {
	Range         Range
	Severity      int
	Code, Message string
}

// Notification is a notification of the server: diagnostics, or a message for the user.
type Notification struct {
	URI         string
	Version     int
	Diagnostics []Diagnostic
	Message     string
}

// Editor talks to one server.
type Editor struct {
	t             testing.TB
	toServer      io.Writer
	responses     chan Message
	lastID        int
	notifications chan Notification
	versions      map[string]int
}

// Connect returns an editor that has not yet sent initialize.
func Connect(t testing.TB, fromServer io.Reader, toServer io.WriteCloser) *Editor {
	e := &Editor{t: t, toServer: toServer, responses: make(chan Message, 1), notifications: make(chan Notification, 1<<12), versions: map[string]int{}}
	go e.receive(bufio.NewReader(fromServer))
	return e
}

// Message is a response or a notification of the server.
type Message struct {
	ID, Result, Params jsontext.Value
	Error              *Error
}

// Error is the error of a response.
type Error struct {
	Code    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// anyCase lets the structs of tests do without tags.
var anyCase = json.MatchCaseInsensitiveNames(true)

// ReadMessage reads one framed message. It returns io.EOF at the end of the stream.
func ReadMessage(in *bufio.Reader) (m Message, err error) {
	header, err := textproto.NewReader(in).ReadMIMEHeader()
	if err != nil {
		return m, err
	}
	length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if err != nil {
		return m, err
	}
	err = json.UnmarshalRead(io.LimitReader(in, length), &m, anyCase)
	return m, err
}

// Start runs a server as a child process, and initializes it.
func Start(t testing.TB, server *exec.Cmd) *Editor {
	t.Helper()
	toServer, err := server.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	fromServer, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	e := Connect(t, fromServer, toServer)
	e.Initialize()
	return e
}

func (e *Editor) receive(in *bufio.Reader) {
	defer close(e.responses)
	for m, err := ReadMessage(in); err == nil; m, err = ReadMessage(in) {
		if m.ID != nil {
			e.responses <- m
			continue
		}
		var notification Notification
		if err := json.Unmarshal(m.Params, &notification, anyCase); err != nil {
			notification.Message = err.Error()
		}
		e.notifications <- notification
	}
}

func (e *Editor) send(message Object) {
	e.t.Helper()
	message["jsonrpc"] = "2.0"
	content, err := json.Marshal(message)
	if err == nil {
		_, err = fmt.Fprintf(e.toServer, "Content-Length: %d\r\n\r\n%s", len(content), content)
	}
	if err != nil {
		e.t.Fatal(err)
	}
}

// Call sends a request and decodes its result, unless result is nil.
func (e *Editor) Call(method string, params, result any) error {
	e.t.Helper()
	e.lastID++
	e.send(Object{"id": e.lastID, "method": method, "params": params})
	select {
	case response, open := <-e.responses:
		switch {
		case !open || string(response.ID) != strconv.Itoa(e.lastID):
			return fmt.Errorf("got no response with id %d", e.lastID)
		case response.Error != nil:
			return response.Error
		case result == nil:
			return nil
		}
		return json.Unmarshal(response.Result, result, anyCase)
	case <-time.After(responseTimeout):
		return errors.New("the server did not respond")
	}
}

// Notify sends a notification.
func (e *Editor) Notify(method string, params any) {
	e.t.Helper()
	e.send(Object{"method": method, "params": params})
}

// Initialize opens the conversation.
func (e *Editor) Initialize() {
	e.t.Helper()
	var result struct{ Capabilities Object }
	literals := Object{"codeActionLiteralSupport": Object{"codeActionKind": Object{"valueSet": []string{"quickfix"}}}}
	capabilities := Object{"textDocument": Object{"codeAction": literals}}
	if err := e.Call("initialize", Object{"processId": nil, "rootUri": nil, "capabilities": capabilities}, &result); err != nil || len(result.Capabilities) == 0 {
		e.t.Fatalf("initialize: %v, %v", result, err)
	}
	e.Notify("initialized", Object{})
}

// Quit ends the conversation as the protocol asks.
func (e *Editor) Quit() {
	e.t.Helper()
	if err := e.Call("shutdown", nil, nil); err != nil {
		e.t.Fatal(err)
	}
	e.Notify("exit", nil)
}

// URI returns the URI of an absolute path.
func URI(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

// Open opens a file with the given text.
func (e *Editor) Open(path, text string) {
	e.versions[path]++
	e.Notify("textDocument/didOpen", Object{"textDocument": Object{"uri": URI(path), "languageId": "toml", "version": e.versions[path], "text": text}})
}

// Change replaces the text of an open file.
func (e *Editor) Change(path, text string) {
	e.versions[path]++
	e.Notify("textDocument/didChange", Object{
		"textDocument": Object{"uri": URI(path), "version": e.versions[path]}, "contentChanges": []Object{{"text": text}},
	})
}

// NotifyFile sends a notification that names only a file: didSave or didClose.
func (e *Editor) NotifyFile(what, path string) {
	e.Notify("textDocument/"+what, Object{"textDocument": Object{"uri": URI(path)}})
}

// WaitUntil skips notices up to the first that accept takes.
func (e *Editor) WaitUntil(accept func(Notification) bool) Notification {
	e.t.Helper()
	for timeout := time.After(responseTimeout); ; {
		select {
		case notification := <-e.notifications:
			if accept(notification) {
				return notification
			}
		case <-timeout:
			e.t.Fatal("the server did not send the expected notification")
		}
	}
}

// Diagnostics waits for the next diagnostics of a file that are not about an older text.
func (e *Editor) Diagnostics(path string) []Diagnostic {
	e.t.Helper()
	return e.WaitUntil(func(n Notification) bool {
		return n.URI == URI(path) && (n.Version == 0 || n.Version == e.versions[path])
	}).Diagnostics
}
