package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/finding"
)

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestConfigAsWindowsSavesIt(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, ConfigName),
		"\ufeffspecs_dirs = ['my spécs']\r\nbaseline = 'b.json'\r\ndelivery = 'async'\r\n[budgets]\r\ntimeout = '2m'\r\nmax_memory = '1 GiB'\r\n")
	writeFile(t, filepath.Join(dir, "own", ".git"), "")
	want := &Config{
		SpecsDirs: []string{filepath.Join(dir, "my spécs")}, Baseline: filepath.Join(dir, "b.json"),
		FailOn: finding.Undecided, Delivery: Async, Budgets: Budgets{Timeout: 2 * time.Minute, MaxMemory: 1 << 30},
	}
	for from, want := range map[string]*Config{"a/b": want, "own/a": defaultConfig()} {
		if got, err := FindConfig(filepath.Join(dir, from)); err != nil || !cmp.Equal(got, want) {
			t.Errorf("from %s: %+v, %v", from, got, err)
		}
	}
}

func TestConfigErrorsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"spec_dirs = []":                                    "unknown key spec_dirs",
		"\nspecs_dirs = 'specs'":                            "line 2",
		"specs_dirs = []":                                   "specs_dirs is empty",
		"fail_on = 'never'":                                 "expected error, undecided or warning",
		"delivery = 'sync'":                                 "expected declared or async",
		"budgets.timeout = 30":                              "needs a unit",
		"budgets.threads = -1":                              "negative",
		"budgets.max_memory = 'lots'":                       "not a size",
		strings.Repeat("a={", 2600):                         "line 1: invalid TOML",
		strings.Repeat("a={", 99) + strings.Repeat("}", 99): "too-large",
		"rules = 'off'":                                     "table",
		"rules.stuck = 'off'":                               "there is no rule",
		"rules.stuck-state = 'loud'":                        "expected off, warning or error",
		"rules.dropped-reaction = 'off'":                    "is not a warning",
		"rules.undecided = 'off'":                           "is not a warning",
		"\xff\xfea\x00":                                     "UTF-16",
		strings.Repeat("#", maxConfigBytes+1):               "too-large",
	} {
		_, err := ReadConfig(writeFile(t, filepath.Join(t.TempDir(), ConfigName), text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestWhatACommentSilences(t *testing.T) {
	const source = "\ufeff" + `# temper: allow stuck-state: a table, past the next comment
# more words
[first]
a = 1
[second]
b = 1 # temper: allow stuck-state: its own line
c = """
# temper: allow stuck-state: no comment
"""
d = [
  # temper: allow stuck-state: one item
  # more words
  1,
  2,
  3, # temper: allow stuck-state(Other): another name
]
# temper: allow stuck-state: a whole value
e = [
  1]
f = 1 # temper: allow stuck-state
g = 1 # temper: allow dead-transition: an error
h = 1 # temper: allow unknown-target: undecided`
	for _, newline := range []string{"\n", "\r\n"} {
		r := &finding.Report{}
		for _, line := range []int{4, 5, 6, 7, 9, 13, 14, 15, 19, 20} {
			r.Findings = append(r.Findings, finding.Finding{Rule: "stuck-state", Severity: finding.Warning, Line: line})
		}
		r.Findings = append(r.Findings, finding.Finding{Rule: "unknown-target", Severity: finding.Undecided, Line: 22})
		sources := map[string][]byte{"": []byte(strings.ReplaceAll(source, "\n", newline))}
		applySuppressions(r, sources, coverage{config: defaultConfig(), loaded: true, searched: true})
		r.Finalize()
		var got []string
		for _, f := range r.Findings {
			got = append(got, fmt.Sprint(f.Line, strings.TrimPrefix(" "+f.Rule, " stuck-state")))
		}
		want := []string{"5", "7", "9", "14", "15", "15 unused-allow", "20", "20 bad-allow", "21 bad-allow", "22 unknown-target", "22 unused-allow"}
		if !slices.Equal(got, want) || len(r.Silenced) != 4 {
			t.Errorf("got %q and %d silenced", got, len(r.Silenced))
		}
	}
}

func TestTheFirstCommentThatCoversAWarningSilencesIt(t *testing.T) {
	const source = `# temper: allow stuck-state(A): named
# temper: allow stuck-state: outer
[first]
a = 1 # temper: allow stuck-state: inner
b = 1 # temper: allow stuck-state(B): late
c = 1
[second] # temper: allow stuck-state: next`
	r := &finding.Report{}
	for i, name := range []string{"A", "C", "B", "C", "A"} {
		r.Findings = append(r.Findings, finding.Finding{Rule: "stuck-state", Severity: finding.Warning, Name: name, Line: 3 + i})
	}
	applySuppressions(r, map[string][]byte{"": []byte(source)}, coverage{config: defaultConfig(), loaded: true, searched: true})
	var reasons []string
	for _, f := range r.Silenced {
		reasons = append(reasons, f.Reason)
	}
	if !slices.Equal(reasons, []string{"named", "outer", "outer", "outer", "next"}) || len(r.Findings) != 2 {
		t.Errorf("silenced %q, and left %+v", reasons, r.Findings)
	}
}

func TestBaselineAcceptsAKeyOnlyAsOftenAsListed(t *testing.T) {
	dead := finding.Finding{Rule: "dead-transition", Severity: finding.Error, Entity: "E", Name: "A"}
	broken := finding.Finding{Rule: "syntax", Severity: finding.Error}
	b := &baseline{counts: map[baselineKey]int{baselineKeyOf(&dead): 1, baselineKeyOf(&broken): 1}}
	r := &finding.Report{Findings: []finding.Finding{dead, dead, broken}}
	if b.apply(r, coverage{}); len(r.Accepted) != 1 || len(r.Findings) != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestUpdateKeepsWhatTheRunDidNotCover(t *testing.T) {
	searched, loaded := baselineKey{Rule: "dead-transition", Entity: "E"}, baselineKey{Rule: "nonportable", Entity: "E"}
	b := &baseline{path: filepath.Join(t.TempDir(), "b.json"), counts: map[baselineKey]int{searched: 2, loaded: 1}}
	if err := b.update(&finding.Report{}, coverage{config: defaultConfig(), loaded: true}); err != nil {
		t.Fatal(err)
	}
	if back, err := openBaseline(&Config{Baseline: b.path}); err != nil || len(back.counts) != 1 || back.counts[searched] != 2 {
		t.Errorf("got %v, %v", back, err)
	}
}

func TestOptInRuleNeedsASeverity(t *testing.T) {
	defer func() { badAllow.OptIn = false }()
	badAllow.OptIn = true
	for severity, want := range map[finding.Severity]int{"": 0, finding.Warning: 1} {
		config, r := defaultConfig(), &finding.Report{Findings: []finding.Finding{badAllow.At(finding.Position{}, "", "", "")}}
		if severity != "" {
			config.Rules = map[string]finding.Severity{badAllow.Name: severity}
		}
		if config.setSeverities(r); len(r.Findings) != want {
			t.Errorf("%q: got %v", severity, r.Findings)
		}
	}
}
