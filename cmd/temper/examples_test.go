package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
)

const noZ3 = "--z3=no-such-program"

func TestCorrectAppsPassWithoutZ3(t *testing.T) {
	for dir, entityCount := range map[string]int{"specs": 5, "examples/wallet": 3, "examples/saga": 3} {
		r := runVerify(t, "-s", "../../"+dir, noZ3)
		if r.Verdict != finding.Pass || len(r.Findings) > 0 || len(r.Entities) != entityCount {
			t.Errorf("%s: %s for %v: %+v", dir, r.Verdict, r.Entities, r.Findings)
		}
	}
}

func TestEachExampleIsTheAppWithOneBug(t *testing.T) {
	examples, _ := filepath.Glob("../../examples/*-*")
	if len(examples) < 8 {
		t.Fatalf("found only %v", examples)
	}
	for _, dir := range examples {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			rule, originalDir := filepath.Base(dir), "../../specs"
			if rule == "wallet-double-spend" {
				rule, originalDir = "invariant-violated", "../../examples/wallet"
			}
			var rules []string
			for _, f := range runVerify(t, "-s", dir, noZ3).Findings {
				if f.Severity != finding.Warning {
					rules = append(rules, f.Rule)
				}
			}
			if !slices.Equal(slices.Compact(rules), []string{rule}) {
				t.Errorf("found %v", rules)
			}
			var changed []string
			files, _ := filepath.Glob(filepath.Join(originalDir, "*.ioa.toml"))
			for _, file := range files {
				original := readParagraphs(t, file)
				example := readParagraphs(t, filepath.Join(dir, filepath.Base(file)))
				changed = append(changed, slices.DeleteFunc(example, func(p string) bool { return slices.Contains(original, p) })...)
			}
			if len(changed) != 1 || !strings.Contains(changed[0], "# BUG") {
				t.Errorf("want one table that differs from %s, marked # BUG; got %q", originalDir, changed)
			}
		})
	}
}

func readParagraphs(t *testing.T, file string) []string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(text), "\n\n")
}
