package host

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
)

// ErrNotProved is in the error for tables that come without a proof.
var ErrNotProved = errors.New("the tables are not proved")

// ReadProof reads the output of `temper verify --format json`.
func ReadProof(data []byte) (*finding.Report, error) {
	report := &finding.Report{}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), report); err != nil {
		return nil, fmt.Errorf("reading the verifier's report: %w", err)
	}
	return report, nil
}

func checkProof(tables *jit.Tables, report *finding.Report) error {
	if why := describeProofDefect(tables, report); why != "" {
		return fmt.Errorf("%w: %s", ErrNotProved, why)
	}
	return nil
}

func describeProofDefect(tables *jit.Tables, report *finding.Report) string {
	if report == nil {
		return "give the report of `temper verify --format json` as the Proof, or set Unproved"
	}
	switch {
	case report.Digest != tables.Digest():
		return fmt.Sprintf("the report is for the digest %q, and theirs is %q; run `temper verify` again", report.Digest, tables.Digest())
	case report.Model != finding.CurrentModel:
		return "the report is from a verifier with another model of the store; run `temper verify` again"
	case report.Delivery != "":
		return fmt.Sprintf("the report is for --delivery %s, and a host delivers each reaction as its spec says; run `temper verify` without it", report.Delivery)
	case report.EntityOnly:
		return "the report has EntityOnly set, so it skipped the checks that involve other records"
	}
	for _, accepted := range report.Accepted {
		if accepted.Severity != finding.Warning {
			return fmt.Sprintf("a baseline accepts the finding %s on %s", accepted.Rule, accepted.Entity)
		}
	}
	if report.Verdict != finding.Pass || report.Count(finding.Error)+report.Count(finding.Undecided) > 0 {
		return fmt.Sprintf("the report is not a pass: its verdict is %q, with %d errors", report.Verdict, report.Count(finding.Error))
	}
	return ""
}

// addLemmas returns tables in which the lemmas of a proof, which may be nil, follow the invariants of their types.
// It leaves out internal lemmas, which the spec language cannot express.
func addLemmas(tables *jit.Tables, proof *finding.Report) (*jit.Tables, error) {
	var lemmas []ir.InvariantSource
	for i := 0; proof != nil && i < len(proof.Checks); i++ {
		for _, lemma := range proof.Checks[i].Lemmas {
			if !lemma.Internal {
				addUnique(&lemmas, ir.InvariantSource{Entity: lemma.Entity, Name: "lemma", Assert: lemma.Assert})
			}
		}
	}
	if lemmas == nil {
		return tables, nil
	}
	program, err := jitraw.Program(tables).WithInvariants(lemmas)
	if err != nil {
		return nil, fmt.Errorf("%w: a lemma of the report does not load: %w", ErrNotProved, err)
	}
	return jitraw.New(program), nil
}
