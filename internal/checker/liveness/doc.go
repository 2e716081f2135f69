// Package liveness decides the rules that say that a record does not get stuck, for any number of records.
//
// "A path remains" (AG EF in CTL) is reduced to safety. [Checker.DecideEscape] covers the states that the lemmas allow
// with cubes from which a path surely exists, and asks whether a state outside them is reachable. If one is, it is a
// counterexample once an invariant that starts from it excludes the target.
//
// "Every fair run gets there" is fair termination. [Checker.DecideFairRuns] builds the predicate abstraction of one
// record and what it sees, and looks for a fair cycle by the Streett emptiness check (Emerson and Lei), less the edges
// that a ranking function bounds. A node of a cycle that is unreachable is refuted by induction. From one that is
// reachable, an explicit search on the runtime looks for a real lasso.
package liveness
