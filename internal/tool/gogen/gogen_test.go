package gogen_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/temper/temper/internal/tool/gogen"
)

func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func replaceInFile(t *testing.T, file, old, text string) {
	t.Helper()
	data, err := os.ReadFile(file)
	assertNoError(t, err)
	assertNoError(t, os.WriteFile(file, []byte(strings.Replace(string(data), old, text, 1)), 0o600))
}

func TestGeneratedCodeRuns(t *testing.T) {
	const specs = "my [own] specs"
	dir := t.TempDir()
	assertNoError(t, os.CopyFS(dir, os.DirFS("testdata/app")))
	assertNoError(t, os.Rename(filepath.Join(dir, "specs"), filepath.Join(dir, specs)))
	source, err := gogen.Generate("main", os.DirFS(dir), specs)
	assertNoError(t, err)
	temper, err := filepath.Abs("../../..")
	assertNoError(t, err)
	goLine := "go " + strings.TrimPrefix(strings.Fields(runtime.Version())[0], "go") + "\n"
	for name, text := range map[string]string{
		"specs_gen.go": string(source), "go.mod": "module app\n" + goLine, "go.work": goLine + "use .\nuse \"" + filepath.ToSlash(temper) + "\"\n",
	} {
		assertNoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	run := func(want string) {
		t.Helper()
		command := exec.Command("go", "run", ".")
		command.Dir = dir
		command.Env = append(command.Environ(), "GOFLAGS=", "CGO_ENABLED=0", "GOWORK="+filepath.Join(dir, "go.work"))
		if output, err := command.CombinedOutput(); !strings.Contains(string(output), want) {
			t.Fatalf("got %v and\n%s\nwant\n%s", err, output, want)
		}
	}
	run(`Action 'Place' blocked from state 'Draft': guard min_count on 'items' requires >= 1, found 0
<nil> 2 [gift] "soon" -1
<nil> 3 "soon" -1
true true
<nil> 完了 in_progress false
<nil> <nil> a1 Signed "ann" <nil>
0 <nil>
1 <nil>
`)
	for name, isOffered := range map[string]bool{
		") Sign(": true, "Expire": false, ") Confirm(": false, "ApprovalActionConfirm": true, "ApprovalConfirmParams": true, "ByNote": false,
	} {
		if strings.Contains(string(source), name) != isOffered {
			t.Errorf("the source has %q: got %t", name, !isOffered)
		}
	}
	replaceInFile(t, filepath.Join(dir, specs, "order.ioa.toml"), "items >= 1", "items >= 2")
	run("have changed: run go generate")
	replaceInFile(t, filepath.Join(dir, "main.go"), "order.Place(", "order.Plaec(")
	run("order.Plaec undefined")
}

func TestBadPackageNameIsRefused(t *testing.T) {
	for _, name := range []string{"", "_", "func", "my-app"} {
		if _, err := gogen.Generate(name, os.DirFS("testdata/app"), "specs"); err == nil {
			t.Errorf("%q was taken", name)
		}
	}
}
