package family_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/temper/temper/bench/family"
)

func files(t *testing.T, name string, size int, options family.Options) fstest.MapFS {
	t.Helper()
	dir, err := family.Files(name, size, options)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestSameAsReferenceScript(t *testing.T) {
	const script, size = "../../../shared/bench/family", 11
	if _, err := os.Stat(script); err != nil {
		t.Skip("the reference script is missing:", err)
	}
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("the reference script needs python3")
	}
	for _, name := range []string{"checklist", "pipeline", "quota", "fleet"} {
		out := t.TempDir()
		if text, err := exec.Command("python3", script, name, strconv.Itoa(size), out).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, text)
		}
		got := files(t, name, size, family.Options{})
		if want, err := os.ReadDir(out); err != nil || len(want) != len(got) {
			t.Errorf("%s: got %d files, want %d (%v)", name, len(got), len(want), err)
		}
		for path, file := range got {
			if want, err := os.ReadFile(filepath.Join(out, path)); err != nil || string(want) != string(file.Data) {
				t.Errorf("%s/%s: got\n%s\nwant\n%s (%v)", name, path, file.Data, want, err)
			}
		}
	}
}

func TestBugChangesOneSpec(t *testing.T) {
	for _, f := range family.All {
		sound, changed := files(t, f.Name, 8, family.Options{}), 0
		for path, file := range files(t, f.Name, 8, family.Options{Bug: true}) {
			if path != family.SpinModel && string(file.Data) != string(sound[path].Data) {
				changed++
			}
		}
		if changed != 1 {
			t.Errorf("%s: %d specs changed", f.Name, changed)
		}
	}
}

func TestShuffleHidesTheOrder(t *testing.T) {
	neighbours := 0
	dir := files(t, "pipeline", 100, family.Options{Shuffle: true})
	for i := 10; i < 99; i++ {
		if strings.Contains(string(dir["stage0"+strconv.Itoa(i+1)+".ioa.toml"].Data), "Stage0"+strconv.Itoa(i)) {
			neighbours++
		}
	}
	if neighbours > 5 {
		t.Errorf("%d stages still follow the one that their name suggests", neighbours)
	}
}

func TestBadArguments(t *testing.T) {
	if _, err := family.Files("ring", 2, family.Options{}); err == nil || !strings.Contains(err.Error(), "at least 3") {
		t.Errorf("a ring of two: %v", err)
	}
	if _, err := family.Files("star", 5, family.Options{}); err == nil || !strings.Contains(err.Error(), "pipeline") {
		t.Errorf("an unknown name: %v", err)
	}
}
