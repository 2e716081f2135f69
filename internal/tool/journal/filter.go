package journal

import (
	"time"

	"github.com/temper/temper/host"
)

// Filter chooses events. A part that is empty matches all.
type Filter struct {
	host.Ref
	Action       string
	Since, Until time.Time // both included
}

func (f *Filter) matches(e *host.Event) bool {
	return f.matchesRecord(e.Ref()) && (f.Action == "" || f.Action == e.Action) &&
		(f.Since.IsZero() || !e.At.Before(f.Since)) && (f.Until.IsZero() || !e.At.After(f.Until))
}

func (f *Filter) matchesRecord(ref host.Ref) bool {
	return (f.Entity == "" || f.Entity == ref.Entity) && (f.ID == "" || f.ID == ref.ID)
}
