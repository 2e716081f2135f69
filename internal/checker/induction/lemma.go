package induction

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/term"
)

// Lemma is a claim about each id of a type, each two records of a type, or the whole store, in every reachable state.
type Lemma struct {
	entity *encode.Entity
	arity  int
	// violation returns when the lemma is false of some records.
	violation func(records []encode.Record) term.Term
	template  term.Term // violation, of the placeholders

	// An inferred lemma has a view and a candidate.
	view          *view
	mode          int
	first, second int32
	equation      equation
	// text is that of a lemma that is given.
	text string

	proved bool
	// assumed is set if another method has proved it.
	assumed bool
	// refuted has a bit for each level whose templates cannot prove it.
	refuted     uint8
	level       Level // of the obligations
	obligations []obligation
	hasPlan     bool // obligations has been filled in
	mark        int
}

// obligation is one query that must be unsatisfiable: a transaction that might break a lemma, or a case of a goal.
// With no transaction, that of a lemma is its initiation: that it holds in the empty store.
type obligation struct {
	query.Case
	done bool
	uses []*Lemma // the unsatisfiable core
	// formulas and instances are the query that was unsatisfiable. They are kept for a certificate only.
	formulas  []term.Term
	instances []instanceKey
}

func (l *Lemma) isRefuted(level Level) bool {
	return !l.proved && (l.refuted>>level&1 == 1 || l.view != nil && l.view.level != level && l.arity != 2)
}

func (p *Prover) addLemma(lemma *Lemma) *Lemma {
	lemma.template = lemma.violation(p.selectLemmaRecords(lemma, p.Pre(), p.placeholders[:]))
	key := viewKey{entity: lemma.entity, arity: lemma.arity}
	p.lemmas[key] = append(p.lemmas[key], lemma)
	return lemma
}

func (p *Prover) selectLemmaRecords(lemma *Lemma, state encode.State, ids []term.Term) []encode.Record {
	return p.selectRecords(&view{entity: lemma.entity, arity: lemma.arity}, state, ids)
}

// AddInvariant adds a claim about each record of a type, which proofs may use once it is proved, and may prove on the way.
// Text is the claim in the spec language.
func (p *Prover) AddInvariant(entity *encode.Entity, text string, violation func(encode.Record) term.Term) *Lemma {
	return p.addLemma(&Lemma{entity: entity, arity: 1, text: text, violation: func(records []encode.Record) term.Term {
		return p.Terms.And(records[0].Exists(), violation(records[0]))
	}})
}

// Assume says that another method has proved a lemma.
func (l *Lemma) Assume() {
	if !l.proved {
		l.proved, l.assumed, l.obligations = true, true, nil
	}
}

// Retract says that a lemma is false, or is not to be tried again.
func (l *Lemma) Retract() { l.refuted = 0xff }

// findLemma returns the lemma of a candidate, or nil if that has been refuted.
func (p *Prover) findLemma(v *view, c candidate, e equation) *Lemma {
	if lemma := v.lemmas[c]; lemma != nil && lemma.refuted != 0 {
		return nil
	} else if lemma != nil {
		return lemma
	}
	t := p.Terms
	violation := func(records []encode.Record) term.Term {
		result := encodeMode(v, records, c.mode)
		for _, literal := range [...]int32{c.first, c.second} {
			if literal != noLiteral {
				predicate := v.predicates[literal/2].encode(records)
				result = t.And(result, t.IteBool(term.Bool(literal%2 == 1), predicate, t.Not(predicate)))
			}
		}
		if e == nil {
			return result
		}
		sum := t.Const(e[len(e)-1])
		for i, number := range v.numbers {
			if e[i] != 0 {
				sum = p.AddNumbers(sum, t.Scale(e[i], number.encode(records)))
			}
		}
		return t.And(result, t.Not(t.EqualsAny(sum, 0)))
	}
	v.lemmas[c] = p.addLemma(&Lemma{
		entity: v.entity, arity: v.arity, violation: violation, view: v, mode: c.mode, first: c.first, second: c.second, equation: e,
	})
	return v.lemmas[c]
}

// formatClaim returns what a lemma says apart from its mode, and whether the spec language lacks a part of that.
func (l *Lemma) formatClaim() (text string, internal bool) {
	format := func(literal int32, holds bool) string {
		predicate := l.view.predicates[literal/2]
		if internal = internal || predicate.internal; (literal%2 == 1) == holds {
			return predicate.text
		}
		return predicate.negation
	}
	switch {
	case l.equation != nil:
		return l.formatEquation()
	case l.first == noLiteral:
		return "false", false
	case l.second == noLiteral:
		text = format(l.first, false)
	default:
		text = "(" + format(l.first, false) + " || " + format(l.second, false) + ")"
	}
	return text, internal
}

