package report

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
)

// Format is an output format.
type Format string

// The formats.
const (
	Text   Format = "text"
	JSON   Format = "json"
	SARIF  Format = "sarif"
	GitHub Format = "github" // the annotations of GitHub Actions
	JUnit  Format = "junit"
	HTML   Format = "html"
)

// Formats lists every format, the default first.
var Formats = []Format{Text, JSON, SARIF, GitHub, JUnit, HTML}

// Options holds what a format shows besides the report. Every field is optional.
type Options struct {
	Sources map[string][]byte // the text of each file, for quoting the line of a finding
	Specs   *spec.Set         // what was checked, for diagrams and the positions of steps
	Rules   []*finding.Rule   // described in SARIF
	Version string            // of temper
	Root    string            // the directory from which paths start in SARIF, GitHub and JUnit; empty: the working one
	Color   bool              // use ANSI colors in Text
	Verbose bool              // list each check with its assertion and lemmas in Text
	FailOn  finding.Severity  // the lowest severity that fails the run; empty: undecided
}

// Write writes r to w.
func Write(w io.Writer, format Format, r *finding.Report, options Options) error {
	switch format {
	case Text:
		return writeText(w, r, options)
	case JSON:
		return writeJSON(w, r)
	case SARIF:
		return writeSARIF(w, r, options)
	case GitHub:
		return writeGitHub(w, r, options)
	case JUnit:
		return writeJUnit(w, r, options)
	case HTML:
		return writeHTML(w, r, options)
	}
	return fmt.Errorf("unknown report format %q", format)
}

func (o Options) specs() *spec.Set {
	if o.Specs == nil {
		return &spec.Set{}
	}
	return o.Specs
}

// relativePaths returns a function that gives a file's path from the root, with forward slashes. It caches
// each result.
func (o Options) relativePaths() func(file string) string {
	root, rootErr := filepath.Abs(o.Root)
	paths := map[string]string{"": ""}
	return func(file string) string {
		if _, known := paths[file]; !known {
			absolute, fileErr := filepath.Abs(file)
			path, err := filepath.Rel(root, absolute)
			if rootErr != nil || fileErr != nil || err != nil {
				path = file
			}
			paths[file] = filepath.ToSlash(path)
		}
		return paths[file]
	}
}
