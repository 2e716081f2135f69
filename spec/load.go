package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tomltree"
)

// Input past these limits is refused as too-large.
const (
	MaxFileSize    = 16 << 20  // bytes
	MaxFiles       = 20_000    // in one set
	maxPunctuation = 1_000_000 // of a file; see countPunctuation
	maxFindings    = 10_000    // of a file
)

const (
	specSuffix          = ".ioa.toml"
	crossInvariantsFile = "cross-invariants.toml"
)

// Reads reports whether [Load] reads a file of this name at the top of a directory.
func Reads(name string) bool {
	return !strings.HasPrefix(name, ".") && (strings.HasSuffix(name, specSuffix) || name == crossInvariantsFile)
}

// Dir is a directory of specs.
type Dir struct {
	FS   fs.FS
	Path string // put before the names of its files in positions
}

// LoadDirs reads directories on disk as one set. A directory that is given twice, under any name, is read once.
func LoadDirs(paths ...string) (*Set, error) {
	var dirs []Dir
	var seen []os.FileInfo
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the specs directory: %w", err)
		}
		if !info.IsDir() {
			return nil, fmt.Errorf("%s is a file: give the directory that holds the specs, %s", path, filepath.Dir(path))
		}
		if !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			seen = append(seen, info)
			dirs = append(dirs, Dir{FS: os.DirFS(path), Path: path})
		}
	}
	return Load(dirs...)
}

// Load reads directories as one set; those with the same non-empty Path are read once. Errors in the specs are
// findings of the set. The error is for a directory or a file that cannot be read, or a directory with no spec.
func Load(dirs ...Dir) (*Set, error) {
	set := &Set{Sources: map[string][]byte{}}
	readers, err := set.listFiles(dirs)
	if err != nil {
		return nil, err
	}
	if len(readers) > MaxFiles {
		message := fmt.Sprintf("there are %d spec files, and a set may have %d", len(readers), MaxFiles)
		set.Findings = append(set.Findings, tooLarge.At(finding.Position{File: readers[MaxFiles].Path}, "", "", message))
		return set, nil
	}
	if err := readAll(readers); err != nil {
		return nil, err
	}
	set.linkFiles(readers)
	return set, nil
}

// LoadSources reads specs that are not in a directory, under the file names that positions are to give them.
func LoadSources(sources map[string][]byte) *Set {
	set := &Set{Sources: map[string][]byte{}}
	var readers []*reader
	for _, path := range slices.Sorted(maps.Keys(sources)) {
		r := &reader{Path: path, base: filepath.Base(path)}
		r.decode(sources[path])
		readers = append(readers, r)
	}
	set.linkFiles(readers)
	return set
}

func (s *Set) linkFiles(readers []*reader) {
	link(readers)
	for _, r := range readers {
		s.addFile(r)
	}
	slices.SortFunc(s.Entities, func(a, b *Entity) int { return strings.Compare(a.Name.Text, b.Name.Text) })
	s.listUnchecked()
}

func (s *Set) listFiles(dirs []Dir) ([]*reader, error) {
	if len(dirs) == 0 {
		return nil, errors.New("no specs directory was given")
	}
	var readers []*reader
	seen := map[string]bool{}
	for _, dir := range dirs {
		if dir.Path != "" && seen[filepath.Clean(dir.Path)] {
			continue
		}
		seen[filepath.Clean(dir.Path)] = true
		found, err := scanDirectory(dir)
		if err != nil {
			return nil, err
		}
		s.Dirs = append(s.Dirs, dir)
		s.NotChecked = append(s.NotChecked, found.notChecked()...)
		for _, name := range found.files {
			readers = append(readers, &reader{Path: filepath.Join(dir.Path, name), fsys: dir.FS, base: name})
		}
		for _, name := range found.misnamed {
			readers = append(readers, &reader{Path: filepath.Join(dir.Path, name), base: name, expectedName: expectedFileName(name)})
		}
	}
	return readers, nil
}

func readAll(readers []*reader) error {
	errs := make([]error, len(readers)) // in the order of the files, whichever fails first
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, r := range readers {
		group.Go(func() error {
			errs[i] = r.read()
			return nil
		})
	}
	return errors.Join(group.Wait(), errors.Join(errs...))
}

