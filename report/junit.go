package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Class   string       `xml:"classname,attr"`
	Name    string       `xml:"name,attr"`
	File    string       `xml:"file,attr,omitempty"`
	Line    int          `xml:"line,attr,omitempty"`
	Failure *junitResult `xml:"failure"`
	Error   *junitResult `xml:"error"`
	Skipped *junitResult `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitResult struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) add(test junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

// writeJUnit writes a suite for each entity. A proved check passes, an error fails, an undecided check is a test
// error, and an accepted finding or what was not checked is skipped. A warning passes with output, unless it fails the run.
func writeJUnit(w io.Writer, r *finding.Report, options Options) error {
	cases, seen := map[string][]junitCase{}, map[[2]string]int{}
	for _, test := range buildJUnitCases(r, options) {
		key := [2]string{test.Class, test.Name}
		if seen[key]++; seen[key] > 1 { // GitLab shows only the first test of a name
			test.Name = fmt.Sprintf("%s (%d)", test.Name, seen[key])
		}
		cases[test.Class] = append(cases[test.Class], test)
	}
	all := junitSuites{Name: "temper"}
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		suite := junitSuite{junitCounts{Name: name}, []junitProperty{{"delivery", deliveryName(r)}}, cases[name]}
		for _, test := range suite.Cases {
			suite.add(test)
			all.add(test)
		}
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

func buildJUnitCases(r *finding.Report, options Options) []junitCase {
	var cases []junitCase
	relativePath := options.relativePaths()
	// A server follows a test from run to run by its name, so a check has the same one whether it holds or not.
	unproved := map[[2]string][]string{} // the kinds of check, by entity and name
	for _, check := range r.Checks {
		if key := [2]string{check.Entity, check.Name}; check.Result == finding.Proved {
			test := newJUnitCase(check.Entity, check.Kind, check.Name)
			test.File, test.Line = textio.SanitizeLine(relativePath(check.File)), check.Line
			cases = append(cases, test)
		} else if !slices.Contains(unproved[key], check.Kind) {
			unproved[key] = append(unproved[key], check.Kind)
		}
	}
	groups := groupFindings(r.Findings)
	for i, f := range slices.Concat(groups, groupFindings(r.Accepted)) {
		test := newJUnitCase(f.Entity, f.Rule, f.Name)
		if kinds := unproved[[2]string{f.Entity, f.Name}]; len(kinds) == 1 && f.Severity != finding.Warning {
			test = newJUnitCase(f.Entity, kinds[0], f.Name)
		}
		test.File, test.Line = textio.SanitizeLine(relativePath(f.File)), f.Line
		result := &junitResult{Message: textio.SanitizeLine(f.Message), Type: f.Rule, Text: f.describe()}
		switch {
		case i >= len(groups):
			test.Skipped = &junitResult{Message: "accepted by the baseline: " + result.Message}
		case f.Severity == finding.Error, f.Severity == finding.Warning && options.FailOn == finding.Warning:
			test.Failure = result
		case f.Severity == finding.Undecided:
			test.Error = result
		default:
			test.Output = "warning: " + strings.ReplaceAll(result.Text, "[[ATTACHMENT|", `[[ATTACHMENT\|`) // in output, that names a file
		}
		cases = append(cases, test)
	}
	if len(cases) == 0 { // CI systems take a file with no test for a broken one
		cases = append(cases, newJUnitCase("", "no findings"))
	}
	for _, text := range r.NotChecked {
		test := newJUnitCase("", "not checked:", text)
		test.Skipped = &junitResult{Message: test.Name}
		cases = append(cases, test)
	}
	return cases
}

func newJUnitCase(entity string, words ...string) junitCase {
	return junitCase{Class: textio.SanitizeLine(cmp.Or(entity, "specs")), Name: textio.SanitizeLine(strings.TrimSpace(strings.Join(words, " ")))}
}
