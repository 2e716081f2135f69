package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestInitLeavesAllOrNothing(t *testing.T) {
	// The second file fails, as on a disk that the first one fills.
	specs := fstest.MapFS{"a.ioa.toml": {}, strings.Repeat("b", 300) + ".ioa.toml": {}}
	for _, dir := range []string{".", "new/specs"} {
		top := t.TempDir()
		if _, err := copySpecs(filepath.Join(top, dir), specs); err == nil || !strings.Contains(err.Error(), "nothing was written") {
			t.Errorf("%s: got %v", dir, err)
		}
		if left, err := os.ReadDir(top); err != nil || len(left) > 0 {
			t.Errorf("%s: left %v, %v", dir, left, err)
		}
	}
}