func (r *reader) read() error {
	if r.expectedName != "" {
		r.report(badValue, finding.Position{File: r.Path, Line: 1, Column: 1}, "this file is not read, because of its name").
			Help = "rename it to " + r.expectedName + ", or move it out of the specs directory"
		return nil
	}
	contents, err := readUpTo(r.fsys, r.base, MaxFileSize+1)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", r.Path, err)
	}
	r.decode(contents)
	return nil
}

func (r *reader) decode(contents []byte) {
	top := finding.Position{File: r.Path, Line: 1, Column: 1}
	switch {
	case len(contents) > MaxFileSize:
		r.report(tooLarge, top, "the file is larger than %d MiB", MaxFileSize>>20)
	case countPunctuation(contents) > maxPunctuation:
		r.report(tooLarge, top, "the file has more than %d keys, items and operators", maxPunctuation)
	case len(contents) > 1 && (contents[0] >= 0xFE || contents[1] == 0):
		r.report(syntax, top, "the file is not UTF-8 text; it may be UTF-16").Help = "save it as UTF-8"
	default:
		r.source = tomltree.NewSource(r.Path, contents)
		r.parse()
	}
}

// countPunctuation counts the punctuation that comes with each key, item or operator. It bounds the memory that parsing takes.
func countPunctuation(contents []byte) (n int) {
	for _, mark := range []byte(".,=[&|+-") {
		n += bytes.Count(contents, []byte{mark})
	}
	return n
}

func readUpTo(fsys fs.FS, name string, limit int64) ([]byte, error) {
	if info, err := fs.Stat(fsys, name); err == nil && !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return nil, errors.New("it is not a regular file")
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	contents, err := io.ReadAll(io.LimitReader(file, limit))
	return contents, errors.Join(err, file.Close())
}

func (r *reader) parse() {
	root, err := tomltree.Parse(r.source.Text)
	r.invalidKeys, r.ignoredKeys = map[invalidKey]bool{}, map[*Key]ignoredKeyUse{}
	r.typeName = text(root.Get("automaton"), "name")
	switch {
	case err != nil && err.TooLarge:
		r.report(tooLarge, r.source.Position(err.At), "%s", err.Message)
	case err != nil:
		r.report(syntax, r.source.Position(err.At), "invalid TOML: %s", err.Message)
	case r.base == crossInvariantsFile:
		r.validateTable(root, CrossInvariantsSchema)
		r.readCrossInvariants(root)
	default:
		r.validateTable(root, FileSchema)
		r.readEntity(root)
	}
}

func (s *Set) addFile(r *reader) {
	file := r.File
	file.Loaded = !r.failed
	s.Files = append(s.Files, &file)
	if r.source != nil {
		s.Sources[r.Path] = r.source.Text
	}
	slices.SortStableFunc(r.findings, func(a, b *finding.Finding) int { return comparePositions(a.Position, b.Position) })
	r.addKeyPositions()
	for _, f := range r.findings {
		f.Entity = r.typeName
		s.Findings = append(s.Findings, *f)
	}
	if r.failed {
		return
	}
	if r.Entity != nil {
		s.Entities = append(s.Entities, r.Entity)
	}
	s.CrossInvariants = append(s.CrossInvariants, r.crossInvariants...)
	s.Relations = append(s.Relations, r.relations...)
}

func (s *Set) listUnchecked() {
	invariantCount, routeCount := 0, 0
	for _, e := range s.Entities {
		invariantCount += len(e.FieldInvariants)
		for _, action := range e.Actions {
			for _, call := range action.Calls {
				for _, route := range call.FailureRoutes {
					if route.Category != permanentFailure {
						routeCount++
					}
				}
			}
		}
	}
	if routeCount > 0 {
		s.NotChecked = slices.Insert(s.NotChecked, 0, plural(routeCount, "failure route", "failure routes")+" of a category other than "+permanentFailure)
	}
	if invariantCount > 0 {
		s.NotChecked = slices.Insert(s.NotChecked, 0, plural(invariantCount, "field invariant", "field invariants"))
	}
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
