package report

import (
	"errors"
	"html"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/testutil/spectest"
)

func render(t *testing.T, format Format, r *finding.Report, options Options) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, r, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCaretsStandUnderTheirText(t *testing.T) {
	long := strings.Repeat("x", 500)
	for _, c := range []struct {
		source       string
		column, end  int
		line, carets string
	}{
		{"\ufeffa = b\r\n", 5, 6, "a = b", "    ^"},
		{"\ta = b", 2, 3, "    a = b", "    ^"},
		{"é = '状態' x", 6, 8, "é = '状態' x", "     ^^^^"},
		{"\x1b[2J ab", 6, 8, `\x1b[2J ab`, "        ^^"},
		{"\xff ab", 3, 0, `\xff ab`, "     ^"},
		{"ab", 9, 12, "ab", "  ^"},
		{long + "y" + long, 501, 502, "..." + long[:100] + "y" + long[:100] + "...", strings.Repeat(" ", 103) + "^"},
	} {
		at := finding.Position{File: "f", Line: 1, Column: c.column, EndColumn: c.end}
		q, _ := newQuoter(map[string][]byte{"f": []byte(c.source)}).quote(at)
		if line := q.Before + q.Marked + q.After; line != c.line || q.carets() != c.carets {
			t.Errorf("got\n%s\n%s\nwant\n%s\n%s", line, q.carets(), c.line, c.carets)
		}
	}
}

func TestPassingRunSaysWhatItProved(t *testing.T) {
	r := &finding.Report{
		Verdict: finding.Pass, Entities: []string{"A", "B"},
		Checks: []finding.Check{
			{Kind: "transition", Result: finding.Proved}, {Kind: "invariant", Result: finding.Proved},
			{Kind: "invariant", Result: finding.Proved},
		},
		Delivery: finding.AsyncDelivery, NotChecked: []string{"2 field invariants"},
	}
	want := `pass: no findings in 2 entities; 3 of 3 checks proved
  proved: 2 invariants, 1 action that can fire
  delivery: async, for every trigger and spawn
  not checked: 2 field invariants
`
	if diff := cmp.Diff(want, render(t, Text, r, Options{})); diff != "" {
		t.Error(diff)
	}
	if got := render(t, Text, r, Options{Color: true}); !strings.HasPrefix(got, "\x1b[1;32mpass\x1b[0m") {
		t.Errorf("no color in %q", got)
	}
}

func TestVerboseListsChecksAndLemmas(t *testing.T) {
	r := &finding.Report{Verdict: finding.Incomplete, Checks: []finding.Check{
		{
			Entity: "Bank", Kind: "invariant", Name: "Conserved", Result: finding.Proved, Engine: "induction", Assertion: "a == b",
			Lemmas: []finding.Lemma{{Entity: "Account", Assert: "held <= balance"}},
		},
		{Entity: "Bank", Kind: "transition", Name: "Open", Result: finding.Inconclusive},
	}}
	want := `proved    invariant Bank.Conserved (induction)
            assert: a == b
            lemma of Account: held <= balance
undecided transition Bank.Open

incomplete: `
	if got := render(t, Text, r, Options{Verbose: true}); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s", got)
	}
	if got := render(t, Text, r, Options{}); strings.Contains(got, "lemma") {
		t.Errorf("without Verbose:\n%s", got)
	}
	for _, format := range []Format{JSON, HTML} {
		if got := render(t, format, r, Options{Specs: spectest.Of(t, "[automaton]\nname = 'Bank'\nstates = ['S']\ninitial = 'S'")}); !strings.Contains(html.UnescapeString(got), "held <= balance") {
			t.Errorf("%s has no lemma", format)
		}
	}
}

func TestJSONHasNoNullLists(t *testing.T) {
	if got := render(t, JSON, &finding.Report{}, Options{}); strings.Contains(got, "null") {
		t.Error(got)
	}
}

type failingWriter struct{}

var errFull = errors.New("no space left")

func (failingWriter) Write([]byte) (int, error) { return 0, errFull }

func TestEveryFormatReportsAFailedWrite(t *testing.T) {
	for _, format := range Formats {
		if err := Write(failingWriter{}, format, &finding.Report{}, Options{}); !errors.Is(err, errFull) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}
