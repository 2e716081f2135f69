// Package spectest gives tests specs to work on: [Files] from texts, and a set that must have no error from [Load].
package spectest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
)

// Files names each spec by its index. A text that declares no automaton is the cross-invariants.
func Files(texts ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i, text := range texts {
		name := fmt.Sprintf("spec%d.ioa.toml", i)
		if !strings.Contains(text, "automaton") {
			name = "cross-invariants.toml"
		}
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

// Load reads the specs at the root of files, and ends the test at their first error.
func Load(t testing.TB, files fs.FS) *spec.Set {
	t.Helper()
	set, err := spec.Load(spec.Dir{FS: files})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range set.Findings {
		if f.Severity == finding.Error {
			t.Fatalf("%s:%d: %s\n%s", f.File, f.Line, f.Message, set.Sources[f.File])
		}
	}
	return set
}

// Of loads texts as [Files] names them.
func Of(t testing.TB, texts ...string) *spec.Set {
	t.Helper()
	return Load(t, Files(texts...))
}

// SharedDir returns a directory below ../shared, which is beside the module. It skips the test if that is absent.
func SharedDir(t testing.TB, name string) string {
	t.Helper()
	root, err := os.Getwd()
	for err == nil && root != filepath.Dir(root) {
		root = filepath.Dir(root)
		dir := filepath.Join(root, "shared", name)
		if _, err := os.Stat(dir); err == nil {
			return dir
		}
	}
	t.Skipf("there is no ../shared/%s", name)
	return ""
}
