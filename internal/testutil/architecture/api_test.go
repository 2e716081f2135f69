package architecture

import (
	"go/ast"
	"path"
	"slices"
	"testing"
	"testing/fstest"
)

// declaration is part of a package-level declaration, and the file whose imports it refers to.
type declaration struct {
	file sourceFile
	node ast.Node
}

// apiWalker visits the types that a client of one package can reach from its exported names.
type apiWalker struct {
	// unvisited has, by name, the signature or type of each declaration. A type also has its exported methods.
	unvisited map[string][]declaration
	leaks     []string
}

// findInternalTypes returns each mention of an internal package in the API of the package that files make up.
func findInternalTypes(files []sourceFile) []string {
	w := apiWalker{unvisited: map[string][]declaration{}}
	for _, file := range files {
		w.indexFile(file)
	}
	for name := range w.unvisited {
		if ast.IsExported(name) {
			w.visitName(name)
		}
	}
	slices.Sort(w.leaks)
	return w.leaks
}

func (w *apiWalker) indexFile(file sourceFile) {
	add := func(name string, node ast.Node) {
		w.unvisited[name] = append(w.unvisited[name], declaration{file, node})
	}
	ast.Inspect(file.File, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil {
				add(node.Name.Name, node.Type)
			} else if node.Name.IsExported() {
				add(receiverTypeName(node.Recv.List[0].Type), node.Type)
			}
		case *ast.TypeSpec:
			add(node.Name.Name, node)
		case *ast.ValueSpec:
			for i, name := range node.Names {
				if node.Type != nil {
					add(name.Name, node.Type)
				} else if i < len(node.Values) { // its type is inferred, so any internal name in its value counts
					add(name.Name, node.Values[i])
				}
			}
		default:
			return true
		}
		return false
	})
}

func receiverTypeName(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

func (w *apiWalker) visitName(name string) {
	declarations := w.unvisited[name]
	delete(w.unvisited, name)
	for _, d := range declarations {
		w.visitNode(name, d.file, d.node)
	}
}

func (w *apiWalker) visitNode(owner string, file sourceFile, root ast.Node) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.StructType:
			for _, field := range node.Fields.List {
				if len(field.Names) == 0 || slices.ContainsFunc(field.Names, (*ast.Ident).IsExported) {
					w.visitNode(owner, file, field.Type)
				}
			}
		case *ast.Field:
			w.visitNode(owner, file, node.Type)
		case *ast.Ident:
			w.visitName(node.Name)
		case *ast.SelectorExpr:
			if qualifier, ok := node.X.(*ast.Ident); ok && importsInternalAs(file, qualifier.Name) {
				w.leaks = append(w.leaks, file.path+": "+owner+" mentions "+qualifier.Name+"."+node.Sel.Name)
			}
		case *ast.BlockStmt:
		default:
			return true
		}
		return false
	})
}

func importsInternalAs(file sourceFile, name string) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		localName := path.Base(importPath(spec))
		if spec.Name != nil {
			localName = spec.Name.Name
		}
		return localName == name && isInternal(importPath(spec))
	})
}

func TestPublicAPIMentionsNoInternalType(t *testing.T) {
	packages := map[string][]sourceFile{}
	for _, file := range repositoryFiles(t) {
		if !file.isTest() && !isInternal(file.path) && !isUnder(file.path, "bench") && file.Name.Name != "main" {
			packages[file.directory()] = append(packages[file.directory()], file)
		}
	}
	for _, files := range packages {
		for _, leak := range findInternalTypes(files) {
			t.Error(leak)
		}
	}
}

func TestOnlyReachableInternalTypesAreReported(t *testing.T) {
	for source, leaks := range map[string]bool{
		"func F(ir.T) {}":            true,
		"type A = ir.T":              true,
		"type S struct{ F []*ir.T }": true,
		"type S struct{ inner }; type inner struct{ F ir.T }":  true,
		"func F() s; type s int; func (*s) M() map[int]ir.T":   true,
		"type I interface{ M(ir.T) }":                          true,
		"const C = ir.None":                                    true,
		"func F() { var _ ir.T }":                              false,
		"type S struct{ f ir.T }; func (S) m(ir.T) {}":         false,
		"func F(s int); type s struct{ F ir.T }; func f(ir.T)": false,
	} {
		files, err := parseFiles(fstest.MapFS{"p.go": {Data: []byte(`package p; import "m/internal/ir"; ` + source)}})
		if err != nil {
			t.Fatal(err)
		}
		if got := findInternalTypes(files); (len(got) > 0) != leaks {
			t.Errorf("%s: got %q", source, got)
		}
	}
}
