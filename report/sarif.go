package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/temper/temper/docs/rules"
	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/textio"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// Code scanning rejects an upload with more than maxResults results, and shows at most maxLocations of one result.
const (
	maxResults   = 25_000
	maxLocations = 1_000
)

// sarifEscapes keeps a spec's text from being read as a placeholder or an embedded link.
var sarifEscapes = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

type sarifWriter struct {
	relativePath   func(file string) string
	blocks         blockIndex
	identityCounts map[string]int
	// defaultPosition locates a finding about the whole run, since code scanning rejects a result with no location.
	defaultPosition finding.Position
}

func writeSARIF(w io.Writer, r *finding.Report, options Options) error {
	program := ir.Compile(options.specs())
	s := sarifWriter{relativePath: options.relativePaths(), blocks: newBlockIndex(program), identityCounts: map[string]int{}}
	if len(program.Entities) > 0 {
		s.defaultPosition = program.Entities[0].At
	}
	run := sarifRun{ColumnKind: "unicodeCodePoints", Invocations: []sarifInvocation{newSARIFInvocation(r)}}
	run.Tool.Driver = sarifDriver{Name: "temper", Version: options.Version, Rules: describeRules(r, options.Rules)}
	groups := sortBySeverity(groupFindings(r.Findings))
	for _, g := range groups[:min(len(groups), maxResults)] {
		run.Results = append(run.Results, s.newResult(g))
	}
	run.Properties = sarifProperties{
		Verdict: r.Verdict, Delivery: deliveryName(r), NotChecked: r.NotChecked,
		Accepted: len(r.Accepted), Silenced: len(r.Silenced), Omitted: len(groups) - len(run.Results),
	}
	return Encode(w, sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}})
}

// newSARIFInvocation reports what was not checked as notifications, which open no alert.
func newSARIFInvocation(r *finding.Report) sarifInvocation {
	invocation := sarifInvocation{Successful: true}
	for _, text := range r.NotChecked {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"note", newSARIFMessage("not checked: " + text)})
	}
	return invocation
}

// describeRules describes the rules that have findings.
func describeRules(r *finding.Report, all []*finding.Rule) []sarifRule {
	var described []sarifRule
	for _, rule := range all {
		if slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Rule == rule.Name }) {
			summary := sarifMessage{Text: rule.Summary}
			entry := sarifRule{ID: rule.Name, Short: summary, Full: summary, Help: sarifMessage{rule.Summary, rules.Page(rule.Name)}}
			entry.Configuration.Level = severityLevel(rule.Severity)
			described = append(described, entry)
		}
	}
	return described
}

// newSARIFMessage joins the lines that are not empty.
func newSARIFMessage(lines ...string) sarifMessage {
	var escaped []string
	for _, line := range lines {
		if line != "" {
			escaped = append(escaped, sarifEscapes.Replace(textio.EscapeControls(line)))
		}
	}
	return sarifMessage{Text: strings.Join(escaped, "\n")}
}

func (s *sarifWriter) newResult(g *group) sarifResult {
	result := sarifResult{
		RuleID: g.Rule, Level: severityLevel(g.Severity),
		Message:      newSARIFMessage(slices.Concat([]string{g.Message}, formatInduction(g.Induction), []string{g.Note(), g.Help})...),
		Fingerprints: map[string]string{"primaryLocationLineHash": s.computeFingerprint(g.Finding)}, // code scanning reads no other
	}
	if at := cmp.Or(g.Position, s.defaultPosition); at.File != "" {
		result.Locations = []sarifLocation{{Physical: s.locate(at)}}
		if rows := buildTraceRows(g.Finding); len(rows) > 0 {
			result.CodeFlows = []sarifCodeFlow{s.newCodeFlow(rows, at)}
		}
	}
	for _, other := range g.others[:min(len(g.others), maxLocations-1)] {
		if other.Position != g.Position {
			result.Related = append(result.Related, sarifLocation{ID: len(result.Related) + 1, Physical: s.locate(other.Position)})
		}
	}
	if g.Fix != nil {
		location := s.locate(g.Fix.Position)
		result.Fixes = []sarifFix{{[]sarifChange{{location.Artifact, []sarifReplacement{{location.Region, sarifMessage{Text: g.Fix.Text}}}}}}}
	}
	return result
}

// computeFingerprint returns a value that stays the same when lines move, when the file of an entity is renamed, and
// when another status gets the shortest trace of a trigger.
func (s *sarifWriter) computeFingerprint(f *finding.Finding) string {
	parts := []string{f.Rule, cmp.Or(f.Entity, s.relativePath(f.File)), f.Name, f.Action}
	if f.Status != "" && !isPerStatus(f) {
		parts = append(parts, f.Status)
	}
	identity := fmt.Sprintf("%q", parts)
	s.identityCounts[identity]++
	return fmt.Sprintf("%.16x:%d", sha256.Sum256([]byte(identity)), s.identityCounts[identity])
}

func (s *sarifWriter) locate(at finding.Position) sarifPhysicalLocation {
	uri := url.URL{Path: s.relativePath(at.File)}
	return sarifPhysicalLocation{sarifArtifact{uri.String(), "%SRCROOT%"}, sarifRegion{max(at.Line, 1), at.Column, at.EndColumn}}
}

// newCodeFlow locates each row at the block that it takes, or else at fallback. Of a long trace it keeps the end.
func (s *sarifWriter) newCodeFlow(rows []traceRow, fallback finding.Position) sarifCodeFlow {
	var flow sarifCodeFlow
	if omitted := len(rows) - maxLocations; omitted > 0 {
		flow.Message, rows = newSARIFMessage("after "+Count(omitted, "step")+" that the other formats show"), rows[omitted:]
	}
	steps := make([]sarifStep, len(rows))
	for i := range rows {
		text := rows[i].String()
		if rows[i].Number > 0 {
			text = fmt.Sprintf("%d. %s", rows[i].Number, text)
		}
		_, at := s.blocks.findBlock(&rows[i])
		steps[i] = sarifStep{sarifLocation{Physical: s.locate(cmp.Or(at, fallback)), Message: newSARIFMessage(text)}, rows[i].Depth}
	}
	flow.Threads = []sarifThread{{steps}}
	return flow
}
