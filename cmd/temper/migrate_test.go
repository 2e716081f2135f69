package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

func TestMigratingRealSpecsKeepsDigestErrorsAndComments(t *testing.T) {
	dirs, _ := filepath.Glob("../../../shared/corpus/[te]*/*")
	if len(dirs) == 0 {
		t.Skip("the corpus is not beside this clone")
	}
	oldSpelling := regexp.MustCompile(`(?m)^[^#\n]*type = "(min_count|is_true|cross_entity_state|increment|set_bool)"|^(require|to_state) =`)
	for _, original := range dirs {
		if filepath.Ext(original) != "" {
			continue
		}
		t.Run(filepath.Base(original), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(os.CopyFS(dir, os.DirFS(original)))
			set, err := spec.LoadDirs(dir)
			if must(err); len(set.Entities) == 0 || slices.ContainsFunc(set.Files, func(f *spec.File) bool { return !f.Loaded }) {
				t.Skip("it does not load")
			}
			want := preservedProperties(t, set)
			if said := migrateInPlace(t, dir); strings.Contains(said, "the whole file") {
				t.Error(said)
			}
			set, err = spec.LoadDirs(dir)
			must(err)
			if diff := cmp.Diff(want, preservedProperties(t, set)); diff != "" {
				t.Error(diff)
			}
			for path, text := range set.Sources {
				if found := oldSpelling.Find(text); found != nil {
					t.Errorf("%s still has %s", path, found)
				}
			}
			if said := migrateInPlace(t, dir); !strings.HasSuffix(said, "nothing to rewrite\n") {
				t.Errorf("the second run says %s", said)
			}
		})
	}
}

func migrateInPlace(t *testing.T, dir string) string {
	var said bytes.Buffer
	root := rootCommand()
	root.SetArgs([]string{"migrate", "--write", "-s", dir})
	root.SetErr(&said)
	if code := run(t.Context(), root); code != exitClean {
		t.Fatal(code, said.String())
	}
	return said.String()
}

// preservedProperties returns the digest of a set, the verifier's errors and the comments in their order.
func preservedProperties(t *testing.T, set *spec.Set) []string {
	report, err := verify.Run(t.Context(), set, verify.Options{})
	must(err)
	facts := []string{ir.Compile(set).Digest()}
	for _, f := range report.Findings {
		if f.Severity == finding.Error {
			facts = append(facts, fmt.Sprint(f.Rule, f.Entity, f.Name, f.Status))
		}
	}
	for _, file := range set.Files {
		text := set.Sources[file.Path]
		for _, c := range tomltree.OutlineOf(text).Comments {
			facts = append(facts, string(text[c.Start:c.End]))
		}
	}
	return facts
}
