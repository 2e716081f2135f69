package verify

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/rules"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify/search"
)

// Options tunes a run. The zero value is right for most.
type Options = search.Options

// Rules lists what [Run] can report, apart from load errors.
var Rules []*finding.Rule = rules.List()

// The errors of [Explore].
var (
	ErrBudget    error = rules.ErrBudget
	ErrNotLoaded       = errors.New("the specs have load errors")
)

// Run checks every rule on the entities that loaded, and reports that with the set's own findings. If ctx ends or a
// budget runs out, what is not settled by then is reported as undecided. Its error is about the options.
func Run(ctx context.Context, set *spec.Set, options Options) (*finding.Report, error) {
	session, err := rules.NewSession(ctx, options)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	program := ir.Compile(set)
	report, err := session.Verify(program, rules.Scope{Broken: listBrokenTypes(set)})
	if err != nil {
		return nil, err
	}
	report.Digest = program.Digest()
	report.Findings = slices.Concat(set.Findings, report.Findings)
	report.NotChecked = slices.Concat(set.NotChecked, listNotChecked(program), report.NotChecked)
	report.Finalize()
	return report, nil
}

// Explore returns the number of states of one record of each type, in which each reference finds the record of its
// type, with nothing sliced away. A request that would take a counter past maxCount is left out. Strings and list items
// that no condition tells apart count as one value.
func Explore(ctx context.Context, set *spec.Set, maxCount int64, options Options) (*big.Int, error) {
	if (&finding.Report{Findings: set.Findings}).Count(finding.Error) > 0 {
		return nil, ErrNotLoaded
	}
	session, err := rules.NewSession(ctx, options)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.Count(ir.Compile(set), maxCount)
}

// listBrokenTypes returns the types that are not loaded because their files have errors.
func listBrokenTypes(set *spec.Set) (names []string) {
	for _, file := range set.Files {
		if !file.Loaded && file.Entity != nil && set.Entity(file.Entity.Name.Text) == nil {
			names = append(names, file.Entity.Name.Text)
		}
	}
	return names
}
