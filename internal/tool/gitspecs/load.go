package gitspecs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/temper/temper/spec"
)

// Load reads directories of a work tree as they were at a revision, as one set. Positions name a file as git does, by
// "revision:path". A directory that had no specs then is left out.
func Load(ctx context.Context, revision string, dirs []string) (*spec.Set, error) {
	var found []spec.Dir
	workingDir, _ := locateDirectory(ctx, ".") // outside a repository, each directory has its own
	for _, dir := range dirs {
		oldDir, err := readDirectory(ctx, revision, workingDir, dir)
		if errors.Is(err, errNotInRevision) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("cannot read %s at %s: %w", dir, revision, err)
		}
		if specs, _ := fs.Glob(oldDir.FS, "*.ioa.toml"); len(specs) > 0 { // the only error is a bad pattern
			found = append(found, oldDir)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("at %s there is no *.ioa.toml file in %s", revision, strings.Join(dirs, " or "))
	}
	return spec.Load(found...)
}

// readDirectory returns the spec files that dir has at revision.
func readDirectory(ctx context.Context, revision string, workingDir location, dir string) (spec.Dir, error) {
	current, err := locateDirectory(ctx, dir)
	if err != nil {
		return spec.Dir{}, err
	}
	root := current.root
	if _, inside := relativePath(workingDir.root, root); current.submodule && inside {
		root = workingDir.root // the submodule's own HEAD would be the new version
	}
	s, err := openSnapshot(ctx, root, revision)
	if err != nil {
		return spec.Dir{}, err
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(workingDir.path, dir)
	}
	entry, err := s.findFirst(ctx, dir, current.path) // a symlink in dir may have had another target, or be new
	if err != nil {
		return spec.Dir{}, err
	}
	name := entry.path
	if root != workingDir.root { // two repositories may each have this path
		name = filepath.Join(root, name)
	}
	files, err := s.readSpecs(ctx, entry)
	return spec.Dir{FS: files, Path: revision + ":" + name}, err
}

// findFirst returns the node of the first of paths that exists in the revision.
func (s *snapshot) findFirst(ctx context.Context, paths ...string) (node, error) {
	for _, path := range paths {
		if name, inside := relativePath(s.root.repository, path); inside {
			if entry, err := s.find(ctx, name); !errors.Is(err, errNotInRevision) {
				return entry, err
			}
		}
	}
	return node{}, errNotInRevision
}

// relativePath returns path relative to root, with forward slashes, and whether it is inside root.
func relativePath(root, path string) (string, bool) {
	name, err := filepath.Rel(root, path)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}
