package journal

import "github.com/temper/temper/host"

// candidate is a divergence that later events may show to be undecided, because the journal lacks part of its input.
type candidate struct {
	Divergence
	record       *recordState
	version      int64 // of the event
	stateVersion int64 // see [recordState]
	readsRelated bool
}

// resolveCandidates reports each candidate as a divergence or as undecided.
func (a *auditor) resolveCandidates() {
	for _, c := range a.candidates {
		if why := a.findMissingInput(&c); why == "" {
			a.addDivergence(c.Divergence)
		} else {
			c.Specs += "; but " + why
			if first := a.FirstUndecided; first != nil && c.Position < first.Position && a.filter.matchesRecord(c.Ref) {
				a.FirstUndecided = nil
			}
			a.addUndecided(c.Ref, func() Divergence { return c.Divergence })
		}
	}
}

func (a *auditor) findMissingInput(c *candidate) string {
	switch isStore := a.versions.stored != nil; {
	case !isStore && (c.stateVersion < a.version || c.readsRelated && a.oldestVersion < a.version):
		return "it depends on events from before a swap, whose tables only the database has"
	case c.stateVersion < c.record.erasureVersion, c.readsRelated && c.version < a.erasureVersion:
		return "a later erasure may have replaced a value that earlier tables read"
	}
	return ""
}

// resumeRecord continues the audit of a record after a candidate that e shows to be undecided, if e has its whole state.
func (a *auditor) resumeRecord(t *recordState, e *host.Event) {
	isWhole := e.Kind == host.Erased || e.Kind == host.Carried && a.versions.stored == nil
	if isWhole && t.stateVersion != 0 && t.stateVersion < e.Tables && t.apply(e) == nil {
		t.diverged, t.stateVersion = false, 0
		a.world.updateTotals(t)
	}
}
