package verify_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/verify"
	"github.com/temper/temper/verify/search"
)

const (
	// requesterType stores the subject who sends Go.
	requesterType = "A: S W Done; var requester string ''; Go(requester=subject) S>W"
	// ownerType lets any subject send Go.
	ownerType = "A: S W Done; var owner string 'root'; Go S>W"
	// userType has a timer that passes a stored string.
	userType = "A: S W Done; var u string ''; Go(u) S>W if params.u != ''; timeout W: T with args = { owner = 'u' }"
	ends     = `; liveness L: eventually = "status != 'W'"`
)

// Each entry is as in ruleCases.
var hostingCases = []struct{ name, specs, want string }{
	// A parameter with a `source` is the caller who started the timer or the call.
	{"a timer has the caller who armed it", requesterType + "; T(who=subject) W>Done if params.who == requester by timer; timeout W: T" + ends, ""},
	{"a timer has no other caller", requesterType + "; T(who=subject) W>Done if params.who != requester by timer; timeout W: T", "unreachable-state Done, dead-transition T, dropped-timer T 2"},
	{"a reset gives a timer another caller", requesterType + "; Touch W; T(who=subject) W>Done if params.who == requester by timer; timeout W: T with reset_on = ['Touch']", "dropped-timer T 3"},
	{"a timer can have any caller", ownerType + "; T(who=subject) W>Done if params.who == owner by timer; timeout W: T with drop_ok = true" + ends, "liveness-violated L 1"},
	{"a guard on the caller protects a timer", "A: S W Done; Go(user=subject) S>W if params.user == 'root'; T(who=subject) W>Done if params.who == 'root' by timer; timeout W: T" + ends, ""},
	{"a timer has the caller who created its record", "A: W Done; T(who=subject) W>Done if params.who != 'root' by timer; timeout W: T", "dropped-timer T 1"},
	{"a timer passes its caller on", "A: S V W Done; var requester string ''; Go(requester=subject) S>V; Next V>W by timer; timeout V: Next; T(who=subject) W>Done if params.who == requester by timer; timeout W: T", ""},
	{"the label is not the subject", requesterType + "; T(who=agent_label) W>Done if params.who == requester by timer; timeout W: T", "dropped-timer T 2"},
	{"a timer stores its caller", requesterType + "; var who string ''; T(who=subject) W>Done by timer; timeout W: T; invariant I: status == 'Done' => who == requester", ""},
	{"a schedule has the caller who set it", requesterType + " do schedule('T', 5); T(who=subject) W>Done if params.who == requester by timer" + ends, ""},
	{"a schedule has no other caller", requesterType + " do schedule('T', 5); T(who=subject) W>Done if params.who != requester by timer", "unreachable-state Done, dropped-timer T 2, dead-transition T"},
	{"two schedules keep their callers", "A: W Done; var last string ''; Go(last=subject) W do schedule('T', 5); T(who=subject) W>Done if params.who != last by timer; invariant I: status != 'Done'", "invariant-violated I 3"},
	{"a success has the caller who made the call", requesterType + "; call c: Ok No; Ok(who=subject) W>Done if params.who == requester by integration; No W>S by integration", ""},
	{"a reply cannot choose the caller", requesterType + "; call c: Ok No; Ok(who=subject) W>Done if params.who != requester by integration; No W>S by integration", "unreachable-state Done, dropped-callback c 2, dead-transition Ok"},
	{"a failure has the caller who made the call", requesterType + "; call c: Ok No; Ok W>Done by integration; No(who=subject) W>S if params.who == requester by integration", ""},
	{"a callback can have any caller", ownerType + "; call c: Ok No; Ok(who=subject) W>Done if params.who == owner by integration; No W>S by integration", "dropped-callback c 2"},
	{"a reaction passes its caller on", "B: S; Go(user=subject) if params.user == 'root'; send A.Arm via create | A: S W Done; Arm S>W by B; T(who=subject) W>Done if params.who == 'root' by timer; timeout W: T", ""},
	{"a delivery passes its caller on", "B: S; Go(user=subject) if params.user == 'root'; send A.Arm via create with delivery = 'async' | A: S W Done; Arm S>W by B; T(who=subject) W>Done if params.who == 'root' by timer; timeout W: T", ""},
	{"a delivery has no other caller", "B: S; Go(user=subject) if params.user != 'root'; send A.Arm via create with delivery = 'async' | A: S W Done; Arm S>W by B; T(who=subject) W>Done if params.who == 'root' by timer; timeout W: T", "unreachable-state Done, dead-transition T, dropped-timer T 3"},
	{"as replaces the caller", "B: S T U; var owner string ''; Own(owner=subject) S>T if params.owner != 'root'; Go(user=subject) T>U if params.user == 'root'; send A.Arm via create with as = 'owner' | A: S W Done; Arm S>W by B; T(who=subject) W>Done if params.who != 'root' by timer; timeout W: T", ""},
	{"a block that omits the parameter is not sent it", "A: S W Done; Go W>Done; Go(who=subject) S>W; timeout W: Go", ""},
	{"a timer fires a block that omits the parameter", "A: S W Done; Arm S>W; Go W>Done by timer; Go(who=subject) S>W by timer; timeout W: Go; invariant I: status != 'Done'", "dead-transition Go, invariant-violated I 2"},
	{"two parameters with one source are equal", "A: S Done; Stay S; Go(a=subject,b=subject) S>Done if params.a != params.b", "unreachable-state Done, dead-transition Go"},
	{"two parameters with two sources can differ", "A: S Done; Go(a=subject,b=agent_label) S>Done if params.a != params.b", ""},

	// Whether a `ref` to a type that is not loaded names a record is an answer from outside the store.
	{"a ref parameter of a timer can name no record", userType + "; T(owner:User) W>Done by timer" + ends, "dropped-timer T 2, liveness-violated L 2"},
	{"a ref variable that a timer sets can name no record", userType + "; var owner ref '' entity_type='User'; T(owner:User) W>Done by timer", "dropped-timer T 2"},
	{"a timer with no ref is accepted", userType + "; T(owner) W>Done by timer" + ends, ""},
	{"a timer leaves a ref as it is", "A: S W Done; var owner ref '' entity_type='User'; Go(owner:User) S>W; T W>Done by timer; timeout W: T", ""},
	{"a ref of a delivery can name no record", "B: S; Go; send A.Take via create with delivery = 'async'\nargs = { owner = 'Id' } | A: S Done; Take(owner:User) S>Done by B", "dropped-reaction take S 2"},
	{"a step that needs a ref is not always enabled", `A: S Done; Go(owner:User) S>Done; liveness H: from = ["S"] and has_actions = true`, "undecided H"},
}

