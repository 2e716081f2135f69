package lsp

import (
	"errors"
	"path/filepath"
)

// document is a file as the editor has it. It is replaced, never changed.
type document struct {
	uri     string // as the editor spells it
	version int
	text    []byte
}

// cause is why a directory is checked again.
type cause uint8

const (
	visited cause = iota // a file was opened or closed, which mostly changes no text
	edited
	saved
)

func (s *server) didOpen(path string, p *params) {
	s.documents[path] = &document{p.TextDocument.URI, p.TextDocument.Version, []byte(p.TextDocument.Text)}
	s.visit(path)
}

func (s *server) didChange(path string, p *params) {
	for _, change := range p.ContentChanges {
		if change.Range != nil {
			s.showError(errors.New("the editor sends the changed parts of a file, and the server needs its whole text"))
			return
		}
		s.documents[path] = &document{p.TextDocument.URI, p.TextDocument.Version, []byte(change.Text)}
	}
	s.pending[filepath.Dir(path)] = edited
}

func (s *server) didSave(path string, _ *params) { s.pending[filepath.Dir(path)] = saved }

func (s *server) didClose(path string, _ *params) {
	delete(s.documents, path)
	s.visit(path)
}

func (s *server) visit(path string) {
	s.pending[filepath.Dir(path)] = max(s.pending[filepath.Dir(path)], visited)
}
