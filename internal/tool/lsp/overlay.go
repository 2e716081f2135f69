package lsp

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
)

// overlay is one directory, without its subdirectories, in which unsaved files hide those on disk.
type overlay struct {
	disk    fs.FS
	unsaved fstest.MapFS
}

func overlayOf(dir string, documents map[string]*document) overlay {
	o := overlay{disk: os.DirFS(dir), unsaved: fstest.MapFS{}}
	for path, d := range documents {
		if filepath.Dir(path) == dir {
			o.unsaved[filepath.Base(path)] = &fstest.MapFile{Data: d.text}
		}
	}
	return o
}

func (o overlay) Open(name string) (fs.File, error) {
	if o.unsaved[name] != nil {
		return o.unsaved.Open(name)
	}
	return o.disk.Open(name)
}

func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	saved, err := fs.ReadDir(o.disk, name)
	if err != nil && (len(o.unsaved) == 0 || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	entries, err := o.unsaved.ReadDir(name)
	for _, entry := range saved {
		if !entry.IsDir() && o.unsaved[entry.Name()] == nil {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
