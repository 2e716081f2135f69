package spec_test

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

const shared = "../../shared"

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sharedPaths(t *testing.T, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(shared, pattern))
	if len(paths) == 0 {
		t.Skip("the conformance cases and the corpus are not beside this clone")
	}
	return paths
}

type expectation struct {
	Rule, File string
	Line       int
}

func (e expectation) meets(f finding.Finding) bool {
	return f.Rule == e.Rule && (e.File == "" || e.File == filepath.Base(f.File)) && (e.Line == 0 || e.Line == f.Line)
}

func TestCasesGiveTheirLoadFindingsAndNoOtherError(t *testing.T) {
	for _, path := range sharedPaths(t, "cases/*/*/expected.json") {
		expected := struct {
			Specs            []string
			Errors, Warnings []expectation
		}{Specs: []string{"."}}
		if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &expected, json.MatchCaseInsensitiveNames(true)) != nil {
			t.Fatal("cannot read", path)
		}
		for i, dir := range expected.Specs {
			expected.Specs[i] = filepath.Join(filepath.Dir(path), dir)
		}
		found := load(t, expected.Specs...).Findings
		for _, want := range slices.Concat(expected.Errors, expected.Warnings) {
			ours := slices.ContainsFunc(spec.Rules, func(rule *finding.Rule) bool { return rule.Name == want.Rule })
			if ours && !slices.ContainsFunc(found, want.meets) {
				t.Errorf("%s: missing %+v", path, want)
			}
		}
		for _, f := range found {
			if f.Severity != finding.Warning && !slices.ContainsFunc(expected.Errors, func(e expectation) bool { return e.meets(f) }) {
				t.Errorf("%s:%d: %s", f.File, f.Line, f.Message)
			}
		}
	}
}

func TestRealSpecsCompile(t *testing.T) {
	for _, dir := range sharedPaths(t, "corpus/[te]*/*") {
		if filepath.Ext(dir) != "" {
			continue
		}
		set := load(t, dir)
		for _, f := range set.Findings {
			if f.Severity != finding.Warning && f.Rule != "duplicate-name" { // the cases say where that one belongs
				t.Errorf("%s:%d: %s", f.File, f.Line, f.Message)
			}
		}
		if err := ir.Compile(set).Validate(); err != nil {
			t.Errorf("%s: %v", dir, err)
		}
	}
}
