// Package induction proves that something never happens in a store with any number of records.
//
// A transaction touches a bounded number of records, so "it preserves this lemma" is a quantifier-free query: assume the
// lemmas for each record that the query mentions, and ask whether one arbitrary record can break the lemma afterwards.
//
// Lemmas come from templates over a view: one record and what it can see, two records of one type, or the aggregates
// with no key. For each status, the candidates are the clauses of up to two predicates, and the affine equations (Karr),
// that no sample refutes. The algorithm is Houdini (Flanagan and Leino) made property-directed, as in Sorcar: a candidate
// is assumed only when it excludes a counterexample to induction, and must be proved only if it is in an unsatisfiable
// core. A counterexample that no candidate excludes gives a new sample, which refutes the lemma that it breaks.
//
// A [Level] selects the templates. The cheapest needs no arithmetic, and settles most checks of real specs.
package induction