func TestCallersAndOutsideRefs(t *testing.T) {
	t.Parallel()
	for _, c := range hostingCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			set := loadShorthand(t, c.specs)
			tables := jitraw.New(ir.Compile(set))
			for _, engine := range []search.Engine{search.Auto, search.Symbolic} {
				report := run(t, set, verify.Options{Engine: engine, Z3: missingZ3})
				if got := summarizeFindings(report); got != c.want {
					t.Errorf("engine %q gives %q, want %q", engine, got, c.want)
				}
				for _, f := range report.Findings {
					store := transaction.NewMemory(transaction.NewEngine(tables))
					store.Options.BindCallers = true
					if err := store.Replay(f.Setup, f.Trace, nil); err != nil {
						t.Errorf("the trace of %s fails with the callers that a host gives: %v", f.Rule, err)
					}
				}
			}
		})
	}
}

func TestALivenessProofNamesTheOutsideRefThatItNeeds(t *testing.T) {
	t.Parallel()
	for params, want := range map[string]bool{"owner:User": true, "owner": false} {
		set := loadShorthand(t, "A: S Done; Go("+params+`) S>Done; liveness L: reaches = ["Done"]`)
		report := run(t, set, verify.Options{Z3: missingZ3})
		got := slices.ContainsFunc(report.NotChecked, func(line string) bool { return strings.Contains(line, "L of A may rely on User") })
		if report.Verdict != finding.Pass || got != want {
			t.Errorf("with %s: got %s and %q", params, report.Verdict, report.NotChecked)
		}
	}
}

func TestATraceShowsTheCallerThatNoParameterGives(t *testing.T) {
	t.Parallel()
	const timer = "; T(who=subject) W>Done if params.who != 'root' by timer; timeout W: T"
	for specs, want := range map[string]string{ownerType + timer: "root", requesterType + timer: ""} {
		report := run(t, loadShorthand(t, specs), verify.Options{Z3: missingZ3})
		if got := report.Findings[0].Trace[0].Caller[ir.SubjectSource]; got != want {
			t.Errorf("%s: got the caller %q, want %q", specs, got, want)
		}
	}
}
