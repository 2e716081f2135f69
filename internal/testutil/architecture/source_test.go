package architecture

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
)

const modulePrefix = "github.com/temper/temper/"

var repository = os.DirFS("../../..")

// sourceFile is one parsed Go file.
type sourceFile struct {
	*ast.File
	path string // from the root of the repository
}

func (f sourceFile) directory() string { return path.Dir(f.path) }

func (f sourceFile) isTest() bool { return strings.HasSuffix(f.path, "_test.go") }

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, `"`) }

func isInternal(packagePath string) bool {
	return slices.Contains(strings.Split(packagePath, "/"), "internal")
}

// isUnder reports whether packagePath is root or one of its subdirectories.
func isUnder(packagePath, root string) bool { return strings.HasPrefix(packagePath+"/", root+"/") }

// The files are read directly and not through `go list`, so that the test cache sees when they change.
var parseRepository = sync.OnceValues(func() ([]sourceFile, error) { return parseFiles(repository) })

func repositoryFiles(t *testing.T) []sourceFile {
	t.Helper()
	files, err := parseRepository()
	if err != nil || len(files) == 0 {
		t.Fatalf("parsed %d files: %v", len(files), err)
	}
	return files
}

func parseFiles(root fs.FS) (files []sourceFile, err error) {
	err = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		files = append(files, sourceFile{file, name})
		return err
	})
	return files, err
}
