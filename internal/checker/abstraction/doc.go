// Package abstraction turns a [system.System] over the integers into a [system.Finite] one, by data abstraction with
// may- and must-transitions (a modal transition system).
//
// [New] works in four steps:
//
//  1. Variable packing (pack.go): union-find joins the variables that are copied, added or compared to each other.
//  2. Partitioning (partition.go, symbols.go): each pack's values are split into classes. Integers get intervals
//     that end at the pack's constants, as fine as the [Precision] asks. Symbolic values get one class for each
//     combination of tests, or, if they are compared with each other, as many representatives as can be live at once,
//     which loses nothing (the small-model property of equality logic).
//  3. Variable ordering (order*.go): minimum-degree elimination on the interaction graph, then sifting.
//  4. Encoding (encode.go, linear.go): guards and updates become decision diagrams over the classes, and the choice
//     variables are quantified out early.
//
// The may-transitions over-approximate the system, so a state that they cannot reach is unreachable. The
// must-transitions hold for every value of a class, and are what a proof of "the target stays reachable" may use.
// [Abstraction.Concretize] tries to turn an abstract path into a trace of the system, and fails on a spurious one.
package abstraction
