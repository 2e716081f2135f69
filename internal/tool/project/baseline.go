package project

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/lint"
	"github.com/temper/temper/report"
)

const (
	baselineVersion  = 1
	maxBaselineBytes = 64 << 20
)

// baselineKey identifies a finding without its position, so that an edit elsewhere in the file keeps it accepted.
type baselineKey struct {
	Rule   string `json:"rule"`
	Entity string `json:"entity,omitempty"`
	Action string `json:"action,omitempty"`
	Name   string `json:"name,omitempty"`
	Status string `json:"status,omitempty"`
}

func baselineKeyOf(f *finding.Finding) baselineKey {
	return baselineKey{f.Rule, f.Entity, f.Action, f.Name, f.Status}
}

func (k baselineKey) compare(other baselineKey) int {
	return cmp.Or(cmp.Compare(k.Entity, other.Entity), cmp.Compare(k.Rule, other.Rule), cmp.Compare(k.Name, other.Name),
		cmp.Compare(k.Action, other.Action), cmp.Compare(k.Status, other.Status))
}

func (k baselineKey) withoutAction() baselineKey {
	k.Action = ""
	return k
}

func (k baselineKey) String() string {
	text := k.Rule
	if subject := strings.Trim(k.Entity+"."+k.Name, "."); subject != "" {
		text += " for " + subject
	}
	if k.Action != "" {
		text += " of " + k.Action
	}
	if k.Status != "" {
		text += " in " + k.Status
	}
	return text
}

// baselineFile lists a key once for each finding that it accepts.
type baselineFile struct {
	Version  int           `json:"version"`
	Accepted []baselineKey `json:"accepted"`
}

// baseline holds how many findings of each key are accepted. One more of the same key is new.
type baseline struct {
	path   string
	counts map[baselineKey]int
	// ambiguous holds the entries that migrate could not assign to an action.
	ambiguous map[baselineKey]bool
}

func openBaseline(config *Config) (*baseline, error) {
	b := &baseline{path: config.Baseline, counts: map[baselineKey]int{}, ambiguous: map[baselineKey]bool{}}
	if b.path == "" {
		return b, nil
	}
	text, err := readText(b.path, maxBaselineBytes)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case config.UpdateBaseline && (missing || err == nil && text == ""):
		return b, nil
	case missing:
		return nil, fmt.Errorf("there is no baseline %s; --update-baseline writes it", b.path)
	case err != nil:
		return nil, err
	}
	b.counts, err = parseBaseline(b.path, text)
	return b, err
}

func parseBaseline(path, text string) (map[baselineKey]int, error) {
	var file baselineFile
	err := json.Unmarshal([]byte(text), &file)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("%s:%d: not a baseline: %w", path, 1+strings.Count(text[:syntax.ByteOffset], "\n"), syntax.Err)
	}
	switch {
	case file.Version > baselineVersion:
		return nil, fmt.Errorf("%s: the baseline has format version %d, which needs a newer temper", path, file.Version)
	case err != nil || file.Version != baselineVersion || file.Accepted == nil:
		return nil, fmt.Errorf(`%s: not a baseline: expected {"version": 1, "accepted": [{"rule": ...}]}`, path)
	}
	counts := map[baselineKey]int{}
	for _, k := range file.Accepted {
		counts[k]++
	}
	return counts, nil
}

func newBaselineFile(counts map[baselineKey]int) baselineFile {
	file := baselineFile{Version: baselineVersion, Accepted: []baselineKey{}}
	for _, k := range slices.SortedFunc(maps.Keys(counts), baselineKey.compare) {
		file.Accepted = append(file.Accepted, slices.Repeat([]baselineKey{k}, counts[k])...)
	}
	return file
}

// update replaces the entries with the report's findings, and writes the file. It keeps the entries that the run
// did not cover, so that a lint does not undo what a verification accepted.
func (b *baseline) update(r *finding.Report, covered coverage) error {
	switch {
	case covered.interrupted:
		return fmt.Errorf("%s is not updated, since the run was interrupted", b.path)
	case !covered.loaded:
		return fmt.Errorf("%s is not updated: a load error hides its file's findings, so it cannot be accepted", b.path)
	}
	counts := map[baselineKey]int{}
	for i := range r.Findings {
		counts[baselineKeyOf(&r.Findings[i])]++
	}
	for k, n := range b.counts {
		if !covered.isComplete(k.Rule, k.Entity) && !isRetired(k.Rule) && !b.ambiguous[k] {
			counts[k] = max(counts[k], n)
		}
	}
	err := textio.WriteFile(b.path, func(w io.Writer) error { return report.Encode(w, newBaselineFile(counts)) })
	if err == nil {
		b.counts = counts
	}
	return err
}

// migrate adds the action to the entries that have none, as baselines of the first release are written. Such an entry
// could stand for any trigger of its name. So it is assigned to a finding only if it is listed once for each of them.
func (b *baseline) migrate(findings []finding.Finding, triggers triggerIndex) {
	listed := maps.Clone(b.counts)
	for i := range findings {
		key := baselineKeyOf(&findings[i])
		old := key.withoutAction()
		switch {
		case key == old || b.counts[old] == 0 || listed[key] > 0:
		case listed[old] < triggers.counts[[2]string{key.Entity, key.Name}]:
			b.ambiguous[old] = true
		default:
			b.counts[key]++
			if b.counts[old]--; b.counts[old] == 0 {
				delete(b.counts, old)
			}
		}
	}
}

// apply moves the findings that the baseline lists to r.Accepted, and warns of the entries that match no finding.
func (b *baseline) apply(r *finding.Report, covered coverage) {
	remaining, anyStatus := maps.Clone(b.counts), map[baselineKey]bool{}
	for k := range b.counts {
		k.Status = ""
		anyStatus[k] = true
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		// A finding that a verification accepted must not return under the name of a lint.
		verified := baselineKey{Rule: lint.Verdict(f.Rule), Entity: f.Entity, Action: f.Action, Name: f.Name}
		acceptedAsVerdict := !covered.searched && (anyStatus[verified] || anyStatus[verified.withoutAction()])
		if remaining[baselineKeyOf(&f)] <= 0 && !acceptedAsVerdict || isLoadError(&f) {
			return false
		}
		remaining[baselineKeyOf(&f)]--
		r.Accepted = append(r.Accepted, f)
		return true
	})
	at := finding.Position{File: b.path}
	for _, k := range slices.SortedFunc(maps.Keys(remaining), baselineKey.compare) {
		var message, help string
		switch {
		case remaining[k] <= 0:
			continue
		case isRetired(k.Rule):
			warning := newRetiredWarning(k.Rule, at, "run with --update-baseline")
			if !slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Position == at && f.Message == warning.Message }) {
				r.Findings = append(r.Findings, warning)
			}
			continue
		case b.ambiguous[k]:
			message = fmt.Sprintf("the baseline's entry %s names no action, and several actions have a trigger %s, so it accepts nothing", k, k.Name)
			help = "review the findings of " + k.Name + ", then run with --update-baseline"
		case covered.isComplete(k.Rule, k.Entity):
			message = fmt.Sprintf("the baseline accepts %s, which is no longer found", k)
			help = "run with --update-baseline, so that the finding fails if it comes back"
		default:
			continue
		}
		stale := staleBaseline.At(at, k.Entity, k.Name, message)
		stale.Action, stale.Status, stale.Help = k.Action, k.Status, help
		r.Findings = append(r.Findings, stale)
	}
}
