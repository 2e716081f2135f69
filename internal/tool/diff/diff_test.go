package diff_test

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tool/diff"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify/search"
)

// pair is a file of testdata: the directories old and new, and in want the verdict and then, sorted, a line
// "rule Entity.name" for each change, with the length of its trace if it has one.
type pair struct {
	before, after *spec.Set
	want          []string
}

func readPair(t *testing.T, file string) pair {
	t.Helper()
	archive := must(txtar.ParseFile(file))
	files := must(txtar.FS(archive))
	load := func(dir string) *spec.Set {
		set := must(spec.Load(spec.Dir{FS: must(fs.Sub(files, dir)), Path: dir}))
		if (&finding.Report{Findings: set.Findings}).Count(finding.Error) > 0 {
			t.Fatalf("%+v", set.Findings)
		}
		return set
	}
	return pair{before: load("old"), after: load("new"), want: strings.Split(strings.TrimSpace(string(must(fs.ReadFile(files, "want")))), "\n")}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func summarize(ctx context.Context, before, after *spec.Set) []string {
	r := must(diff.Run(ctx, before, after, search.Options{Z3: "no-such-solver"}))
	var lines []string
	for _, change := range r.Changes {
		line, steps := change.Rule+" "+change.Entity+"."+change.Name, int64(0)
		for _, request := range change.Trace {
			if steps += request.Repeat; request.From == "" || request.To == "" || strings.ContainsRune(request.Action, 0) {
				line += fmt.Sprintf(" with the malformed entry %+v", request)
			}
		}
		if change.Trace != nil {
			line += fmt.Sprint(" ", steps)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return append([]string{string(r.Verdict)}, lines...)
}

func TestPairs(t *testing.T) {
	files := must(filepath.Glob("testdata/*.txtar"))
	if len(files) < 20 {
		t.Fatalf("found only %v", files)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			p := readPair(t, file)
			if d := cmp.Diff(p.want, summarize(t.Context(), p.before, p.after)); d != "" {
				t.Errorf("-want +got:\n%s", d)
			}
			if got := summarize(t.Context(), p.after, p.after); got[0] != string(diff.NoChange) {
				t.Errorf("the new version against itself: %v", got)
			}
			if got := summarize(t.Context(), p.after, p.before); p.want[0] != string(diff.NoChange) && got[0] == string(diff.Incomplete) {
				t.Errorf("the other way round: %v", got)
			}
		})
	}
}

func TestATimeoutProvesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"same-redundant-guard", "same-true-invariant"} {
		p := readPair(t, "testdata/"+name+".txtar")
		if got := summarize(ctx, p.before, p.after); got[0] != string(diff.Incomplete) {
			t.Errorf("%s: %v", name, got)
		}
	}
}
