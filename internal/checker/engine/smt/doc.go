// Package smt decides a [system.Query] over unbounded integers with Z3. It handles what a finite abstraction cannot:
// counters compared with each other, sums, and very large constants.
//
// Reachability (problem.checkReachability) tries, with growing budgets:
//
//  1. 1-induction, under the given [Lemmas];
//  2. bounded model checking (BMC) with loop acceleration, so that one step can repeat a transition or a short cycle;
//  3. invariant inference: Houdini over templates of linear bounds, and affine equalities as in Karr's analysis;
//  4. property-directed reachability (Spacer) on constrained Horn clauses, whose invariant is then checked by induction.
//
// A TargetUnreachable query is solved by a backward fixpoint: preimages, by quantifier elimination, grow the set of
// states that can reach the target, and reachability decides whether any other state matters.
//
// A [Solver] owns one z3 subprocess and speaks SMT-LIB to it. It sends only numbers and generated names. Budgets are
// in Z3's deterministic resource count (rlimit), never in time.
package smt
