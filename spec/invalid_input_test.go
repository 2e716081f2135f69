package spec_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/temper/temper/spec"
)

const lamp = "[automaton]\nname = 'Lamp'\nstates = ['Off']\ninitial = 'Off'\n"

func TestErrorInMultilineValueHasKeyPosition(t *testing.T) {
	for _, c := range []struct {
		body          string
		line, keyLine int
	}{
		{"from = [\n'Off',\n'On',\n]", 9, 7},
		{"from = [\n'Off',\n3]", 9, 7},
		{"effect = [\n'n += 1']", 8, 7},
		{"guard = '''\ntrue &&\nlit'''", 9, 7},
		{"guard = '''\ntrue &&'''", 8, 7},
		{"from = ['On',\n'Off']", 7, 0},
		{"guard = [\n{ type = 'is_true', var = 'lit' },\n]", 8, 0},
		{"from = [\n'Off']\nto = 'On'", 9, 0},
	} {
		found := spec.LoadSources(map[string][]byte{"a.ioa.toml": []byte(lamp + "[[action]]\nname = 'Go'\n" + c.body)}).Findings
		if len(found) != 1 || found[0].Line != c.line || found[0].Key.Line != c.keyLine {
			t.Errorf("%q: want line %d and key line %d, got %+v", c.body, c.line, c.keyLine, found)
		}
	}
}

func TestFileWithTooManyItemsIsTooLarge(t *testing.T) {
	var faults strings.Builder
	for i := range 10_010 {
		fmt.Fprintf(&faults, "k%d = 1\n", i)
	}
	for body, want := range map[string]int{strings.Repeat("a.", 1_000_000) + "a = 1": 1, faults.String(): 10_001} {
		found := spec.LoadSources(map[string][]byte{"a.ioa.toml": []byte(lamp + body)}).Findings
		if len(found) != want || found[want-1].Rule != "too-large" || !strings.Contains(found[want-1].Message, "the file has more") {
			t.Errorf("%.20q: got %d findings, want %d that end in too-large", body, len(found), want)
		}
	}
}

func TestMisnamedFileIsAnError(t *testing.T) {
	for _, c := range []struct{ name, text, expectedName string }{
		{"b.toml", lamp, "b.ioa.toml"},
		{"b.txt", "\ufeff" + lamp, "b.ioa.toml"},
		{"b.ioa", lamp, "b.ioa.toml"},
		{"b.ioa.TOML", "", "b.ioa.toml"},
		{"b.ioa.toml.txt", "", "b.ioa.toml"},
		{"b-ioa.toml", "", "b.ioa.toml"},
		{"cross_invariants.toml", "", "cross-invariants.toml"},
		{"Cross-Invariant.toml", "", "cross-invariants.toml"},
		{"cross-invariants.toml.txt", "", "cross-invariants.toml"},
		{"a.base.toml", lamp, ""},
		{"notes.md", lamp, ""},
		{"notes.txt", "see the [automaton] table", ""},
		{"a.ioa.toml~", lamp, ""},
		{"a.ioa.toml.orig", lamp, ""},
		{"temper.toml", "[rules]", ""},
	} {
		set, err := spec.Load(spec.Dir{FS: fstest.MapFS{"a.ioa.toml": {Data: []byte(lamp)}, c.name: {Data: []byte(c.text)}}})
		if err != nil {
			t.Fatal(err)
		}
		if len(set.Findings) != min(1, len(c.expectedName)) ||
			c.expectedName != "" && (set.Findings[0].File != c.name || !strings.Contains(set.Findings[0].Help, "to "+c.expectedName)) {
			t.Errorf("%s: got %+v, want a rename to %q", c.name, set.Findings, c.expectedName)
		}
	}
}

func TestAPipeIsNotOpened(t *testing.T) {
	_, err := spec.Load(spec.Dir{FS: fstest.MapFS{"a.ioa.toml": {Data: []byte(lamp), Mode: fs.ModeNamedPipe}}})
	if err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}
