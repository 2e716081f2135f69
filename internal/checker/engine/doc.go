// Package engine defines the interface of the finite-state reachability engines. Each explores a [system.Finite] within
// [Limits] and returns a [Space]: the reachable states, with the operations that invariant checking and the backward
// fixpoints of CTL model checking need. Engines know nothing of entities or rules.
//
// Package bfs is the explicit-state engine and package symbolic uses decision diagrams. A new one implements Space,
// passes enginetest.Run, and is added to the attempts of package portfolio. Package smt needs no finite abstraction,
// and takes a [system.System] instead.
package engine
