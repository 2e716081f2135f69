package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"time"

	"github.com/temper/temper/finding"
)

// Options configures a [Host]. All but one of Proof and Unproved may be left out.
type Options struct {
	// Proof is the verifier's report on the tables: see [ReadProof].
	Proof *finding.Report
	// Unproved lets tables in with no report, here and in [Host.Swap]. A report that is given must still be a proof.
	Unproved bool
	// SwapOptions applies to the swap that [Open] makes, and to no later one.
	SwapOptions

	// Integrations has a function for each outside call that the tables make, under the name of its module, adapter
	// or hook, or else of the trigger or [[integration]].
	Integrations map[string]Integration
	// Outside looks up, for each related type that the tables lack, the status of a record: "" if there is none. It runs
	// during a request or a swap, and must not call this host.
	Outside map[string]func(ctx context.Context, id string) (string, error)
	// Handled lists the spec keys, such as "cedar_gate", that the host cannot enforce and the service takes upon itself.
	Handled []string

	Now      func() time.Time // the clock; time.Now
	NewID    func() string    // the id of a new record; 128 random bits
	Logger   *slog.Logger     // slog.Default()
	Observer func(context.Context, Observation)

	Poll        time.Duration // how often Run and Follow look for what other processes committed; 250 ms
	Workers     int           // concurrent calls of each integration in this process; 8
	CallTimeout time.Duration // for one call of an integration; 1 minute
	MaxAttempts int           // calls of an integration that keeps failing with a [Transient] error; 45, over at least a day
}

func (o Options) withDefaults() Options {
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.NewID == nil {
		o.NewID = rand.Text
	}
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.Poll = cmp.Or(max(o.Poll, 0), 250*time.Millisecond)
	o.Workers = cmp.Or(max(o.Workers, 0), 8)
	o.CallTimeout = cmp.Or(max(o.CallTimeout, 0), time.Minute)
	o.MaxAttempts = cmp.Or(max(o.MaxAttempts, 0), defaultMaxAttempts)
	return o
}
