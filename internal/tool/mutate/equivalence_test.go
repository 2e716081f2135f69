package mutate

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/testutil/oracle"
	"github.com/temper/temper/internal/testutil/specgen"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/internal/tool/diff"
)

// The oracle shares nothing with the product, so it must see the same facts in a mutant that is proved equivalent.
// TEMPER_SEEDS sets the number of generated programs.
func TestEquivalentMutantsHaveTheSameFacts(t *testing.T) {
	seedCount, err := strconv.Atoi(os.Getenv("TEMPER_SEEDS"))
	if err != nil {
		seedCount = 3
	}
	mix, err := specgen.ParseMix("")
	if err != nil {
		t.Fatal(err)
	}
	const mutantsPerSeed = 12
	counts := map[Result]int{}
	for seed := range uint64(seedCount) {
		program, session := ir.Compile(spectest.Load(t, specgen.Generate(seed, mix).Files)), newSession(t)
		mutations := listMutations(program)
		for i := 0; i < len(mutations); i += len(mutations)/mutantsPerSeed + 1 {
			m, mutant := mutations[i], mutations[i].applyTo(program)
			switch difference := diff.NewComparison(session, program, mutant).FindDifference(); {
			case difference == nil:
				counts[Equivalent]++
			case difference.Severity == finding.Undecided:
				counts[Undecided]++
				t.Logf("seed %d: %s.%s: %s: %s", seed, m.Entity, m.Action, m.Description, difference.Message)
				continue
			default:
				counts[Survived]++
				continue
			}
			pad := func(p *ir.Program) *ir.Program { return addUnsendableCopies(p, &m, program, mutant) }
			if want, got := listCommittedFacts(pad(program)), listCommittedFacts(pad(mutant)); !maps.Equal(got, want) {
				t.Errorf("seed %d: %s.%s: %s is proved equivalent, yet\n got %v\nwant %v", seed, m.Entity, m.Action, m.Description, got, want)
			}
		}
	}
	if t.Log(counts); counts[Equivalent] == 0 || counts[Survived] == 0 {
		t.Errorf("too little was compared: %v", counts)
	}
}

// addUnsendableCopies returns p with each version of the mutated action added. The oracle samples parameters from a
// program's constants, so it then tries the same requests on both versions.
func addUnsendableCopies(p *ir.Program, m *mutation, versions ...*ir.Program) *ir.Program {
	padded, e := &ir.Program{Entities: slices.Clone(p.Entities)}, new(*p.Entities[m.entity])
	padded.Entities[m.entity], e.Actions = e, slices.Clone(e.Actions)
	for i, version := range versions {
		action := version.Entities[m.entity].Actions[m.action]
		action.Name, action.Senders = "copy "+strconv.Itoa(i), &ir.Senders{}
		e.Actions = append(e.Actions, action)
	}
	return padded
}

// listCommittedFacts returns the length of the shortest run to each status and block, for runs that are short enough to be
// found whatever the order of the search.
func listCommittedFacts(program *ir.Program) map[oracle.Fact]int {
	const maxLength = 2
	lengths := map[oracle.Fact]int{}
	for fact, witness := range oracle.Explore(program, oracle.Options{Budget: 2000, MaxCount: 8}).Facts {
		if (fact.Kind == oracle.BlockFires || fact.Kind == oracle.StatusReached) && witness.Length <= maxLength {
			lengths[fact] = witness.Length
		}
	}
	return lengths
}
