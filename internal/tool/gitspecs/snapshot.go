package gitspecs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/temper/temper/spec"
)

// The modes of a tree's entries, other than those of files.
const (
	treeMode      = "040000"
	symlinkMode   = "120000"
	submoduleMode = "160000"
)

// maxSymlinks limits the symlinks in one path, as on Linux.
const maxSymlinks = 40

var errNotInRevision = errors.New("it is not in the revision")

// snapshot is the files of a revision. It follows links itself, since git would not follow one into a submodule.
type snapshot struct {
	root     node
	listings map[node]map[string]node
}

// node is an entry of a tree.
type node struct {
	repository string // the work tree whose git has the object
	mode, id   string
	path       string // from the root of the snapshot, with symlinks resolved
	target     string // of a link
}

func (n node) isDir() bool { return n.mode == treeMode || n.mode == submoduleMode }

func openSnapshot(ctx context.Context, root, revision string) (*snapshot, error) {
	id, err := resolveRevision(ctx, root, revision)
	return &snapshot{node{repository: root, mode: treeMode, id: id, path: "."}, map[node]map[string]node{}}, err
}

// find returns the file or directory to which a clean path leads.
func (s *snapshot) find(ctx context.Context, name string) (node, error) {
	at := s.root
	for links := 0; name != "" && name != "."; {
		entries, err := s.list(ctx, at)
		if err != nil {
			return node{}, err
		}
		first, rest, _ := strings.Cut(name, "/")
		switch next, exists := entries[first]; {
		case !exists:
			return node{}, errNotInRevision
		case next.mode != symlinkMode:
			at, name = next, rest
		default:
			target := filepath.Join(next.target, rest)
			if !filepath.IsAbs(target) {
				target = filepath.Join(s.root.repository, at.path, target)
			}
			fromRoot, inside := relativePath(s.root.repository, target)
			if !inside || links == maxSymlinks {
				return node{}, fmt.Errorf("the link %s leads out of the repository, or in a circle", next.path)
			}
			at, name, links = s.root, fromRoot, links+1
		}
	}
	return at, nil
}

// list returns a directory's entries by name. A file has none.
func (s *snapshot) list(ctx context.Context, dir node) (map[string]node, error) {
	if s.listings[dir] != nil || !dir.isDir() {
		return s.listings[dir], nil
	}
	listing, err := runGit(ctx, dir.repository, "", "ls-tree", "-z", "--full-tree", dir.id)
	if err != nil && dir.mode == submoduleMode {
		return nil, fmt.Errorf("the submodule %s lacks its commit %s; check it out and fetch that first: %w", dir.path, dir.id, err)
	} else if err != nil {
		return nil, err
	}
	entries := map[string]node{}
	var links []node
	for entry := range strings.FieldsFuncSeq(string(listing), func(r rune) bool { return r == 0 }) {
		metadata, name, _ := strings.Cut(entry, "\t")
		mode, _, _ := strings.Cut(metadata, " ") // metadata is "MODE TYPE ID"
		n := node{repository: dir.repository, mode: mode, id: metadata[strings.LastIndex(metadata, " ")+1:], path: path.Join(dir.path, name)}
		switch mode {
		case submoduleMode:
			n.repository = filepath.Join(s.root.repository, n.path)
		case symlinkMode:
			links = append(links, n)
		}
		entries[name] = n
	}
	targets, err := readBlobs(ctx, links)
	for _, link := range links {
		link.target = string(targets[link.id])
		entries[path.Base(link.path)] = link
	}
	s.listings[dir] = entries
	return entries, err
}

// readSpecs returns those of a directory's files that the loader reads.
func (s *snapshot) readSpecs(ctx context.Context, dir node) (fstest.MapFS, error) {
	entries, err := s.list(ctx, dir)
	if err != nil {
		return nil, err
	}
	nodes := map[string]node{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !spec.Reads(name) || entries[name].isDir() {
			continue
		}
		n, err := s.find(ctx, entries[name].path)
		if errors.Is(err, errNotInRevision) || err == nil && n.isDir() {
			return nil, fmt.Errorf("the link %s leads to no file", entries[name].path)
		} else if err != nil {
			return nil, err
		}
		nodes[name] = n
	}
	data, err := readBlobs(ctx, slices.Collect(maps.Values(nodes)))
	files := fstest.MapFS{}
	for name, n := range nodes {
		files[name] = &fstest.MapFile{Data: data[n.id]}
	}
	return files, err
}
