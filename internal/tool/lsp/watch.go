package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// defaultPollInterval is how often the files of each set are compared with those that were last checked. Polling needs no
// support from the editor, and also sees directories outside the editor's workspace.
const defaultPollInterval = time.Second

// diskState identifies what a set reads from disk: its settings, its baseline, and the files that are not open.
func (w *workspace) diskState(documents map[string]*document) string {
	state := fmt.Appendf(nil, "%v", *w.config)
	paths := []string{w.config.Baseline}
	for _, dir := range w.dirs {
		entries, _ := os.ReadDir(dir) // an unreadable directory has the state of an empty one
		for _, entry := range entries {
			if ext := filepath.Ext(entry.Name()); entry.Name()[0] != '.' && slices.Contains(watchedExtensions, ext) {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && documents[path] == nil {
			state = fmt.Appendf(state, "\n%q %d %d", path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return string(state)
}

// watchedExtensions leaves out logs and the swap files of editors, which would restart the verifier.
var watchedExtensions = []string{".toml", ".TOML", ".xml", ".txt"}

// pollDisk treats a change on disk like a save.
func (s *server) pollDisk() {
	if s.phase != running {
		return
	}
	for key, c := range s.checks {
		if _, isPending := s.pending[c.dir]; isPending {
			continue
		}
		if w := s.workspaceOf(c.dir); w.key() != key || w.diskState(s.documents) != c.diskState {
			s.pending[c.dir] = saved
		}
	}
}
