// Package solver decides quantifier-free formulas of a [term.Store] in process. Induction and backward search ask
// thousands of small queries, each of which takes less time than a round trip to Z3.
//
// The algorithm is lazy DPLL(T) (Nieuwenhuis, Oliveras and Tinelli). A conflict-driven clause-learning core works on
// the Tseitin encoding of the formula and decides only the literals that justify it, as circuit solvers do. Each
// justified assignment goes to two theories, which share no variable:
//
//   - Variables that are not numeric are only compared for equality and tested against sets. Union-find with a domain
//     for each class decides them.
//   - Linear integer arithmetic is decided by the general simplex method (Dutertre and de Moura) with branch and bound.
//
// A [Solver] answers Unknown when a query exceeds its limit of conflicts or work, or when a number exceeds 64 bits. Its results depend on
// the sequence of calls alone.
package solver
