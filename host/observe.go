package host

import (
	"context"
	"log/slog"
	"time"
)

// ObservationKind says what was observed. It suits the name or the label of a metric.
type ObservationKind string

// The kinds of observation.
const (
	Requested    ObservationKind = "request"     // Create or Dispatch returned
	Checked      ObservationKind = "check"       // Check or CheckCreate returned
	TimerFired   ObservationKind = "timer"       // a timeout or schedule sent its action
	TimerNotSet  ObservationKind = "timer_unset" // the field of a schedule_at holds no time
	Called       ObservationKind = "integration" // an integration returned
	CallDropped  ObservationKind = ObservationKind(FailureDropped)
	Swapped      ObservationKind = "swap"           // Open or Swap returned
	WorkFailed   ObservationKind = "worker_fault"   // Run got an error, and will try again
	WorkResumed  ObservationKind = "worker_resumed" // Run continues after ErrTablesReplaced
	Delivered    ObservationKind = "delivery"       // an asynchronous reaction was accepted, or skipped with drop_ok
	ReactionLost ObservationKind = ObservationKind(ReactionDropped)
	ErasureEnded ObservationKind = "erasure" // Erase returned
)

// Observation is one thing that a host did, with what a metric or a span needs. The observer is called from any
// goroutine, and must not block or call the host.
type Observation struct {
	Kind      ObservationKind
	Record    Ref
	Name      string // of the action or integration; for a swap, the digest
	Start     time.Time
	Duration  time.Duration
	Conflicts int     // how often a swap or a deadlock restarted it
	Result    *Result // of an accepted request, timer or delivery
	Err       error
	DropOK    bool // Err is a refusal that the spec intends
}

func (h *Host) observe(ctx context.Context, observation Observation) {
	if observation.Start.IsZero() {
		observation.Start = time.Now()
	}
	observation.Duration = time.Since(observation.Start)
	if level := observation.getLevel(); h.options.Logger.Enabled(ctx, level) {
		attrs := []slog.Attr{slog.String("name", observation.Name), slog.Duration("duration", observation.Duration)}
		if observation.Record.Entity != "" {
			attrs = append(attrs, slog.String("entity", observation.Record.Entity), slog.String("id", observation.Record.ID))
		}
		if observation.Err != nil {
			attrs = append(attrs, slog.String("error", sanitizeErrorText(observation.Err.Error())))
		}
		h.options.Logger.LogAttrs(ctx, level, "temper "+string(observation.Kind), attrs...)
	}
	if h.options.Observer != nil {
		h.options.Observer(ctx, observation)
	}
}

// getLevel is above debug only where no caller gets the error.
func (o *Observation) getLevel() slog.Level {
	if o.DropOK {
		return slog.LevelDebug
	}
	switch o.Kind {
	case CallDropped, ReactionLost, WorkFailed:
		return slog.LevelError
	case TimerFired, TimerNotSet, Called:
		if o.Err != nil {
			return slog.LevelWarn
		}
	case WorkResumed:
		return slog.LevelInfo
	case Requested, Checked, Swapped, Delivered, ErasureEnded:
	}
	return slog.LevelDebug
}
