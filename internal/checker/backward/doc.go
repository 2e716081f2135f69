// Package backward finds traces in a store with any number of records, by symbolic backward search.
//
// It is lifted regression planning: a node is a [query.Cube] about a few records, and a predecessor is the model-based
// projection of one transaction's preimage, as in the backward reachability of MCMT and Cubicle. Records enter a cube
// only when a transaction needs them, so no bound on their number is set. Preimages are computed when they are taken
// from the queue (deferred evaluation), since each costs an SMT query.
//
// [Planner.Find] is greedy best-first search with the additive heuristic of the delete relaxation (Bonet and Geffner).
// [Planner.FindShorter] is A* with the admissible maximum heuristic. [Planner.FindEscape] starts from a given state, and
// returns cubes from which a target can surely be reached. A search that fails proves nothing.
package backward
