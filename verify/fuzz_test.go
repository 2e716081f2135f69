package verify_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

// fileSeparator separates the files of a set within one input.
const fileSeparator = "\f"

func FuzzVerify(f *testing.F) {
	dirs, err := filepath.Glob("../testdata/cases/*/*")
	if err != nil || len(dirs) == 0 {
		f.Fatal("no cases", err)
	}
	for _, dir := range dirs {
		f.Add(joinSpecFiles(f, dir))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		sources := map[string][]byte{}
		for i, text := range bytes.Split(input, []byte(fileSeparator)) {
			sources[fmt.Sprint(i, ".ioa.toml")] = text
		}
		options := verify.Options{Threads: 1, Timeout: 100 * time.Millisecond, MaxStates: 2000, MaxMemory: 8 << 20, Z3: missingZ3}
		report, err := verify.Run(t.Context(), spec.LoadSources(sources), options)
		if err != nil {
			t.Fatal(err)
		}
		for _, check := range report.Checks {
			if report.Verdict == finding.Pass && check.Result != finding.Proved {
				t.Errorf("a pass with %+v", check)
			}
		}
	})
}

func joinSpecFiles(f *testing.F, dir string) []byte {
	files, _ := filepath.Glob(filepath.Join(dir, "*.ioa.toml"))
	texts := make([][]byte, len(files))
	for i, file := range files {
		var err error
		if texts[i], err = os.ReadFile(file); err != nil {
			f.Fatal(err)
		}
	}
	return bytes.Join(texts, []byte(fileSeparator))
}
