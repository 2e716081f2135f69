package main

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// TestPagesShowTrueOutput follows a page from the top. A toml block writes the file that it names, a diff block changes
// the last text and writes that, and a console block holds a command, its exit code and its output.
// TEMPER_UPDATE=1 rewrites the output.
func TestPagesShowTrueOutput(t *testing.T) {
	for _, name := range []string{"diff.md", "mutate.md"} {
		t.Run(name, func(t *testing.T) {
			file, _ := filepath.Abs("../../docs/" + name)
			page, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			t.Chdir(t.TempDir())
			text := ""
			got := codeBlock.ReplaceAllStringFunc(string(page), func(whole string) string {
				block := codeBlock.FindStringSubmatch(whole)
				switch block[1] {
				case "console":
					command, _, _ := strings.Cut(block[3], "\n")
					code, stdout, stderr := runIn(t.Context(), rootCommand(), strings.Fields(command)[2:]...)
					return "```console exit=" + strconv.Itoa(int(code)) + "\n" + command + "\n" + filepath.ToSlash(stdout) + stderr + "```"
				case "diff":
					text = patched(t, text, block[3])
				default:
					text = block[3]
				}
				if err := errors.Join(os.MkdirAll(filepath.Dir(block[2]), 0o777), os.WriteFile(block[2], []byte(text), 0o666)); err != nil {
					t.Fatal(err)
				}
				return whole
			})
			if os.Getenv("TEMPER_UPDATE") != "" {
				page, err = []byte(got), os.WriteFile(file, []byte(got), 0o666)
			}
			if err != nil || got != string(page) || !strings.Contains(got, "```console") {
				t.Errorf("%v; the page should read:\n%s", err, got)
			}
		})
	}
}
