package architecture

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers maps a package, with its subdirectories, to its row in the table.
type layers map[string]int

// parseLayers reads the packages in the first column of the first Markdown table.
func parseLayers(markdown string) layers {
	table := regexp.MustCompile(`(?m)(^\|.*\n)+`).FindString(markdown)
	packageName, result := regexp.MustCompile("`([^`]+)`"), layers{}
	for row, line := range strings.Split(strings.TrimSpace(table), "\n") {
		for _, match := range packageName.FindAllStringSubmatch(strings.Split(line, "|")[1], -1) {
			result[match[1]] = row
		}
	}
	return result
}

// rowOf returns the row of the longest entry that contains packagePath.
func (l layers) rowOf(packagePath string) (row int, ok bool) {
	longest := ""
	for root := range l {
		if isUnder(packagePath, root) && len(root) > len(longest) {
			longest = root
		}
	}
	row, ok = l[longest]
	return row, ok
}

func (l layers) checkImport(importer, imported string) error {
	importerRow, importerListed := l.rowOf(importer)
	importedRow, importedListed := l.rowOf(imported)
	switch {
	case !importerListed || !importedListed:
		return fmt.Errorf("%s imports %s, and the table lacks one of them", importer, imported)
	case importedRow > importerRow:
		return fmt.Errorf("%s imports %s, which is below it in the table", importer, imported)
	}
	return nil
}

// forEachModuleImport visits the imports of this module's packages by its non-test files.
func forEachModuleImport(t *testing.T, visit func(importer, imported string)) {
	t.Helper()
	for _, file := range repositoryFiles(t) {
		for _, spec := range file.Imports {
			if imported, ok := strings.CutPrefix(importPath(spec), modulePrefix); ok && !file.isTest() {
				visit(file.directory(), imported)
			}
		}
	}
}

func TestImportsFollowTheTableOfLayers(t *testing.T) {
	markdown, err := fs.ReadFile(repository, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	table := parseLayers(string(markdown))
	forEachModuleImport(t, func(importer, imported string) {
		if err := table.checkImport(importer, imported); err != nil {
			t.Errorf("docs/architecture.md: %v", err)
		}
	})
}

func TestOnlyAnImportOfALaterRowIsRejected(t *testing.T) {
	table := parseLayers("text\n| Package | Job |\n|---|---|\n| `a`, `b` | uses `z` |\n| `c` | |\n| `a/late` | |\n\n| `z` | |\n")
	for edge, allowed := range map[[2]string]bool{
		{"c", "a"}: true, {"a", "b"}: true, {"c/sub", "a/sub"}: true, {"a/late", "c"}: true,
		{"a", "c"}: false, {"c", "a/late"}: false, {"c", "z"}: false, {"ab", "a"}: false,
	} {
		if err := table.checkImport(edge[0], edge[1]); (err == nil) != allowed {
			t.Errorf("%s imports %s: got %v", edge[0], edge[1], err)
		}
	}
}

func TestEnginesKnowNothingOfEntities(t *testing.T) {
	isGeneric := func(packagePath string) bool {
		return slices.ContainsFunc([]string{"term", "mdd", "system", "abstraction", "solver", "engine"}, func(name string) bool {
			return isUnder(packagePath, "internal/checker/"+name)
		})
	}
	forEachModuleImport(t, func(importer, imported string) {
		if isGeneric(importer) && !isGeneric(imported) {
			t.Errorf("%s imports %s", importer, imported)
		}
	})
}

func TestInternalHasFewEntries(t *testing.T) {
	const maxEntries = 8
	entries, err := fs.ReadDir(repository, "internal")
	if err != nil || len(entries) > maxEntries {
		t.Errorf("internal/ has %d entries (%v), want at most %d", len(entries), err, maxEntries)
	}
}
