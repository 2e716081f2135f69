package lsp

import (
	"errors"
	"path/filepath"

	"github.com/temper/temper/spec"
)

var notifications = map[string]func(s *server, path string, p *params){
	"textDocument/didOpen":   (*server).didOpen,
	"textDocument/didChange": (*server).didChange,
	"textDocument/didSave":   (*server).didSave,
	"textDocument/didClose":  (*server).didClose,
}

var requests = map[string]func(*query) (any, error){
	"textDocument/completion": (*query).complete,
	"textDocument/hover":      (*query).hover,
	"textDocument/definition": (*query).definition,
	"textDocument/references": (*query).references,
	"textDocument/rename":     (*query).rename,
	"textDocument/codeAction": (*query).fixes,
}

// query is a request about a position in a file.
type query struct {
	*snapshot
	*params
	path string
}

// specPath reports false for a file that is no spec, so an editor may send the server all of its TOML.
func (p *params) specPath() (string, bool) {
	path, ok := pathOf(p.TextDocument.URI)
	return path, ok && spec.Reads(filepath.Base(path))
}

// handleNotification dispatches a notification.
func (s *server) handleNotification(m *message) {
	switch note := notifications[m.Method]; {
	case m.Method == "exit":
		s.ended = true
	case m.Method == "workspace/didChangeWatchedFiles":
		s.pollDisk()
	case note == nil || s.phase != running:
	case m.failure != nil:
		s.showError(m.failure)
	default:
		if path, ok := m.Params.specPath(); ok {
			note(s, path, &m.Params)
		}
	}
}

// handleRequest sends exactly one response to a request.
func (s *server) handleRequest(m *message, cancelled bool) {
	r := response{JSONRPC: "2.0", ID: m.ID}
	result, err := s.dispatch(m, cancelled)
	if err == nil {
		r.Result = &result
	} else if !errors.As(err, &r.Error) {
		r.Error = &responseError{codeRequestFailed, err.Error()}
	}
	writeMessage(s.out, r)
}

func (s *server) dispatch(m *message, cancelled bool) (result any, err error) {
	defer recoverPanic(func(failure error) { err = failure })
	switch {
	case m.Method == "", m.failure != nil && m.failure.Code == codeInvalidRequest:
		return nil, m.failure
	case s.phase == starting && m.Method != "initialize":
		return nil, &responseError{codeNotInitialized, "the first request must be initialize"}
	case s.phase == running && m.Method == "initialize":
		return nil, &responseError{codeInvalidRequest, "initialize may be sent only once"}
	case s.phase == shutDown:
		return nil, &responseError{codeInvalidRequest, "the server has shut down"}
	case m.Method == "shutdown":
		s.shutDown()
		return nil, nil
	case m.Method != "initialize" && requests[m.Method] == nil:
		return nil, &responseError{codeMethodNotFound, "no such request: " + m.Method}
	case m.failure != nil:
		return nil, m.failure
	case m.Method == "initialize":
		s.phase, s.supportsCodeActions = running, m.Params.Capabilities.TextDocument.CodeAction.CodeActionLiteralSupport != nil
		return initializeResult{capabilitiesFor(s.supportsCodeActions), serverInfo{"temper", s.options.Version}}, nil
	case cancelled:
		return nil, &responseError{codeCancelled, "the request was cancelled"}
	}
	return s.runQuery(m.Method, &m.Params)
}

func (s *server) shutDown() {
	s.phase = shutDown
	clear(s.pending)
	for _, c := range s.checks {
		c.cancel()
	}
}

func (s *server) runQuery(method string, p *params) (any, error) {
	if p.TextDocument.URI == "" {
		return nil, &responseError{codeInvalidParams, method + " needs a textDocument with a uri"}
	}
	path, ok := p.specPath()
	if !ok || method == "textDocument/codeAction" && !s.supportsCodeActions {
		return nil, nil
	}
	snap, err := s.current(s.workspaceOf(filepath.Dir(path)))
	if err != nil {
		return nil, err
	}
	return requests[method](&query{snap, p, path})
}
