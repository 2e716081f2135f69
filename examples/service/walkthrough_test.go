package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/temper/temper/specs"
)

// TestWalkthrough runs the program of docs/service.md twice, in a module of its own.
func TestWalkthrough(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	page, err := os.ReadFile("../../docs/service.md")
	check(err)
	readCodeBlock := func(language string) string {
		_, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r", ""), "```"+language+"\n")
		text, _, _ := strings.Cut(rest, "```")
		return text
	}
	dir := t.TempDir()
	checkout, err := filepath.Abs("../..")
	check(err)
	check(os.CopyFS(filepath.Join(dir, "specs"), specs.Files))
	check(os.WriteFile(filepath.Join(dir, "main.go"), []byte(readCodeBlock("go")), 0o600))
	check(os.WriteFile(filepath.Join(dir, "proof.json"), report, 0o600))
	run := func(program string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "CGO_ENABLED=0")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s %v: %v\n%s", program, args, err, out)
		}
		return string(out)
	}
	run("go", "mod", "init", "example.com/bikes")
	run("go", "work", "init", ".", checkout)
	run("go", "build", "-o", "bikes.exe")
	for range 2 {
		if got := run(filepath.Join(dir, "bikes.exe")); got != readCodeBlock("text") {
			t.Errorf("it prints\n%s", got)
		}
	}
}