func (l *Lemma) formatEquation() (text string, internal bool) {
	var sides [2][]string
	for i, coefficient := range l.equation {
		side, summand := &sides[0], strconv.FormatInt(max(coefficient, -coefficient), 10)
		if coefficient < 0 {
			side = &sides[1]
		}
		if i < len(l.view.numbers) && coefficient != 0 {
			summand, internal = strings.TrimPrefix(" "+summand+" * ", " 1 * ")+l.view.numbers[i].text, internal || l.view.numbers[i].internal
		}
		if coefficient != 0 {
			*side = append(*side, strings.TrimSpace(summand))
		}
	}
	return cmp.Or(strings.Join(sides[0], " + "), "0") + " == " + cmp.Or(strings.Join(sides[1], " + "), "0"), internal
}

// statement is some inferred lemmas of one view, merged for a reader.
type statement struct {
	view     *view
	modes    []int
	claims   []string
	internal bool
}

// describeLemmas merges the lemmas that differ only in their mode, and then those that differ only in their claim.
func describeLemmas(lemmas []*Lemma, global *encode.Entity) []finding.Lemma {
	var described []finding.Lemma
	var byClaim, merged []*statement
	isComparable := func(s *statement, v *view) bool { return s.view.entity == v.entity && s.view.arity == v.arity }
	for _, lemma := range lemmas {
		if lemma.view == nil {
			described = append(described, finding.Lemma{Entity: lemma.entity.Name, Assert: lemma.text})
			continue
		}
		claim, internal := lemma.formatClaim()
		i := slices.IndexFunc(byClaim, func(s *statement) bool {
			return isComparable(s, lemma.view) && s.claims[0] == claim && s.view.arity == 1 && (s.modes[0] == absentMode) == (lemma.mode == absentMode)
		})
		if i < 0 {
			i, byClaim = len(byClaim), append(byClaim, &statement{view: lemma.view, claims: []string{claim}, internal: internal})
		}
		byClaim[i].modes = slices.Compact(slices.Sorted(slices.Values(append(byClaim[i].modes, lemma.mode))))
	}
	for _, s := range byClaim {
		i := slices.IndexFunc(merged, func(m *statement) bool {
			return isComparable(m, s.view) && slices.Equal(m.modes, s.modes) && m.internal == s.internal && len(m.claims[0])+len(s.claims[0]) < 100
		})
		if i < 0 {
			merged = append(merged, s)
		} else {
			merged[i].claims = append(merged[i].claims, s.claims[0])
		}
	}
	for _, s := range merged {
		described = append(described, s.describe(global))
	}
	return described
}

func (s *statement) describe(global *encode.Entity) finding.Lemma {
	v, claim := s.view, strings.Join(s.claims, " && ")
	lemma := finding.Lemma{Entity: cmp.Or(v.entity, global).Name, Assert: claim, Internal: s.internal || v.entity != nil && v.entity.Queue != nil}
	names := make([]string, len(s.modes))
	for i, mode := range s.modes {
		if mode >= 0 && v.arity > 0 {
			names[i] = "'" + v.entity.States[v.decodeMode(mode, 0)].Name + "'"
		}
	}
	switch mode := s.modes[0]; {
	case v.arity == 2 && mode == anyMode:
		lemma.Assert, lemma.Internal = "for any two records a and b: "+claim, true
	case v.arity == 2:
		lemma.Assert = "for any two records a and b: a.status == " + names[0] + " && b.status == '" + v.entity.States[v.decodeMode(mode, 1)].Name + "' => " + claim
		lemma.Internal = true
	case v.arity == 0 || mode == anyMode || v.entity.Queue != nil && mode != absentMode:
	case mode == absentMode:
		lemma.Assert, lemma.Internal = "for an id with no record: "+claim, true
	case claim == "false":
		lemma.Assert = "status not in [" + strings.Join(names, ", ") + "]"
	case len(names) == 1:
		lemma.Assert = "status == " + names[0] + " => " + claim
	default:
		lemma.Assert = "status in [" + strings.Join(names, ", ") + "] => " + claim
	}
	return lemma
}
