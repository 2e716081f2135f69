package mutate

import (
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/rules"
	"github.com/temper/temper/internal/ir/linkgraph"
)

func TestWitnessesShowNoDeadBlockAndMostOthers(t *testing.T) {
	for _, directory := range []string{"testdata/club", "testdata/relay"} {
		session, program := newSession(t), compile(t, directory)
		witnesses := findWitnesses(session, program, linkgraph.Components(program)[0])
		var deadCount, liveCount, firedCount int
		for _, m := range listMutations(program) {
			mutant, isFired := m.applyTo(program), map[finding.Position]bool{}
			for block := range replayWitnesses(session, witnesses, mutant, actionKey{m.entity, m.action}) {
				isFired[mutant.Entities[block.Entity].Actions[block.Action].Blocks[block.Index].At] = true
			}
			report, err := session.Verify(mutant, rules.Scope{ErrorsOnly: true, Rules: []string{"dead-transition"}, Methods: portfolio.QuickMethods})
			if err != nil {
				t.Fatal(err)
			}
			for _, check := range report.Checks {
				switch {
				case check.Result != finding.Violated:
					liveCount++
				case isFired[check.Position]:
					t.Errorf("%s: %s is dead if %s in %s, yet a witness shows it", directory, check.Name, m.Description, m.Action)
				default:
					deadCount++
				}
			}
			firedCount += len(isFired)
		}
		if deadCount == 0 || firedCount < liveCount*3/4 {
			t.Errorf("%s: got %d dead blocks, and witnesses for %d of %d others; want some, and three quarters", directory, deadCount, firedCount, liveCount)
		}
	}
}
