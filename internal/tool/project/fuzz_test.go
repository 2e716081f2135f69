package project

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/report"
)

func FuzzConfigIsValidOrRefused(f *testing.F) {
	f.Add("specs_dirs = ['a', '/b']\nfail_on = 'warning'\nbaseline = 'b.json'\n[rules]\nstuck-state = 'off'\n")
	f.Add("[budgets]\nthreads = 2\ntimeout = '90s'\nmax_states = 1_000\nmax_memory = '1.5 GiB'\n")
	f.Add("budgets = {timeout = 1.5, max_memory = 1e3}\r\n[[rules]]\n\"a\\u0062\" = 1979-05-27T07:32:00Z")
	f.Add("[Budgets]\nTimeout = '1s'")
	f.Fuzz(func(t *testing.T, text string) {
		config, err := parseConfig(ConfigName, text[:min(len(text), maxConfigBytes)])
		if err != nil {
			if !strings.HasPrefix(err.Error(), ConfigName+": ") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		b := config.Budgets
		if len(config.SpecsDirs) == 0 || config.UpdateBaseline || min(int64(b.Threads), int64(b.Timeout), b.MaxStates, int64(b.MaxMemory)) < 0 {
			t.Fatalf("got %+v", config)
		}
		for name, severity := range config.Rules {
			if rule := rulesByName()[name]; rule == nil || rule.Severity != finding.Warning ||
				!slices.Contains([]finding.Severity{off, finding.Warning, finding.Error}, severity) {
				t.Fatalf("got %s = %s", name, severity)
			}
		}
	})
}

func FuzzBaselineAcceptsOnlyWhatItLists(f *testing.F) {
	f.Add(`{"version": 1, "accepted": [{"rule": "dead-transition", "entity": "E", "name": "A"}, {"rule": "syntax"}]}`)
	f.Add(`{"accepted": [null, {"rule": "dropped-reaction", "status": "\ud800##["}], "version": 1}`)
	f.Add("{\"version\": 2,\n\"accepted\": [")
	f.Fuzz(func(t *testing.T, text string) {
		counts, err := parseBaseline("b.json", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "b.json:") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		var written bytes.Buffer
		if err := report.Encode(&written, newBaselineFile(counts)); err != nil {
			t.Fatal(err)
		}
		if back, err := parseBaseline("b.json", written.String()); err != nil || !maps.Equal(back, counts) {
			t.Fatalf("%v comes back as %v, %v", counts, back, err)
		}
		dead := finding.Finding{Rule: "dead-transition", Severity: finding.Error, Entity: "E", Name: "A"}
		r := &finding.Report{Findings: []finding.Finding{dead, dead, {Rule: "syntax", Severity: finding.Error}}}
		(&baseline{counts: counts}).apply(r, coverage{config: defaultConfig(), loaded: true, searched: true})
		if r.Finalize(); len(r.Accepted) != min(counts[baselineKeyOf(&dead)], 2) || r.Count(finding.Error) != 3-len(r.Accepted) || r.Verdict != finding.Fail {
			t.Fatalf("got %+v", r)
		}
	})
}
