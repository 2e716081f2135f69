package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the parts of the page
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/diagram"
	"github.com/temper/temper/internal/textio"
)

var (
	//go:embed html/page.html
	pageTemplate string
	//go:embed html/page.css
	pageStyle string
	//go:embed html/page.js
	pageScript string
)

// page is the data of the template.
type page struct {
	summary
	Version, Digest    string
	Findings, Accepted []*findingCard
	Silenced           []finding.Silenced
	Links              *figure // nil if no entity is linked
	Entities           []*entityCard
	Style              template.CSS
	Script             template.JS
	ScriptHash         string // the content security policy admits only this script
}

type figure struct {
	Name string
	SVG  template.HTML // empty if the diagram is too large
}

type entityCard struct {
	figure
	Outcome, Headline string
	Findings          []*findingCard
	Checks            []finding.Check
}

func writeHTML(w io.Writer, r *finding.Report, options Options) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"text": textio.EscapeControls, "position": formatPosition, "shortPosition": formatShortPosition, "induction": formatInduction,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // a template makes many small writes
	if err := t.Execute(out, newPage(r, options)); err != nil {
		return err
	}
	return out.Flush()
}

func newPage(r *finding.Report, options Options) *page {
	scriptHash := sha256.Sum256([]byte(pageScript))
	p := &page{
		summary: summarize(r, options), Version: options.Version, Digest: r.Digest, Silenced: r.Silenced,
		Style: template.CSS(diagram.Style + pageStyle), Script: template.JS(pageScript),
		ScriptHash: base64.StdEncoding.EncodeToString(scriptHash[:]),
	}
	if p.FailsOnWarning {
		p.Outcome = string(finding.Fail)
	}
	marked := slices.Concat(r.Findings, r.Accepted)
	for i := range r.Silenced {
		marked = append(marked, r.Silenced[i].Finding)
	}
	diagrams := diagram.NewBuilder(options.specs(), marked)
	cards := &cardBuilder{quoter: newQuoter(options.Sources), blocks: newBlockIndex(diagrams.Program)}
	p.Findings, p.Accepted = cards.buildCards(r.Findings, false), cards.buildCards(r.Accepted, true)
	if links := diagrams.Links(); !links.IsEmpty() {
		p.Links = new(newFigure(links))
	}
	byName := map[string]*entityCard{}
	for _, entity := range diagrams.Program.Entities {
		byName[entity.Name] = &entityCard{figure: newFigure(diagrams.Entity(entity))}
		p.Entities = append(p.Entities, byName[entity.Name])
	}
	for _, check := range r.Checks {
		if entity := byName[check.Entity]; entity != nil {
			entity.Checks = append(entity.Checks, check)
		}
	}
	for _, card := range slices.Concat(p.Findings, p.Accepted) {
		for _, name := range card.entityNames() {
			if entity := byName[name]; entity != nil {
				entity.Findings = append(entity.Findings, card)
			}
		}
	}
	runIsUndecided := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Severity == finding.Undecided && f.Entity == "" })
	for _, entity := range p.Entities {
		slices.SortStableFunc(entity.Checks, compareChecks)
		entity.summarize(options.FailOn, runIsUndecided)
	}
	return p
}

// compareChecks puts the checks that are not proved first, and otherwise follows the order of checkKinds.
func compareChecks(a, b finding.Check) int {
	rank := func(check *finding.Check) int {
		if check.Result != finding.Proved {
			return -1
		}
		return slices.IndexFunc(checkKinds, func(kind checkKind) bool { return kind.name == check.Kind })
	}
	return rank(&a) - rank(&b)
}

func newFigure(graph *diagram.Graph) figure {
	svg, _ := graph.InlineSVG() // the template shows a notice for a diagram that is too large
	return figure{graph.Name, template.HTML(svg)}
}

// summarize sets the verdict of the entity alone, and its headline. runIsUndecided is set if an undecided finding
// applies to every entity.
func (e *entityCard) summarize(failOn finding.Severity, runIsUndecided bool) {
	counts, hasAccepted := map[finding.Severity]int{}, false
	for _, card := range e.Findings {
		if !card.Accepted {
			counts[card.Severity]++
		} else if card.Severity != finding.Warning {
			hasAccepted = true
		}
	}
	hasUnproved := slices.ContainsFunc(e.Checks, func(c finding.Check) bool { return c.Result != finding.Proved })
	switch {
	case counts[finding.Error] > 0, failOn == finding.Warning && counts[finding.Warning] > 0:
		e.Outcome = string(finding.Fail)
	case counts[finding.Undecided] == 0 && hasAccepted:
		e.Outcome = baselined
	case counts[finding.Undecided] > 0, hasUnproved, runIsUndecided:
		e.Outcome = string(finding.Incomplete)
	default:
		e.Outcome = string(finding.Pass)
	}
	parts := []string{formatCounts(counts)}
	if parts[0] == "" {
		parts = nil
	}
	if len(e.Checks) > 0 {
		parts = append(parts, formatProvedRatio(e.Checks))
	}
	e.Headline = strings.Join(parts, "; ")
}
