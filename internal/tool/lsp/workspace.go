package lsp

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/spec"
)

// workspace is the directories that form one set, with their settings.
type workspace struct {
	dirs   []string
	config *project.Config
}

// workspaceOf returns the specs_dirs of the nearest temper.toml if dir is one of them, and otherwise dir alone.
func (s *server) workspaceOf(dir string) *workspace {
	config, err := project.FindConfig(dir)
	if err != nil {
		s.showError(err)
		return &workspace{[]string{dir}, &project.Config{}}
	}
	dirs := make([]string, len(config.SpecsDirs))
	for i, listed := range config.SpecsDirs {
		dirs[i] = filepath.Clean(listed)
	}
	if !slices.Contains(dirs, dir) {
		dirs = []string{dir}
	}
	return &workspace{dirs, config}
}

func (w *workspace) key() string { return strings.Join(w.dirs, "\x00") }

// load reads the set, with the editor's documents in place of the files.
func (w *workspace) load(documents map[string]*document) (*snapshot, error) {
	dirs := make([]spec.Dir, len(w.dirs))
	for i, dir := range w.dirs {
		dirs[i] = spec.Dir{FS: overlayOf(dir, documents), Path: dir}
	}
	set, err := spec.Load(dirs...)
	return newSnapshot(w, set, documents), err
}

// loaded is a set with what it was read from.
type loaded struct {
	set    *spec.Set
	stamps []stamp
}

// stamp tells one text of a file from another.
type stamp struct {
	path           string
	open           *document
	size, modified int64
}

// current returns the set as it is now. It loads that only if a file has changed.
func (s *server) current(w *workspace) (*snapshot, error) {
	documents := maps.Clone(s.documents)
	stamps := w.stamps(documents)
	if last := s.loaded[w.key()]; last != nil && stamps != nil && slices.Equal(stamps, last.stamps) {
		return newSnapshot(w, last.set, documents), nil
	}
	delete(s.loaded, w.key())
	snap, err := w.load(documents)
	if err == nil {
		s.loaded[w.key()] = &loaded{snap.set, stamps}
	}
	return snap, err
}

// timestampResolution is that of FAT. A file as young as this may change again and keep its time.
const timestampResolution = 2 * time.Second

// stamps returns nil if they would not show every change.
func (w *workspace) stamps(documents map[string]*document) (stamps []stamp) {
	for _, dir := range w.dirs {
		entries, err := overlayOf(dir, documents).ReadDir(".")
		if err != nil {
			return nil
		}
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if d := documents[path]; d != nil || !spec.Reads(entry.Name()) {
				stamps = append(stamps, stamp{path: path, open: d})
			} else if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > timestampResolution {
				stamps = append(stamps, stamp{path, nil, info.Size(), info.ModTime().UnixNano()})
			} else {
				return nil
			}
		}
	}
	return stamps
}
