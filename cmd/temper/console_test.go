package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestPagesShowRealOutput runs each "$ " line of these pages' console blocks beside a copy of specs/ and examples/.
// A line "..." in the output stands for any lines.
func TestPagesShowRealOutput(t *testing.T) {
	for _, page := range []string{"../README.md", "proofs.md", "simulate.md", "replay.md", "vectors.md", "liveness.md", "certificates.md"} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for _, name := range []string{"specs", "examples"} {
				must(os.CopyFS(filepath.Join(dir, name), os.DirFS("../../"+name)))
			}
			text, err := os.ReadFile("../../docs/" + page)
			blocks := regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(string(text), -1)
			if blocks == nil {
				t.Fatalf("no console block: %v", err)
			}
			for _, block := range blocks {
				for _, example := range strings.Split(block[1], "\n$ ")[1:] {
					checkConsole(t, dir, example+"\n")
				}
			}
		})
	}
}

func checkConsole(t *testing.T, dir, example string) {
	line, shown, _ := strings.Cut(example, "\n")
	for _, program := range []string{"python3", "cvc5"} {
		if _, err := exec.LookPath(program); err != nil && strings.Contains(line, program) {
			t.Skip(program, "is not installed")
		}
	}
	command := exec.CommandContext(t.Context(), "sh", "-c", line)
	command.Dir, command.Env = dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	out, _ := command.CombinedOutput() // the output tells
	if !regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "\\.\\.\\.\n", "(?:.*\n)*") + "$").Match(out) {
		t.Errorf("%s prints:\n%s", line, out)
	}
}
