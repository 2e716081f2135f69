package rules

import (
	"slices"
	"strconv"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/ir"
)

// attachProof gives a proved check its lemmas, and hands out its certificate if there are any.
func (c *checker) attachProof(check *finding.Check, entity *encode.Entity, properties []*property) {
	for _, p := range properties {
		c.component.Justify(p)
	}
	proof := c.component.MergeProofs(properties)
	if proof == nil {
		return
	}
	if check.Lemmas = proof.Lemmas(entity); len(check.Lemmas) > 0 && c.options.Certificate != nil && c.err == nil {
		c.err = c.options.Certificate(*check, proof.WriteCertificate(check))
	}
}

// markInternalLemmas marks each lemma that does not load as an invariant, as when it reads an undeclared field.
func markInternalLemmas(program *ir.Program, checks []finding.Check) {
	var sources []ir.InvariantSource
	loads := map[finding.Lemma]bool{}
	for i := range checks {
		for _, lemma := range checks[i].Lemmas {
			if !lemma.Internal && !loads[lemma] {
				loads[lemma] = true
				sources = append(sources, ir.InvariantSource{Entity: lemma.Entity, Name: "lemma " + strconv.Itoa(len(sources)), Assert: lemma.Assert})
			}
		}
	}
	var bisect func([]ir.InvariantSource)
	bisect = func(sources []ir.InvariantSource) {
		if _, err := program.WithInvariants(sources); err != nil && len(sources) == 1 {
			loads[finding.Lemma{Entity: sources[0].Entity, Assert: sources[0].Assert}] = false
		} else if err != nil {
			bisect(sources[:len(sources)/2])
			bisect(sources[len(sources)/2:])
		}
	}
	if len(sources) == 0 {
		return
	}
	bisect(sources)
	for i := range checks {
		checks[i].Lemmas = slices.Clone(checks[i].Lemmas)
		for j, lemma := range checks[i].Lemmas {
			checks[i].Lemmas[j].Internal = !loads[lemma]
		}
	}
}
