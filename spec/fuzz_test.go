package spec_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

const validSpecs = "../internal/ir/testdata/*/*.toml"

func readAll(t testing.TB, pattern string) [][]byte {
	var sources [][]byte
	files, _ := filepath.Glob(pattern)
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, source)
	}
	if len(sources) == 0 {
		t.Fatal("no file matches", pattern)
	}
	return sources
}

// checkAnyInput holds for all input: each finding lies within the file, and what loads compiles to valid tables.
func checkAnyInput(t *testing.T, name string, source []byte) {
	set := spec.LoadSources(map[string][]byte{name: source})
	for _, f := range set.Findings {
		if f.Line < 1 || f.Line > bytes.Count(source, []byte("\n"))+1 || f.Column < 1 || f.Message == "" {
			t.Fatalf("invalid position: %+v in\n%s", f, source)
		}
	}
	if len(set.Entities) > 0 {
		if err := ir.Compile(set).Validate(); err != nil {
			t.Fatalf("%v in\n%s", err, source)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, source := range slices.Concat(readAll(f, "testdata/findings/*/*.toml"), readAll(f, validSpecs), readAll(f, "../jit/testdata/format-2/*.toml")) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		checkAnyInput(t, "a.ioa.toml", source)
		checkAnyInput(t, "cross-invariants.toml", source)
	})
}

// Random bytes seldom stay valid TOML, so this leaves out each key and corrupts each string, one at a time.
func TestEachSingleEditOfAValidSpec(t *testing.T) {
	edits := map[string][]string{
		`(, )?\w+ = ("[^"\n]*"|\[[^\[\]\n]*\]|\w+)`: {""},
		`"[^"\n]*"`: {`""`, `"Status"`, `"id"`, `{}`, `[]`},
	}
	for _, source := range slices.Concat(readAll(t, validSpecs), readAll(t, "../jit/testdata/format-2/*.toml")) {
		for pattern, replacements := range edits {
			for _, at := range regexp.MustCompile(pattern).FindAllIndex(source, -1) {
				for _, replacement := range replacements {
					checkAnyInput(t, "a.ioa.toml", slices.Concat(source[:at[0]], []byte(replacement), source[at[1]:]))
				}
			}
		}
	}
}
