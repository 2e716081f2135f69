// Package composite is the link graph of a spec set: which entity types read, aggregate over, and send actions to which.
//
// [New] builds a [Graph] from a loaded set. Its nodes are type names, and each edge is a [Link]. The graph covers
// guards, invariants, entry rules, liveness goals, triggers and spawns. It leaves out the constraints that a store
// checks at commit, such as `ref` fields and cross-invariants.
package composite
