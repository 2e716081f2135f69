package editing

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/temper/temper/bench/process"
	"github.com/temper/temper/internal/tool/lsp/lsptest"
)

var (
	specs     = flag.String("specs", "../../specs", "a `directory` of specs that load")
	maxMemory = flag.String("max-memory", "200MiB", "the `budget` of the server in BenchmarkVerify")
)

func build(b *testing.B) (temper, dir string) {
	b.Helper()
	temper, err := process.BuildTemper(b.Context(), b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	dir, err = filepath.Abs(*specs)
	if err != nil {
		b.Fatal(err)
	}
	return temper, dir
}

// measure reports the median and the 95th percentile besides the mean, since a slow keystroke is what is noticed.
func measure(b *testing.B, once func()) {
	b.Helper()
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		once()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms-median")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "ms-p95")
}

func BenchmarkLint(b *testing.B) {
	temper, dir := build(b)
	seconds := 0.0
	measure(b, func() {
		m, err := process.Run(b.Context(), dir, temper, "lint", "--specs-dir", ".")
		if err != nil {
			b.Fatal(err)
		}
		seconds += m.CPUSeconds
	})
	b.ReportMetric(1000*seconds/float64(b.N), "ms-cpu")
}

// BenchmarkEdit changes the largest file, each time in a way that leaves it loading and draws one more lint.
func BenchmarkEdit(b *testing.B) {
	temper, dir := build(b)
	path, text := largestSpec(b, dir)
	server := exec.CommandContext(b.Context(), temper, "lsp")
	editor := lsptest.Start(b, server)
	editor.Open(path, text)
	before, edits := len(editor.Diagnostics(path)), 0
	measure(b, func() {
		edits++
		editor.Change(path, fmt.Sprintf("%s\n[[action]]\nname = 'Impossible%d'\nguard = 'false'\n", text, edits))
		if found := editor.Diagnostics(path); len(found) != before+1 {
			b.Fatalf("got %+v", found)
		}
	})
	reportUsage(b, editor, server)
}

func largestSpec(b *testing.B, dir string) (path, text string) {
	b.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.ioa.toml"))
	for _, other := range paths {
		data, readErr := os.ReadFile(other)
		if err = cmp.Or(err, readErr); len(data) > len(text) {
			path, text = other, string(data)
		}
	}
	if err != nil || path == "" {
		b.Fatalf("no spec in %s: %v", dir, err)
	}
	return path, text
}

// BenchmarkVerify changes a file on disk beside an open one, and waits for the verifier's findings. The wall time
// includes up to a second until the next poll.
func BenchmarkVerify(b *testing.B) {
	temper, source := build(b)
	dir := b.TempDir()
	if err := os.CopyFS(dir, os.DirFS(source)); err != nil {
		b.Fatal(err)
	}
	path, text := largestSpec(b, dir)
	server := exec.CommandContext(b.Context(), temper, "lsp", "--max-memory", *maxMemory)
	editor, edits := lsptest.Start(b, server), 0
	editor.Open(path, text)
	editor.Diagnostics(path)
	measure(b, func() {
		edits++
		other := fmt.Appendf(nil, "automaton = { name = 'Added%d', states = ['Open'], initial = 'Open' }", edits)
		if err := os.WriteFile(filepath.Join(dir, "added.ioa.toml"), other, 0o600); err != nil {
			b.Fatal(err)
		}
		editor.Diagnostics(path) // of the linter
		editor.Diagnostics(path)
	})
	reportUsage(b, editor, server)
}

// reportUsage ends a server, and reports its processor time and its peak resident memory.
func reportUsage(b *testing.B, editor *lsptest.Editor, server *exec.Cmd) {
	b.Helper()
	editor.Quit()
	if err := server.Wait(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(1000*(server.ProcessState.UserTime()+server.ProcessState.SystemTime()).Seconds()/float64(b.N), "ms-cpu")
	b.ReportMetric(float64(server.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
}
