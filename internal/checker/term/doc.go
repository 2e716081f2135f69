// Package term represents formulas of linear integer arithmetic as a hash-consed DAG.
//
// A [Store] owns the variables and the terms. A [Term] is an index into it: structurally equal terms have the same
// index, and a term's arguments have smaller ones. A term is either a number (a linear sum, or an if-then-else over
// numbers) or a condition. The only atom is "linear sum ∈ [Set]", where a Set is a union of integer intervals; it covers
// equalities, inequalities and enumerations.
//
// The constructors normalize as they build. They fold constants, lift if-then-else out of sums and atoms, flatten and
// sort conjunctions and disjunctions, and merge the atoms over one sum. Equivalent terms need not be equal.
//
// Each variable has a [Role]. State variables persist across steps. The others are choice variables, which get a fresh
// value in every step; among them, havoc variables over-approximate data that the model does not track.
//
// Arithmetic on constants is checked. After an overflow, [Store.Overflowed] is true and no verdict may rest on the store.
package term
