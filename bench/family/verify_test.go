package family_test

import (
	"math/big"
	"testing"

	"github.com/temper/temper/bench/family"
	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
	"github.com/temper/temper/verify/search"
)

func load(t *testing.T, name string, size int, options family.Options) *spec.Set {
	t.Helper()
	return spectest.Load(t, files(t, name, size, options))
}

func TestOnlyTheBugIsAnError(t *testing.T) {
	for _, f := range family.All {
		for _, bug := range []bool{false, true} {
			report, err := verify.Run(t.Context(), load(t, f.Name, 10, family.Options{Shuffle: true, Bug: bug}), verify.Options{})
			if err != nil {
				t.Fatal(err)
			}
			found := false
			for _, item := range report.Findings {
				if item.Severity == finding.Error && !bug {
					t.Errorf("%s: %s", f.Name, item.Message)
				}
				found = found || item.Rule == f.BugRule && item.Trace != nil
			}
			if found != bug {
				t.Errorf("%s, bug %v: %s with a trace: %v", f.Name, bug, f.BugRule, found)
			}
		}
	}
}

func TestStateCounts(t *testing.T) {
	three := big.NewInt(3)
	for _, c := range []struct {
		name string
		size int
		want *big.Int
	}{
		{"pipeline", 100, new(big.Int).Exp(big.NewInt(20), big.NewInt(100), nil)},
		{"checklist", 200, new(big.Int).Add(new(big.Int).Lsh(three, 200), three)},
		// Spin counts these.
		{"hub", 4, big.NewInt(10229)},
		{"ring", 4, big.NewInt(6944)},
		{"random", 4, big.NewInt(7476)},
	} {
		got, err := verify.Explore(t.Context(), load(t, c.name, c.size, family.Options{Shuffle: true}), 3, verify.Options{Engine: search.Symbolic})
		if err != nil || got.Cmp(c.want) != 0 {
			t.Errorf("%s %d: got %v states (%v), want %v", c.name, c.size, got, err, c.want)
		}
	}
}
