package tomltree

import (
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

var documents = []string{
	"a = 1\na = 2", "[a]\n[a]", "[a.b]\n[a]\n[a]", "[a.b]\n[a]\nc = 1", "[a.b]\n[a]\nb.c = 1", "a.b = 1\n[a]", "a.b = 1\n[a.c]",
	"a = {}\n[a.b]", "a = {b = 1}\na.c = 1", "a = []\n[[a]]", "[[a]]\n[a]", "[a]\n[[a]]", "[[a]]\n[a.b]\n[[a]]\n[a.b]",
	"a = {b.c = 1, b.d = 2}", "a = {b = 1, b = 2}", "a = 1\n[a.b]", "[[a.b]]\n[a]\nb.c = 1",
	"a = 0x_1", "a = 010", "a = 0o17", "a = 1_000", "a = 9223372036854775808", "a = -inf", "a = 1e3",
	"a = \"\"\"\nx\\\n  y\\u00e9\"\"\"", "a = ''''x''''", "a = \"\"", "a = [\n", "a",
	"a = 2028-02-29", "a = 2027-02-29", "a = 2027-1-5", "a = [24:00:00]", "a = 2027-01-05 10:00:00+01:00",
}

// The library's decoder is the oracle for what is valid TOML.
func FuzzParseAgreesWithTheDecoder(f *testing.F) {
	for _, document := range documents {
		f.Add(document)
	}
	f.Fuzz(func(t *testing.T, document string) {
		source := NewSource("a.toml", []byte(document))
		root, err := Parse(source.Text)
		if err != nil {
			source.Position(err.At)
		}
		var decoded map[string]any
		refusal := toml.Unmarshal(source.Text, &decoded)
		if (err == nil) != (refusal == nil) && (err == nil || !err.TooLarge) && !holdsUncheckedText(root) {
			t.Errorf("we say %v, and the decoder says %v", err, refusal)
		}
	})
}

// holdsUncheckedText reports whether n has a fraction, whose range Parse does not check.
func holdsUncheckedText(n *Node) bool {
	return n.Kind == Float || slices.ContainsFunc(n.Items, holdsUncheckedText)
}

func TestPositionsWithinStrings(t *testing.T) {
	for _, written := range []string{
		`"é X"`, `'\t X'`, `"\t\"\u00e9\U0001F600 X"`, "\"\"\"\na\\\n   b\n X\"\"\"", "'''\n\nX'''", `"""X"""`,
	} {
		source := NewSource("a.toml", []byte("\uFEFF'é' = "+strings.ReplaceAll(written, "\n", "\r\n")))
		root, err := Parse(source.Text)
		if err != nil {
			t.Fatal(written, err)
		}
		n := root.Get("é")
		i := strings.Index(n.Text, "X")
		at := source.Within(n)(i, i+1)
		line := []rune(strings.Split(string(source.Text), "\n")[at.Line-1])
		if got := string(line[at.Column-1 : at.EndColumn-1]); got != "X" {
			t.Errorf("%s: found %q at %+v", written, got, at)
		}
	}
}

func TestValue(t *testing.T) {
	root, err := Parse([]byte("b = [0x10, 1_0.5, true, 'x', nan, 2027-01-05]\n[a]\nz = ['y']"))
	const want = `{"a":{"z":["y"]},"b":[16,10.5,true,"x","nan","2027-01-05"]}`
	if err != nil || root.Value().String() != want {
		t.Errorf("got %s, %v", root.Value(), err)
	}
}

func TestAStrayCharacterIsNamedWhole(t *testing.T) {
	for text, want := range map[string]string{"a =\u00a01": "U+00A0", "a = “b”": "U+201C '“'", "é = 1": "U+00E9 'é'", "a = ?": "U+003F"} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Message, want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
