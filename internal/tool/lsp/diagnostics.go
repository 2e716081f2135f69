package lsp

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/report"
	"github.com/temper/temper/spec"
)

// check is what the editor was last told about one set.
type check struct {
	dir       string // one of its directories
	diskState string // see [workspace.diskState]
	sources   map[string][]byte
	shown     map[string][]diagnostic // by path
	cancel    context.CancelFunc      // ends the verification, if one runs
}

// refresh lints the set that a directory belongs to, and after a save starts to verify it.
func (s *server) refresh(dir string, reason cause) {
	w := s.workspaceOf(dir)
	key := w.key()
	for oldKey, old := range s.checks {
		if old.dir == dir && oldKey != key { // temper.toml has changed the directories of the set
			old.cancel()
			s.publish(old, newSnapshot(&workspace{}, &spec.Set{}, s.documents), nil)
			delete(s.checks, oldKey)
		}
	}
	if s.checks[key] == nil {
		s.checks[key] = &check{cancel: func() {}}
	}
	c := s.checks[key]
	c.dir, c.diskState = dir, w.diskState(s.documents)
	snap, err := s.current(w)
	if err != nil {
		snap.set = &spec.Set{Findings: snap.inOpenFiles(err)}
	} else if reason == visited && maps.EqualFunc(c.sources, snap.set.Sources, bytes.Equal) {
		s.publish(c, snap, c.shown) // the verifier's findings remain valid
		return
	}
	c.cancel()
	c.sources = snap.set.Sources
	r, err := project.Lint(s.ctx, snap.set, w.config)
	if err != nil { // the baseline cannot be read
		s.showError(err)
		w.config.Baseline = ""
		r, _ = project.Lint(s.ctx, snap.set, w.config)
	}
	s.publish(c, snap, snap.diagnostics(r))
	if reason == saved && len(snap.set.Entities) > 0 {
		s.verify(c, snap)
	}
}

// inOpenFiles shows why a set cannot be read where the user is looking, so that it is not taken for a set with no findings.
func (s *snapshot) inOpenFiles(err error) (findings []finding.Finding) {
	for path := range s.documents {
		if slices.Contains(s.dirs, filepath.Dir(path)) {
			findings = append(findings, finding.Finding{Severity: finding.Error, File: path, Message: err.Error()})
		}
	}
	return findings
}

func (s *server) verify(c *check, snap *snapshot) {
	options, err := s.options.Verify(snap.config.Budgets)
	if err != nil {
		s.showError(err)
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	c.cancel = cancel
	s.searches.Go(func() error {
		defer recoverPanic(func(err error) { s.post(func() { s.showError(err) }) })
		r, err := project.Verify(ctx, snap.set, snap.config, options)
		s.post(func() {
			defer cancel()
			switch {
			case ctx.Err() != nil || slices.ContainsFunc(snap.dirs, func(dir string) bool { return s.pending[dir] != visited }):
			case err != nil:
				s.showError(err)
			default:
				s.publish(c, snap, snap.diagnostics(r))
			}
		})
		return nil
	})
}

// publish sends the diagnostics of each open file of the set, and of each other file for which they have changed.
func (s *server) publish(c *check, snap *snapshot, found map[string][]diagnostic) {
	paths := slices.Concat(slices.Collect(maps.Keys(found)), slices.Collect(maps.Keys(c.shown)), slices.Collect(maps.Keys(snap.documents)))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		notice := publishDiagnosticsParams{URI: snap.uri(path), Diagnostics: append([]diagnostic{}, found[path]...)}
		if d := snap.documents[path]; d != nil && slices.Contains(snap.dirs, filepath.Dir(path)) {
			notice.Version = &d.version
		} else if slices.Equal(found[path], c.shown[path]) {
			continue
		}
		s.notify("textDocument/publishDiagnostics", notice)
	}
	c.shown = found
}

// diagnostics leaves out stale entries of the baseline, which are not errors in the text being edited.
func (s *snapshot) diagnostics(r *finding.Report) map[string][]diagnostic {
	found := map[string][]diagnostic{}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.File != "" && f.File != s.config.Baseline {
			found[f.File] = append(found[f.File], s.diagnostic(f))
		}
	}
	return found
}

var severities = map[finding.Severity]int{
	finding.Error: severityError, finding.Warning: severityWarning, finding.Undecided: severityInformation,
}

func (s *snapshot) diagnostic(f *finding.Finding) diagnostic {
	return diagnostic{s.rangeOf(f.Position), severities[f.Severity], f.Rule, "temper", report.Describe(f)}
}
