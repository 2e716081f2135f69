package jit

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

// Compile reads the *.ioa.toml files of some directories of fsys as one set; with no directory given, those at its
// root. If any spec has an error, so does the whole: a [*LoadError].
func Compile(fsys fs.FS, dirs ...string) (*Tables, error) {
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	var sources []spec.Dir
	for _, dir := range dirs {
		sub, err := fs.Sub(fsys, dir)
		if err != nil {
			return nil, err
		}
		sources = append(sources, spec.Dir{FS: sub, Path: dir})
	}
	set, err := spec.Load(sources...)
	if err != nil {
		return nil, err
	}
	var corruptions []finding.Finding
	for i := range set.Findings {
		if set.Findings[i].Severity == finding.Error {
			corruptions = append(corruptions, set.Findings[i])
		}
	}
	if corruptions != nil {
		return nil, &LoadError{corruptions}
	}
	return newTables(ir.Compile(set)), nil
}

// LoadError lists the errors of specs that do not load.
type LoadError struct{ Findings []finding.Finding }

// Error gives one line for each.
func (e *LoadError) Error() string {
	lines := make([]string, len(e.Findings))
	for i := range e.Findings {
		f := &e.Findings[i]
		lines[i] = fmt.Sprintf("%s:%d:%d: %s: %s", f.File, f.Line, f.Column, f.Rule, f.Message) + wrapNonEmpty("; ", f.Help, "")
	}
	return strings.Join(lines, "\n")
}
