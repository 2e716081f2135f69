// Package symbolic computes the reachable states of a finite system as one decision diagram, by saturation (Ciardo,
// Lüttgen and Siminiceanu): each node is brought to a fixpoint under the transitions whose top level is its own before
// any node above uses it. [Explore] returns an [engine.Space].
//
// Transition relations are first compiled to identity-reduced diagrams (type relation), which skip the variables that
// they neither read nor write. One routine, saturator.fire, then computes images, forward reachability, backward
// reachability constrained to the reachable states and, on edge-valued diagrams, each state's distance from the
// initial states.
//
// A shortest path comes from breadth-first layers or from those distances, which alternate with growing budgets. If
// both exceed their budget, a path that may be longer is reconstructed from the saturation's computed table.
package symbolic
