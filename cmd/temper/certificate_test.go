package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
)

func TestCertificateNamesAreSafeAndDistinct(t *testing.T) {
	var set certificateSet
	for line, name := range slices.Backward([]string{"Go", "go", "Go", "../../x y", "é", strings.Repeat("n", 300)}) {
		if err := set.add(finding.Check{Entity: "T", Kind: "reaction", Name: name, Line: line}, []byte(name)); err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	if err := set.writeFiles(dir); err != nil {
		t.Fatal(err)
	}
	entries, err := os.ReadDir(dir)
	var got []string
	for _, entry := range entries {
		got = append(got, strings.TrimSuffix(strings.TrimPrefix(entry.Name(), "reaction.T."), ".smt2"))
	}
	if want := []string{"Go.3", "Go", "_", "_x_y", "go.2", strings.Repeat("n", 64)}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
