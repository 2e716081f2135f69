package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/docs/rules"
	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tool/diff"
	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/lint"
)

var codeBlock = regexp.MustCompile("(?ms)^```(\\w+) (\\S+)\n(.*?)^```$")

func TestEachPageShowsItsRuleAndFixesIt(t *testing.T) {
	for _, rule := range project.Rules() {
		t.Run(rule.Name, func(t *testing.T) {
			example, fix, ok := strings.Cut(rules.Page(rule.Name), "\n## Fix\n")
			if !ok || !strings.HasPrefix(example, "# "+rule.Name+"\n") {
				t.Fatal("want docs/rules/NAME.md with the headings # NAME, ## Example and ## Fix")
			}
			files := map[string]string{project.ConfigName: ""}
			for _, block := range codeBlock.FindAllStringSubmatch(example, -1) {
				files[block[2]] = block[3]
			}
			isRule := func(f finding.Finding) bool { return f.Rule == rule.Name }
			command := "verify"
			if lint.Verdict(rule.Name) != "" {
				command = "lint"
			}
			if r := checkFiles(t, command, files); !slices.ContainsFunc(r.Findings, isRule) {
				t.Errorf("the example gives %+v", r.Findings)
			}
			for _, block := range codeBlock.FindAllStringSubmatch(fix, -1) {
				files[block[2]] = patched(t, files[block[2]], block[3])
			}
			if r := checkFiles(t, "verify", files); r.Verdict != finding.Pass || slices.ContainsFunc(r.Findings, isRule) {
				t.Errorf("after the fix: %+v", r.Findings)
			}
		})
	}
}

func TestEachDiffPageShowsItsRule(t *testing.T) {
	for _, rule := range diff.Rules {
		t.Run(rule.Name, func(t *testing.T) {
			_, page, _ := runIn(t.Context(), rootCommand(), "explain", rule.Name)
			blocks := codeBlock.FindAllStringSubmatch(page, -1)
			if len(blocks) != 2 || !strings.Contains(page, "\n## Fix\n") || rule.Summary == "" {
				t.Fatalf("want a summary, and a page with an old spec, a diff and ## Fix; got\n%s", page)
			}
			oldDir := writeFiles(t, map[string]string{"cart.ioa.toml": blocks[0][3]})
			newDir := writeFiles(t, map[string]string{"cart.ioa.toml": patched(t, blocks[0][3], blocks[1][3])})
			if _, stdout, stderr := runIn(t.Context(), rootCommand(), "diff", oldDir, newDir); !strings.Contains(stdout, "["+rule.Name+"]") {
				t.Errorf("the example gives\n%s%s", stdout, stderr)
			}
		})
	}
}

func TestEachPageBelongsToARule(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/rules/*.md")
	if len(pages) != len(allRules()) {
		t.Errorf("%d pages for %d rules", len(pages), len(allRules()))
	}
}

// writeFiles returns a new directory that holds files.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func checkFiles(t *testing.T, command string, files map[string]string) *finding.Report {
	t.Helper()
	dir := writeFiles(t, files)
	args := []string{"-s", dir, "--config", filepath.Join(dir, project.ConfigName)}
	if command == "verify" {
		args = append(args, noZ3)
	}
	return reportOf(t, command, args...)
}

func patched(t *testing.T, text, patch string) string {
	t.Helper()
	var before, after string
	for line := range strings.Lines(patch) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	if strings.Count(text, before) != 1 {
		t.Fatalf("this diff does not match exactly once:\n%s", patch)
	}
	return strings.Replace(text, before, after, 1)
}
